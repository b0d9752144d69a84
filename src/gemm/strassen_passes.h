/* The passes over whole matrices between Strassen's products, on the call's threads. Each matrix
 * has the type of C, and dense rows or dense columns. */
#ifndef FM_GEMM_STRASSEN_PASSES_H
#define FM_GEMM_STRASSEN_PASSES_H

#include "plan/call.h"

/* to = x + factor·y. `to` has dense rows. */
typedef struct fm_sum {
    const fm_operand *to, *x, *y;
    double factor;
    int64_t rows, cols;
    fulmen_part part; /* that the profiler charges */
} fm_sum;

/* Runs sums of one size in order, in one pass over memory. One may read what an earlier one wrote.
 */
void fm_run_sums(const fm_call *call, const fm_sum *sums, int count);

/* Whether no element of p's A or B is a NaN or exceeds `limit` in magnitude. */
bool fm_has_factors_within(const fm_call *call, const fm_product *p, double limit);

#endif
