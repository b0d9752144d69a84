/* Integers through the public entries: each takes them, or refuses them by name. */
#include "support/hosts.h"
#include "support/integers.h"
#include "support/random.h"
#include "support/stack.h"

#include <stdlib.h>
#include <string.h>

static uint64_t seed = 1;

static integer_product small_product(void) {
    return integer_product_create((integer_recipe){.m = 30, .n = 20, .k = 40}, &seed);
}

static void assert_names(fulmen_status status, fulmen_status expected, const char *word) {
    assert_int_equal(status, expected);
    if (!mentions(fulmen_last_error(), word)) fail_msg("no %s in: %s", word, fulmen_last_error());
}

/* Runs a copy of `good` after the change. */
#define REFUSES(change, expected, word)                                                            \
    do {                                                                                           \
        integer_product p = good;                                                                  \
        (change);                                                                                  \
        assert_names(integer_product_run(&p), FULMEN_##expected, word);                            \
        assert_true(integer_product_is_untouched(&p));                                             \
    } while (0)

static void bad_types_and_options_are_refused(void **state) {
    (void)state;
    integer_product good = small_product();
    const float *floats = good.scales.view.data;
    const int8_t *bytes = good.zero_points.view.data;
    REFUSES(p.b.type = FULMEN_U8, INVALID_ARGUMENT, "u8");
    REFUSES(p.a.type = FULMEN_S32, INVALID_ARGUMENT, "s32");
    REFUSES(p.a.type = p.b.type = FULMEN_S32, INVALID_ARGUMENT, "s32");
    REFUSES(p.a.type = p.c.type = FULMEN_F32, INVALID_ARGUMENT, "s8");
    REFUSES(p.b.type = p.c.type = FULMEN_F32, INVALID_ARGUMENT, "u8");
    REFUSES(p.a.type = p.b.type = FULMEN_F32, INVALID_ARGUMENT, "s32");
    REFUSES(p.c.type = FULMEN_S8, INVALID_ARGUMENT, "s8");
    REFUSES(p.c.type = FULMEN_F64, INVALID_ARGUMENT, "f64");
    REFUSES(p.alpha = 2, INVALID_ARGUMENT, "alpha");
    REFUSES(p.recipe.beta = -1, INVALID_ARGUMENT, "beta");
    REFUSES(p.options.activation = FULMEN_RELU, INVALID_ARGUMENT, "activation");
    REFUSES(p.options.b_scales = floats, INVALID_ARGUMENT, "b_scales");
    REFUSES(p.options.a_zero_point = -1, INVALID_ARGUMENT, "a_zero_point");
    REFUSES(p.options.a_zero_point = 256, INVALID_ARGUMENT, "a_zero_point");
    REFUSES((p.a.type = FULMEN_S8, p.options.a_zero_point = 128), INVALID_ARGUMENT, "127");
    REFUSES(p.options.b_zero_points = p.c.data, INVALID_ARGUMENT, "b_zero_points");
    REFUSES(p.options.backend = FULMEN_BACKEND_CUDA, UNSUPPORTED, "s8");
    good.c.type = FULMEN_F32;
    REFUSES(p.options.backend = FULMEN_BACKEND_WGPU, UNSUPPORTED, "s8");
    REFUSES(p.options.b_scales = p.c.data, INVALID_ARGUMENT, "b_scales");
    REFUSES(p.options.b_scales = (const void *)(bytes + 1), INVALID_ARGUMENT, "aligned");

    good.a.cols = good.b.rows = 65537, good.a.col_stride = good.b.row_stride = 0;
    REFUSES(p.alpha = 1, UNSUPPORTED, "65536");
    good.a.cols = good.b.rows = 32769;
    REFUSES(p.options.b_zero_points = bytes, UNSUPPORTED, "32768");

    good.a = fulmen_dense(floats, FULMEN_F32, 2, 2), good.b = good.a, good.c.rows = good.c.cols = 2;
    REFUSES(p.options.a_zero_point = 1, INVALID_ARGUMENT, "a_zero_point");
    REFUSES(p.options.b_zero_points = bytes, INVALID_ARGUMENT, "b_zero_points");
    REFUSES(p.options.b_scales = floats, INVALID_ARGUMENT, "b_scales");
    integer_product_free(&good);
}

static void packing_takes_s8_for_integer_calls_only(void **state) {
    (void)state;
    integer_product good = small_product();
    fulmen_packed *packed = NULL;
    fulmen_matrix b = good.b;
    const fulmen_options on_gpu = {.size = sizeof on_gpu, .backend = FULMEN_BACKEND_CUDA};
    assert_names(fulmen_pack(&b, &on_gpu, &packed), FULMEN_UNSUPPORTED, "s8");
    b.type = FULMEN_U8;
    assert_names(fulmen_pack(&b, NULL, &packed), FULMEN_INVALID_ARGUMENT, "u8");
    b.type = FULMEN_S8, b.rows = 65537, b.row_stride = 0;
    assert_names(fulmen_pack(&b, NULL, &packed), FULMEN_UNSUPPORTED, "65536");
    assert_null(packed);

    assert_int_equal(fulmen_pack(&good.b, NULL, &packed), FULMEN_OK);
    const float *floats = must_allocate(40 * sizeof(float));
    assert_names(fulmen_gemm_parallel(1, 20, 40, floats, packed, good.c.data, 1),
                 FULMEN_INVALID_ARGUMENT, "s8");
    free((void *)floats);
    fulmen_packed_free(packed);
    integer_product_free(&good);
    double gflops = 0;
    assert_int_equal(fulmen_measure_peak(FULMEN_S32, 1, &gflops), FULMEN_INVALID_ARGUMENT);
}

/* A struct from before the options for integers ends where they begin. */
static void older_options_have_no_zero_points(void **state) {
    (void)state;
    integer_product p = small_product();
    fulmen_options old = p.options;
    old.size = offsetof(fulmen_options, algorithm);
    old.a_zero_point = 5, old.b_zero_points = p.zero_points.view.data;
    assert_int_equal(fulmen_matmul(1, &p.a, &p.b, 0, &p.c, &old), FULMEN_OK);
    assert_true(integer_product_matches(&p));
    integer_product_free(&p);
}

static const fulmen_gpu_roofs fast_gpu = {sizeof fast_gpu, "", 100, 1e6, 1e6, 1e4, 1e4, 0};

static void the_cost_model_keeps_them_on_the_cpu(void **state) {
    (void)state;
    const fulmen_cpu_roofs cpu = {.size = sizeof cpu,
                                  .threads = 4,
                                  .vector_bits = 256,
                                  .l2_bytes = 1 << 20,
                                  .gflops = 400,
                                  .l2_gbps = 300,
                                  .l3_gbps = 200,
                                  .memory_gbps = 40,
                                  .core_memory_gbps = 20};
    const fulmen_hardware hardware = {sizeof hardware, &cpu, &fast_gpu, &fast_gpu};
    fulmen_options options = {.size = sizeof options, .hardware = &hardware};
    const fulmen_matrix a = fulmen_dense(NULL, FULMEN_U8, 1000, 1000),
                        b = fulmen_dense(NULL, FULMEN_S8, 1000, 1000),
                        c = fulmen_dense(NULL, FULMEN_F32, 1000, 1000);
    fulmen_prediction found = {.size = sizeof found};
    for (fulmen_placement at = FULMEN_B_PLAIN; at <= FULMEN_B_RESIDENT; at++) {
        options.backend = FULMEN_BACKEND_AUTO;
        assert_int_equal(fulmen_predict(&a, &b, 0, &c, at, &options, &found), FULMEN_OK);
        assert_int_equal(found.backend, FULMEN_BACKEND_CPU);
        assert_non_null(strstr(found.plan, "_s32_"));
        assert_true(found.bytes == 6e6 && found.seconds > found.flops / found.roof_gflops * 1e-9);
        options.backend = FULMEN_BACKEND_CUDA;
        assert_names(fulmen_predict(&a, &b, 0, &c, at, &options, &found), FULMEN_UNSUPPORTED,
                     "s32");
    }
    assert_names(fulmen_predict(&a, &a, 0, &c, FULMEN_B_PLAIN, NULL, &found),
                 FULMEN_INVALID_ARGUMENT, "u8");

    integer_recipe r = {.m = 50, .n = 50, .k = 50, .is_scaled = true, .alpha = 1};
    r.options.backend = FULMEN_BACKEND_AUTO, r.options.hardware = &hardware;
    integer_product p = integer_product_create(r, &seed);
    assert_int_equal(integer_product_run(&p), FULMEN_OK);
    assert_true(integer_product_matches(&p));
    integer_product_free(&p);
}

static void the_profiler_counts_every_product(void **state) {
    (void)state;
    integer_product p = small_product();
    assert_int_equal(fulmen_profiler_create(0, &p.options.profiler), FULMEN_OK);
    assert_int_equal(integer_product_run(&p), FULMEN_OK);
    fulmen_tally tally = {.size = sizeof tally};
    assert_int_equal(
        fulmen_get_tally(p.options.profiler, FULMEN_PART_KERNEL, FULMEN_ALL_THREADS, &tally),
        FULMEN_OK);
    assert_true(tally.flops == 2 * 30 * 20 * 40);
    assert_true(integer_product_matches(&p));
    fulmen_profiler_free(p.options.profiler);
    integer_product_free(&p);
}

/* Without memory for its copy of C's sums, the guard refuses. */
static bool run(const void *argument) {
    const fulmen_status status = integer_product_run(argument);
    return status == FULMEN_OK || status == FULMEN_OUT_OF_MEMORY;
}

/* The state is a kernel that users can name, which stands for its instruction set. */
static void try_products(const fulmen_kernel_info *kernel, bool lacks_memory, bool measures_stack) {
    if (kernel->type != FULMEN_F32) return;
    for (int i = 0; i < (test_quick() ? 6 : 36); i++) {
        integer_recipe r = random_integer_recipe(i % 2 ? 70 : 3, 40, i == 4 ? 0 : 60, &seed);
        r.options.kernel = kernel->name, r.options.guard = (fulmen_guard)(1 + i % 3);
        int most_tasks = 0;
        r.options.threads = 3, r.options.parallel_for = for_in_order;
        r.options.parallel_host = &most_tasks;
        integer_product p = integer_product_create(r, &seed);
        fulmen_packed *packed = NULL;
        if (one_in(&seed, 2))
            assert_int_equal(fulmen_pack(&p.b, is_reference(kernel) ? NULL : &p.options, &packed),
                             FULMEN_OK);
        p.options.packed_b = packed;
        ledger books = {.fail_from = 1};
        if (lacks_memory) install_ledger(&books);
        assert_true(measures_stack ? fits_the_stack("a product of integers", run, &p) : run(&p));
        if (lacks_memory) assert_int_equal(fulmen_set_allocator(NULL), FULMEN_OK);
        const bool is_refused = lacks_memory && r.options.guard != FULMEN_GUARD_OFF;
        assert_true(is_refused ? integer_product_is_untouched(&p) : integer_product_matches(&p));
        fulmen_packed_free(packed);
        integer_product_free(&p);
    }
}

static void by_name(void **state) {
    try_products(*state, false, false);
}

static void without_memory(void **state) {
    try_products(*state, true, false);
}

static void within_the_stack(void **state) {
    need_plain_frames();
    try_products(*state, false, true);
    try_products(*state, true, true);
}

int main(void) {
    const struct CMUnitTest once[] = {
        cmocka_unit_test(bad_types_and_options_are_refused),
        cmocka_unit_test(packing_takes_s8_for_integer_calls_only),
        cmocka_unit_test(older_options_have_no_zero_points),
        cmocka_unit_test(the_cost_model_keeps_them_on_the_cpu),
        cmocka_unit_test(the_profiler_counts_every_product),
    };
    const struct CMUnitTest on_each[] = {
        cmocka_unit_test(by_name),
        cmocka_unit_test(without_memory),
        cmocka_unit_test_teardown(within_the_stack, print_deepest_stack),
    };
    const int failures = cmocka_run_group_tests(once, NULL, NULL);
    return run_on_each_kernel(on_each, COUNT(on_each), REGISTERED_AND_REFERENCE) || failures;
}
