/* Which tiles compute a product, and which way round. Every route but the tiny one asks here, and a
 * tiny product is given the method that the tiny tiles have. */
#ifndef FM_PLAN_METHOD_H
#define FM_PLAN_METHOD_H

#include "plan/ticks.h"

typedef struct fm_method {
    fm_tile_form form;
    bool is_swapped; /* it computes Cᵀ = Bᵀ·Aᵀ; the rest of the plan speaks of that product */
    /* The last columns, which would leave most lanes of a vector idle, and so have other tiles:
     * see fm_tail_form. Often 0. */
    uint8_t tail;
} fm_method;

enum {
    FM_LONG_DOT_VECTORS = 16,
    FM_FEW_STEPS = 256 /* over all the rows: they take about as long as a copy takes to start */
};

/* For one row, and a B of C's type with a unit stride. */
FM_INLINE fm_tile_form fm_row_form(const fm_kernel *kernel, const fm_product *p) {
    const ptrdiff_t size = fm_size_of(p->c.type);
    const int64_t lanes = kernel->unit->lanes;
    if (p->b.row == size && (p->k > 1 || p->b.col != size))
        return p->k < FM_LONG_DOT_VECTORS * lanes ? FM_SHORT_DOTS : FM_LONG_DOTS;
    if (p->n <= FM_NARROW_VECTORS * lanes) return FM_NARROW_SUMS;
    return p->n * p->k * size > FM_BANDED_BYTES && p->k >= 24 ? FM_BANDED_SUMS : FM_WIDE_SUMS;
}

/* The tail's tiles run along whichever side of A is contiguous, so that A is never copied: they are
 * dot tiles, or outer tiles on the transposed product. */
FM_INLINE fm_tile_form fm_tail_form(const fm_product *p) {
    return fm_has_dense_rows(&p->a, p->k) ? FM_DOT : FM_OUTER;
}

/* The `cols` columns that follow those of `body`, oriented for tiles of that form. */
FM_INLINE fm_product fm_tail_after(const fm_product *body, int64_t cols, fm_tile_form form) {
    fm_product tail = *body;
    tail.n = cols;
    tail.b.data += body->n * body->b.col, tail.c.data += body->n * body->c.col;
    return form == FM_OUTER ? fm_swapped(&tail) : tail;
}

fm_method fm_weigh_methods(const fm_kernel *kernel, const fm_product *p, fm_half half);

/* It follows from the sizes, the types, which strides are 1, whether beta is 0, and the kernel.
 * With a prepacked or quantized B it is always the same. */
FM_INLINE fm_method fm_choose_method(const fm_kernel *kernel, const fm_product *p, fm_half half) {
    if (p->b.panel || fm_is_quantized(p->b.type)) return (fm_method){FM_OUTER, false, 0};
    /* Outer tiles that need no copy can lose only by idle lanes, or by waiting on too few sums.
     * Over few steps that is less than the time it takes to weigh anything else. */
    const ptrdiff_t size = fm_size_of(p->c.type);
    const bool has_no_copy = p->b.type == p->c.type && p->b.col == size && p->c.col == size;
    const bool is_busy = p->m > FM_PAIRED_SUMS && !(p->n & (kernel->unit->lanes - 1));
    if (has_no_copy && p->m > 1 && p->n > 1 &&
        (is_busy ? p->a.col == size || p->m * p->k <= FM_NEAR_ELEMENTS
                 : p->k <= FM_TINY_SIDE && p->m * p->k <= FM_FEW_STEPS))
        return (fm_method){FM_OUTER, false, 0};
    return fm_weigh_methods(kernel, p, half);
}

#endif
