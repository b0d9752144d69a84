#include "plan/restate.h"

#include "plan/method.h"

/* With fewer steps or columns, copying the mirror image takes longer than computing it. */
enum { LEAST_MIRRORED_K = 32, LEAST_MIRRORED_VECTORS = 5 };

bool fm_is_mirrored(const fm_kernel *kernel, const fm_product *p) {
    if (!fm_is_x_times_xt(p) || p->b.panel || !fm_takes_strides(kernel) ||
        fm_is_tiny(p->m, p->n, p->k))
        return false;
    const int64_t vectors = fm_vectors_in(kernel, p->n);
    return (p->k >= LEAST_MIRRORED_K && vectors >= LEAST_MIRRORED_VECTORS) ||
           (p->k >= 16 * (int64_t)LEAST_MIRRORED_K && p->n >= 8) ||
           /* A tail sums in another order, and a call that is reversed may get one. */
           fm_may_run_backwards(p) || fm_choose_method(kernel, p, FM_BOTH_HALVES).tail;
}

void fm_keep_triangle(fm_call *call) {
    fm_operand *c = &call->product.c;
    if (!fm_has_dense_rows(c, call->product.n)) *c = fm_transposed(c);
    if (fm_has_dense_rows(c, call->product.n)) call->half = FM_LOWER;
    call->epilogue = (fm_epilogue){0};
}

/* One operand, as seen along m, n or k. */
typedef struct side {
    fm_operand *x;
    ptrdiff_t *stride;
    int64_t lines; /* its other size */
} side;

static int64_t gain_of_reversing(side s) {
    const ptrdiff_t size = fm_size_of(s.x->type);
    return *s.stride == -size ? s.lines : *s.stride == size ? -s.lines : 0;
}

static void reverse(side s, int64_t length) {
    s.x->data += (length - 1) * *s.stride;
    *s.stride = -*s.stride;
}

static void reverse_if_better(int64_t length, side first, side second) {
    if (length > 1 && gain_of_reversing(first) + gain_of_reversing(second) > 0)
        reverse(first, length), reverse(second, length);
}

void fm_run_forwards(fm_call *call) {
    fm_product *p = &call->product;
    fm_operand *a = &p->a, *b = &p->b, *c = &p->c;
    if (b->panel || fm_is_quantized(b->type) || call->is_gemv || !fm_takes_strides(call->kernel))
        return;
    reverse_if_better(p->k, (side){a, &a->col, p->m}, (side){b, &b->row, p->n});
    if (call->half) return;
    /* C is copied twice if tiles cannot use it where it lies. */
    reverse_if_better(p->m, (side){a, &a->row, p->k}, (side){c, &c->row, 2 * p->n});
    if (call->epilogue.bias.data) return; /* which can only be read forwards */
    reverse_if_better(p->n, (side){b, &b->col, p->k}, (side){c, &c->col, 2 * p->m});
}
