/* What the ways to run a direct product cost, in half cycles, for vectors of 2^shift lanes. It must
 * take only nanoseconds to work out, so it has no floats and no divisions by a variable. */
#ifndef FM_PLAN_DIRECT_COST_H
#define FM_PLAN_DIRECT_COST_H

#include "base/arith.h"
#include "kernel/product.h"

FM_INLINE bool fm_is_b_ready(const fm_product *p) {
    return p->b.type == p->c.type && fm_has_dense_rows(&p->b, p->n);
}

FM_INLINE int64_t fm_vectors_in(int shift, int64_t count) {
    return ((count - 1) >> shift) + 1;
}

/* Fewer than eight sums wait on their multiply-adds, and a single vector on its loads. */
FM_INLINE int64_t fm_outer_cost(int shift, int64_t rows, int64_t cols, int64_t k) {
    const int64_t vectors = fm_vectors_in(shift, cols);
    return cols ? k * fm_max(vectors > 1 ? rows * vectors : rows + rows * 3 / 8, 8) : 0;
}

/* It takes 9 cycles to add up the lanes of four sums. */
FM_INLINE int64_t fm_dots_cost(int shift, int64_t rows, int64_t cols, int64_t k) {
    return rows * (cols * fm_vectors_in(shift, k) * 5 / 4 + 18 * fm_vectors_in(2, cols));
}

FM_INLINE int64_t fm_transposing_cost(int shift, int64_t rows, int64_t cols) {
    if (rows == 1 || cols == 1) return 60 + 3 * rows * cols;
    return 60 + (9 * fm_vectors_in(shift, rows) * fm_vectors_in(shift, cols) << shift);
}

/* What dot tiles would save on the last `cols` columns of p, whose A has dense rows. */
FM_INLINE int64_t fm_gain_of_dots(int shift, const fm_product *p, int64_t cols) {
    const int64_t m = p->m, k = p->k, packing = fm_transposing_cost(shift, k, cols);
    const bool suits_dots = p->b.type == p->c.type && fm_has_dense_cols(&p->b, k);
    return fm_outer_cost(shift, m, p->n, k) - fm_outer_cost(shift, m, p->n - cols, k) -
           fm_dots_cost(shift, m, cols, k) + (fm_is_b_ready(p) ? 0 : packing) -
           (suits_dots ? 0 : packing) - (cols < p->n ? 100 : 0);
}

/* What running them as rows of the transposed C would save, where A has dense columns. */
FM_INLINE int64_t fm_gain_of_transposing(int shift, const fm_product *p, int64_t cols) {
    const int64_t m = p->m, k = p->k;
    return fm_outer_cost(shift, m, p->n, k) - fm_outer_cost(shift, m, p->n - cols, k) -
           fm_outer_cost(shift, cols, m, k) +
           (fm_is_b_ready(p) ? 0 : fm_transposing_cost(shift, k, cols)) -
           fm_transposing_cost(shift, m, cols) * (p->beta != 0 ? 5 : 3) / 2 -
           (cols < p->n ? 200 : 100);
}

#endif
