#include "gemm/cover.h"

enum { SURELY_IN_L1 = 16 << 10, NARROW_PANELS = 4 };

/* Covers `left` rows, at least one, from row i on, of the panel that starts at column j. */
FM_INLINE void cover_panel(const fm_tiling *t, const fm_product *p, int64_t i, int64_t left,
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

/* Strip by strip, so that C is written in order. Returns the columns that it covered. */
static int64_t cover_by_strips(const fm_tiling *t, const fm_product *p) {
    const int whole = (int)p->n & -t->nr;
    const char *a = p->a.data;
    char *c = p->c.data;
    for (int64_t left = p->m, rows = 0; left; left -= rows) {
        a += rows * p->a.row, c += rows * p->c.row;
        rows = fm_next_rows(left, t->mr);
        t->full[rows - 1](p, a, p->b.data, c, whole, NULL);
    }
    return whole;
}

void fm_cover(const fm_tiling *t, const fm_product *p) {
    if (fm_runs_as_row(t, p)) {
        t->row(p);
        return;
    }
    if (fm_is_shallow(t, p)) {
        fm_cover_shallow(t, p, p->m * p->n * fm_size_of(p->c.type) > 2 * (int64_t)SURELY_IN_L1);
        return;
    }
    int64_t j = fm_run_wide_tiles(t, p);
    if (!j && t->runs_strips && p->n >= 2 * (int64_t)t->nr &&
        (p->m <= t->mr || p->k * p->n * fm_size_of(p->b.type) <= SURELY_IN_L1))
        j = cover_by_strips(t, p);
    for (; j < p->n; j += t->nr)
        cover_panel(t, p, 0, p->m, j);
}

/* Where one call covers a product, finding it would take as long as running it. */
void fm_cover_batch(const fm_tiling *t, fm_product p, const fm_batch *batch, int64_t count) {
    const int cols = (int)fm_min(p.n, t->nr);
    fm_row_fn *row = fm_runs_as_row(t, &p) ? t->row : NULL;
    const bool is_one_tile = !row && p.n == cols && p.m <= fm_tallest_tile(t, &p, cols);
    fm_tile_fn *tile = is_one_tile ? fm_tiles_of_width(t, cols)[p.m - 1] : NULL;
    for (;; p.a.data += batch->a, p.b.data += batch->b, p.c.data += batch->c) {
        if (tile)
            tile(&p, p.a.data, p.b.data, p.c.data, cols, NULL);
        else if (row)
            row(&p);
        else
            fm_cover(t, &p);
        if (!--count) return;
    }
}

/* From column j to where C is prefetched: a strip ahead if it is narrow, and else two panels. Each
 * vector is prefetched by its last byte, since it may begin in a line that has come already. */
static ptrdiff_t distance_ahead(const fm_product *p, int64_t j, int64_t nr) {
    const ptrdiff_t down = FM_SHALLOW_STRIP * p->c.row, size = fm_size_of(p->c.type);
    const ptrdiff_t first_byte = p->n <= NARROW_PANELS * nr ? down
                                 : j + 2 * nr < p->n        ? 2 * nr * size
                                 : j + nr < p->n            ? down - j * size
                                                            : down + (nr - j) * size;
    return first_byte + FM_CACHE_LINE - 1;
}

void fm_cover_shallow(const fm_tiling *t, const fm_product *p, bool prefetches) {
    const int64_t nr = t->nr, strip = p->n <= nr ? p->m : FM_SHALLOW_STRIP;
    for (int64_t i = 0, rows = 0; i < p->m; i += rows) {
        rows = p->m - i < strip + strip / 2 ? p->m - i : strip;
        for (int64_t j = 0; j < p->n; j += nr) {
            const int cols = (int)fm_min(p->n - j, nr);
            const fm_shallow_place at = {fm_element(&p->a, i, 0), fm_element(&p->b, 0, j),
                                         fm_element(&p->c, i, j),
                                         prefetches ? distance_ahead(p, j, nr) : 0};
            if (cols >= t->shallow_cols)
                t->shallow[p->k - 1](p, &at, rows, cols);
            else /* so few columns do not repay the tests that it makes for each row */
                cover_panel(t, p, i, rows, j);
        }
    }
}
