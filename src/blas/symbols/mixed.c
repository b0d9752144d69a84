/* The symbols that take narrow inputs and add in a wider type. */
#define TYPE FULMEN_F32
#define IS_COMPLEX 0
#include "blas/level1.h"
#include "blas/level3.h"
#include "blas/symbols/naming.h"

FULMEN_API double CBLAS_NAMED(dsdot)(INT n, const float *x, INT incx, const float *y, INT incy) {
    return fm_blas_dsdot(n, 0, VECTOR(x, incx), VECTOR(y, incy));
}

FULMEN_API double FORTRAN_NAMED(dsdot)(const INT *n, const float *x, const INT *incx,
                                       const float *y, const INT *incy) {
    return fm_blas_dsdot(*n, 0, VECTOR(x, *incx), VECTOR(y, *incy));
}

FULMEN_API float CBLAS_NAMED(sdsdot)(INT n, float start, const float *x, INT incx, const float *y,
                                     INT incy) {
    return (float)fm_blas_dsdot(n, start, VECTOR(x, incx), VECTOR(y, incy));
}

FULMEN_API float FORTRAN_NAMED(sdsdot)(const INT *n, const float *start, const float *x,
                                       const INT *incx, const float *y, const INT *incy) {
    return (float)fm_blas_dsdot(*n, *start, VECTOR(x, *incx), VECTOR(y, *incy));
}

FULMEN_API void CBLAS_NAMED(gemm_bf16bf16f32)(int layout, int trans_a, int trans_b, INT m, INT n,
                                              INT k, float alpha, const uint16_t *a, INT lda,
                                              const uint16_t *b, INT ldb, float beta, float *c,
                                              INT ldc) {
    fm_blas_mixed_gemm(THIS, FULMEN_BF16,
                       &(fm_given_product){layout,
                                           trans_a,
                                           trans_b,
                                           m,
                                           n,
                                           k,
                                           real(alpha),
                                           {a, lda},
                                           {b, ldb},
                                           real(beta),
                                           {c, ldc}});
}

FULMEN_API void CBLAS_NAMED(gemm_f16f16f32)(int layout, int trans_a, int trans_b, INT m, INT n,
                                            INT k, float alpha, const uint16_t *a, INT lda,
                                            const uint16_t *b, INT ldb, float beta, float *c,
                                            INT ldc) {
    fm_blas_mixed_gemm(THIS, FULMEN_F16,
                       &(fm_given_product){layout,
                                           trans_a,
                                           trans_b,
                                           m,
                                           n,
                                           k,
                                           real(alpha),
                                           {a, lda},
                                           {b, ldb},
                                           real(beta),
                                           {c, ldc}});
}
