/* The two handlers of a bad argument. Ours print and return, and a program may bring its own. */
#ifndef FM_BLAS_XERBLA_H
#define FM_BLAS_XERBLA_H

#include "os/hidden.h"

#include <fulmen/status.h>

#include <stddef.h>

enum { FM_CAUSE_BYTES = 160, FM_LONGEST_NAME = 32 };

typedef void fm_fortran_handler(const char *routine, const int *position, size_t length);
typedef void fm_cblas_handler(int position, const char *routine, const char *format, ...);

/* A program's own win in a static link, and no compiler binds our calls to ours. */
FULMEN_API FM_REPLACEABLE fm_fortran_handler xerbla_;
FULMEN_API FM_REPLACEABLE fm_cblas_handler cblas_xerbla;

/* What is wrong with the argument that this thread is refusing, since xerbla_ is not told; or "".
 */
const char *fm_fortran_cause(void);

void fm_print_refusal(const char *routine, size_t length, int position, const char *cause);

#endif
