/* The rules of BLAS for zero, and the reach of NaN and infinity. */
#include "support/cases.h"
#include "support/float_flags.h"
#include "support/pages.h"

#include <math.h>

/* Each kind of shape, in one orientation after another. */
static int case_count(void) {
    return SHAPE_KINDS * (test_quick() ? 2 : ORIENTATIONS);
}

static recipe nth_case(const fulmen_kernel_info *kernel, int index) {
    uint64_t random = kernel_seed(kernel, (uint64_t)index);
    recipe r = random_shape(kernel, (shape_kind)(index % SHAPE_KINDS), 100000, &random);
    orient(&r, index % ORIENTATIONS);
    r.prepack = !is_reference(kernel) && index % 3 == 0;
    return r;
}

static void beta_zero_never_reads_c(void **state) {
    for (int i = 0; i < case_count(); i++) {
        product p = product_create(nth_case(*state, i));
        matrix_fill(&p.old_c.view, i % 2 ? NAN : INFINITY);
        p.recipe.alpha = i % 5 - 2;
        assert_true(product_passes(&p));
        product_free(&p);
    }
}

static void alpha_zero_never_reads_a_or_b(void **state) {
    for (int i = 0; i < case_count(); i++) {
        recipe r = nth_case(*state, i);
        r.alpha = 0;
        r.beta = 2;
        r.integers = true;
        r.place = AFTER_GUARD_PAGE;
        product p = product_create(r);
        matrix_fill(&p.old_c.view, 3);
        matrix_fill(&p.b.view, NAN);
        assert_true(forbid_pages(p.a.memory, p.a.bytes));
        if (!r.prepack) assert_true(forbid_pages(p.b.memory, p.b.bytes));
        assert_true(product_passes(&p));
        assert_true(element(&p.c.view, 0, 0) == 6);
        p.a.view.data = NULL;
        if (!r.prepack) p.b.view.data = NULL;
        assert_true(product_passes(&p));
        product_free(&p);
    }
}

/* Alpha and beta are rounded to C's type first, so these count as zeros. */
static void scalars_too_small_for_f32_read_nothing(void **state) {
    const fulmen_kernel_info *kernel = *state;
    if (kernel->type != FULMEN_F32) skip();
    for (int i = 0; i < 2; i++) {
        recipe r = plain_recipe(kernel, 5, 6, 7);
        r.alpha = r.beta = 1e-60;
        if (i && kernel->is_default) r.options.kernel = NULL;
        product p = product_create(r);
        matrix_fill(&p.a.view, NAN), matrix_fill(&p.old_c.view, NAN);
        assert_true(product_run(&p));
        assert_true(element(&p.c.view, 4, 5) == 0);
        product_free(&p);
    }
}

static void depth_zero_scales_c(void **state) {
    for (int i = 0; i < case_count(); i++) {
        recipe r = nth_case(*state, i);
        r.k = 0;
        r.beta = i % 4;
        r.c.pad = 1;
        r.integers = true;
        product p = product_create(r);
        p.a.view.data = p.b.view.data = NULL;
        assert_true(product_passes(&p));
        product_free(&p);
    }
}

static void an_empty_c_touches_nothing(void **state) {
    const fulmen_kernel_info *kernel = *state;
    fulmen_options options = {.size = sizeof options, .kernel = kernel->name};
    const int64_t shapes[][3] = {{0, 5, 7}, {5, 0, 7}, {0, 0, 7}, {0, 5, 0}, {0, 0, 0}};
    for (int s = 0; s < COUNT(shapes); s++) {
        int64_t m = shapes[s][0], n = shapes[s][1], k = shapes[s][2];
        fulmen_matrix a = fulmen_dense(NULL, kernel->type, m, k);
        fulmen_matrix b = fulmen_dense(NULL, kernel->type, k, n);
        fulmen_matrix c = fulmen_dense(NULL, kernel->type, m, n);
        assert_int_equal(fulmen_matmul(1, &a, &b, 2, &c, &options), FULMEN_OK);
        assert_int_equal(fulmen_gemm(m, n, k, NULL, NULL, NULL), FULMEN_OK);
    }
}

/* Turns all rows of x but one into NaN. */
static void spare_one_row(fulmen_matrix x, int64_t spared) {
    for (int64_t i = 0; i < x.rows; i++) {
        fulmen_matrix row = matrix_block(x, i, 0, 1, x.cols);
        if (i != spared) matrix_fill(&row, NAN);
    }
}

static void nan_stays_in_its_own_rows_and_columns(void **state) {
    for (int i = 0; i < case_count(); i++) {
        recipe r = nth_case(*state, i);
        r.k = 33;
        r.m = r.m % 41 + 1;
        r.n = r.n % 71 + 1;
        product p = product_create(r);
        spare_one_row(p.a.view, i % r.m);
        if (i % 2) spare_one_row(fulmen_transpose(p.b.view), i % r.n);
        assert_true(product_passes(&p));
        assert_true(isfinite(element(&p.c.view, i % r.m, i % r.n)));
        product_free(&p);
    }
}

/* Padding with zeros, or masking by multiplication, would turn these into NaN. */
static void infinities_stay_infinite(void **state) {
    for (int i = 0; i < case_count(); i++) {
        recipe r = nth_case(*state, i);
        r.integers = true;
        product p = product_create(r);
        matrix_fill(&p.a.view, 1);
        matrix_fill(&p.b.view, 2);
        set_element(&p.a.view, r.m - 1, r.k - 1, INFINITY);
        set_element(&p.b.view, r.k - 1, r.n - 1, INFINITY);
        assert_true(product_passes(&p));
        product_free(&p);
    }
}

/* With ones everywhere else, the plain loop raises nothing. `where` picks what holds the infinity:
 * A, B, C, alpha or beta. */
static void assert_infinity_raises_no_flag(recipe r, int where) {
    r.beta = where == 2 ? 1 : where == 4 ? INFINITY : 0;
    r.alpha = where == 3 ? INFINITY : 1;
    product p = product_create(r);
    matrix_fill(&p.a.view, 1), matrix_fill(&p.b.view, 1), matrix_fill(&p.old_c.view, 1);
    const fulmen_matrix *holders[] = {&p.a.view, &p.b.view, &p.old_c.view};
    if (where < COUNT(holders)) {
        const fulmen_matrix *x = holders[where];
        set_element(x, x->rows - 1, x->cols - 1, INFINITY), set_element(x, 0, 0, INFINITY);
    }
    feclearexcept(FE_ALL_EXCEPT);
    assert_true(product_run(&p));
    const int raised = fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT);
    if (raised) product_print(&p);
    assert_int_equal(raised, 0);
    assert_true(isinf(element(&p.c.view, 0, 0)));
    product_free(&p);
}

static void idle_lanes_raise_no_flag(void **state) {
    need_float_flags();
    const fulmen_kernel_info *kernel = *state;
    uint64_t random = kernel_seed(kernel, 1000);
    for (int i = 0; i < 5 * case_count(); i++) {
        recipe r = nth_case(kernel, i / 5);
        if (kernel->type == FULMEN_F32 && one_in(&random, 4)) r.b_type = FULMEN_BF16;
        r.b.offset = random_between(&random, 0, 3);
        assert_infinity_raises_no_flag(r, i % 5);
    }
    /* Only a call that names no kernel takes the tiny route. */
    for (int i = 0; kernel->is_default && i < 300; i++) {
        recipe r = plain_recipe(kernel, 1 + i % 19, 1 + i % 31, 1 + i % 7);
        r.options.kernel = NULL;
        orient(&r, i % ORIENTATIONS);
        assert_infinity_raises_no_flag(r, i % 5);
    }
}

static void a_stale_workspace_raises_no_flag(void **state) {
    need_float_flags();
    for (int i = 0; i < case_count(); i++) {
        recipe r = nth_case(*state, i), larger = r;
        larger.m += 5;
        larger.n += 9;
        product clean = product_create(r), dirty = product_create(larger);
        matrix_fill(&dirty.a.view, INFINITY);
        matrix_fill(&dirty.b.view, -INFINITY);
        matrix_fill(&clean.old_c.view, 0);
        assert_true(product_run(&dirty));

        feclearexcept(FE_ALL_EXCEPT);
        assert_true(product_run(&clean));
        int raised = fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT);
        if (raised) product_print(&clean);
        assert_int_equal(raised, 0);
        product_free(&clean);
        product_free(&dirty);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(beta_zero_never_reads_c),
        cmocka_unit_test(alpha_zero_never_reads_a_or_b),
        cmocka_unit_test(scalars_too_small_for_f32_read_nothing),
        cmocka_unit_test(depth_zero_scales_c),
        cmocka_unit_test(an_empty_c_touches_nothing),
        cmocka_unit_test(nan_stays_in_its_own_rows_and_columns),
        cmocka_unit_test(infinities_stay_infinite),
        cmocka_unit_test(idle_lanes_raise_no_flag),
        cmocka_unit_test(a_stale_workspace_raises_no_flag),
    };
    return run_on_each_kernel(tests, COUNT(tests), REGISTERED_AND_REFERENCE);
}
