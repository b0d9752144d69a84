/* Drivers that are absent, old or failing. These always run on the simulator, each in a child. */
#include "which_driver.h"

#include "gpu/cuda/context.h"
#include "gpu/gpu.h"
#include "os/library.h"
#include "support/process.h"
#include "support/product.h"

#include <fulmen/cuda.h>
#include <fulmen/plan.h>

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static product small_product(void) {
    const fulmen_kernel_info kernel = default_kernel(FULMEN_F32);
    recipe r = plain_recipe(&kernel, 2, 9, 5);
    r.options.backend = FULMEN_BACKEND_CUDA, r.beta = 2;
    return product_create(r);
}

static void assert_refused(const product *p, fulmen_status status, const char *text) {
    product_reset(p);
    assert_fails(fulmen_matmul(1, &p->a.view, &p->b.view, 2, &p->c.view, &p->recipe.options),
                 status, text);
    assert_true(matrix_same_bits(&p->c.view, &p->old_c.view));
}

static void assert_nothing_is_held(void) {
    static const char *const things[] = {"contexts", "modules", "allocations", "streams", "events"};
    for (int i = 0; i < COUNT(things); i++)
        if (sim.count(things[i])) fail_msg("%s are left", things[i]);
}

typedef struct failure {
    const char *settings;
    fulmen_status status;
    const char *text;
} failure;

static void fail_from_the_start(const void *argument) {
    const failure *f = argument;
    simulate(f->settings);
    product p = small_product();
    fulmen_packed *packed = NULL;
    fulmen_cuda *cuda = NULL;
    assert_refused(&p, f->status, f->text);
    assert_fails(fulmen_pack(&p.b.view, &p.recipe.options, &packed), f->status, f->text);
    assert_fails(fulmen_cuda_open(NULL, &cuda), f->status, f->text);
    assert_nothing_is_held();
    p.recipe.options.backend = FULMEN_BACKEND_AUTO;
    assert_true(product_passes(&p));
}

static void what_is_missing_is_named(void **state) {
    (void)state;
    static const failure failures[] = {
        {"devices=0", FULMEN_UNAVAILABLE, "no CUDA device"},
        {"fail=cuInit:34", FULMEN_UNAVAILABLE, "the toolkit's stub"},
        {"fail=cuInit:803", FULMEN_UNAVAILABLE, "(803)"},
        {"driver=10020", FULMEN_UNAVAILABLE, "the driver is for CUDA 10.2"},
        {"missing=cuMemAlloc_v2", FULMEN_UNAVAILABLE, "lacks cuMemAlloc_v2"},
        {"capability=61", FULMEN_UNAVAILABLE, "is sm_61, and sm_70 or later"},
    };
    for (int i = 0; i < COUNT(failures); i++)
        assert_true(child_succeeds(child_start(fail_from_the_start, &failures[i])));
}

static void fail_then_recover(const void *argument) {
    const failure *f = argument;
    simulate(f->settings);
    product p = small_product();
    assert_refused(&p, f->status, f->text);
    assert_int_equal(sim.configure("fail=none driver=13000 memory=1000000"), 0);
    assert_true(product_passes(&p));
    fm_gpu_release();
    assert_nothing_is_held();
}

static void a_failed_call_leaves_c_and_the_next_one_works(void **state) {
    (void)state;
    static const failure failures[] = {
        {"fail=cuDevicePrimaryCtxRetain:2", FULMEN_OUT_OF_MEMORY, "cuDevicePrimaryCtxRetain"},
        {"fail=cuCtxPushCurrent:201:3", FULMEN_DEVICE_ERROR, "cuCtxPushCurrent"},
        {"fail=cuStreamCreate:999", FULMEN_DEVICE_ERROR, "CUDA_ERROR_UNKNOWN"},
        {"fail=cuMemAlloc:2", FULMEN_OUT_OF_MEMORY, "the CUDA device lacks"},
        {"fail=cuMemcpyHtoDAsync:1:2", FULMEN_DEVICE_ERROR, "cuMemcpyHtoDAsync"},
        {"fail=cuModuleLoadDataEx:218", FULMEN_DEVICE_ERROR, "CUDA_ERROR_INVALID_PTX: "},
        {"capability=90 driver=11000", FULMEN_UNAVAILABLE, "CUDA 11.0, is too old for the PTX"},
        {"fail=cuModuleGetFunction:999", FULMEN_DEVICE_ERROR, "cuModuleGetFunction"},
        {"fail=cuLaunchKernel:701", FULMEN_DEVICE_ERROR, "cuLaunchKernel"},
        {"fail=cuMemcpyDtoHAsync:700", FULMEN_DEVICE_ERROR, "CUDA_ERROR_ILLEGAL_ADDRESS"},
        {"fail=cuMemAllocHost:2", FULMEN_OUT_OF_MEMORY, "cuMemAllocHost"},
        {"fail=cuEventCreate:999:3", FULMEN_DEVICE_ERROR, "cuEventCreate"},
        {"fail=cuEventRecord:999:2", FULMEN_DEVICE_ERROR, "cuEventRecord"},
        {"fail=cuEventSynchronize:700:5", FULMEN_DEVICE_ERROR, "cuEventSynchronize"},
    };
    for (int i = 0; i < COUNT(failures); i++)
        assert_true(child_succeeds(child_start(fail_then_recover, &failures[i])));
}

static void tiles_shrink_to_the_memory_that_the_host_left(const void *unused) {
    (void)unused;
    simulate("memory=8388608");
    fulmen_cuda *cuda = NULL;
    void *hoard = NULL;
    assert_ok(fulmen_cuda_open(NULL, &cuda));
    assert_ok(fulmen_cuda_allocate(cuda, (8 << 20) - (40 << 10), &hoard));
    product p = small_product();
    p.recipe.n = 700, p.recipe.k = 24;
    assert_true(recipe_passes(p.recipe));
    assert_true(sim.count("cuLaunchKernel") > 1);
}

static void a_long_k_is_summed_in_pieces(const void *unused) {
    (void)unused;
    simulate("memory=131072");
    product p = small_product();
    p.recipe.k = 1500, p.recipe.integers = true;
    assert_true(recipe_passes(p.recipe));
    assert_true(sim.count("cuLaunchKernel") > 1 && sim.count("cuMemcpyDtoHAsync") == 1);
}

static void auto_reruns_on_the_cpu(const void *unused) {
    (void)unused;
    simulate("");
    const fulmen_cpu_roofs slow = {sizeof slow, "slow", 1, 128, 1 << 20, 0, 1e-3, 1, 1, 1, 1};
    const fulmen_gpu_roofs fast = {sizeof fast, "fast", 1, 1e4, 1e4, 1e3, 1e2, 1e-6};
    const fulmen_hardware hardware = {.size = sizeof hardware, .cpu = &slow, .cuda = &fast};
    recipe r = small_product().recipe;
    r.m = r.n = r.k = 40;
    r.options.backend = FULMEN_BACKEND_AUTO, r.options.hardware = &hardware;
    assert_true(recipe_passes(r));
    assert_int_equal(sim.count("cuLaunchKernel"), 1);
    assert_int_equal(sim.configure("fail=cuMemcpyDtoHAsync:700"), 0);
    assert_true(recipe_passes(r));
    assert_int_equal(sim.count("cuLaunchKernel"), 2);
}

static void a_repeated_call_only_copies_and_launches(const void *unused) {
    (void)unused;
    simulate("");
    product p = small_product();
    fulmen_packed *packed = NULL;
    assert_ok(fulmen_pack(&p.b.view, &p.recipe.options, &packed));
    p.recipe.options.packed_b = packed;
    for (int call = 1; call <= 3; call++) {
        assert_true(product_passes(&p));
        assert_int_equal(sim.count("cuMemcpyHtoDAsync"), 1 + 2 * call); /* A and C */
    }
    assert_true(sim.count("cuMemAlloc") == 3 && sim.count("cuModuleLoadDataEx") == 1);
    fm_gpu_release();
    assert_int_equal(sim.count("allocations"), 1);
    fulmen_packed_free(packed);
    fm_gpu_release();
    assert_nothing_is_held();
}

/* The simulator runs a copy or a kernel only when something waits for it, so a missing wait between
 * the two streams, or for a pinned piece, gives a wrong result. */
static void large_copies_keep_in_order_with_the_kernels(const void *unused) {
    (void)unused;
    simulate("");
    const fm_gpu_backend *cuda = NULL;
    const fm_team team = {.threads = 2};
    const int64_t count = 10 << 20; /* floats: more than the ring of pieces holds */
    float *host = must_allocate((size_t)count * sizeof *host);
    fm_gpu_product p = {
        .m = 1, .n = 1, .k = 1, .a.stride = 8, .b.stride = 8, .c.stride = 8, .alpha = 1};
    assert_ok(fm_gpu_enter(FULMEN_BACKEND_CUDA, &cuda));
    for (int64_t i = 0; i < count; i++)
        host[i] = (float)(i + 3);
    fm_gpu_buffer **buffers[] = {&p.c.buffer, &p.b.buffer, &p.a.buffer};
    for (int i = 0; i < COUNT(buffers); i++) {
        assert_ok(cuda->allocate(4 * count, buffers[i]));
        assert_ok(cuda->upload(*buffers[i], host, i ? 1 << 20 : 4 * count, &team));
    }
    assert_ok(cuda->multiply(&p));
    memset(host, 0, (size_t)count * sizeof *host);
    assert_ok(cuda->upload(p.a.buffer, host, 4 * count, &team));
    assert_ok(cuda->download(host, p.c.buffer, 4 * count, &team));
    assert_true(host[0] == 9);
    for (int64_t i = 1; i < count; i++)
        if (host[i] != (float)(i + 3)) fail_msg("element %d is %g", (int)i, host[i]);
    free(host);
}

/* The launches of one product with a long k, on the legacy default stream. */
static int64_t launches_for_long_k(void) {
    enum { K = 2048 };
    static float ones[K + 1];
    for (int i = 0; i < K; i++)
        ones[i] = 1;
    fulmen_cuda *cuda = NULL;
    float *x = NULL, sum = 0;
    assert_ok(fulmen_cuda_open(
        &(fulmen_cuda_options){.size = sizeof(fulmen_cuda_options), .stream = (void *)1}, &cuda));
    assert_ok(fulmen_cuda_allocate(cuda, sizeof ones, (void **)&x));
    assert_ok(fulmen_cuda_upload(cuda, x, ones, sizeof ones));
    const fulmen_matrix a = fulmen_dense(x, FULMEN_F32, 1, K), b = fulmen_transpose(a);
    const fulmen_matrix c = fulmen_dense(x + K, FULMEN_F32, 1, 1);
    const int64_t before = sim.count("cuLaunchKernel");
    assert_ok(fulmen_cuda_matmul(cuda, 1, &a, &b, 0, &c));
    assert_ok(fulmen_cuda_download(cuda, &sum, c.data, sizeof sum));
    assert_true(sum == K);
    fulmen_cuda_free(cuda, x);
    fulmen_cuda_close(cuda);
    assert_nothing_is_held();
    return sim.count("cuLaunchKernel") - before;
}

static void k_is_split_only_where_a_workspace_can_be_had(const void *unused) {
    (void)unused;
    simulate("multiprocessors=64");
    assert_int_equal(launches_for_long_k(), 2);
    assert_int_equal(sim.configure("fail=cuMemAlloc:2:2"), 0);
    assert_int_equal(launches_for_long_k(), 1);
    assert_int_equal(sim.configure("fail=none capturing=1"), 0);
    assert_int_equal(launches_for_long_k(), 1);
}

static void a_stream_brings_its_context(const void *unused) {
    (void)unused;
    simulate("devices=2");
    fulmen_cuda *owner = NULL, *guest = NULL;
    fulmen_cuda_options options = {.size = sizeof options, .device = 1};
    assert_ok(fulmen_cuda_open(&options, &owner));
    options = (fulmen_cuda_options){.size = sizeof options, .stream = owner->stream};
    assert_ok(fulmen_cuda_open(&options, &guest));
    float values[] = {3, 0}, *x = NULL;
    assert_ok(fulmen_cuda_allocate(owner, sizeof values, (void **)&x));
    assert_ok(fulmen_cuda_upload(owner, x, values, sizeof values));
    const fulmen_matrix a = fulmen_dense(x, FULMEN_F32, 1, 1),
                        c = fulmen_dense(x + 1, FULMEN_F32, 1, 1);
    assert_ok(fulmen_cuda_matmul(guest, 1, &a, &a, 0, &c));
    fulmen_cuda_close(guest);
    assert_ok(fulmen_cuda_download(owner, values, x, sizeof values));
    assert_true(values[1] == 9);
    assert_int_equal(sim.count("contexts"), 1);
}

static void a_fault_is_reported_by_the_next_wait(const void *unused) {
    (void)unused;
    simulate("");
    fulmen_cuda *cuda = NULL;
    float *x = NULL;
    assert_ok(fulmen_cuda_open(NULL, &cuda));
    assert_ok(fulmen_cuda_allocate(cuda, 4, (void **)&x));
    const fulmen_matrix past_the_end = fulmen_dense(x + 1, FULMEN_F32, 1, 1);
    const fulmen_matrix c = fulmen_dense(x, FULMEN_F32, 1, 1);
    assert_ok(fulmen_cuda_matmul(cuda, 1, &past_the_end, &past_the_end, 0, &c));
    assert_fails(fulmen_cuda_download(cuda, NULL, NULL, 0), FULMEN_DEVICE_ERROR, "ILLEGAL_ADDRESS");
}

static void use_inherited_handle(const void *handle) {
    fulmen_cuda *cuda = (fulmen_cuda *)handle;
    void *memory = NULL;
    const int64_t pushes = sim.count("cuCtxPushCurrent");
    assert_fails(fulmen_cuda_allocate(cuda, 4, &memory), FULMEN_UNAVAILABLE, "forked");
    fulmen_cuda_close(cuda);
    assert_int_equal(sim.count("cuCtxPushCurrent"), pushes);
}

static void a_forked_child_leaves_the_driver_alone(const void *unused) {
    (void)unused;
    simulate("");
    fulmen_cuda *cuda = NULL;
    assert_ok(fulmen_cuda_open(NULL, &cuda));
    assert_true(child_succeeds(child_start(use_inherited_handle, cuda)));
}

static void do_nothing(const void *unused) {
    (void)unused;
}

static void the_library_can_be_released_and_unloaded(const void *unused) {
    (void)unused;
    simulate("");
    product p = small_product();
    for (int round = 0; round < 2; round++) {
        void *library = dlopen(SHARED_LIBRARY, RTLD_NOW);
        __typeof__(&fulmen_matmul) matmul = NULL;
        void (*release)(void) = NULL;
        assert_non_null(library);
        assert_true(fm_bind_function(library, "fulmen_matmul", &matmul));
        assert_true(fm_bind_function(library, "fulmen_release", &release));
        product_reset(&p);
        assert_int_equal(matmul(1, &p.a.view, &p.b.view, 2, &p.c.view, &p.recipe.options), 0);
        assert_true(product_matches(&p));
        release();
        assert_int_equal(dlclose(library), 0);
        assert_null(dlopen(SHARED_LIBRARY, RTLD_NOW | RTLD_NOLOAD));
        assert_nothing_is_held();
    }
    /* Its fork handler must have gone with it. */
    assert_true(child_succeeds(child_start(do_nothing, NULL)));
}

static void every_device_is_listed(const void *unused) {
    (void)unused;
    simulate("devices=2 capability=130 memory=4096000 driver=12040");
    int count = 0;
    fulmen_device_info info = {.size = sizeof info};
    assert_ok(fulmen_device_count(FULMEN_BACKEND_CUDA, &count));
    assert_int_equal(count, 2);
    assert_ok(fulmen_get_device(FULMEN_BACKEND_CUDA, 1, &info));
    assert_string_equal(info.architecture, "sm_121"); /* the newest that we know */
    assert_string_equal(info.driver, "CUDA 12.4");
    assert_int_equal(info.memory_bytes, 4096000);
    assert_true(info.f32_gflops > 0 && info.memory_gbps > 0);
    assert_nothing_is_held();
}

typedef struct scene {
    void (*body)(const void *);
} scene;

static void in_a_child(void **state) {
    assert_true(child_succeeds(child_start(((const scene *)*state)->body, NULL)));
}

int main(void) {
#define IN_A_CHILD(body)                                                                           \
    {                                                                                              \
#body, in_a_child, NULL, NULL, &(scene) {                                                  \
            body                                                                                   \
        }                                                                                          \
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_missing_is_named),
        cmocka_unit_test(a_failed_call_leaves_c_and_the_next_one_works),
        IN_A_CHILD(tiles_shrink_to_the_memory_that_the_host_left),
        IN_A_CHILD(a_long_k_is_summed_in_pieces),
        IN_A_CHILD(auto_reruns_on_the_cpu),
        IN_A_CHILD(a_repeated_call_only_copies_and_launches),
        IN_A_CHILD(large_copies_keep_in_order_with_the_kernels),
        IN_A_CHILD(k_is_split_only_where_a_workspace_can_be_had),
        IN_A_CHILD(a_stream_brings_its_context),
        IN_A_CHILD(a_fault_is_reported_by_the_next_wait),
        IN_A_CHILD(a_forked_child_leaves_the_driver_alone),
        IN_A_CHILD(the_library_can_be_released_and_unloaded),
        IN_A_CHILD(every_device_is_listed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
