/* LU and Cholesky in all four types: their residuals, their `info`, and their bits on any threads.
 * test_lapack.py compares them with Netlib's. */
#include "support/blas_calls.h"
#include "support/harness.h"
#include "support/random.h"
#include "support/symbols.h"

#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct matrix {
    char letter;
    int rows, cols, ld;
    size_t bytes;
    void *data;
} matrix;

static double complex get(const matrix *x, int i, int j) {
    const ptrdiff_t at = i + (ptrdiff_t)j * x->ld;
    return x->letter == 's'   ? ((float *)x->data)[at]
           : x->letter == 'd' ? ((double *)x->data)[at]
           : x->letter == 'c' ? ((float complex *)x->data)[at]
                              : ((double complex *)x->data)[at];
}

static void set(const matrix *x, int i, int j, double complex value) {
    const ptrdiff_t at = i + (ptrdiff_t)j * x->ld;
    if (x->letter == 's') ((float *)x->data)[at] = (float)creal(value);
    if (x->letter == 'd') ((double *)x->data)[at] = creal(value);
    if (x->letter == 'c') ((float complex *)x->data)[at] = (float complex)value;
    if (x->letter == 'z') ((double complex *)x->data)[at] = value;
}

static matrix random_matrix(char letter, int rows, int cols, uint64_t *random) {
    const size_t size = letter == 's' ? 4 : letter == 'z' ? 16 : 8;
    matrix x = {letter, rows, cols, rows + 1, size * (size_t)(rows + 1) * (size_t)cols, NULL};
    x.data = must_allocate(x.bytes);
    for (int j = 0; j < cols; j++)
        for (int i = 0; i < x.ld; i++) {
            const double re = random_real(random);
            set(&x, i, j, re + random_real(random) * I);
        }
    return x;
}

static matrix copy_of(const matrix *x) {
    matrix copy = *x;
    copy.data = memcpy(must_allocate(x->bytes), x->data, x->bytes);
    return copy;
}

typedef const void *p;
typedef void routine(p, p, p, p, p, p, p, p, p);

static routine *find(char letter, const char *name) {
    char symbol[16];
    (void)snprintf(symbol, sizeof symbol, "%c%s_", letter, name);
    void *address = find_our_routine(symbol);
    assert_non_null(address);
    routine *function = NULL;
    memcpy((void *)&function, (void *)&address, sizeof function);
    return function;
}

/* The first and the last column of op(A)·X must be those of B, to a backward error of n·epsilon. */
static void check_solution(const matrix *a, char trans, const matrix *x, const matrix *b) {
    const double epsilon = strchr("sc", a->letter) ? FLT_EPSILON : DBL_EPSILON;
    for (int j = 0; j<x->cols; j += x->cols> 1 ? x->cols - 1 : 1) {
        for (int i = 0; i < a->rows; i++) {
            double complex sum = -get(b, i, j);
            double scale = cabs(sum);
            for (int k = 0; k < a->rows; k++) {
                const double complex entry = trans == 'N' ? get(a, i, k) : get(a, k, i);
                const double complex term = (trans == 'C' ? conj(entry) : entry) * get(x, k, j);
                sum += term, scale += fabs(creal(term)) + fabs(cimag(term));
            }
            if (!(cabs(sum) <= (30 + a->rows) * epsilon * scale))
                fail_msg("%c, n %d, %c: row %d is off by %g", a->letter, a->rows, trans, i,
                         cabs(sum));
        }
    }
}

static void check_lu(char letter, int n, int rhs, uint64_t *random) {
    const matrix a = random_matrix(letter, n, n, random), b = random_matrix(letter, n, rhs, random);
    const matrix lu = copy_of(&a), again = copy_of(&a), x = copy_of(&b);
    int *pivots = must_allocate(2 * sizeof(int) * (size_t)n), info = -1;
    assert_int_equal(fulmen_set_threads(1), FULMEN_OK);
    find(letter, "getrf")(&n, &n, lu.data, &a.ld, pivots, &info, 0, 0, 0);
    assert_int_equal(info, 0);
    assert_int_equal(fulmen_set_threads(3), FULMEN_OK);
    find(letter, "gesv")(&n, &rhs, again.data, &a.ld, pivots + n, x.data, &x.ld, &info, 0);
    assert_int_equal(info, 0);
    assert_true(memcmp(lu.data, again.data, a.bytes) == 0);
    assert_memory_equal(pivots, pivots + n, sizeof(int) * (size_t)n);
    check_solution(&a, 'N', &x, &b);
    for (const char *trans = "TC"; *trans; trans++) {
        memcpy(x.data, b.data, b.bytes);
        find(letter, "getrs")(trans, &n, &rhs, lu.data, &a.ld, pivots, x.data, &x.ld, &info);
        check_solution(&a, *trans, &x, &b);
    }
    const int zero = (int)random_between(random, 0, n - 1);
    for (int i = 0; i < n; i++)
        set(&a, i, zero, 0), set(&a, i, n - 1, 0);
    memcpy(x.data, b.data, b.bytes);
    find(letter, "gesv")(&n, &rhs, a.data, &a.ld, pivots, x.data, &x.ld, &info, 0);
    assert_int_equal(info, zero + 1);
    assert_true(memcmp(x.data, b.data, b.bytes) == 0);
    free(a.data), free(b.data), free(lu.data), free(again.data), free(x.data), free(pivots);
}

static void check_cholesky(char letter, int n, int rhs, char uplo, uint64_t *random) {
    const matrix a = random_matrix(letter, n, n, random), b = random_matrix(letter, n, rhs, random);
    for (int j = 0; j < n; j++)
        for (int i = j; i < n; i++)
            set(&a, i, j, i == j ? 3 * sqrt(n) : conj(get(&a, j, i)));
    const matrix l = copy_of(&a), x = copy_of(&b);
    for (int j = 0; j < n; j++)
        for (int i = j + 1; i < n; i++)
            set(&l, uplo == 'U' ? i : j, uplo == 'U' ? j : i, 1e30);
    const matrix again = copy_of(&l);
    int info = -1;
    assert_int_equal(fulmen_set_threads(1), FULMEN_OK);
    find(letter, "potrf")(&uplo, &n, l.data, &a.ld, &info, 0, 0, 0, 0);
    assert_int_equal(info, 0);
    assert_true(n == 1 ||
                creal(uplo == 'U' ? get(&l, n - 1, n - 2) : get(&l, n - 2, n - 1)) > 9e29);
    assert_int_equal(fulmen_set_threads(3), FULMEN_OK);
    find(letter, "posv")(&uplo, &n, &rhs, again.data, &a.ld, x.data, &x.ld, &info, 0);
    assert_int_equal(info, 0);
    assert_true(memcmp(l.data, again.data, a.bytes) == 0);
    check_solution(&a, 'N', &x, &b);
    const int bad = (int)random_between(random, 0, n - 1);
    set(&a, bad, bad, one_in(random, 2) ? NAN : -1);
    find(letter, "potrf")(&uplo, &n, a.data, &a.ld, &info, 0, 0, 0, 0);
    assert_int_equal(info, bad + 1);
    free(a.data), free(b.data), free(l.data), free(again.data), free(x.data);
}

static void check_sizes(const void *unused) {
    (void)unused;
    static const int sizes[][2] = {{1, 1}, {3, 2}, {9, 40}, {33, 5}, {140, 70}, {301, 1}, {620, 9}};
    uint64_t random = 1;
    for (const char *letter = "sdcz"; *letter; letter++) {
        for (int i = 0; is_type_under_test(*letter) && i < COUNT(sizes) - 2 * test_quick(); i++) {
            check_lu(*letter, sizes[i][0], sizes[i][1], &random);
            check_cholesky(*letter, sizes[i][0], sizes[i][1], 'L', &random);
            check_cholesky(*letter, sizes[i][0], sizes[i][1], 'U', &random);
        }
    }
}

static void they_solve_on_every_kernel(void **state) {
    (void)state;
    assert_int_equal(count_failures_on_each_kernel(check_sizes, NULL), 0);
}

/* The reciprocal of this diagonal overflows. */
static void tiny_pivots_are_divided_by(void **state) {
    (void)state;
    const double tiny = 0x1p-1060;
    double a[] = {tiny, tiny / 2, 0, tiny}, b[] = {tiny, tiny, 0, tiny, tiny, 0, tiny, 0};
    int n = 2, rhs = 4, pivots[2], info = -1;
    find('d', "gesv")(&n, &rhs, a, &n, pivots, b, &n, &info, 0);
    assert_int_equal(info, 0);
    assert_memory_equal(b, ((double[]){1, 0.5, 0, 1, 1, -0.5, 1, -0.5}), sizeof b);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(they_solve_on_every_kernel),
                                       cmocka_unit_test(tiny_pivots_are_divided_by)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
