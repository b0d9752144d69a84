/* The second half of a symmetric C. */
#ifndef FM_GEMM_MIRROR_H
#define FM_GEMM_MIRROR_H

#include "plan/call.h"

/* Whether every C of the call has the same bits as its transpose. */
bool fm_has_symmetric_c(const fm_call *call);

/* Copies the lower triangle of each C of `triangle` over the upper one. Then it applies the
 * epilogue of `whole`, which is the call that fm_keep_triangle was given. */
void fm_mirror(const fm_call *triangle, const fm_call *whole);

#endif
