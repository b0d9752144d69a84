/* Two kinds of call are restated before they are planned: X·Xᵀ, of which one triangle is enough,
 * and those that run backwards through memory. */
#ifndef FM_PLAN_RESTATE_H
#define FM_PLAN_RESTATE_H

#include "plan/call.h"

/* Whether p is X·Xᵀ, and is to be computed as its lower triangle and a mirror image. Any other
 * X·Xᵀ is too small to gain by that, and its tiles give an exactly symmetric result anyway. */
bool fm_is_mirrored(const fm_kernel *kernel, const fm_product *p);

FM_INLINE bool fm_call_is_mirrored(const fm_call *call) {
    return call->product.a.data == call->product.b.data && !call->half &&
           call->batch.a == call->batch.b && fm_is_mirrored(call->kernel, &call->product);
}

/* Makes a mirrored call the one for its triangle, without the epilogue. If C has no unit stride,
 * that still computes all of it. */
void fm_keep_triangle(fm_call *call);

FM_INLINE bool fm_may_run_backwards(const fm_product *p) {
    return (p->a.row | p->a.col | p->b.row | p->b.col | p->c.row | p->c.col) < 0;
}

/* Reverses each of m, n and k if that leaves fewer elements at a stride of -1. Reversing k changes
 * the order of summation, so like that order it follows from sizes and strides alone. */
void fm_run_forwards(fm_call *call);

#endif
