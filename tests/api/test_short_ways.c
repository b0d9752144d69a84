/* Small calls take short ways from each entry. All must give the bits of the long way. */
#include "api/quick.h"
#include "api/tiny_spy.h"
#include "support/cases.h"

static void assert_same_by_every_way(recipe r) {
    product p = product_create(r);
    p.recipe.options.batch = 1; /* which no short way takes */
    assert_true(product_passes(&p));
    operand usual = matrix_clone(&p.c.view);
    p.recipe.options.batch = 0, p.recipe.options.kernel = NULL;
    assert_true(product_gives(&p, &usual.view));
    assert_true(product_matches(&p));
    operand_free(&usual);
    product_free(&p);
}

static void every_tiny_size(void **state) {
    (void)state;
    uint64_t random = 1;
    for (int i = 0; i < 2 * 32 * 32; i += test_quick() ? 7 : 1) {
        const fulmen_kernel_info kernel = default_kernel(i < 32 * 32 ? FULMEN_F32 : FULMEN_F64);
        recipe r =
            plain_recipe(&kernel, 1 + i / 32 % 32, 1 + i % 32, random_between(&random, 1, 32));
        r.beta = (double)random_between(&random, -1, 1);
        r.place = one_in(&random, 2) ? BEFORE_GUARD_PAGE : AFTER_GUARD_PAGE;
        r.a.pad = r.b.pad = r.c.pad = random_between(&random, 0, 2);
        assert_same_by_every_way(r);
        orient(&r, (int)random_between(&random, 1, ORIENTATIONS - 1));
        r.prepack = one_in(&random, 3);
        assert_same_by_every_way(r);
    }
}

static void small_calls_of_any_layout(void **state) {
    (void)state;
    uint64_t random = 2;
    for (int i = 0; i < (test_quick() ? 150 : 2000); i++) {
        const fulmen_kernel_info kernel = default_kernel(i % 2 ? FULMEN_F32 : FULMEN_F64);
        int64_t sides[3];
        for (int s = 0; s < 3; s++)
            sides[s] = random_between(&random, 1,
                                      one_in(&random, 2)   ? 6
                                      : one_in(&random, 3) ? 150
                                                           : 40);
        recipe r = plain_recipe(&kernel, sides[0], sides[1], sides[2]);
        orient(&r, (int)random_between(&random, 0, ORIENTATIONS - 1));
        randomize_scalars(&r, &random);
        if (one_in(&random, 4)) randomize_strides(&r, &random);
        r.prepack = one_in(&random, 4);
        r.place = BEFORE_GUARD_PAGE;
        assert_same_by_every_way(r);
    }
}

static void tiny_calls_take_the_tiny_route(void **state) {
    (void)state;
    const fulmen_kernel_info kernel = default_kernel(FULMEN_F32);
    recipe r = plain_recipe(&kernel, 3, 4, 5);
    r.options.kernel = NULL;
    product p = product_create(r);
    real_tile =
        atomic_exchange(&fulmen_private_tiny[FULMEN_F32][0][r.n - 1][r.m - 1], counted_tile);
    assert_true(product_passes(&p));
    assert_int_equal(fulmen_gemm(r.m, r.n, r.k, p.a.view.data, p.b.view.data, p.c.view.data), 0);
    p.recipe.prepack = true;
    assert_true(product_passes(&p));
    assert_int_equal(tiny_calls, 3);
    p.recipe.alpha = 2; /* which is direct */
    assert_true(product_passes(&p));
    assert_int_equal(tiny_calls, 3);
    fulmen_private_tiny[FULMEN_F32][0][r.n - 1][r.m - 1] = real_tile;
    product_free(&p);
}

/* It goes by bytes and not by fields, so it also covers options that are added later. */
static void no_option_is_skipped_by_a_short_way(void **state) {
    (void)state;
    float x[4] = {0}, y[4] = {0}, z[4];
    const fulmen_matrix a = fulmen_dense(x, FULMEN_F32, 2, 2),
                        b = fulmen_dense(y, FULMEN_F32, 2, 2);
    const fulmen_matrix c = fulmen_dense(z, FULMEN_F32, 2, 2);
    for (size_t byte = 0; byte < sizeof(fulmen_options); byte++) {
        fulmen_options options;
        memset(&options, 0, sizeof options);
        options.size = sizeof options;
        assert_true(fm_try_quick(1, &a, &b, 0, &c, &options));
        ((unsigned char *)&options)[byte] ^= 4;
        assert_int_equal(fm_try_quick(1, &a, &b, 0, &c, &options), options.threads == 4);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_tiny_size),
                                       cmocka_unit_test(small_calls_of_any_layout),
                                       cmocka_unit_test(tiny_calls_take_the_tiny_route),
                                       cmocka_unit_test(no_option_is_skipped_by_a_short_way)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
