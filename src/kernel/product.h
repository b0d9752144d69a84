/* C = alpha·A·B + beta·C, as every layer from the API down to a register tile sees it. */
#ifndef FM_KERNEL_PRODUCT_H
#define FM_KERNEL_PRODUCT_H

#include "base/compiler.h"
#include "format/blocks.h"

#include <fulmen/gemm.h>

/* Element (i, j) is at data + i·row + j·col: strides are in bytes.
 *
 * A B that is packed into panels is a row of them, and that address holds only where a panel
 * starts. A panel's rows are contiguous and `row` bytes apart; `col` is its size over its width.
 * An A in panels is the same for its transpose.
 *
 * Only B may be quantized. Then `row` leads from block to block, and only fm_from can find an
 * element other than one in row 0. Its panels, for int8 tiles, are those of format/interleaved.h.
 */
typedef struct fm_operand {
    char *data;
    ptrdiff_t row, col;
    fulmen_type type;
    int panel; /* the width of its panels, or 0 for a plain matrix */
} fm_operand;

typedef struct fm_product {
    int64_t m, n, k;
    fm_operand a, b, c;
    double alpha, beta; /* exact in C's type */
} fm_product;

/* What follows the last addition to an element of C. `bias` has C's shape, by a stride of zero;
 * its data is NULL if there is none. */
typedef struct fm_epilogue {
    fm_operand bias;
    fulmen_activation activation;
    /* As in fulmen_options. Fused tiles apply these to their sums, before C has them. */
    int32_t a_zero_point;
    const int8_t *b_zero_points;
    const float *b_scales;
} fm_epilogue;

FM_INLINE char *fm_element(const fm_operand *x, int64_t i, int64_t j) {
    return x->data + i * x->row + j * x->col;
}

/* The part of x from (i, j) on; a block starts there. */
FM_INLINE fm_operand fm_from(const fm_operand *x, int64_t i, int64_t j) {
    i >>= fm_types[x->type].block_shift;
    return (fm_operand){fm_element(x, i, j), x->row, x->col, x->type, x->panel};
}

/* The same as a plain matrix. If x is a B in panels, one starts at column j, and this is only it.
 */
FM_INLINE fm_operand fm_plain_from(const fm_operand *x, int64_t i, int64_t j) {
    const ptrdiff_t col = x->panel ? fm_size_of(x->type) : x->col;
    return (fm_operand){fm_element(x, i, j), x->row, col, x->type, 0};
}

/* A layout, placed at `data`. */
FM_INLINE fm_operand fm_placed(fm_operand layout, char *data) {
    layout.data = data;
    return layout;
}

FM_INLINE fm_operand fm_transposed(const fm_operand *x) {
    return (fm_operand){x->data, x->col, x->row, x->type, x->panel};
}

/* Cᵀ = Bᵀ·Aᵀ */
FM_INLINE fm_product fm_swapped(const fm_product *p) {
    return (fm_product){
        p->n,     p->m,   p->k, fm_transposed(&p->b), fm_transposed(&p->a), fm_transposed(&p->c),
        p->alpha, p->beta};
}

/* Whether each row of x, which has `cols` columns, is contiguous. */
FM_INLINE bool fm_has_dense_rows(const fm_operand *x, int64_t cols) {
    return x->col == fm_size_of(x->type) || cols <= 1;
}

FM_INLINE bool fm_has_dense_cols(const fm_operand *x, int64_t rows) {
    return x->row == fm_size_of(x->type) || rows <= 1;
}

FM_INLINE bool fm_has_epilogue(const fm_epilogue *e) {
    return e->bias.data || e->activation != FULMEN_IDENTITY;
}

FM_INLINE fm_epilogue fm_epilogue_from(const fm_epilogue *e, int64_t i, int64_t j) {
    return (fm_epilogue){e->bias.data ? fm_from(&e->bias, i, j) : e->bias, e->activation,
                         e->a_zero_point, e->b_zero_points ? e->b_zero_points + j : NULL,
                         e->b_scales ? e->b_scales + j : NULL};
}

#endif
