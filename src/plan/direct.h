/* The few rules for products that are too small to be worth a plan. They run straight from their
 * operands, as one block of k, with at most a small copy. */
#ifndef FM_PLAN_DIRECT_H
#define FM_PLAN_DIRECT_H

#include "kernel/kernel.h"
#include "plan/direct_cost.h"

enum {
    FM_DIRECT_SIDE = 4096,        /* sides are below this */
    FM_DIRECT_WORK = 5 << 18,     /* multiply-adds */
    FM_DIRECT_ELEMENTS = 1 << 16, /* in the three operands together */
    FM_DIRECT_BUFFER = 16 << 10   /* bytes */
};

enum { FM_L1_WAY = 4096 }; /* addresses this far apart compete for one set, on any common L1 */

typedef enum fm_route {
    FM_NOT_DIRECT,
    FM_DIRECT_OUTER,
    FM_DIRECT_LAST_DOTS, /* outer tiles, and dot tiles for a last vector that is mostly idle */
    FM_DIRECT_DOT,
    FM_DIRECT_PAIRED,
    FM_DIRECT_PAIRED_COLUMNS, /* paired tiles on the transposed product */
    FM_DIRECT_ROW             /* one of gemv's loops */
} fm_route;

FM_INLINE int64_t fm_elements_in(const fm_product *p) {
    return p->m * p->k + (p->m + p->k) * p->n;
}

/* Whether a direct product is too small for a second thread to pay. */
FM_INLINE bool fm_runs_alone(const fm_product *p) {
    return p->m * p->n * p->k <= 1 << 17 && fm_elements_in(p) <= FM_DIRECT_ELEMENTS / 2;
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

FM_INLINE bool fm_can_transpose(const fm_product *p) {
    return p->a.row == fm_size_of(p->c.type) && p->b.type == p->c.type;
}

/* Whether outer tiles can read so many columns of B, as they are or from a copy on the stack. */
FM_INLINE bool fm_fits_outer(const fm_kernel *kernel, const fm_product *p, int64_t cols) {
    return fm_is_b_ready(p) ||
           fm_align(cols, kernel->unit->lanes) * p->k * p->c.col <= FM_DIRECT_BUFFER;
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
    if (p->k <= FM_TINY_SIDE)
        return fm_fits_outer(kernel, p, p->n) ? FM_DIRECT_OUTER : FM_NOT_DIRECT;
    const int shift = fm_main_tiling(kernel)->width_shift;
    const int64_t lanes = kernel->unit->lanes, rest = p->n & (lanes - 1);
    const bool has_dense_a = fm_has_dense_rows(&p->a, p->k);
    const bool has_dense_cols = fm_has_dense_cols(&p->b, p->k);
    const bool may_peel = rest && has_dense_a && p->m > 2;
    const int64_t of_rest = may_peel ? fm_gain_of_dots(shift, p, rest) : 0;
    if (has_dense_a && has_dense_cols && kernel->dot[p->b.type] && p->m <= 2 * lanes &&
        (p->m <= 2 || fm_gain_of_dots(shift, p, p->n) >= fm_max(of_rest, 1)))
        return FM_DIRECT_DOT;
    if (fm_wants_pairs(kernel, p)) return FM_DIRECT_PAIRED;
    if (p->n <= FM_PAIRED_SUMS && fm_can_transpose(p)) {
        const fm_product swapped = fm_swapped(p);
        if (fm_wants_pairs(kernel, &swapped)) return FM_DIRECT_PAIRED_COLUMNS;
    }
    if (of_rest > 0) {
        const bool copies = p->b.type != p->c.type || !has_dense_cols;
        const bool fits = !copies || rest * fm_align(p->k, lanes) * size <= FM_DIRECT_BUFFER;
        return fits && fm_fits_outer(kernel, p, p->n - rest) ? FM_DIRECT_LAST_DOTS : FM_NOT_DIRECT;
    }
    const bool transposes =
        fm_can_transpose(p) && 2 * p->m >= lanes && 2 * p->m <= p->k && p->k <= 256;
    return transposes || fm_fits_outer(kernel, p, p->n) ? FM_DIRECT_OUTER : FM_NOT_DIRECT;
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
