/* A program for any BLAS. It makes two good calls, then a bad one to each interface. Then it
 * reports an error itself, as a LAPACK does. */
#include <stdio.h>

enum { ROW_MAJOR = 101, NO_TRANS = 111 };

double cblas_ddot(int n, const double *x, int incx, const double *y, int incy);
void cblas_dgemv(int layout, int trans, int m, int n, double alpha, const double *a, int lda,
                 const double *x, int incx, double beta, double *y, int incy);
void dsyrk_(const char *uplo, const char *trans, const int *n, const int *k, const double *alpha,
            const double *a, const int *lda, const double *beta, double *c, const int *ldc,
            size_t uplo_length, size_t trans_length);
void xerbla_(const char *routine, const int *position, size_t length);

int main(int argc, char **argv) {
    (void)argv;
    const double a[] = {1, 2, 3}, x[] = {4, 5, 6}, alpha = 1;
    const int one = 1, two = 2;
    double y = 0;
    (void)setvbuf(stdout, NULL, _IONBF, 0);
    printf("dot %g\n", cblas_ddot(3, a, 1, x, 1));
    if (argc > 1) return 0;
    cblas_dgemv(ROW_MAJOR, NO_TRANS, 1, 3, 1, a, 3, x, -1, 0, &y, 1);
    cblas_dgemv(ROW_MAJOR, NO_TRANS, -1, 3, 1, a, 3, x, 1, 0, &y, 1);
    dsyrk_("x", "n", &one, &one, &alpha, a, &one, &alpha, &y, &one, 1, 1);
    xerbla_("DLAPACK", &two, 7);
    printf("gemv %g\n", y);
    return 0;
}
