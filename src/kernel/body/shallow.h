/* Outer tiles for so few steps that a panel of B fits in the registers. Rows of A and C then pass
 * through one at a time, at the speed of the stores, and no tile has to start or finish. They
 * are for tiles of four vectors; with two, the main tile is faster. */
#ifndef FM_KERNEL_BODY_SHALLOW_H
#define FM_KERNEL_BODY_SHALLOW_H

#include "kernel/body/outer.h"
#include "kernel/body/repeat.h"

#if defined(HAS_MASKS)
#define SHALLOW_STEPS 6
#else
#define SHALLOW_STEPS 4 /* a ragged edge takes vector registers too */
#endif
enum { SHALLOW_COLS = LANES + 1 };

typedef struct factors {
    const elem *alpha, *beta;
} factors;

FM_INLINE void shallow_tile(const fm_product *p, fm_shallow_place at, factors by, int64_t rows,
                            int cols, int steps, int vectors, bool is_ragged) {
    const part last = part_of(is_ragged ? cols - (vectors - 1) * LANES : LANES);
    const ptrdiff_t a_row = p->a.row, a_step = p->a.col, c_row = p->c.row;
    vec held[SHALLOW_STEPS][TILE_VECTORS];
    FM_UNROLL for (int s = 0; s < steps; s++, at.b += p->b.row) {
        FM_UNROLL for (int v = 0; v < vectors; v++) {
            const bool is_part = is_ragged && v == vectors - 1;
            held[s][v] = load_columns(at.b + (ptrdiff_t)v * VECTOR, ELEM_TYPE, is_part, last);
        }
    }
    FM_NO_UNROLL do {
        vec sums[TILE_VECTORS];
        FM_UNROLL for (int v = 0; v < vectors; v++) {
            sums[v] = empty_sum(is_ragged && v == vectors - 1, last);
            if (v * VECTOR % FM_CACHE_LINE == 0)
                fm_prefetch_near(at.c + (ptrdiff_t)v * VECTOR, at.ahead);
        }
        FM_UNROLL for (int s = 0; s < steps; s++) {
            const vec x = vec_splat(*(const elem *)(at.a + s * a_step));
            FM_UNROLL for (int v = 0; v < vectors; v++) sums[v] = vec_fma(x, held[s][v], sums[v]);
        }
        if (FM_UNLIKELY(by.alpha)) {
            const vec alpha = vec_splat(*by.alpha);
            FM_UNROLL for (int v = 0; v < vectors; v++) sums[v] *= alpha;
        }
        if (by.beta) {
            const vec beta = vec_splat(*by.beta);
            FM_UNROLL for (int v = 0; v < vectors; v++) {
                const bool is_part = is_ragged && v == vectors - 1;
                sums[v] = vec_fma(
                    beta, load_columns(at.c + (ptrdiff_t)v * VECTOR, ELEM_TYPE, is_part, last),
                    sums[v]);
            }
        }
        FM_UNROLL for (int v = 0; v < vectors; v++) {
            store(at.c + (ptrdiff_t)v * VECTOR, sums[v], is_ragged && v == vectors - 1, last);
        }
        at.a += a_row, at.c += c_row;
        FM_OPAQUE(at.a);
        FM_OPAQUE(at.c);
    }
    while (--rows)
        ;
}

FM_INLINE void shallow_of_width(const fm_product *p, const fm_shallow_place *at, int64_t rows,
                                int cols, int steps) {
    /* In memory, since no register is left; NULL where they change nothing. */
    const elem alpha = (elem)p->alpha, beta = (elem)p->beta;
    factors by = {alpha != 1 ? &alpha : NULL, beta != 0 ? &beta : NULL};
    FM_OPAQUE(by.alpha);
    FM_OPAQUE(by.beta);
    if (VECTOR < 64 && cols == NR) /* only AVX-512's masks cost nothing */
        shallow_tile(p, *at, by, rows, NR, steps, 4, false);
    else if (cols > 3 * LANES)
        shallow_tile(p, *at, by, rows, cols, steps, 4, true);
    else if (cols > 2 * LANES)
        shallow_tile(p, *at, by, rows, cols, steps, 3, true);
    else
        shallow_tile(p, *at, by, rows, cols, steps, 2, true);
}

#define LIST_SHALLOW(steps, unused) tile_shallow_##steps,
#define DEFINE_SHALLOW(steps, unused)                                                              \
    static void tile_shallow_##steps(const fm_product *p, const fm_shallow_place *at,              \
                                     int64_t rows, int cols) {                                     \
        shallow_of_width(p, at, rows, cols, steps);                                                \
    }

FOR_ROWS(SHALLOW_STEPS, DEFINE_SHALLOW, 0)

#endif
