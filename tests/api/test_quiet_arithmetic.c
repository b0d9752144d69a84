/* What the library computes for itself raises none of the exceptions that programs trap. The tests
 * read the flags, since not every CPU can trap. */
#include "support/cases.h"
#include "support/process.h"

#include <fenv.h>
#include <stdlib.h>

static int clear_flags(void **state) {
    (void)state;
    return feclearexcept(FE_ALL_EXCEPT);
}

#define ASSERT_QUIET() assert_int_equal(fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW), 0)

/* Products of zeros, some with nothing to multiply. */
static void multiply_zeros(fulmen_profiler *profiler) {
    static const int sides[] = {0, 1, 5, 130};
    static float a[130 * 130], b[130 * 130], c[130 * 130];
    for (int i = 0; i < 128; i++) {
        const int m = sides[i % 4], n = sides[i / 4 % 4], k = sides[i / 16 % 4];
        const fulmen_matrix x = fulmen_dense(a, FULMEN_F32, m, k),
                            y = fulmen_dense(b, FULMEN_F32, k, n),
                            z = fulmen_dense(c, FULMEN_F32, m, n);
        const fulmen_options options = {.size = sizeof options, .threads = 2, .profiler = profiler};
        assert_int_equal(fulmen_matmul(i < 64, &x, &y, 1, &z, &options), FULMEN_OK);
        ASSERT_QUIET();
    }
}

/* It ends with exit, which prints the summary. */
static void trace(const void *verbosity) {
    assert_int_equal(setenv("FULMEN_VERBOSE", verbosity, 1), 0);
    capture_stderr();
    (void)feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    multiply_zeros(NULL);
    exit(EXIT_SUCCESS);
}

/* The library reads its environment once, so this test comes before any other call. */
static void the_trace_and_the_summary(void **state) {
    (void)state;
    assert_true(child_succeeds(child_start(trace, "1")));
    assert_true(child_succeeds(child_start(trace, "summary")));
}

static void read_every_tally(const fulmen_profiler *profiler) {
    fulmen_tally tally = {.size = sizeof tally};
    for (fulmen_part part = FULMEN_PART_CALL; part <= FULMEN_PART_WAIT; part++)
        for (int thread = FULMEN_ALL_THREADS; thread < 3; thread++)
            assert_int_equal(fulmen_get_tally(profiler, part, thread, &tally), FULMEN_OK);
    ASSERT_QUIET();
}

static void the_profiler(void **state) {
    (void)state;
    fulmen_profiler *profiler = NULL;
    assert_int_equal(fulmen_profiler_create(10, &profiler), FULMEN_OK);
    read_every_tally(profiler);
    multiply_zeros(profiler);
    read_every_tally(profiler);
    fulmen_profiler_free(profiler);
}

static void measuring(void **state) {
    (void)state;
    double gflops = 0;
    fulmen_cpu_roofs roofs = {.size = sizeof roofs};
    assert_int_equal(fulmen_measure_peak(FULMEN_F32, 2, &gflops), FULMEN_OK);
    assert_int_equal(fulmen_measure_peak(FULMEN_F64, 1, &gflops), FULMEN_OK);
    assert_int_equal(fulmen_measure_cpu(2, &roofs), FULMEN_OK);
    ASSERT_QUIET();
}

/* The least and the most that a description may say, or something usual. */
static double any_rate(uint64_t *random) {
    static const double rates[] = {1e-6, 1e12, 20, 300, 9000};
    return rates[random_between(random, 0, COUNT(rates) - 1)];
}

static int64_t any_size(uint64_t *random) {
    return random_between(random, 1, INT64_C(1) << random_between(random, 0, 24));
}

static void predicting(void **state) {
    (void)state;
    uint64_t seed = 1, *random = &seed;
    for (int i = 0; i < (test_quick() ? 300 : 10000); i++) {
        fulmen_cpu_roofs cpu = {
            .size = sizeof cpu, .vector_bits = 128 << i % 3, .l2_bytes = 1 << 20};
        cpu.threads = random_between(random, 1, FULMEN_MAX_THREADS);
        cpu.l3_bytes = one_in(random, 2) ? 0 : 32 << 20;
        fulmen_gpu_roofs gpu = {
            .size = sizeof gpu, .units = random_between(random, 0, 2), .launch_seconds = 1e-5};
        double *rates[] = {&cpu.gflops,      &cpu.l2_gbps,          &cpu.l3_gbps,
                           &cpu.memory_gbps, &cpu.core_memory_gbps, &gpu.gflops,
                           &gpu.memory_gbps, &gpu.link_gbps,        &gpu.tensor_gflops};
        for (int r = 0; r < COUNT(rates) - i % 2; r++)
            *rates[r] = any_rate(random);
        const fulmen_hardware hardware = {sizeof hardware, &cpu, &gpu, &gpu};
        fulmen_options options = {.size = sizeof options, .hardware = &hardware};
        options.backend =
            (fulmen_backend)random_between(random, FULMEN_BACKEND_CPU, FULMEN_BACKEND_AUTO);
        options.precision = one_in(random, 2) ? FULMEN_PRECISION_INT8 : FULMEN_PRECISION_EXACT;
        if (one_in(random, 20)) options.kernel = "reference";

        const fulmen_type type =
            one_in(random, 2) ? FULMEN_F32 : (fulmen_type)random_between(random, 0, FULMEN_IQ4_XS);
        const fulmen_type sums = type == FULMEN_F64 ? type : FULMEN_F32;
        if (type == FULMEN_F64) options.backend = FULMEN_BACKEND_AUTO;
        const int64_t m = any_size(random), n = any_size(random);
        int64_t k = any_size(random);
        if (type >= FULMEN_Q4_0) k += -k & 255;
        const bool turns_a = one_in(random, 2), turns_b = type >= FULMEN_Q4_0 || one_in(random, 2);
        const fulmen_matrix a = {NULL, sums, m, k, turns_a ? 1 : k, turns_a ? m : 1},
                            b = {NULL, type, k, n, turns_b ? 1 : n, turns_b ? k : 1},
                            c = fulmen_dense(NULL, sums, m, n);
        const fulmen_placement placement = (fulmen_placement)random_between(random, 0, 2);
        fulmen_prediction answer = {.size = sizeof answer};
        if (fulmen_predict(&a, &b, i % 2, &c, placement, &options, &answer) != FULMEN_OK)
            fail_msg("case %d: %s", i, fulmen_last_error());
        if (fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW))
            fail_msg("case %d: %s", i, answer.plan);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_trace_and_the_summary, clear_flags),
        cmocka_unit_test_setup(the_profiler, clear_flags),
        cmocka_unit_test_setup(measuring, clear_flags),
        cmocka_unit_test_setup(predicting, clear_flags),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
