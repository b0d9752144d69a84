/* X·Xᵀ, and calls that run backwards through memory: see plan/restate.h. */
#include "support/cases.h"

#include <stdio.h>
#include <string.h>

/* B becomes a view of A. Its own memory stays, and is freed as usual. */
static product gram_of(recipe r) {
    r.n = r.m, r.b_type = r.a_type;
    product p = product_create(r);
    p.b.view = fulmen_transpose(p.a.view);
    return p;
}

static void make_symmetric(const fulmen_matrix *x) {
    for (int64_t i = 0; i < x->rows; i++)
        for (int64_t j = 0; j < i; j++)
            set_element(x, j, i, element(x, i, j));
}

static recipe any_gram(const fulmen_kernel_info *kernel, int index, uint64_t *random) {
    const int64_t n = random_between(random, 1, index % 4 ? 45 : test_quick() ? 90 : 200);
    const bool is_long = n < 20 && one_in(random, 3);
    const int64_t k = random_between(random, 1, is_long ? 20000 : index % 3 ? 70 : 600);
    recipe r = plain_recipe(kernel, n, n, test_quick() ? 1 + k / 4 : k);
    orient(&r, index % ORIENTATIONS);
    if (kernel->type == FULMEN_F32 && one_in(random, 6)) r.a_type = FULMEN_F16;
    if (one_in(random, 2)) randomize_scalars(&r, random);
    if (one_in(random, 3)) randomize_strides(&r, random);
    return r;
}

static void x_times_its_transpose_is_exactly_symmetric(void **state) {
    uint64_t random = kernel_seed(*state, 1);
    for (int i = 0; i < (test_quick() ? 24 : 200); i++) {
        product p = gram_of(any_gram(*state, i, &random));
        make_symmetric(&p.old_c.view);
        assert_true(product_passes(&p));
        operand result = matrix_clone(&p.c.view);
        const fulmen_matrix mirrored = fulmen_transpose(result.view);
        p.recipe.options.threads = 3;
        assert_true(product_gives(&p, &mirrored));
        operand_free(&result);
        product_free(&p);
    }
}

static void an_old_c_and_a_bias_need_not_be_symmetric(void **state) {
    uint64_t random = kernel_seed(*state, 2);
    for (int i = 0; i < (test_quick() ? 12 : 100); i++) {
        recipe r = any_gram(*state, 4 * i, &random);
        r.beta = i % 3;
        randomize_epilogue(&r, &random);
        product p = gram_of(r);
        if (r.beta == 2) { /* all but one element, so that it has to be found */
            make_symmetric(&p.old_c.view);
            set_element(&p.old_c.view, random_between(&random, 0, r.m - 1), r.m - 1, 7);
        }
        assert_true(product_passes(&p));
        product_free(&p);
    }
}

static void each_product_of_a_batch_is_mirrored(void **state) {
    enum { N = 96, K = 40, ITEMS = 3 };
    recipe r = plain_recipe(*state, (int64_t)ITEMS * N, N, K);
    r.integers = true;
    product all = product_create(r), one = all;
    one.recipe.m = N;
    one.a.view.rows = one.c.view.rows = one.old_c.view.rows = N;
    one.b.view = fulmen_transpose(one.a.view);
    fulmen_options *o = &one.recipe.options;
    o->batch = ITEMS, o->batch_stride_c = (int64_t)N * N;
    o->batch_stride_a = o->batch_stride_b = (int64_t)N * K;
    assert_true(product_run(&one));
    for (int64_t item = 0; item < ITEMS; item++) {
        one.a.view = matrix_block(all.a.view, item * N, 0, N, K);
        one.b.view = fulmen_transpose(one.a.view);
        one.c.view = matrix_block(all.c.view, item * N, 0, N, N);
        one.c.bytes = (size_t)N * N * type_size(r.c_type);
        assert_true(product_matches(&one));
    }
    product_free(&all);
}

/* Runs p, and returns the flops of its tiles. */
static double profile(product *p, char *plan, size_t size) {
    fulmen_profile found = {.size = sizeof found};
    fulmen_tally tally = {.size = sizeof tally};
    fulmen_profiler **profiler = &p->recipe.options.profiler;
    assert_int_equal(fulmen_profiler_create(0, profiler), FULMEN_OK);
    assert_true(product_passes(p));
    assert_int_equal(fulmen_get_profile(*profiler, &found), FULMEN_OK);
    assert_int_equal(fulmen_get_tally(*profiler, FULMEN_PART_L2, FULMEN_ALL_THREADS, &tally), 0);
    (void)snprintf(plan, size, "%s", found.plan);
    fulmen_profiler_free(*profiler);
    product_free(p);
    return tally.flops;
}

static void x_times_its_transpose_takes_about_half_the_work(void **state) {
    (void)state;
    const fulmen_kernel_info kernel = default_kernel(FULMEN_F32);
    recipe r = plain_recipe(&kernel, 640, 640, 64);
    r.options.mc = 48, r.options.nc = 64; /* the profiler counts whole blocks */
    product p = gram_of(r);
    char plan[512];
    const double share = profile(&p, plan, sizeof plan) / (2.0 * 640 * 640 * 64);
    assert_true(share > 0.5 && share < 0.65);
    assert_true(mentions(plan, "mirrored"));
}

static void a_reversed_call_has_the_plan_of_a_forward_one(void **state) {
    (void)state;
    const fulmen_kernel_info kernel = default_kernel(FULMEN_F32);
    for (int sides = 1; sides < 8; sides++) {
        recipe r = plain_recipe(&kernel, 48, 64, 80);
        char forwards[512], backwards[512];
        product p = product_create(r);
        profile(&p, forwards, sizeof forwards);
        r.a.flip_rows = r.c.flip_rows = sides & 1;
        r.b.flip_cols = r.c.flip_cols = sides & 2;
        r.a.flip_cols = r.b.flip_rows = sides & 4;
        r.bias = !(sides & 2);
        p = product_create(r);
        profile(&p, backwards, sizeof backwards);
        assert_string_equal(backwards, forwards);
    }
}

int main(void) {
    const struct CMUnitTest once[] = {
        cmocka_unit_test(x_times_its_transpose_takes_about_half_the_work),
        cmocka_unit_test(a_reversed_call_has_the_plan_of_a_forward_one),
    };
    const struct CMUnitTest on_each[] = {
        cmocka_unit_test(x_times_its_transpose_is_exactly_symmetric),
        cmocka_unit_test(an_old_c_and_a_bias_need_not_be_symmetric),
        cmocka_unit_test(each_product_of_a_batch_is_mirrored),
    };
    const int failures = cmocka_run_group_tests(once, NULL, NULL);
    return run_on_each_kernel(on_each, COUNT(on_each), REGISTERED) || failures;
}
