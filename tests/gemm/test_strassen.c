/* Strassen's algorithm. Most cases force a depth on a small product, below the API. */
#include "api/blas.h"
#include "gemm/strassen.h"
#include "guard/guarded.h"
#include "guard/inspection.h"
#include "support/hosts.h"
#include "support/process.h"

#include <math.h>
#include <stdlib.h>

static int run_with_levels(const product *p, int levels) {
    const fm_call call = call_of(p);
    product_reset(p);
    return fm_strassen(&call, levels);
}

/* Ragged, and just large enough for the temporaries to fit in the size of C. */
static recipe any_recipe(const fulmen_kernel_info *kernel, int index, uint64_t *random) {
    const int64_t m = random_between(random, 130, 170), n = random_between(random, 130, 170);
    recipe r = plain_recipe(kernel, m, n, random_between(random, 8, index % 3 ? 90 : 300));
    orient(&r, index % ORIENTATIONS);
    r.a.pad = index % 3, r.b.pad = index % 5, r.c.pad = index % 2;
    r.place = index % 2 ? BEFORE_GUARD_PAGE : AFTER_GUARD_PAGE;
    r.alpha = one_in(random, 2) ? 1 : -2, r.beta = (double)random_between(random, -1, 2);
    r.bias = one_in(random, 2);
    r.options.activation = one_in(random, 3) ? FULMEN_RELU : FULMEN_IDENTITY;
    return r;
}

static void small_integers_come_out_exact(void **state) {
    uint64_t random = kernel_seed(*state, 1);
    for (int i = 0; i < (test_quick() ? 3 : 48); i++) {
        recipe r = any_recipe(*state, i, &random);
        r.integers = true;
        product p = product_create(r);
        const int levels = 1 + i % FM_MOST_STRASSEN_LEVELS;
        if (run_with_levels(&p, levels) != levels) product_print(&p), fail();
        assert_true(product_matches(&p));
        product_free(&p);
    }
}

/* Over the largest element of `usual`. */
static double largest_difference(const fulmen_matrix *x, const fulmen_matrix *usual) {
    double difference = 0, size = 0;
    for (int64_t i = 0; i < x->rows; i++) {
        for (int64_t j = 0; j < x->cols; j++) {
            const double d = fabs(element(x, i, j) - element(usual, i, j));
            if (!(d <= difference)) difference = d;
            size = fmax(size, fabs(element(usual, i, j)));
        }
    }
    return difference / size;
}

static void the_error_is_small_and_no_bit_depends_on_threads(void **state) {
    uint64_t random = kernel_seed(*state, 2);
    for (int i = 0; i < (test_quick() ? 1 : 9); i++) {
        product p = product_create(any_recipe(*state, i, &random));
        const int levels = FM_MOST_STRASSEN_LEVELS - i % FM_MOST_STRASSEN_LEVELS;
        assert_true(product_passes(&p));
        operand usual = matrix_clone(&p.c.view);
        assert_int_equal(run_with_levels(&p, levels), levels);
        const double error = largest_difference(&p.c.view, &usual.view);
        assert_true(error > 0 && error < 32 * pow(3, levels) * fm_unit_roundoff(p.recipe.c_type));
        operand alone = matrix_clone(&p.c.view);
        p.recipe.options.threads = 2 + i % 3;
        assert_int_equal(run_with_levels(&p, levels), levels);
        assert_true(matrix_same_bits(&p.c.view, &alone.view));
        operand_free(&usual), operand_free(&alone);
        product_free(&p);
    }
}

static void assert_runs_classically(const product *p) {
    assert_true(product_run(p));
    operand usual = matrix_clone(&p->c.view);
    assert_int_equal(run_with_levels(p, 2), 0);
    assert_true(matrix_same_bits(&p->c.view, &usual.view));
    operand_free(&usual);
}

/* A sum of quadrants would carry such a value into rows of C that it has no part in. */
static void one_value_that_could_overflow_rules_it_out(void **state) {
    const fulmen_kernel_info *kernel = *state;
    const double values[] = {NAN, -INFINITY, kernel->type == FULMEN_F32 ? 0x1p70 : 0x1p520};
    uint64_t random = kernel_seed(kernel, 3);
    for (int i = 0; i < (test_quick() ? 2 : 24); i++) {
        product p = product_create(any_recipe(kernel, i, &random));
        const fulmen_matrix *x = i % 2 ? &p.a.view : &p.b.view;
        const int64_t row = i % 4 < 2 ? x->rows - 1 : random_between(&random, 0, x->rows - 1);
        const int64_t col = i % 4 < 2 ? x->cols - 1 : random_between(&random, 0, x->cols - 1);
        set_element(x, row, col, values[i % COUNT(values)]);
        assert_runs_classically(&p);
        product_free(&p);
    }
}

static void a_nan_in_the_old_c_stays_where_it_is(void **state) {
    recipe r = plain_recipe(*state, 130, 130, 32);
    r.integers = true, r.beta = 1;
    product p = product_create(r);
    for (int64_t quadrant = 0; quadrant < 4; quadrant++)
        set_element(&p.old_c.view, quadrant / 2 * 64 + quadrant, quadrant % 2 * 64, NAN);
    assert_int_equal(run_with_levels(&p, 2), 2);
    assert_true(product_matches(&p));
    product_free(&p);
}

/* The products at the bottom are so small that they take no memory of their own. */
static void it_takes_no_more_memory_than_c_and_can_do_without(void **state) {
    (void)state;
    const fulmen_kernel_info kernel = default_kernel(FULMEN_F32);
    for (int i = 0; i < 4; i++) {
        recipe r = plain_recipe(&kernel, 128, 128, i % 2 ? 128 : 1000);
        r.integers = true, r.beta = i >= 2;
        product p = product_create(r);
        ledger books = {0};
        fulmen_release();
        install_ledger(&books);
        assert_int_equal(run_with_levels(&p, 2), 2);
        assert_in_range(books.peak_bytes, p.c.bytes / 4, p.c.bytes);
        fulmen_release();
        books.fail_from = 1;
        assert_int_equal(run_with_levels(&p, 2), 0);
        assert_true(product_matches(&p));
        assert_int_equal(fulmen_set_allocator(NULL), FULMEN_OK);
        assert_int_equal(books.bytes, 0);
        product_free(&p);
    }
}

static void each_product_of_a_batch_is_split(void **state) {
    (void)state;
    const fulmen_kernel_info kernel = default_kernel(FULMEN_F64);
    recipe r = plain_recipe(&kernel, 210, 72, 30);
    r.integers = true;
    product p = product_create(r);
    fm_call call = call_of(&p);
    call.product.m = 70;
    call.batch = (fm_batch){.count = 3, .a = 70 * call.product.a.row, .c = 70 * call.product.c.row};
    assert_int_equal(fm_strassen(&call, 1), 1);
    assert_true(product_matches(&p));
    product_free(&p);
}

static int levels_for(int64_t m, int64_t n, int64_t k, int threads) {
    const fulmen_matrix a = fulmen_dense(&m, FULMEN_F32, m, k),
                        b = fulmen_dense(&n, FULMEN_F32, k, n);
    const fulmen_matrix c = fulmen_dense(&k, FULMEN_F32, m, n);
    return fm_strassen_levels(&(fm_call){
        .product = {m, n, k, fm_operand_of(&a), fm_operand_of(&b), fm_operand_of(&c), 1, 0},
        .kernel = fm_get_settings()->kernels[FULMEN_F32],
        .team.threads = threads});
}

/* AVX-512 splits only products with twice the sides. */
static int64_t scaled(int64_t side) {
    return fm_get_settings()->kernels[FULMEN_F32]->unit->lanes == 16 ? 2 * side : side;
}

static void the_depth_follows_from_the_shape(void **state) {
    (void)state;
    for (int threads = 1; threads <= 64; threads *= 8) {
        assert_int_equal(levels_for(scaled(1100), scaled(1100), scaled(1100), threads), 0);
        assert_int_equal(levels_for(100, 9000, 9000, threads), 0);
        assert_int_equal(levels_for(9000, 9000, 100, threads), 0);
        assert_int_equal(levels_for(scaled(1211), scaled(1209), scaled(1213), threads), 1);
        assert_int_equal(levels_for(scaled(2048), scaled(2048), scaled(2048), threads), 2);
        assert_int_equal(levels_for(INT32_MAX, INT32_MAX, INT32_MAX, threads),
                         FM_MOST_STRASSEN_LEVELS);
    }
}

/* About the smallest that the API splits, and the classical result. */
static product large_product(double beta, operand *usual) {
    if (test_quick()) skip();
    const fulmen_kernel_info kernel = default_kernel(FULMEN_F32);
    recipe r = plain_recipe(&kernel, scaled(1211), scaled(1209), scaled(1213));
    r.beta = beta, r.options.threads = 2, r.options.algorithm = FULMEN_ALGORITHM_CLASSICAL;
    product p = product_create(r);
    assert_true(product_run(&p));
    *usual = matrix_clone(&p.c.view);
    return p;
}

static bool was_split(const product *p, const operand *usual) {
    const double error = largest_difference(&p->c.view, &usual->view);
    assert_true(error < 1e-5);
    return error > 0;
}

static void check_variable(const void *value) {
    assert_int_equal(setenv("FULMEN_STRASSEN", value, 1), 0);
    const bool is_on = *(const char *)value == '1';
    operand usual;
    product p = large_product(0, &usual);
    for (int algorithm = 0; algorithm <= FULMEN_ALGORITHM_STRASSEN; algorithm++) {
        p.recipe.options.algorithm = (fulmen_algorithm)algorithm;
        assert_true(product_run(&p));
        assert_int_equal(was_split(&p, &usual),
                         algorithm ? algorithm == FULMEN_ALGORITHM_STRASSEN : is_on);
    }
    const fm_call call = call_of(&p);
    fulmen_private_gemm(&call.product);
    assert_int_equal(was_split(&p, &usual), is_on);
}

/* The library reads its environment once, so this test comes before any other call. */
static void the_option_and_the_variable_reach_it(void **state) {
    (void)state;
    if (test_quick()) skip();
    assert_true(child_succeeds(child_start(check_variable, "")));
    assert_true(child_succeeds(child_start(check_variable, "1")));
}

static void the_guard_accepts_it_or_runs_the_call_again(void **state) {
    (void)state;
    operand usual;
    product p = large_product(0.5, &usual);
    p.recipe.options.algorithm = FULMEN_ALGORITHM_STRASSEN;
    p.recipe.options.guard = FULMEN_GUARD_FAST;
    assert_true(product_run(&p));
    assert_true(was_split(&p, &usual));

    /* The errors of the large rows now swamp the small ones. */
    const fulmen_matrix large = matrix_block(p.a.view, 0, 0, 500, p.recipe.k);
    matrix_rescale(&large, 0x1p20, 0);
    p.recipe.options = (fulmen_options){.size = sizeof(fulmen_options)};
    assert_true(product_run(&p));
    matrix_copy(&usual.view, &p.c.view);
    p.recipe.options.algorithm = FULMEN_ALGORITHM_STRASSEN;
    assert_true(product_run(&p));
    assert_true(was_split(&p, &usual));
    p.recipe.options.guard = FULMEN_GUARD_FAST;
    assert_true(product_gives(&p, &usual.view));

    fulmen_guard_report report;
    set_element(&p.b.view, 5, 6, NAN);
    assert_int_equal(run_guarded(&p, FULMEN_GUARD_FAST, &report), FULMEN_WRONG_RESULT);
    assert_int_equal(report.fault, FULMEN_FAULT_IN_B);
    operand_free(&usual);
    product_free(&p);
}

int main(void) {
    const struct CMUnitTest once[] = {
        cmocka_unit_test(the_option_and_the_variable_reach_it),
        cmocka_unit_test(the_guard_accepts_it_or_runs_the_call_again),
        cmocka_unit_test(the_depth_follows_from_the_shape),
        cmocka_unit_test(it_takes_no_more_memory_than_c_and_can_do_without),
        cmocka_unit_test(each_product_of_a_batch_is_split),
    };
    const struct CMUnitTest on_each[] = {
        cmocka_unit_test(small_integers_come_out_exact),
        cmocka_unit_test(the_error_is_small_and_no_bit_depends_on_threads),
        cmocka_unit_test(one_value_that_could_overflow_rules_it_out),
        cmocka_unit_test(a_nan_in_the_old_c_stays_where_it_is),
    };
    const int failures = cmocka_run_group_tests(once, NULL, NULL);
    return run_on_each_kernel(on_each, COUNT(on_each), REGISTERED) || failures;
}
