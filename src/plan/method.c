#include "plan/method.h"

enum {
    LONGEST_TAIL = 1 << 14, /* which bounds its copies */
    SMALL_WORK = 1 << 16    /* multiply-adds */
};

typedef struct candidate {
    int64_t ticks;
    fm_method method;
} candidate;

/* Whether p is one row against a matrix that the row forms can read. */
FM_INLINE bool suits_row_form(const fm_product *p) {
    const ptrdiff_t size = fm_size_of(p->c.type);
    return p->m == 1 && p->b.type == p->c.type && (p->b.row == size || p->b.col == size);
}

/* Paired tiles are for a C of so few vectors that outer tiles would wait on each multiply-add. */
FM_INLINE fm_tile_form outer_form(const fm_kernel *kernel, const fm_product *p, fm_half half) {
    const bool has_few_sums = p->m <= FM_PAIRED_SUMS && p->n <= fm_main_tiling(kernel)->nr &&
                              p->m * fm_vectors_in(kernel, p->n) <= FM_PAIRED_SUMS;
    return has_few_sums && p->k > FM_TINY_SIDE && !half ? FM_PAIRED : FM_OUTER;
}

/* Outer tiles, with a tail if that is cheaper. A tail reads A a second time, so A must be near. */
FM_INLINE candidate outer_candidate(const fm_kernel *kernel, const fm_product *p, fm_half half,
                                    bool is_swapped) {
    const fm_tile_form form = outer_form(kernel, p, half);
    const candidate whole = {fm_ticks(kernel, form, p, half), {form, is_swapped, 0}};
    const int64_t lanes = kernel->unit->lanes, rest = p->n & (lanes - 1);
    const bool has_unit_stride = fm_has_dense_rows(&p->a, p->k) || fm_has_dense_cols(&p->a, p->m);
    if (!rest || 2 * rest > lanes || rest == p->n || p->n > 32 * lanes || form != FM_OUTER ||
        half || p->k < lanes || (p->m | p->k) >= LONGEST_TAIL || p->m * p->k <= FM_FEW_STEPS ||
        p->m * p->k > 4 * (int64_t)FM_NEAR_ELEMENTS || p->a.type != p->c.type || !has_unit_stride)
        return whole;
    const fm_tile_form of_tail = fm_tail_form(p);
    if (of_tail == FM_DOT && fm_is_tiny(p->m, p->n, p->k)) return whole;
    fm_product body = *p;
    body.n -= rest;
    const fm_product tail = fm_tail_after(&body, rest, of_tail);
    const int64_t ticks = fm_ticks(kernel, FM_OUTER, &body, half) + kernel->tuning->ticks.pass +
                          fm_ticks(kernel, of_tail, &tail, half);
    return ticks < whole.ticks ? (candidate){ticks, {form, is_swapped, (uint8_t)rest}} : whole;
}

FM_INLINE void keep_cheaper(candidate *best, candidate other) {
    if (other.ticks < best->ticks) *best = other;
}

/* Weighing takes time too. So a small product is weighed only for tiles that would save it a copy:
 * those that read its larger operand in place. */
FM_INLINE fm_method cheapest(const fm_kernel *kernel, const fm_product *p, fm_half half) {
    const fm_product swapped = fm_swapped(p);
    const bool is_small = p->m * p->n * p->k < SMALL_WORK;
    /* Dot tiles would not give the bits of the tiny tiles, and a triangle is its own transpose. */
    const bool may_dot = p->k >= kernel->unit->lanes && (half || !fm_is_tiny(p->m, p->n, p->k));
    const bool tries_dot = may_dot && (!is_small || fm_has_dense_rows(&p->a, p->k) ||
                                       (p->m < p->n && fm_has_dense_cols(&p->b, p->k)));
    const bool tries_swapped =
        !half && (!is_small || (fm_has_dense_cols(&p->a, p->m) && p->m * p->k > FM_FEW_STEPS &&
                                (p->m > p->n || !fm_has_dense_rows(&p->b, p->n))));
    const bool tries_both = may_dot && !half && !is_small;
    if (!tries_dot && !tries_swapped && p->m * p->k <= FM_FEW_STEPS)
        return (fm_method){outer_form(kernel, p, half), false, 0};
    candidate best = outer_candidate(kernel, p, half, false);
    if (tries_dot)
        keep_cheaper(&best, (candidate){fm_ticks(kernel, FM_DOT, p, half), {FM_DOT, false, 0}});
    if (tries_swapped) keep_cheaper(&best, outer_candidate(kernel, &swapped, FM_BOTH_HALVES, true));
    if (tries_both)
        keep_cheaper(&best,
                     (candidate){fm_ticks(kernel, FM_DOT, &swapped, half), {FM_DOT, true, 0}});
    return best.method;
}

fm_method fm_weigh_methods(const fm_kernel *kernel, const fm_product *p, fm_half half) {
    if (kernel->family->keeps_shape) return (fm_method){FM_OUTER, false, 0};
    if (!fm_takes_strides(kernel) || !p->k)
        return (fm_method){FM_OUTER, !fm_has_dense_rows(&p->c, p->n), 0};
    if ((p->m == 1 || p->n == 1) && !half) {
        const bool is_swapped = p->m > 1, is_tiny = fm_is_tiny(p->m, p->n, p->k);
        if (is_tiny && fm_tiny_takes_dots(p) && p->a.type == p->c.type && p->b.type == p->c.type)
            return (fm_method){FM_SHORT_DOTS, is_swapped, 0};
        const fm_product row = is_swapped ? fm_swapped(p) : *p;
        if (!is_tiny && suits_row_form(&row))
            return (fm_method){fm_row_form(kernel, &row), is_swapped, 0};
    }
    /* It is weighed the way round in which C has dense rows. */
    const bool is_turned = !fm_has_dense_rows(&p->c, p->n) && fm_has_dense_cols(&p->c, p->m);
    fm_product priced;
    if (is_turned) priced = fm_swapped(p), p = &priced;
    if (FM_UNLIKELY((p->m | p->n | p->k) >> 14)) {
        priced = *p, p = &priced;
        (void)fm_shrink_for_pricing(&priced);
    }
    fm_method method = cheapest(kernel, p, half);
    method.is_swapped ^= is_turned;
    return method;
}
