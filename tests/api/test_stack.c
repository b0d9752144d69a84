/* The bound on the stack that fulmen.h states, for libfulmen. */
#include "format/blocks.h"
#include "support/cases.h"
#include "support/hosts.h"
#include "support/process.h"
#include "support/stack.h"

#include <fulmen/ptx.h>

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* A product, and the B that stands in for its own if that is to be quantized. */
typedef struct job {
    product p;
    fulmen_matrix b;
    fulmen_status expected;
    bool is_prepared;
} job;

/* Where the allocator fails, packing and the guard may refuse; a plain product still runs. */
static bool multiply(const void *argument) {
    const job *j = argument;
    const recipe *r = &j->p.recipe;
    fulmen_options options = r->options;
    fulmen_packed *packed = NULL;
    if (r->prepack && fulmen_pack(&j->b, &options, &packed) == FULMEN_OK)
        options.packed_b = packed, options.kernel = NULL, options.kc = 0;
    options.bias = r->bias ? j->p.bias.view.data : NULL;
    const fulmen_matrix *a = &j->p.a.view, *b = packed ? NULL : &j->b, *c = &j->p.c.view;
    fulmen_prepared *prepared = NULL;
    fulmen_status status = j->is_prepared
                               ? fulmen_prepare(r->alpha, a, b, r->beta, c, &options, &prepared)
                               : fulmen_matmul(r->alpha, a, b, r->beta, c, &options);
    if (prepared) status = fulmen_run_prepared(prepared, a->data, j->b.data, c->data);
    fulmen_prepared_free(prepared);
    fulmen_packed_free(packed);
    if (status == j->expected || status == FULMEN_OUT_OF_MEMORY) return true;
    print_error("status %d: %s\n", (int)status, fulmen_last_error());
    return false;
}

/* Every byte is the same, which makes small, finite scales in each quantized type. */
static fulmen_matrix quantized_matrix(fulmen_type type, int64_t k, int64_t n) {
    const fm_block_info *info = fm_block_info_of(type);
    const size_t bytes = (size_t)(k / info->elements * n * info->bytes);
    return (fulmen_matrix){memset(must_allocate(bytes), 0x13, bytes), type, k, n, 1, k};
}

static const fulmen_type plain_types[] = {FULMEN_F32, FULMEN_F32, FULMEN_F16, FULMEN_BF16};

/* Successive indices go through each kind of shape in each orientation. */
static recipe any_recipe(const fulmen_kernel_info *kernel, int index, uint64_t *random) {
    const bool is_brief = test_quick() || is_reference(kernel);
    const int64_t work = is_brief ? 30000 : index % 7 ? 300000 : 6000000;
    recipe r = random_shape(kernel, (shape_kind)(index % SHAPE_KINDS), work, random);
    orient(&r, index % ORIENTATIONS);
    if (kernel->type == FULMEN_F32) {
        r.a_type = plain_types[random_between(random, 0, COUNT(plain_types) - 1)];
        r.b_type = plain_types[random_between(random, 0, COUNT(plain_types) - 1)];
    }
    randomize_scalars(&r, random);
    if (one_in(random, 3)) randomize_strides(&r, random);
    randomize_epilogue(&r, random);
    r.prepack = one_in(random, 4) && !is_reference(kernel);
    r.options.threads = (int)random_between(random, 1, 3);
    /* This one runs every task on the measured stack, and below the pool's own frames. */
    if (one_in(random, 2)) r.options.parallel_for = for_in_order;
    static int most_tasks;
    if (r.options.parallel_for) r.options.parallel_host = &most_tasks;
    return r;
}

typedef struct sweep {
    bool is_quantized, lacks_memory, is_guarded;
} sweep;

static bool case_fits(const fulmen_kernel_info *kernel, sweep s, int index, uint64_t *random) {
    recipe r = any_recipe(kernel, index, random);
    const fulmen_type type = (fulmen_type)(FULMEN_Q4_0 + index % (FULMEN_MXFP4 - FULMEN_Q4_0 + 1));
    if (s.is_quantized) {
        const int64_t drawn_k = r.k;
        r.k += -r.k & (fm_block_info_of(type)->elements - 1);
        if (drawn_k < r.k / 2) r.m = 1 + r.m / 16, r.n = 1 + r.n / 4; /* k has grown much */
        r.options.precision = one_in(random, 2) ? FULMEN_PRECISION_INT8 : FULMEN_PRECISION_EXACT;
    }
    if (s.is_guarded) r.options.guard = one_in(random, 2) ? FULMEN_GUARD_FAST : FULMEN_GUARD_FULL;
    if (one_in(random, 4)) assert_int_equal(fulmen_profiler_create(8, &r.options.profiler), 0);
    job j = {product_create(r), {0}, FULMEN_OK, index % 3 == 0};
    j.b = s.is_quantized ? quantized_matrix(type, r.k, r.n) : j.p.b.view;
    product_reset(&j.p);
    if (s.is_guarded && one_in(random, 2)) { /* so that the judge and its report run too */
        set_element(&j.p.a.view, r.m - 1, 0, NAN);
        j.expected = FULMEN_WRONG_RESULT;
    }
    /* Some cases get their packed B or the guard's memory, and only then run out. */
    ledger books = {.fail_from = random_between(random, 1, 1 + r.prepack + s.is_guarded)};
    if (s.lacks_memory) install_ledger(&books);
    const bool fits =
        fits_the_stack(s.is_quantized ? fm_block_info_of(type)->name : "a product", multiply, &j);
    if (s.lacks_memory) assert_int_equal(fulmen_set_allocator(NULL), FULMEN_OK);
    if (!fits) product_print(&j.p);
    if (s.is_quantized) free(j.b.data);
    fulmen_profiler_free(r.options.profiler);
    product_free(&j.p);
    return fits;
}

static void run_sweep(const fulmen_kernel_info *kernel, sweep s) {
    need_plain_frames();
    if (s.is_quantized && kernel->type != FULMEN_F32) skip();
    uint64_t random = kernel_seed(kernel, s.is_quantized + 2U * s.lacks_memory + 4U * s.is_guarded);
    int failures = 0;
    for (int i = 0; i < SHAPE_KINDS * (test_quick() ? 1 : s.is_quantized ? 12 : ORIENTATIONS); i++)
        failures += !case_fits(kernel, s, i, &random);
    assert_int_equal(failures, 0);
}

static void products(void **state) {
    run_sweep(*state, (sweep){0});
}

static void products_without_memory(void **state) {
    run_sweep(*state, (sweep){.lacks_memory = true});
}

static void guarded_products(void **state) {
    run_sweep(*state, (sweep){.is_guarded = true});
    run_sweep(*state, (sweep){.is_guarded = true, .lacks_memory = true});
}

static void quantized_products(void **state) {
    run_sweep(*state, (sweep){.is_quantized = true});
    run_sweep(*state, (sweep){.is_quantized = true, .is_guarded = true});
}

static void quantized_products_without_memory(void **state) {
    run_sweep(*state, (sweep){.is_quantized = true, .lacks_memory = true});
}

enum { SIDE = 256 };
static float x[SIDE * SIDE], y[SIDE * SIDE], z[SIDE * SIDE];

/* With no options, these take shortcuts past the planner. */
static bool multiply_plainly(const void *argument) {
    const int *size = argument, m = size[0], n = size[1], k = size[2];
    const fulmen_matrix a = fulmen_dense(x, FULMEN_F32, m, k),
                        b = fulmen_dense(y, FULMEN_F32, k, n),
                        c = fulmen_dense(z, FULMEN_F32, m, n),
                        turned = fulmen_transpose(fulmen_dense(y, FULMEN_F32, n, k));
    const fulmen_options batch = {
        .size = sizeof batch, .batch = m * n < SIDE ? 4 : 1, .batch_stride_c = SIDE};
    fulmen_packed *packed = NULL;
    const bool failed = fulmen_gemm(m, n, k, x, y, z) ||
                        fulmen_matmul(1, &a, &turned, 0, &c, NULL) ||
                        fulmen_matmul(2, &a, &b, 0, &c, &batch) || fulmen_pack(&b, NULL, &packed) ||
                        fulmen_gemm_parallel(m, n, k, x, packed, z, 0);
    fulmen_packed_free(packed);
    return !failed;
}

static bool plain_products_fit(void) {
    static const int sides[] = {1, 3, 16, 70, SIDE};
    enum { N = COUNT(sides) };
    int failures = 0;
    for (int i = 0; i < N * N * N; i += test_quick() ? 7 : 1) {
        const int size[] = {sides[i / N / N], sides[i / N % N], sides[i % N]};
        if (fits_the_stack("a plain product", multiply_plainly, size)) continue;
        print_error("of %dx%dx%d\n", size[0], size[1], size[2]);
        failures++;
    }
    return !failures;
}

static void trace_products(const void *verbosity) {
    assert_int_equal(setenv("FULMEN_VERBOSE", verbosity, 1), 0);
    static const int size[] = {70, 70, 70};
    capture_stderr();
    const bool fits = fits_the_stack("a traced product", multiply_plainly, size);
    const char *printed = captured_stderr();
    if (!fits) fail_msg("%s", printed);
}

/* The library reads its environment once, so this test comes before any other call. */
static void a_first_call_and_the_trace(void **state) {
    (void)state;
    need_plain_frames();
    assert_true(child_succeeds(child_start(trace_products, "1")));
    assert_true(child_succeeds(child_start(trace_products, "summary")));
}

static void calls_without_options(void **state) {
    (void)state;
    need_plain_frames();
    assert_true(plain_products_fit());
}

/* X·Xᵀ, Strassen's algorithm and integers, in the way that takes the most frames. */
static bool multiply_specially(const void *argument) {
    const fulmen_matrix *views = argument;
    const fulmen_options options = {.size = sizeof options,
                                    .threads = 2,
                                    .guard = FULMEN_GUARD_FAST,
                                    .algorithm = FULMEN_ALGORITHM_STRASSEN};
    fulmen_prepared *prepared = NULL;
    const bool failed =
        fulmen_prepare(1, &views[0], &views[1], 0, &views[2], &options, &prepared) ||
        fulmen_run_prepared(prepared, views[0].data, views[1].data, views[2].data);
    fulmen_prepared_free(prepared);
    return !failed;
}

static void special_products(void **state) {
    (void)state;
    need_plain_frames();
    const int64_t side = test_quick() ? 201 : 2401;
    const size_t bytes = (size_t)(side * side) * sizeof(float);
    void *a = memset(must_allocate(bytes), 0, bytes), *b = memset(must_allocate(bytes), 0, bytes);
    void *c = must_allocate(bytes);
    const fulmen_matrix in = fulmen_dense(a, FULMEN_F32, side, side),
                        out = fulmen_dense(c, FULMEN_F32, side, side);
    const fulmen_matrix cases[][3] = {
        {in, fulmen_transpose(in), out},
        {fulmen_transpose(in), fulmen_dense(b, FULMEN_F32, side, side), out},
        {fulmen_dense(a, FULMEN_U8, side, 100), fulmen_dense(b, FULMEN_S8, 100, side), out},
    };
    for (int i = 0; i < COUNT(cases); i++)
        assert_true(fits_the_stack("a special product", multiply_specially, cases[i]));
    free(a), free(b), free(c);
}

static bool use_vectors(const void *unused) {
    (void)unused;
    float result = 0;
    int64_t index = 0;
    const int64_t n = 5003;
    return !(fulmen_dot(n, x, y, &result) || fulmen_sum(n, x, &result) ||
             fulmen_max(n, x, &result) || fulmen_argmax(n, x, &index) || fulmen_axpy(n, 2, x, z) ||
             fulmen_add(n, x, y, z) || fulmen_multiply(n, x, y, z) || fulmen_softmax(n, x, z) ||
             fulmen_rms_norm(n, x, y, 1e-5F, z) || fulmen_silu(n, x, z) || fulmen_gelu(n, x, z) ||
             fulmen_quantize(4096, x, FULMEN_Q4_0, z));
}

static bool ask_about_the_machine(const void *unused) {
    (void)unused;
    fulmen_cpu_info cpu = {.size = sizeof cpu};
    fulmen_kernel_info kernel = {.size = sizeof kernel};
    double gflops = 0;
    const bool failed = fulmen_get_cpu(&cpu) || fulmen_get_kernel(0, &kernel) ||
                        fulmen_measure_peak(FULMEN_F64, 2, &gflops);
    fulmen_release();
    return !failed;
}

static bool measure_and_predict(const void *unused) {
    (void)unused;
    static const fulmen_gpu_roofs gpu = {sizeof gpu, "", 40, 8000, 60000, 300, 12, 2e-5};
    static fulmen_cpu_roofs cpu = {.size = sizeof cpu};
    static const fulmen_hardware hardware = {sizeof hardware, &cpu, &gpu, &gpu};
    static fulmen_prediction answer = {.size = sizeof answer};
    const fulmen_matrix a = fulmen_dense(NULL, FULMEN_F32, 3000, 3000);
    const fulmen_options given = {
        .size = sizeof given, .backend = FULMEN_BACKEND_AUTO, .hardware = &hardware};
    return !(fulmen_measure_cpu(2, &cpu) ||
             fulmen_predict(&a, &a, 0, &a, FULMEN_B_PLAIN, NULL, &answer) ||
             fulmen_predict(&a, &a, 1, &a, FULMEN_B_PACKED, &given, &answer));
}

static bool profile(const void *unused) {
    (void)unused;
    fulmen_profiler *profiler = NULL;
    fulmen_profile found = {.size = sizeof found};
    fulmen_tally tally = {.size = sizeof tally};
    fulmen_event event = {.size = sizeof event};
    const bool failed = fulmen_profiler_create(64, &profiler) ||
                        fulmen_gemm_profiled(100, 100, 100, x, y, z, profiler) ||
                        fulmen_get_profile(profiler, &found) ||
                        fulmen_get_event(profiler, 0, &event) ||
                        fulmen_get_tally(profiler, FULMEN_PART_KERNEL, FULMEN_ALL_THREADS, &tally);
    fulmen_profiler_free(profiler);
    return !failed;
}

/* The library's own kernels use nearly every function of the builder, from deeper frames. */
static bool write_ptx(const void *target) {
    bool failed = false;
    for (int i = 0; fulmen_ptx_gemm_name(target, i); i++) {
        fulmen_ptx *ptx = fulmen_ptx_create(target, NULL);
        const char *text = NULL;
        fulmen_ptx_gemm(ptx, fulmen_ptx_gemm_name(target, i));
        failed |= fulmen_ptx_text(ptx, &text) != FULMEN_OK;
        fulmen_ptx_else(ptx); /* a breach, which is put into words */
        failed |= fulmen_ptx_validate(ptx) == FULMEN_OK;
        fulmen_ptx_free(ptx);
    }
    return !failed;
}

#define ASSERT_FITS(body, argument) assert_true(fits_the_stack(#body, body, argument))

static void everything_but_products(void **state) {
    (void)state;
    need_plain_frames();
    ASSERT_FITS(use_vectors, NULL);
    ASSERT_FITS(ask_about_the_machine, NULL);
    ASSERT_FITS(profile, NULL);
    ASSERT_FITS(write_ptx, "sm_70");
    ASSERT_FITS(write_ptx, "sm_90");
    ASSERT_FITS(measure_and_predict, NULL);
}

/* From the lowest address up: other data, one guard page, and a stack. */
enum { NEIGHBOUR = 64 * 1024, STACK = 256 * 1024 };

typedef struct overflow {
    char *stack;
    size_t left; /* of the stack when the library is called */
    const char *kernel;
} overflow;

static void *call_near_the_end(void *argument) {
    const overflow *o = argument;
    const fulmen_matrix a = fulmen_dense(x, FULMEN_F32, 1, SIDE),
                        b = fulmen_dense(y, FULMEN_F32, SIDE, SIDE),
                        c = fulmen_dense(z, FULMEN_F32, 1, SIDE);
    const fulmen_options options = {.size = sizeof options, .threads = 1, .kernel = o->kernel};
    volatile char used[(uintptr_t)__builtin_frame_address(0) - (uintptr_t)o->stack - o->left];
    used[0] = (char)fulmen_matmul(1, &a, &b, 0, &c, &options);
    return used[0] ? argument : NULL;
}

static void overflow_the_stack(const void *argument) {
    const overflow *o = argument;
    (void)signal(SIGSEGV, SIG_DFL);
    (void)setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    pthread_attr_t attributes;
    pthread_t thread;
    assert_int_equal(pthread_attr_init(&attributes), 0);
    assert_int_equal(pthread_attr_setstack(&attributes, o->stack, STACK), 0);
    assert_int_equal(pthread_create(&thread, &attributes, call_near_the_end, (void *)o), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
}

/* The children run out of stack in the default kernel or in the reference, whose frame is a little
 * larger than a page. Most of them die, as they should. */
static void a_stack_that_is_too_small_faults_and_spoils_nothing(void **state) {
    (void)state;
    need_plain_frames();
#if defined(EMULATED) || !defined(PROBES_STACK)
    print_message("it needs -fstack-clash-protection, and no emulator\n");
    skip();
#endif
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), bytes = NEIGHBOUR + page + STACK;
    char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(memory != MAP_FAILED);
    assert_int_equal(mprotect(memory + NEIGHBOUR, page, PROT_NONE), 0);
    memset(memory, 1, NEIGHBOUR);
    (void)fulmen_gemm(1, 1, 1, x, y, z); /* so that no child dies while it reads the settings */
    for (size_t left = 1024; left < 6144; left += 16) {
        const overflow o = {memory + NEIGHBOUR + page, left, left % 32 ? NULL : "reference"};
        assert_true(waitpid(child_start(overflow_the_stack, &o), NULL, 0) > 0);
        for (size_t at = 0; at < NEIGHBOUR; at++)
            if (memory[at] != 1) fail_msg("with %zu bytes left, other data was overwritten", left);
    }
    munmap(memory, bytes);
}

#define STACK_TEST(name) cmocka_unit_test_teardown(name, print_deepest_stack)

int main(void) {
    const struct CMUnitTest once[] = {
        STACK_TEST(a_first_call_and_the_trace),
        STACK_TEST(a_stack_that_is_too_small_faults_and_spoils_nothing),
        STACK_TEST(calls_without_options),
        STACK_TEST(special_products),
        STACK_TEST(everything_but_products),
    };
    const struct CMUnitTest on_each[] = {
        STACK_TEST(products),
        STACK_TEST(products_without_memory),
        STACK_TEST(guarded_products),
        STACK_TEST(quantized_products),
        STACK_TEST(quantized_products_without_memory),
    };
    const int failures = cmocka_run_group_tests(once, NULL, NULL);
    return run_on_each_kernel(on_each, COUNT(on_each), REGISTERED_AND_REFERENCE) || failures;
}
