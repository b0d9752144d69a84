/* The few rules for products that are too small to be worth a plan. They run straight from their
 * operands, as one block of k, with at most a copy on the stack. */
#ifndef FM_PLAN_DIRECT_H
#define FM_PLAN_DIRECT_H

#include "base/arith.h"
#include "kernel/kernel.h"

enum {
    FM_DIRECT_SIDE = 4096,        /* sides are below this */
    FM_DIRECT_WORK = 5 << 18,     /* multiply-adds */
    FM_DIRECT_ELEMENTS = 1 << 16, /* in the three operands together */
    FM_DIRECT_BUFFER = 16 << 10   /* bytes */
};

typedef enum fm_route {
    FM_NOT_DIRECT,
    FM_DIRECT_OUTER,
    FM_DIRECT_DOT,
    FM_DIRECT_PAIRED,
    FM_DIRECT_ROW /* one of gemv's loops */
} fm_route;

FM_INLINE int64_t fm_elements_in(const fm_product *p) {
    return p->m * p->k + (p->m + p->k) * p->n;
}

/* Whether a direct product is too small for a second thread to pay. */
FM_INLINE bool fm_runs_alone(const fm_product *p) {
    return p->m * p->n * p->k <= 1 << 17 && fm_elements_in(p) <= FM_DIRECT_ELEMENTS / 2;
}

FM_INLINE bool fm_is_b_ready(const fm_product *p) {
    return p->b.type == p->c.type && fm_has_dense_rows(&p->b, p->n);
}

/* Whether it is the swapped product that may be direct: C must have dense rows, and a vector is
 * best taken as a row. */
FM_INLINE bool fm_is_direct_swapped(const fm_product *p) {
    const ptrdiff_t size = fm_size_of(p->c.type);
    if (p->c.col != size) return p->c.row == size;
    const bool suits_dots = p->k > FM_TINY_SIDE && p->b.row == size;
    return p->n == 1 && p->m > 1 && p->c.row == size && p->b.type == p->c.type &&
           (p->a.row == size || suits_dots);
}

/* How many of the last columns go to dot tiles, because they would leave a vector mostly idle. It
 * gives the same columns for any part of p that the scheduler cuts. */
FM_INLINE int fm_columns_for_dots(const fm_kernel *kernel, const fm_product *p) {
    const int64_t lanes = kernel->unit->lanes, rest = p->n & (lanes - 1), k = p->k;
    if (!rest || k <= FM_TINY_SIDE || !fm_has_dense_rows(&p->a, k)) return 0;
    /* A row costs 0.6 cycles for each vector of a dot product, and 7 to add up four of them. */
    return 6 * rest * fm_align(k, lanes) + 70 * lanes * fm_ceil_div(rest, 4) < 5 * k * lanes
               ? (int)rest
               : 0;
}

/* Whether C has so few vectors that plain outer tiles would wait on each multiply-add. */
FM_INLINE bool fm_wants_pairs(const fm_kernel *kernel, const fm_product *p) {
    const int64_t lanes = kernel->unit->lanes;
    return p->m <= FM_PAIRED_SUMS && p->k > FM_TINY_SIDE && p->n <= fm_main_tiling(kernel)->nr &&
           p->m * fm_align(p->n, lanes) <= FM_PAIRED_SUMS * lanes && fm_is_b_ready(p);
}

/* For one row. Gemv's loops start later than a tile does, and keep more sums going. */
FM_INLINE bool fm_suits_row_loop(const fm_kernel *kernel, const fm_product *p) {
    const ptrdiff_t size = fm_size_of(p->c.type);
    if (p->b.type != p->c.type || p->k == 1 || fm_is_tiny(1, p->n, p->k)) return false;
    if (p->b.row == size) return p->n >= 8 || (p->n <= 2 && p->k >= 256);
    return p->b.col == size && p->n <= 2 * (int64_t)kernel->unit->lanes && p->k >= 64;
}

/* p's sizes are positive. */
FM_INLINE fm_route fm_direct_route(const fm_kernel *kernel, const fm_product *p) {
    const ptrdiff_t size = fm_size_of(p->c.type);
    if ((p->m | p->n | p->k) >= FM_DIRECT_SIDE || kernel->needs_panels || p->a.type != p->c.type ||
        fm_is_quantized(p->b.type) || p->c.col != size || p->m * p->n * p->k > FM_DIRECT_WORK ||
        fm_elements_in(p) > FM_DIRECT_ELEMENTS)
        return FM_NOT_DIRECT;
    if (p->m == 1 && fm_suits_row_loop(kernel, p)) return FM_DIRECT_ROW;
    const int64_t lanes = kernel->unit->lanes, depth = fm_align(p->k, lanes);
    if (p->k > FM_TINY_SIDE && fm_has_dense_rows(&p->a, p->k) && fm_has_dense_cols(&p->b, p->k) &&
        kernel->dot[p->b.type] && p->m <= fm_min(2 + p->k / (2 * lanes), lanes))
        return FM_DIRECT_DOT; /* adding up the lanes costs less than transposing B */
    if (fm_wants_pairs(kernel, p)) return FM_DIRECT_PAIRED;
    const int64_t dots = fm_columns_for_dots(kernel, p);
    const bool copies_dots = p->b.type != p->c.type || !fm_has_dense_cols(&p->b, p->k);
    if (copies_dots && dots * depth * size > FM_DIRECT_BUFFER) return FM_NOT_DIRECT;
    const bool fits = fm_align(p->n - dots, lanes) * p->k * size <= FM_DIRECT_BUFFER;
    return fm_is_b_ready(p) || fits ? FM_DIRECT_OUTER : FM_NOT_DIRECT;
}

/* For a triangle of A·Aᵀ. Dot tiles need no transposed copy, and waste less beside the diagonal. */
FM_INLINE bool fm_triangle_wants_dots(const fm_kernel *kernel, const fm_product *p) {
    const int64_t lanes = kernel->unit->lanes;
    return !fm_is_b_ready(p) && p->k >= lanes && p->n <= fm_min(p->k / 4 + 4, 6 * lanes);
}

/* Whether a triangle is best left to one thread and no plan. p's sizes are positive. */
FM_INLINE bool fm_is_direct_triangle(const fm_kernel *kernel, const fm_product *p) {
    if ((p->n | p->k) >= FM_DIRECT_SIDE || p->n * p->n * p->k > 1 << 18 ||
        fm_elements_in(p) > FM_DIRECT_ELEMENTS / 2)
        return false;
    return fm_is_b_ready(p) || fm_triangle_wants_dots(kernel, p) ||
           fm_align(p->n, kernel->unit->lanes) * p->k * p->c.col <= FM_DIRECT_BUFFER;
}

_Static_assert(FM_TINY_SIDE *FM_TINY_SIDE * 8 <= FM_DIRECT_BUFFER,
               "a tiny product is direct, so it has the same bits by every route");

#endif
