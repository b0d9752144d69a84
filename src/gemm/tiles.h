/* Picking the tile for a place in C. */
#ifndef FM_GEMM_TILES_H
#define FM_GEMM_TILES_H

#include "kernel/kernel.h"

/* The tiles for `cols` columns, indexed by rows - 1. */
FM_INLINE fm_tile_fn *const *fm_tiles_of_width(const fm_tiling *t, int cols) {
    return cols == t->nr ? t->full : t->ragged[(cols - 1) >> t->width_shift];
}

/* The last two tiles share their rows evenly, since a very short one waits on FMA latency. */
FM_INLINE int fm_next_rows(int64_t left, int tallest) {
    if (left <= tallest) return (int)left;
    return left < 2 * (int64_t)tallest ? (int)(left + 1) / 2 : tallest;
}

/* Covers `left` rows, at least one, from row i on, of the panel that starts at column j. */
FM_INLINE void fm_run_panel(const fm_tiling *t, const fm_product *p, int64_t i, int64_t left,
                            int64_t j) {
    const int cols = (int)fm_min(p->n - j, t->nr), tallest = fm_tallest_tile(t, p, cols);
    fm_tile_fn *const *tiles = fm_tiles_of_width(t, cols);
    const char *a = fm_element(&p->a, i, 0), *b = fm_element(&p->b, 0, j);
    for (char *c = fm_element(&p->c, i, j);;) {
        const int rows = fm_next_rows(left, tallest);
        tiles[rows - 1](p, a, b, c, cols, NULL);
        if (!(left -= rows)) return;
        a += rows * p->a.row, c += rows * p->c.row;
    }
}

/* Covers as many columns as it can with wide tiles, and returns how many that is. */
FM_INLINE int64_t fm_run_wide_tiles(const fm_tiling *t, const fm_product *p, bool b_is_packed) {
    if (p->m == 1 && t->runs_rows) {
        t->full[0](p, p->a.data, p->b.data, p->c.data, (int)p->n, NULL);
        return p->n;
    }
    if (p->m == 1 && p->n > t->nr && p->k > 4 && t->streaming && !b_is_packed &&
        p->n != (int64_t)t->wide_panels[0] * t->nr) {
        for (int64_t j = 0; j < p->n; j += FM_STREAM_COLS)
            t->streaming(p, p->a.data, fm_element(&p->b, 0, j), fm_element(&p->c, 0, j),
                         (int)fm_min(p->n - j, FM_STREAM_COLS), NULL);
        return p->n;
    }
    if (p->m > FM_MAX_WIDE_ROWS || !t->wide[p->m - 1]) return 0;
    int cols = t->wide_panels[p->m - 1] * t->nr;
    int64_t j = 0;
    for (; j + cols <= p->n; j += cols)
        t->wide[p->m - 1](p, p->a.data, fm_element(&p->b, 0, j), fm_element(&p->c, 0, j), cols,
                          NULL);
    return j;
}

#endif
