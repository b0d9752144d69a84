/* The symbols of level 1 for one type; see naming.h. */
#include "blas/level1.h"
#include "blas/symbols/naming.h"
#include "os/hidden.h"

/* A real result of a complex vector has both letters in its name, as in dznrm2. */
#if IS_COMPLEX
#define REAL_RESULT(name) WORD(REAL_LETTER, LETTER, name)
#define REAL_FACTOR(name) WORD(LETTER, REAL_LETTER, name)
#else
#define REAL_RESULT(name) WORD(LETTER, name, )
#define REAL_FACTOR(name) WORD(LETTER, name, )
#endif

FULMEN_API void CBLAS(swap)(INT n, ELEMENT *x, INT incx, ELEMENT *y, INT incy) {
    fm_blas_swap(TYPE, n, VECTOR(x, incx), VECTOR(y, incy));
}

FULMEN_API void FORTRAN(swap)(const INT *n, ELEMENT *x, const INT *incx, ELEMENT *y,
                              const INT *incy) {
    fm_blas_swap(TYPE, *n, VECTOR(x, *incx), VECTOR(y, *incy));
}

FULMEN_API void CBLAS(copy)(INT n, const ELEMENT *x, INT incx, ELEMENT *y, INT incy) {
    fm_blas_copy(TYPE, n, VECTOR(x, incx), VECTOR(y, incy));
}

FULMEN_API void FORTRAN(copy)(const INT *n, const ELEMENT *x, const INT *incx, ELEMENT *y,
                              const INT *incy) {
    fm_blas_copy(TYPE, *n, VECTOR(x, *incx), VECTOR(y, *incy));
}

FULMEN_API void CBLAS(scal)(INT n, SCALAR alpha, ELEMENT *x, INT incx) {
    fm_blas_scal(TYPE, n, GIVEN(alpha), VECTOR(x, incx));
}

FULMEN_API void FORTRAN(scal)(const INT *n, const ELEMENT *alpha, ELEMENT *x, const INT *incx) {
    fm_blas_scal(TYPE, *n, AT(alpha), VECTOR(x, *incx));
}

FULMEN_API void CBLAS(axpy)(INT n, SCALAR alpha, const ELEMENT *x, INT incx, ELEMENT *y, INT incy) {
    fm_blas_axpy(TYPE, n, GIVEN(alpha), VECTOR(x, incx), VECTOR(y, incy));
}

FULMEN_API void FORTRAN(axpy)(const INT *n, const ELEMENT *alpha, const ELEMENT *x, const INT *incx,
                              ELEMENT *y, const INT *incy) {
    fm_blas_axpy(TYPE, *n, AT(alpha), VECTOR(x, *incx), VECTOR(y, *incy));
}

FULMEN_API REAL CBLAS_NAMED(REAL_RESULT(nrm2))(INT n, const ELEMENT *x, INT incx) {
    return (REAL)fm_blas_nrm2(TYPE, n, VECTOR(x, incx));
}

FULMEN_API REAL FORTRAN_NAMED(REAL_RESULT(nrm2))(const INT *n, const ELEMENT *x, const INT *incx) {
    return (REAL)fm_blas_nrm2(TYPE, *n, VECTOR(x, *incx));
}

FULMEN_API REAL CBLAS_NAMED(REAL_RESULT(asum))(INT n, const ELEMENT *x, INT incx) {
    return (REAL)fm_blas_asum(TYPE, n, VECTOR(x, incx));
}

FULMEN_API REAL FORTRAN_NAMED(REAL_RESULT(asum))(const INT *n, const ELEMENT *x, const INT *incx) {
    return (REAL)fm_blas_asum(TYPE, *n, VECTOR(x, *incx));
}

FULMEN_API size_t CBLAS_NAMED(WORD(i, LETTER, amax))(INT n, const ELEMENT *x, INT incx) {
    return (size_t)fm_max(fm_blas_iamax(TYPE, n, VECTOR(x, incx)) - 1, 0);
}

FULMEN_API INT FORTRAN_NAMED(WORD(i, LETTER, amax))(const INT *n, const ELEMENT *x,
                                                    const INT *incx) {
    return (INT)fm_blas_iamax(TYPE, *n, VECTOR(x, *incx));
}

FULMEN_API void CBLAS_NAMED(REAL_FACTOR(rot))(INT n, ELEMENT *x, INT incx, ELEMENT *y, INT incy,
                                              REAL c, REAL s) {
    fm_blas_rotate(TYPE, n, VECTOR(x, incx), VECTOR(y, incy), (double[]){c, s, -s, c});
}

FULMEN_API void FORTRAN_NAMED(REAL_FACTOR(rot))(const INT *n, ELEMENT *x, const INT *incx,
                                                ELEMENT *y, const INT *incy, const REAL *c,
                                                const REAL *s) {
    fm_blas_rotate(TYPE, *n, VECTOR(x, *incx), VECTOR(y, *incy), (double[]){*c, *s, -*s, *c});
}

FULMEN_API void CBLAS(rotg)(ELEMENT *a, ELEMENT *b, REAL *c, ELEMENT *s) {
    fm_blas_rotg(TYPE, a, b, c, s);
}

FULMEN_API void FORTRAN(rotg)(ELEMENT *a, ELEMENT *b, REAL *c, ELEMENT *s) {
    fm_blas_rotg(TYPE, a, b, c, s);
}

#if IS_COMPLEX

FULMEN_API void CBLAS_NAMED(REAL_FACTOR(scal))(INT n, REAL alpha, ELEMENT *x, INT incx) {
    fm_blas_scal(TYPE, n, real(alpha), VECTOR(x, incx));
}

FULMEN_API void FORTRAN_NAMED(REAL_FACTOR(scal))(const INT *n, const REAL *alpha, ELEMENT *x,
                                                 const INT *incx) {
    fm_blas_scal(TYPE, *n, real(*alpha), VECTOR(x, *incx));
}

FULMEN_API REAL CBLAS_NAMED(WORD(REAL_LETTER, cabs1, ))(const ELEMENT *x) {
    return (REAL)(fabs(AT(x).re) + fabs(AT(x).im));
}

FULMEN_API REAL FORTRAN_NAMED(WORD(REAL_LETTER, cabs1, ))(const ELEMENT *x) {
    return (REAL)(fabs(AT(x).re) + fabs(AT(x).im));
}

FULMEN_API void CBLAS(dotu_sub)(INT n, const void *x, INT incx, const void *y, INT incy,
                                void *dot) {
    put(TYPE, dot, fm_blas_dot(TYPE, false, n, VECTOR(x, incx), VECTOR(y, incy)));
}

FULMEN_API void CBLAS(dotc_sub)(INT n, const void *x, INT incx, const void *y, INT incy,
                                void *dot) {
    put(TYPE, dot, fm_blas_dot(TYPE, true, n, VECTOR(x, incx), VECTOR(y, incy)));
}

/* It returns its result as gfortran does. A caller that was linked to MKL passes one argument more,
 * and is sent on there. */
typedef REAL _Complex complex_dot(const INT *n, const void *x, const INT *incx, const void *y,
                                  const INT *incy, const void *more);

FM_INLINE REAL _Complex fortran_dot(const char *name, const void *caller, bool conjugates_x,
                                    const INT *n, const void *x, const INT *incx, const void *y,
                                    const INT *incy, const void *more) {
    complex_dot *theirs = (complex_dot *)fm_hidden_mkl_routine(caller, name);
    if (theirs) return theirs(n, x, incx, y, incy, more);
    const fm_scalar dot = fm_blas_dot(TYPE, conjugates_x, *n, VECTOR(x, *incx), VECTOR(y, *incy));
    return __builtin_complex((REAL)dot.re, (REAL)dot.im);
}

FULMEN_API REAL _Complex FORTRAN(dotu)(const INT *n, const void *x, const INT *incx, const void *y,
                                       const INT *incy, const void *more) {
    return fortran_dot(__func__, FM_CALLER, false, n, x, incx, y, incy, more);
}

FULMEN_API REAL _Complex FORTRAN(dotc)(const INT *n, const void *x, const INT *incx, const void *y,
                                       const INT *incy, const void *more) {
    return fortran_dot(__func__, FM_CALLER, true, n, x, incx, y, incy, more);
}

#else

FULMEN_API REAL CBLAS(dot)(INT n, const ELEMENT *x, INT incx, const ELEMENT *y, INT incy) {
    return (REAL)fm_blas_dot(TYPE, false, n, VECTOR(x, incx), VECTOR(y, incy)).re;
}

FULMEN_API REAL FORTRAN(dot)(const INT *n, const ELEMENT *x, const INT *incx, const ELEMENT *y,
                             const INT *incy) {
    return (REAL)fm_blas_dot(TYPE, false, *n, VECTOR(x, *incx), VECTOR(y, *incy)).re;
}

FULMEN_API void CBLAS(rotm)(INT n, ELEMENT *x, INT incx, ELEMENT *y, INT incy, const ELEMENT *h) {
    fm_blas_rotm(TYPE, n, VECTOR(x, incx), VECTOR(y, incy), h);
}

FULMEN_API void FORTRAN(rotm)(const INT *n, ELEMENT *x, const INT *incx, ELEMENT *y,
                              const INT *incy, const ELEMENT *h) {
    fm_blas_rotm(TYPE, *n, VECTOR(x, *incx), VECTOR(y, *incy), h);
}

FULMEN_API void CBLAS(rotmg)(ELEMENT *d1, ELEMENT *d2, ELEMENT *x1, REAL y1, ELEMENT *h) {
    fm_blas_rotmg(TYPE, d1, d2, x1, y1, h);
}

FULMEN_API void FORTRAN(rotmg)(ELEMENT *d1, ELEMENT *d2, ELEMENT *x1, const REAL *y1, ELEMENT *h) {
    fm_blas_rotmg(TYPE, d1, d2, x1, *y1, h);
}

#endif
