/* y = alpha·op(A)·x + beta·y, which runs as a product of one row: yᵀ = xᵀ·op(A)ᵀ. */
#include "api/blas.h"
#include "blas/arguments.h"

typedef struct arguments {
    int layout, trans, m, n, lda, incx, incy;
} arguments;

FM_INLINE bool is_valid(const char *routine, arguments v) {
    return check_layout(routine, v.layout) && check_trans(routine, 2, "trans", v.trans) &&
           check_least(routine, 3, "m", v.m, 0) && check_least(routine, 4, "n", v.n, 0) &&
           check_least(routine, 7, "lda", v.lda, least_ld(v.layout, NO_TRANS, v.m, v.n)) &&
           check_increment(routine, 9, "incx", v.incx) &&
           check_increment(routine, 12, "incy", v.incy);
}

/* With a negative increment, `data` is where the last element is. */
FM_INLINE fm_operand row_vector(const void *data, fulmen_type type, int length, int increment) {
    const ptrdiff_t size = fm_size_of(type), step = increment * size;
    char *first = FM_UNLIKELY(step < 0) && data ? (char *)data - (length - 1) * step : (char *)data;
    return (fm_operand){first, length * size, step, type, 0};
}

FM_INLINE void gemv(const char *routine, fulmen_type type, arguments v, double alpha, const void *a,
                    const void *x, double beta, void *y) {
    if (!is_valid(routine, v) || !v.m || !v.n) return; /* unlike gemm, it then leaves y unscaled */
    const int n = v.trans == NO_TRANS ? v.m : v.n, k = v.trans == NO_TRANS ? v.n : v.m;
    const fm_operand matrix = operand(a, type, v.layout, v.trans, v.lda);
    fulmen_private_gemv(&(fm_product){1, n, k, row_vector(x, type, k, v.incx),
                                      fm_transposed(&matrix), row_vector(y, type, n, v.incy), alpha,
                                      beta});
}

FULMEN_API void cblas_sgemv(int layout, int trans, int m, int n, float alpha, const float *a,
                            int lda, const float *x, int incx, float beta, float *y, int incy) {
    const arguments v = {layout, trans, m, n, lda, incx, incy};
    gemv("cblas_sgemv", FULMEN_F32, v, alpha, a, x, beta, y);
}

FULMEN_API void cblas_dgemv(int layout, int trans, int m, int n, double alpha, const double *a,
                            int lda, const double *x, int incx, double beta, double *y, int incy) {
    const arguments v = {layout, trans, m, n, lda, incx, incy};
    gemv("cblas_dgemv", FULMEN_F64, v, alpha, a, x, beta, y);
}

FULMEN_API void sgemv_(const char *trans, const int *m, const int *n, const float *alpha,
                       const float *a, const int *lda, const float *x, const int *incx,
                       const float *beta, float *y, const int *incy) {
    const arguments v = {COL_MAJOR, trans_of(trans), *m, *n, *lda, *incx, *incy};
    gemv("SGEMV ", FULMEN_F32, v, *alpha, a, x, *beta, y);
}

FULMEN_API void dgemv_(const char *trans, const int *m, const int *n, const double *alpha,
                       const double *a, const int *lda, const double *x, const int *incx,
                       const double *beta, double *y, const int *incy) {
    const arguments v = {COL_MAJOR, trans_of(trans), *m, *n, *lda, *incx, *incy};
    gemv("DGEMV ", FULMEN_F64, v, *alpha, a, x, *beta, y);
}
