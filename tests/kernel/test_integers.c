/* Each kernel of the integer family, also one that a better kernel hides on this CPU. */
#include "api/arguments.h"
#include "api/check.h"
#include "api/options.h"
#include "api/run.h"
#include "api/settings.h"
#include "gemm/packed.h"
#include "os/memory.h"
#include "support/float_flags.h"
#include "support/integers.h"
#include "support/random.h"

#include <math.h>
#include <stdlib.h>

static void run_on(const fm_kernel *kernel, integer_product *p, bool prepacks) {
    const fm_kernel *named = kernel->unit->kernel;
    fulmen_packed head, *packed = NULL;
    if (prepacks) {
        const fm_operand b = fm_operand_of(&p->b);
        void *memory =
            fm_allocate(fm_plan_packing(&head, named, kernel, b.type, p->b.rows, p->b.cols));
        packed = fm_prepack(memory, &head, &(fm_team){.threads = 2}, &b);
    }
    p->options.packed_b = packed;
    fulmen_options options;
    fm_call call;
    assert_int_equal(fm_read_options(&p->options, &options), FULMEN_OK);
    assert_int_equal(fm_check_call(p->alpha, &p->a, packed ? NULL : &p->b, p->recipe.beta, &p->c,
                                   &options, &call),
                     FULMEN_OK);
    if (call.kernel) call.kernel = kernel;
    assert_int_equal(fm_run_call(&call, &options), FULMEN_OK);
    assert_true(integer_product_matches(p));
    fm_free(packed);
}

static void try_recipe(const fm_kernel *kernel, integer_recipe r, uint64_t *random) {
    integer_product p = integer_product_create(r, random);
    run_on(kernel, &p, one_in(random, 3));
    integer_product_free(&p);
}

/* Every height of a tile meets every width, with each remainder of k, packed and in place. */
static void every_edge_size(void **state) {
    const fm_tiling *t = ((const fm_kernel *)*state)->tilings[FM_OUTER][FULMEN_S8];
    uint64_t random = 1;
    for (int m = 1, index = 0; m <= 2 * t->mr + 1; m++) {
        for (int n = 1 + m % 4 * test_quick(); n <= t->nr + 2; n += test_quick() ? 4 : 1, index++) {
            integer_recipe r = random_integer_recipe(m, n, index % 49, &random);
            r.b = (layout){.column_major = one_in(&random, 2)};
            r.place = BEFORE_GUARD_PAGE;
            try_recipe(*state, r, &random);
        }
    }
}

static void random_products(void **state) {
    uint64_t random = 2;
    for (int index = 0; index < (test_quick() ? 40 : 600); index++) {
        int64_t sides[3];
        for (int i = 0; i < 3; i++)
            sides[i] = random_between(&random, 1, index % 4 == i ? 300 : index % 5 ? 40 : 5);
        integer_recipe r = random_integer_recipe(sides[0], sides[1], sides[2], &random);
        r.options.threads = (int)random_between(&random, 1, 4);
        try_recipe(*state, r, &random);
    }
}

/* Large enough for several threads, blocks of B, and an A that the threads pack together. */
static void threads_share_the_work(void **state) {
    static const int64_t shapes[][3] = {
        {150, 100, 70}, {3, 900, 300}, {700, 20, 90}, {130, 500, 400}};
    uint64_t random = 3;
    for (int i = 0; i < (test_quick() ? 3 : 4 * COUNT(shapes)); i++) {
        const int64_t *size = shapes[i % COUNT(shapes)];
        integer_recipe r = random_integer_recipe(size[0], size[1], size[2], &random);
        r.options.threads = 2 + i % 3, r.options.batch = 0;
        try_recipe(*state, r, &random);
    }
}

/* At the longest k, the ends of each range give the largest sums of either sign. */
static void the_largest_sums_do_not_saturate(void **state) {
    uint64_t random = 4;
    for (int i = 0; i < 8; i += test_quick() ? 3 : 1) {
        integer_recipe r = {.m = 2, .n = 2, .is_signed = i & 1, .has_zero_points = i & 2};
        r.k = r.has_zero_points ? 32768 : 65536, r.b.column_major = i & 4;
        const int least = r.is_signed ? -128 : 0;
        r.options.a_zero_point = i % 3 ? least + 255 : least;
        integer_product p = integer_product_create(r, &random);
        for (int64_t s = 0; s < r.k; s++) {
            for (int end = 0; end < 2; end++) {
                *(uint8_t *)element_at(&p.a, end, s) = (uint8_t)(least + 255 * end);
                *(int8_t *)element_at(&p.b, s, end) = end ? INT8_MAX : INT8_MIN;
            }
        }
        memcpy(p.zero_points.view.data, (int8_t[]){INT8_MAX, INT8_MIN}, 2);
        run_on(*state, &p, false);
        const int32_t corner = *(int32_t *)element_at(&p.c, i % 3 == 0, 0);
        assert_int_equal(abs(corner), r.has_zero_points ? 2130739200 : 2139095040);
        integer_product_free(&p);
    }
}

/* Were a lane beyond the edge computed, it would multiply its zero by this infinity. */
static void idle_lanes_raise_no_flag(void **state) {
    uint64_t random = 5;
    const integer_recipe r = {.m = 3, .n = 5, .k = 40, .is_scaled = true, .alpha = INFINITY};
    integer_product p = integer_product_create(r, &random);
    assert_int_equal(feclearexcept(FE_INVALID), 0);
    run_on(*state, &p, true);
    assert_false(fetestexcept(FE_INVALID));
    integer_product_free(&p);
}

int main(void) {
    const char *only = getenv("FULMEN_TEST_KERNEL");
    int failures = 0;
    for (int i = 0; i < fm_kernel_count; i++) {
        const fm_kernel *kernel = fm_kernels[i];
        if (kernel->family != &fm_integer_family) continue;
        if (only && *only && strcmp(only, kernel->unit->kernel->name) != 0) continue;
        const bool can_run = fm_can_run(kernel, fm_get_settings()->cpu.features);
        print_message("Kernel %s%s\n", kernel->name,
                      can_run ? "" : ": skipped, as this CPU cannot run it");
        const struct CMUnitTest tests[] = {
            cmocka_unit_test_prestate(every_edge_size, (void *)kernel),
            cmocka_unit_test_prestate(random_products, (void *)kernel),
            cmocka_unit_test_prestate(threads_share_the_work, (void *)kernel),
            cmocka_unit_test_prestate(the_largest_sums_do_not_saturate, (void *)kernel),
            cmocka_unit_test_prestate(idle_lanes_raise_no_flag, (void *)kernel),
        };
        if (can_run) failures += cmocka_run_group_tests_name(kernel->name, tests, NULL, NULL);
    }
    return failures != 0;
}
