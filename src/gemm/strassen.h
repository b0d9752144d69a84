/* Strassen's algorithm, above fm_gemm. docs/strassen.md has its rules and its error. */
#ifndef FM_GEMM_STRASSEN_H
#define FM_GEMM_STRASSEN_H

#include "plan/call.h"

enum { FM_MOST_STRASSEN_LEVELS = 3 };

/* The levels of recursion that pay for this call: 0 if its types or strides rule the algorithm out,
 * and otherwise a function of m, n, k and the type alone. */
int fm_strassen_levels(const fm_call *call);

/* Runs the call with so many levels, at least 1. Its operands have one type and a unit stride each.
 * A product that cannot be split, has no memory or has values that are too large goes to fm_gemm
 * whole. Returns `levels` if any product of the batch was split, and 0 if none was. */
int fm_strassen(const fm_call *call, int levels);

/* As fm_describe_cpu_run, for a call that ran with so many levels, which may be 0. */
void fm_describe_levels(const fm_call *call, int levels, char *text, size_t size);

#endif
