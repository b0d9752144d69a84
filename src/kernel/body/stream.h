/* The outer tile for one long row against a plain B of 16 bits. Its sums stay in L1 instead of
 * registers, so that it can read a few rows of B from end to end, which is how memory is fastest.
 */
#ifndef FM_KERNEL_BODY_STREAM_H
#define FM_KERNEL_BODY_STREAM_H

#include "kernel/body/load.h"

/* Short rows take more steps a pass, or each pass would wait for the stores of the last. */
enum { LONG_ROWS = 4, SHORT_ROWS = 8, SHORT_VECTORS = 32 };
enum { STREAM_COLS = 2048 }; /* whose sums are on the stack at once */

FM_INLINE void stream_vector(vec *sum, const vec *a, const char *b, ptrdiff_t b_row, int steps,
                             fulmen_type type, bool is_part, part lanes) {
    vec x = *sum;
    FM_UNROLL for (int s = 0; s < steps; s++) {
        x = vec_fma(a[s], load_columns(b + s * b_row, type, is_part, lanes), x);
    }
    *sum = x;
}

FM_INLINE void stream_steps(const fm_product *p, const char *a, const char *b, vec *sums, int cols,
                            int steps, fulmen_type type) {
    const ptrdiff_t b_row = p->b.row;
    vec held[SHORT_ROWS];
    FM_UNROLL for (int s = 0; s < steps; s++) held[s] =
        vec_splat(*(const elem *)(a + s * p->a.col));
    FM_NO_UNROLL for (; cols >= LANES; cols -= LANES, b += LANES * fm_size_of(type)) {
        stream_vector(sums++, held, b, b_row, steps, type, false, part_of(LANES));
    }
    if (cols) stream_vector(sums, held, b, b_row, steps, type, true, part_of(cols));
}

FM_INLINE void stream_tile(const fm_product *p, const char *a, const char *b, char *c, int cols,
                           fulmen_type type) {
    vec sums[STREAM_COLS / LANES];
    for (int j = 0; j < cols; j += LANES)
        sums[j / LANES] = empty_sum(true, part_of((int)fm_min(cols - j, LANES)));
    int64_t step = 0;
    for (; cols <= SHORT_VECTORS * LANES && step + SHORT_ROWS <= p->k; step += SHORT_ROWS)
        stream_steps(p, a + step * p->a.col, b + step * p->b.row, sums, cols, SHORT_ROWS, type);
    for (; step + LONG_ROWS <= p->k; step += LONG_ROWS)
        stream_steps(p, a + step * p->a.col, b + step * p->b.row, sums, cols, LONG_ROWS, type);
    for (; step < p->k; step++)
        stream_steps(p, a + step * p->a.col, b + step * p->b.row, sums, cols, 1, type);
    for (int j = 0; j < cols; j += LANES)
        update_vector(p, c + (ptrdiff_t)j * ELEM, sums[j / LANES], cols - j);
}

FM_INLINE void stream_row(const fm_product *p, fulmen_type type) {
    for (int64_t j = 0; j < p->n; j += STREAM_COLS)
        stream_tile(p, p->a.data, fm_element(&p->b, 0, j), fm_element(&p->c, 0, j),
                    (int)fm_min(p->n - j, STREAM_COLS), type);
}

#endif
