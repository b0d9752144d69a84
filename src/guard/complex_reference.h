/* The plain scalar loop for complex types. */
#ifndef FM_GUARD_COMPLEX_REFERENCE_H
#define FM_GUARD_COMPLEX_REFERENCE_H

#include "plan/call.h"

/* fm_reference_gemm for a complex call that wants all of C, and has no symmetric operand. */
void fm_complex_reference(const fm_call *call);

#endif
