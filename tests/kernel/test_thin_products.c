/* The tiles for a very short k and for few rows, which walk C in their own ways. */
#include "support/cases.h"

static recipe varied(const fulmen_kernel_info *kernel, int64_t m, int64_t n, int64_t k,
                     uint64_t *random) {
    recipe r = plain_recipe(kernel, m, n, k);
    randomize_scalars(&r, random);
    if (one_in(random, 4)) randomize_epilogue(&r, random);
    r.a.column_major = one_in(random, 2);
    r.b.pad = random_between(random, 0, 1), r.c.pad = random_between(random, 0, 1);
    r.integers = !r.options.activation && one_in(random, 2);
    r.place = one_in(random, 2) ? BEFORE_GUARD_PAGE : AFTER_GUARD_PAGE;
    return r;
}

static void every_short_k_and_width(void **state) {
    const fulmen_kernel_info *kernel = *state;
    uint64_t random = kernel_seed(kernel, 1);
    for (int64_t k = 1; k <= 7; k++)
        for (int64_t rest = 1; rest <= kernel->nr; rest += test_quick() ? 7 : 1) {
            const int64_t n = kernel->nr * random_between(&random, 0, 5) + rest;
            recipe r = varied(kernel, random_between(&random, 13, 44), n, k, &random);
            r.prepack = one_in(&random, 4);
            if (one_in(&random, 2)) r.options.kc = 8; /* which makes it take a plan */
            assert_true(recipe_passes(r));
        }
}

static void every_count_of_few_rows(void **state) {
    uint64_t random = kernel_seed(*state, 2);
    for (int64_t m = 2; m <= 20; m += test_quick() ? 3 : 1) {
        recipe r = varied(*state, m, random_between(&random, 230, 330), 290, &random);
        r.options.threads = (int)random_between(&random, 1, 2);
        assert_true(recipe_passes(r));
    }
}

/* So large a B is read in shallow blocks. */
static void few_rows_and_a_b_beyond_the_caches(void **state) {
    if (test_quick()) skip();
    for (int64_t m = 7; m <= 13; m += 6) {
        recipe r = plain_recipe(*state, m, 1031, 4099);
        r.integers = true, r.beta = -1;
        assert_true(recipe_passes(r));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_short_k_and_width),
        cmocka_unit_test(every_count_of_few_rows),
        cmocka_unit_test(few_rows_and_a_b_beyond_the_caches),
    };
    return run_on_each_kernel(tests, COUNT(tests), REGISTERED);
}
