/* This folder turns each routine into its exported symbols. s.c, d.c, c.c and z.c each define a
 * type and include all.h:
 *
 *   LETTER, REAL_LETTER  that begin the names for the type, and for the type of its parts
 *   TYPE, REAL           its fulmen_type, and the C type of its parts
 *   IS_COMPLEX           0 or 1
 *
 * The build may compile the folder again for other names, as the Python package does for those in
 * PyPI's wheels. It then defines BLAS_PREFIX, or BLAS_SUFFIX with 64-bit integers, or both. */
#ifndef FM_BLAS_SYMBOLS_NAMING_H
#define FM_BLAS_SYMBOLS_NAMING_H

#include "blas/arguments.h"
#include "blas/scalar.h"

#ifndef BLAS_PREFIX
#define BLAS_PREFIX
#endif

#ifdef BLAS_SUFFIX
#define INT int64_t
#define UNSIGNED uint64_t
#else
#define INT int
#define UNSIGNED unsigned
#define BLAS_SUFFIX
#endif

#define PASTE(a, b, c, d, e) a##b##c##d##e
#define SYMBOL(a, b, c, d, e) PASTE(a, b, c, d, e)
#define WORD(a, b, c) SYMBOL(a, b, c, , )
#define CBLAS_NAMED(name) SYMBOL(BLAS_PREFIX, cblas_, name, BLAS_SUFFIX, )
#define FORTRAN_NAMED(name) SYMBOL(BLAS_PREFIX, name, _, BLAS_SUFFIX, )
#define CBLAS(name) CBLAS_NAMED(WORD(LETTER, name, ))
#define FORTRAN(name) FORTRAN_NAMED(WORD(LETTER, name, ))

#define THIS ((fm_routine){__func__, TYPE})
#define VECTOR(data, increment) ((fm_given_vector){data, increment})
#define MATRIX(data, ld) ((fm_given_matrix){data, ld})

/* CBLAS passes a real scalar by value, and a complex one by address. Fortran passes all by address.
 */
#define AT(scalar) get(TYPE, scalar)
#if IS_COMPLEX
#define ELEMENT void
#define SCALAR const void *
#define GIVEN(scalar) AT(scalar)
#define REAL_OR_COMPLEX(real_name, complex_name) complex_name
#else
#define ELEMENT REAL
#define SCALAR REAL
#define GIVEN(scalar) real(scalar)
#define REAL_OR_COMPLEX(real_name, complex_name) real_name
#endif

#endif
