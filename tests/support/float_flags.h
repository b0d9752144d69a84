/* <fenv.h>, for tests that also build for WebAssembly, which has no flags and one rounding mode. */
#ifndef TESTS_SUPPORT_FLOAT_FLAGS_H
#define TESTS_SUPPORT_FLOAT_FLAGS_H

#include "support/harness.h"

#include <fenv.h>

#if !defined(FE_INVALID)
enum { FE_INVALID = 0, FE_DIVBYZERO = 0, FE_OVERFLOW = 0, FE_UNDERFLOW = 0, FE_INEXACT = 0 };
enum { FE_UPWARD = FE_TONEAREST, FE_TOWARDZERO = FE_TONEAREST };
#endif

/* For a test that is about nothing but the flags or the rounding mode. */
static inline void need_float_flags(void) {
    if (!FE_ALL_EXCEPT) skip_for_lack_of("floating-point flags or rounding modes");
}

#endif
