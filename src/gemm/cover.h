/* Covering a block of C with register tiles that can read its A and B as they are. */
#ifndef FM_GEMM_COVER_H
#define FM_GEMM_COVER_H

#include "plan/call.h"

enum { FM_SHALLOW_STRIP = 12 }; /* rows of C, which the hardware follows side by side */

/* The macro-kernel for operands that are near: it prefetches nothing. */
void fm_cover(const fm_tiling *tiling, const fm_product *p);

/* The same for so many products of a batch, from p on. */
void fm_cover_batch(const fm_tiling *t, fm_product p, const fm_batch *batch, int64_t count);

/* For a product that fm_is_shallow. `prefetches` is for a C that may lie beyond L1. */
void fm_cover_shallow(const fm_tiling *t, const fm_product *p, bool prefetches);

/* The tiles for `cols` columns, indexed by rows - 1. */
FM_INLINE fm_tile_fn *const *fm_tiles_of_width(const fm_tiling *t, int cols) {
    return cols == t->nr ? t->full : t->ragged[(cols - 1) >> t->width_shift];
}

/* Covers as many columns as it can with wide tiles, and returns how many that is. */
FM_INLINE int64_t fm_run_wide_tiles(const fm_tiling *t, const fm_product *p) {
    if (p->m > FM_MAX_WIDE_ROWS || !t->wide[p->m - 1]) return 0;
    const int cols = t->wide_panels[p->m - 1] * t->nr;
    int64_t j = 0;
    for (; j + cols <= p->n; j += cols)
        t->wide[p->m - 1](p, p->a.data, fm_element(&p->b, 0, j), fm_element(&p->c, 0, j), cols,
                          NULL);
    return j;
}

#endif
