/* The main outer tile again, for a strip of few steps. Most of a tile's time is then what lies
 * around its sums. So this one tests nothing between tiles, and leaves the multipliers to the next
 * tile: adding to C has the bits of a fused multiply-add by 1. */
#ifndef FM_KERNEL_BODY_SHORT_STRIP_H
#define FM_KERNEL_BODY_SHORT_STRIP_H

#include "kernel/body/outer.h"

enum { SHORT_STRIP_STEPS = 63 };

/* C = A·B, C += A·B, and the C -= A·B of blocked factorizations. */
typedef enum strip_update { STORES, ADDS, SUBTRACTS } strip_update;

FM_INLINE void short_strip(const fm_product *p, const char *a, const char *b, char *c, int cols,
                           strip_update update) {
    const outer_shape s = whole_shape(TILE_ROWS, TILE_VECTORS, ELEM_TYPE, false);
    const outer_cursor start = outer_start(p, a, b, NR, NULL, s);
    const ptrdiff_t c_row = p->c.row;
    const int64_t k = p->k;
    for (const char *end = c + (ptrdiff_t)cols * ELEM; c != end; c += (ptrdiff_t)NR * ELEM) {
        outer_cursor at = start;
        at.b = b, b += at.b_panel;
        vec sums[MOST_SUMS];
        clear_outer_sums(sums, at.last, s);
        int64_t steps = k;
        FM_NO_UNROLL do outer_step(&at, sums, s);
        while (--steps)
            ;
        char *row = c;
        FM_UNROLL for (int i = 0; i < s.rows; i++, row += c_row) {
            FM_OPAQUE(row);
            fm_prefetch_near(row, 3 * (ptrdiff_t)NR * ELEM - 1); /* the tile after the next */
            FM_UNROLL for (int v = 0; v < s.vectors; v++) {
                char *y = row + (ptrdiff_t)v * VECTOR;
                vec sum = sums[i * s.vectors + v];
                if (update == ADDS) sum += vec_load(y);
                if (update == SUBTRACTS) sum = vec_load(y) - sum;
                vec_store(y, sum);
            }
        }
    }
}

FM_INLINE bool suits_short_strip(const fm_product *p, const fm_prefetch *prefetch) {
    return !prefetch && p->k > 0 && p->k <= SHORT_STRIP_STEPS &&
           (p->beta == 1 ? p->alpha == 1 || p->alpha == -1 : p->beta == 0 && p->alpha == 1);
}

FM_NOINLINE __attribute__((unused)) static void tile_short_strip(const fm_product *p, const char *a,
                                                                 const char *b, char *c, int cols) {
    if (p->beta == 0)
        short_strip(p, a, b, c, cols, STORES);
    else if (p->alpha == 1)
        short_strip(p, a, b, c, cols, ADDS);
    else
        short_strip(p, a, b, c, cols, SUBTRACTS);
}

#endif
