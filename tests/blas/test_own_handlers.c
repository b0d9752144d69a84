/* A program's own error handlers come before ours. This runs with the shared library, and as
 * blas/own_handlers_static with the archive. */
#include "support/harness.h"

#include <fulmen/cblas.h>

#include <stdio.h>

void sgemv_(const char *trans, const int *m, const int *n, const float *alpha, const float *a,
            const int *lda, const float *x, const int *incx, const float *beta, float *y,
            const int *incy);

static char heard[64];

void xerbla_(const char *routine, const int *position, size_t length) {
    (void)snprintf(heard, sizeof heard, "%.*s%d", (int)length, routine, *position);
}

void cblas_xerbla(int position, const char *routine, const char *format, ...) {
    (void)format;
    (void)snprintf(heard, sizeof heard, "%s %d", routine, position);
}

static void both_hear_of_a_bad_argument(void **state) {
    (void)state;
    const int one = 1, bad = -1;
    float x = 0;
    sgemv_("N", &bad, &one, &x, &x, &one, &x, &one, &x, &x, &one);
    assert_string_equal(heard, "SGEMV 2");
    cblas_sgemv(CblasColMajor, CblasNoTrans, bad, 1, 1, &x, 1, &x, 1, 0, &x, 1);
    assert_string_equal(heard, "cblas_sgemv 3");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(both_hear_of_a_bad_argument)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
