/* The plain scalar loop. It shares no arithmetic with the engine, so that it can judge it. */
#ifndef FM_GUARD_REFERENCE_H
#define FM_GUARD_REFERENCE_H

#include "format/blocks.h"
#include "plan/call.h"

/* Runs the call on this thread. It sums in a wider type than C's, and rounds once before the
 * activation and once after. */
void fm_reference_gemm(const fm_call *call);

/* x is not packed or quantized. */
double fm_value_at(const fm_operand *x, int64_t i, int64_t j);

/* Otherwise only fm_unpack_b can read B. */
FM_INLINE bool fm_has_plain_b(const fm_call *call) {
    return !call->product.b.panel && !fm_is_quantized(call->product.b.type);
}

/* The steps of k that count: with alpha = 0, A and B are not read. */
FM_INLINE int64_t fm_steps_of(const fm_product *p) {
    return p->alpha != 0 ? p->k : 0;
}

/* A stretch of row i of A and column j of B. */
typedef struct fm_factors {
    int64_t first, count;
    double a[FM_LARGEST_BLOCK], b[FM_LARGEST_BLOCK];
} fm_factors;

/* Moves on to the next stretch, or returns false at the end. Start with first = count = 0.
 * `p` is one product of the call's batch. */
bool fm_next_factors(const fm_call *call, const fm_product *p, int64_t i, int64_t j, fm_factors *f);

#endif
