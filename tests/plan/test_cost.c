/* fulmen_predict on machines that are described, so that nothing is timed. The examples of real
 * GPUs are read and tested through the command, in tests/cli/test_plan.py. */
#include "support/harness.h"
#include "support/process.h"
#include "support/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Two cores of a Zen 5 server, as calibrated. */
static const fulmen_cpu_roofs zen5 = {.size = sizeof zen5,
                                      .threads = 2,
                                      .vector_bits = 512,
                                      .l2_bytes = 1 << 20,
                                      .l3_bytes = 32 << 20,
                                      .gflops = 450,
                                      .l2_gbps = 210,
                                      .l3_gbps = 150,
                                      .memory_gbps = 50,
                                      .core_memory_gbps = 28};
static const fulmen_gpu_roofs round_gpu = {.size = sizeof round_gpu,
                                           .units = 1,
                                           .gflops = 10000,
                                           .memory_gbps = 500,
                                           .link_gbps = 14,
                                           .launch_seconds = 2e-5};

typedef struct question {
    int64_t m, n, k;
    const char *transposes;
    fulmen_type a_type, b_type, c_type;
    double beta;
    fulmen_placement placement;
    fulmen_options options; /* by default, auto on the machine above */
} question;

static fulmen_matrix view(fulmen_type type, int64_t rows, int64_t cols, bool is_transposed) {
    const fulmen_matrix turned = {NULL, type, rows, cols, 1, rows};
    return is_transposed ? turned : fulmen_dense(NULL, type, rows, cols);
}

static fulmen_status ask(question q, fulmen_prediction *answer) {
    static const fulmen_hardware machine = {sizeof machine, &zen5, &round_gpu, &round_gpu};
    const char *transposes = q.transposes ? q.transposes : "NN";
    const fulmen_matrix a = view(q.a_type, q.m, q.k, transposes[0] == 'T');
    const fulmen_matrix b = view(q.b_type, q.k, q.n, transposes[1] == 'T');
    const fulmen_matrix c = view(q.c_type, q.m, q.n, false);
    q.options.size = sizeof q.options;
    if (!q.options.hardware) q.options.hardware = &machine;
    if (!q.options.backend) q.options.backend = FULMEN_BACKEND_AUTO;
    *answer = (fulmen_prediction){.size = sizeof *answer};
    return fulmen_predict(&a, &b, q.beta, &c, q.placement, &q.options, answer);
}

static fulmen_prediction on(fulmen_backend backend, question q) {
    fulmen_prediction answer;
    q.options.backend = backend;
    if (ask(q, &answer) != FULMEN_OK) fail_msg("%s", fulmen_last_error());
    return answer;
}

static fulmen_prediction on_cpu(question q) {
    return on(FULMEN_BACKEND_CPU, q);
}

static question sized(int64_t m, int64_t n, int64_t k) {
    return (question){.m = m, .n = n, .k = k};
}

#define assert_near(x, y) assert_true(fabs((x) / (y)-1) < 1e-9)

static void each_bound_appears(void **state) {
    (void)state;
    assert_string_equal(on_cpu(sized(2, 2, 2)).bound, "launch");
    assert_string_equal(on_cpu(sized(512, 512, 512)).bound, "compute");
    assert_string_equal(on_cpu(sized(1, 4096, 4096)).bound, "memory");
    assert_string_equal(on(FULMEN_BACKEND_CUDA, sized(1, 4096, 4096)).bound, "transfer");
}

static void the_roof_is_that_of_the_level_that_holds_the_operands(void **state) {
    (void)state;
    const struct {
        int64_t n;
        int threads;
        double gbps;
    } levels[] = {{128, 1, 105}, {1024, 1, 75}, {16384, 1, 28}, {16384, 2, 50}};
    for (int i = 0; i < COUNT(levels); i++) {
        question q = sized(1, levels[i].n, 1024);
        q.options.threads = levels[i].threads;
        assert_near(on_cpu(q).roof_gbps, levels[i].gbps);
        assert_near(on_cpu(q).roof_gflops, 225.0 * levels[i].threads);
    }
}

static void types_set_the_bytes_and_the_peak(void **state) {
    (void)state;
    question q = sized(1, 1024, 4096);
    q.transposes = "NT";
    const double rest = 4 * (4096 + 1024), weights = 1024 * 4096;
    q.b_type = FULMEN_BF16;
    assert_near(on_cpu(q).bytes, rest + 2 * weights);
    q.b_type = FULMEN_Q4_K;
    assert_near(on_cpu(q).bytes, rest + weights * 144 / 256);
    q.a_type = q.b_type = q.c_type = FULMEN_F64;
    assert_near(on_cpu(q).roof_gflops, 225);
    assert_non_null(strstr(on(FULMEN_BACKEND_AUTO, q).reason, "f64"));
}

static void a_batch_counts_a_shared_operand_once(void **state) {
    (void)state;
    question q = sized(10, 20, 30);
    q.options = (fulmen_options){.batch = 7, .batch_stride_a = 300, .batch_stride_c = 200};
    q.beta = 1;
    assert_near(on_cpu(q).flops, 2.0 * 7 * 10 * 20 * 30);
    assert_near(on_cpu(q).bytes, 4.0 * (7 * 300 + 600 + 2 * 7 * 200));
}

static void packing_and_idle_lanes_cost_time(void **state) {
    (void)state;
    question q = sized(96, 768, 768);
    q.transposes = "NT";
    const double plain = on_cpu(q).compute_seconds;
    q.placement = FULMEN_B_PACKED;
    assert_true(on_cpu(q).compute_seconds < plain);
    assert_true(on_cpu(sized(16, 15, 16)).compute_seconds >
                0.99 * on_cpu(sized(16, 16, 16)).compute_seconds);
}

static void resident_weights_are_not_copied(void **state) {
    (void)state;
    question q = sized(64, 1000, 2000);
    /* The link takes 1/14 ns a byte, and putting the result into C 2/50. */
    const double c = 4e-9 * 64 * 1000, a_and_c = (4e-9 * 64 * 2000 + c) / 14 + c / 25;
    const double b = 4e-9 * 2000 * 1000 / 14;
    assert_near(on(FULMEN_BACKEND_CUDA, q).transfer_seconds, a_and_c + b);
    q.placement = FULMEN_B_RESIDENT;
    assert_near(on(FULMEN_BACKEND_CUDA, q).transfer_seconds, a_and_c);
    q.beta = 1;
    assert_near(on(FULMEN_BACKEND_CUDA, q).transfer_seconds, a_and_c + c / 14);
}

static void four_quantized_types_keep_their_width_on_a_gpu(void **state) {
    (void)state;
    question q = sized(1, 1024, 4096);
    q.transposes = "NT", q.placement = FULMEN_B_RESIDENT;
    const double rest = 4 * (4096 + 1024), weights = 1024 * 4096, rate = 0.8 * 500e9;
    for (fulmen_backend backend = FULMEN_BACKEND_WGPU; backend <= FULMEN_BACKEND_CUDA; backend++) {
        q.b_type = FULMEN_Q4_K;
        assert_near(on(backend, q).memory_seconds, (rest + weights * 144 / 256) / rate);
        q.b_type = FULMEN_Q5_K;
        assert_near(on(backend, q).memory_seconds, (rest + weights * 4) / rate);
    }
}

static void cuda_splits_k_and_overlaps_copies(void **state) {
    (void)state;
    fulmen_gpu_roofs wide = round_gpu;
    wide.units = 100;
    const fulmen_hardware machine = {sizeof machine, &zen5, &wide, &wide};
    question q = sized(128, 128, 1 << 16);
    q.options.hardware = &machine;
    const fulmen_prediction deep = on(FULMEN_BACKEND_CUDA, q);
    assert_near(deep.compute_seconds, deep.flops / (0.7 * 10000e9));
    assert_true(on(FULMEN_BACKEND_WGPU, q).compute_seconds > 10 * deep.compute_seconds);
    q.m = q.n = q.k = 4096;
    assert_true(on(FULMEN_BACKEND_CUDA, q).transfer_seconds <
                0.7 * on(FULMEN_BACKEND_WGPU, q).transfer_seconds);
}

static int64_t any_size(uint64_t *seed) {
    return 1 + (int64_t)(random_bits(seed) % (UINT64_C(2) << random_bits(seed) % 22));
}

static void auto_takes_the_least_and_no_call_beats_its_roof(void **state) {
    (void)state;
    static const char *const layouts[] = {"NN", "NT", "TN", "TT"};
    uint64_t seed = 1;
    int chosen[FULMEN_BACKEND_AUTO] = {0};
    for (int i = 0; i < (test_quick() ? 300 : 20000); i++) {
        question q = {.transposes = layouts[i % 4],
                      .placement = (fulmen_placement)(i % 3),
                      .beta = i % 7 == 0};
        q.m = any_size(&seed), q.n = any_size(&seed), q.k = any_size(&seed);
        q.b_type = i % 5 ? FULMEN_F32 : FULMEN_F16;
        if (i % 8 == 1) { /* NT */
            q.b_type = (fulmen_type)random_between(&seed, FULMEN_Q4_0, FULMEN_IQ4_XS);
            q.k += -q.k & 255;
            if (one_in(&seed, 2)) q.options.precision = FULMEN_PRECISION_INT8;
        } else if (i % 11 == 0) {
            q.options.kernel = one_in(&seed, 2) ? "reference" : default_kernel(FULMEN_F32).name;
        }
        double least = INFINITY;
        for (int backend = FULMEN_BACKEND_CPU; backend < FULMEN_BACKEND_AUTO; backend++) {
            const fulmen_prediction p = on((fulmen_backend)backend, q);
            assert_near(p.seconds, fmax(p.compute_seconds, p.memory_seconds) + p.transfer_seconds +
                                       p.launch_seconds);
            assert_true(1e-9 * p.flops / p.seconds <= p.roof_gflops);
            least = fmin(least, p.seconds);
        }
        const fulmen_prediction choice = on(FULMEN_BACKEND_AUTO, q);
        assert_near(choice.seconds, least);
        chosen[choice.backend]++;
    }
    assert_true(chosen[FULMEN_BACKEND_CPU] && chosen[FULMEN_BACKEND_CUDA]);
    assert_int_equal(threads_started(), 0); /* so nothing was calibrated */
}

#if defined(__x86_64__)
static int by_value(const void *x, const void *y) {
    return (*(const double *)x > *(const double *)y) - (*(const double *)x < *(const double *)y);
}

/* A record of that machine, which the model's constants were chosen with: this guards against
 * regressions. bench/predictions.py is the test against the clock. */
static void recorded_speeds_are_predicted(void **state) {
    (void)state;
    static const struct {
        int64_t m, n, k;
        const char *transposes;
        double gflops[2];
    } record[] = {{4, 4, 4, "NN", {17, 17}},
                  {8, 8, 8, "NN", {58, 58}},
                  {13, 13, 13, "NN", {120, 120}},
                  {16, 16, 16, "NT", {128, 128}},
                  {32, 32, 32, "NN", {203, 203}},
                  {48, 48, 48, "NN", {200, 200}},
                  {64, 64, 64, "TN", {205, 300}},
                  {100, 100, 100, "NN", {195, 360}},
                  {128, 128, 128, "NT", {195, 330}},
                  {255, 257, 129, "NN", {200, 360}},
                  {512, 512, 512, "NN", {210, 405}},
                  {1000, 1000, 1000, "TN", {200, 385}},
                  {1024, 1024, 1024, "NN", {208, 405}},
                  {2048, 2048, 2048, "NT", {202, 410}},
                  {1, 4096, 4096, "NT", {14, 22}},
                  {1, 3072, 768, "NN", {40, 70}},
                  {4, 1536, 576, "NT", {150, 270}},
                  {16, 4096, 4096, "NT", {135, 240}},
                  {32, 3072, 768, "NN", {190, 340}},
                  {4096, 8, 512, "NN", {150, 270}},
                  {64, 64, 50000, "TN", {170, 300}},
                  {2048, 2048, 16, "NN", {170, 330}},
                  {128, 768, 768, "NT", {208, 400}},
                  {128, 3072, 768, "NT", {185, 380}},
                  {512, 576, 1536, "NT", {205, 385}},
                  {512, 512, 64, "NT", {208, 350}},
                  {3136, 64, 576, "NN", {215, 380}},
                  {49, 512, 4608, "NN", {194, 355}}};
    for (int threads = 1; threads <= 2; threads++) {
        double errors[COUNT(record)];
        for (int i = 0; i < COUNT(record); i++) {
            question q = sized(record[i].m, record[i].n, record[i].k);
            q.transposes = record[i].transposes, q.options.threads = threads;
            const fulmen_prediction p = on_cpu(q);
            errors[i] = fabs(p.seconds * 1e9 * record[i].gflops[threads - 1] / p.flops - 1);
        }
        qsort(errors, COUNT(errors), sizeof *errors, by_value);
        assert_true(errors[COUNT(errors) / 2] < 0.2);
    }
}
#endif

static void expect_refusal(question q, fulmen_status status, const char *words) {
    fulmen_prediction answer;
    assert_int_equal(ask(q, &answer), status);
    if (!strstr(fulmen_last_error(), words)) fail_msg("%s", fulmen_last_error());
    assert_null(answer.bound);
}

static void bad_questions_are_refused(void **state) {
    (void)state;
    expect_refusal(sized(4, 0, 4), FULMEN_INVALID_ARGUMENT, "empty");
    expect_refusal(sized(INT64_C(1) << 40, 1, INT64_C(1) << 40), FULMEN_INVALID_ARGUMENT, "2^56");
    question q = sized(4, 4, 4);
    q.placement = (fulmen_placement)3;
    expect_refusal(q, FULMEN_INVALID_ARGUMENT, "placement is 3");
    q.placement = FULMEN_B_PLAIN, q.c_type = FULMEN_F64;
    expect_refusal(q, FULMEN_INVALID_ARGUMENT, "c.type");
    q.a_type = q.b_type = FULMEN_F64, q.options.backend = FULMEN_BACKEND_WGPU;
    expect_refusal(q, FULMEN_UNSUPPORTED, "f64");
    assert_int_equal(fulmen_predict(NULL, NULL, 0, NULL, FULMEN_B_PLAIN, NULL, NULL),
                     FULMEN_INVALID_ARGUMENT);
}

static void bad_descriptions_are_refused(void **state) {
    (void)state;
    fulmen_cpu_roofs cpu = zen5;
    fulmen_gpu_roofs gpu = round_gpu;
    fulmen_hardware machine = {sizeof machine, &cpu, NULL, &gpu};
    question q = sized(4, 4, 4);
    q.options = (fulmen_options){.hardware = &machine, .backend = FULMEN_BACKEND_WGPU};
    expect_refusal(q, FULMEN_UNAVAILABLE, "no wgpu device");
    gpu.link_gbps = NAN;
    expect_refusal(q, FULMEN_INVALID_ARGUMENT, "hardware.cuda.link_gbps");
    cpu.threads = 0;
    expect_refusal(q, FULMEN_INVALID_ARGUMENT, "hardware.cpu.threads is 0");
    machine.size = 0;
    expect_refusal(q, FULMEN_INVALID_ARGUMENT, "hardware.size");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_bound_appears),
        cmocka_unit_test(the_roof_is_that_of_the_level_that_holds_the_operands),
        cmocka_unit_test(types_set_the_bytes_and_the_peak),
        cmocka_unit_test(a_batch_counts_a_shared_operand_once),
        cmocka_unit_test(packing_and_idle_lanes_cost_time),
        cmocka_unit_test(resident_weights_are_not_copied),
        cmocka_unit_test(four_quantized_types_keep_their_width_on_a_gpu),
        cmocka_unit_test(cuda_splits_k_and_overlaps_copies),
        cmocka_unit_test(auto_takes_the_least_and_no_call_beats_its_roof),
#if defined(__x86_64__)
        cmocka_unit_test(recorded_speeds_are_predicted),
#endif
        cmocka_unit_test(bad_questions_are_refused),
        cmocka_unit_test(bad_descriptions_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
