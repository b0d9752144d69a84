/* The routines of level 1 that return a number, on long vectors and at the ends of the range. */
#include "support/blas_calls.h"
#include "support/float_flags.h"
#include "support/harness.h"
#include "support/random.h"

#include <fulmen/cblas.h>

#include <float.h>
#include <math.h>
#include <string.h>

enum { LONG = 150001 };
static double wide[LONG];
static float narrow[LONG];

static void set(int i, double value) {
    wide[i] = value, narrow[i] = (float)value;
}

/* Sums of small integers are exact in any order. */
static void check_sums(int reals, int step) {
    const int n = reals / step, pairs = n / 2;
    double sum = 0, squares = 0, pair_sum = 0, pair_squares = 0, cross = 0;
    for (int i = 0; i < n * step; i += step)
        sum += fabs(wide[i]), squares += wide[i] * wide[i];
    for (int i = 0; i < 2 * pairs * step; i += 2 * step) {
        pair_sum += fabs(wide[i]) + fabs(wide[i + 1]), cross += 2 * wide[i] * wide[i + 1];
        pair_squares += wide[i] * wide[i] + wide[i + 1] * wide[i + 1];
    }
    assert_true(cblas_dasum(n, wide, step) == sum && cblas_sasum(n, narrow, step) == sum);
    assert_true(cblas_dzasum(pairs, wide, step) == pair_sum);
    assert_true(cblas_scasum(pairs, narrow, step) == pair_sum);
    assert_true(cblas_ddot(n, wide, step, wide, step) == squares);
    assert_true(cblas_sdot(n, narrow, -step, narrow, -step) == squares);
    assert_true(cblas_dnrm2(n, wide, -step) == sqrt(squares));
    assert_true(cblas_scnrm2(pairs, narrow, step) == (float)sqrt(pair_squares));
    double z[2];
    float c[2];
    cblas_zdotc_sub(pairs, wide, step, wide, step, z);
    cblas_cdotu_sub(pairs, narrow, step, narrow, step, c);
    assert_true(z[0] == pair_squares && z[1] == 0 && c[1] == cross);
}

static void assert_largest_at(int reals, int place) {
    assert_int_equal(cblas_idamax(reals, wide, 1), place);
    assert_int_equal(cblas_isamax(reals, narrow, 1), place);
    assert_int_equal(cblas_izamax(reals / 2, wide, 1), place / 2);
    assert_int_equal(cblas_icamax(reals / 2, narrow, 1), place / 2);
}

/* The first of equals wins, and so does the first NaN. */
static void check_search(int reals, uint64_t *random) {
    const int first = 2 * (int)random_between(random, 0, reals / 2 - 2);
    const int second = 2 * (int)random_between(random, first / 2 + 1, reals / 2 - 1);
    set(first, -9), set(first + 1, 0), set(second, 9), set(second + 1, 0);
    assert_largest_at(reals, first);
    set(first, INFINITY), set(second, NAN);
    assert_largest_at(reals, second);
    assert_true(isnan(cblas_dnrm2(reals, wide, 1)) && isnan(cblas_scnrm2(reals / 2, narrow, 1)));
    set(first, -NAN);
    assert_largest_at(reals, first);
}

static void check_lengths(const void *unused) {
    (void)unused;
    uint64_t random = 1;
    for (int reals = 4; reals < LONG; reals += reals < 140 ? 6 : 2 * reals) {
        for (int i = 0; i < reals; i++)
            set(i, (double)random_between(&random, -3, 3));
        check_sums(reals, 1);
        check_sums(reals, 3);
        check_search(reals, &random);
    }
    for (int i = 0; i < LONG; i++)
        set(i, random_real(&random));
    double results[2][3];
    for (int i = 0; i < 2; i++) {
        assert_int_equal(fulmen_set_threads(i + 1), FULMEN_OK);
        results[i][0] = cblas_sdot(LONG - 1, narrow, 1, narrow + 1, 1);
        results[i][1] = cblas_dasum(LONG, wide, 1), results[i][2] = cblas_dnrm2(LONG, wide, 1);
    }
    assert_memory_equal(results[0], results[1], sizeof *results);
}

static void sums_and_searches_are_right_at_any_length(void **state) {
    (void)state;
    assert_int_equal(count_failures_on_each_kernel(check_lengths, NULL), 0);
}

static void a_norm_neither_overflows_nor_underflows(void **state) {
    (void)state;
    feclearexcept(FE_ALL_EXCEPT);
    for (int exponent = -1074; exponent <= 1021; exponent++) {
        const double x[] = {ldexp(3, exponent), 0, ldexp(-4, exponent)};
        assert_true(cblas_dnrm2(3, x, 1) == ldexp(5, exponent));
        if (exponent < -149 || exponent > 125) continue;
        const float y[] = {(float)x[0], (float)x[2]};
        assert_true(cblas_scnrm2(1, y, 1) == ldexp(5, exponent));
    }
    assert_false(fetestexcept(FE_OVERFLOW | FE_INVALID));
    assert_true(cblas_dnrm2(2, (double[]){1, -INFINITY}, 1) == INFINITY);
}

static void an_increment_of_zero_repeats_an_element(void **state) {
    (void)state;
    double x[] = {1, 2, 3}, y = 10;
    cblas_daxpy(3, 2, x, 1, &y, 0);
    assert_true(y == 22 && cblas_ddot(3, x, 1, &y, 0) == 132);
    cblas_dswap(3, x, 1, &y, 0);
    assert_true(y == 3 && x[0] == 22 && x[1] == 1 && x[2] == 2);
    cblas_dcopy(3, &y, 0, x, 1);
    assert_true(x[0] == 3 && x[2] == 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(sums_and_searches_are_right_at_any_length),
                                       cmocka_unit_test(a_norm_neither_overflows_nor_underflows),
                                       cmocka_unit_test(an_increment_of_zero_repeats_an_element)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
