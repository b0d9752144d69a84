/* Products give the reference's result, through the real back end. bench/gpu forces each kernel. */
#include "which_driver.h"

#include "gpu/cuda/multiply.h"
#include "gpu/weights.h"
#include "support/cases.h"
#include "support/hosts.h"
#include "support/oracle.h"

#include <stdlib.h>
#include <string.h>

static const fulmen_type types[] = {FULMEN_F32, FULMEN_F16, FULMEN_BF16};
static fulmen_cuda *cuda;

static int open_cuda(void **state) {
    (void)state;
    return !is_ok(fulmen_cuda_open(NULL, &cuda));
}

static int close_cuda(void **state) {
    (void)state;
    fulmen_cuda_close(cuda);
    return 0;
}

static recipe recipe_of(fulmen_type type, int64_t m, int64_t n, int64_t k) {
    const fulmen_kernel_info kernel = default_kernel(FULMEN_F32);
    recipe r = plain_recipe(&kernel, m, n, k);
    r.a_type = r.b_type = type;
    r.options.backend = FULMEN_BACKEND_CUDA;
    return r;
}

static bool has_kernels(fulmen_type type) {
    return cuda->machine.target->sm >= (type == FULMEN_BF16 ? 80 : type == FULMEN_F16 ? 75 : 70);
}

/* An operand's memory on the device, gaps and all, and not a byte more. */
typedef struct mirror {
    void *memory;
    fulmen_matrix view;
} mirror;

static mirror mirror_of(const operand *x) {
    mirror copy = {NULL, x->view};
    assert_ok(fulmen_cuda_allocate(cuda, (int64_t)x->bytes, &copy.memory));
    assert_ok(fulmen_cuda_upload(cuda, copy.memory, x->memory, (int64_t)x->bytes));
    copy.view.data = (char *)copy.memory + ((unsigned char *)x->view.data - x->memory);
    return copy;
}

static void check_on_device(recipe r) {
    product p = product_create(r);
    product_reset(&p);
    const mirror a = mirror_of(&p.a), b = mirror_of(&p.b), c = mirror_of(&p.c);
    if (!is_ok(fulmen_cuda_matmul(cuda, r.alpha, &a.view, &b.view, r.beta, &c.view)) ||
        !is_ok(fulmen_cuda_download(cuda, p.c.memory, c.memory, (int64_t)p.c.bytes))) {
        product_print(&p);
        fail();
    }
    assert_true(product_matches(&p));
    fulmen_cuda_free(cuda, a.memory), fulmen_cuda_free(cuda, b.memory);
    fulmen_cuda_free(cuda, c.memory);
    product_free(&p);
}

/* Pads each line to a whole number of the widest loads. */
static void align_lines(recipe *r) {
    r->a.pad = -(r->a.column_major ? r->m : r->k) & 7;
    r->b.pad = -(r->b.column_major ? r->k : r->n) & 7;
    r->c.pad = -(r->c.column_major ? r->m : r->n) & 7;
}

static void every_layout_is_right_aligned_or_not(void **state) {
    (void)state;
    static const int64_t shapes[][3] = {{133, 70, 43}, {3, 141, 75}};
    uint64_t random = 1;
    for (int t = 0; t < COUNT(types) && has_kernels(types[t]); t++) {
        for (int i = 0; i < COUNT(shapes) * TRANSPOSES * 2; i++) {
            const int64_t *shape = shapes[i / 2 / TRANSPOSES];
            recipe r = recipe_of(types[t], shape[0], shape[1], shape[2]);
            orient(&r, i / 2 % TRANSPOSES);
            randomize_scalars(&r, &random);
            r.integers = one_in(&random, 2);
            if (i % 2)
                r.a.offset = r.b.offset = r.c.offset = 1;
            else
                align_lines(&r);
            if (!test_quick() || i % 2 == i / 2 % 2) check_on_device(r);
        }
    }
}

static recipe random_recipe(fulmen_type type, uint64_t *random) {
    const int64_t longest = sim.count ? 150 : 1500;
    int64_t size[3];
    for (int d = 0; d < 3; d++)
        size[d] = random_between(random, 1, one_in(random, 2) ? 12 : d < 2 ? longest : longest / 2);
    recipe r = recipe_of(type, size[0], size[1], size[2]);
    r.integers = one_in(random, 2);
    orient(&r, (int)random_between(random, 0, ORIENTATIONS - 1));
    randomize_scalars(&r, random);
    if (one_in(random, 3))
        align_lines(&r);
    else
        randomize_strides(&r, random);
    return r;
}

static int random_cases(void) {
    return !sim.count ? 300 : test_quick() ? 3 : 18;
}

static uint64_t seed_of_target(void) {
    return (uint64_t)cuda->machine.target->sm;
}

static void any_strides_are_right_on_the_device(void **state) {
    (void)state;
    uint64_t random = seed_of_target();
    for (int i = 0; i < random_cases(); i++) {
        const fulmen_type type = types[i % COUNT(types)];
        check_on_device(random_recipe(has_kernels(type) ? type : FULMEN_F32, &random));
    }
}

/* Moves the second of an operand's two columns to an allocation of its own. The simulator never
 * reuses an address, so the stride then needs more than 32 bits. */
static void *move_column_far(const operand *x, mirror *copy) {
    const int64_t size = (int64_t)type_size(x->view.type);
    void *far = NULL;
    for (int i = 0; i < 1100; i++) {
        fulmen_cuda_free(cuda, far);
        assert_ok(fulmen_cuda_allocate(cuda, x->view.rows * size, &far));
    }
    assert_ok(fulmen_cuda_upload(cuda, far, element_at(&x->view, 0, 1), x->view.rows * size));
    copy->view.col_stride = ((intptr_t)far - (intptr_t)copy->view.data) / size;
    if (sim.count) assert_true(copy->view.col_stride > UINT32_MAX);
    return far;
}

static void offsets_have_64_bits(void **state) {
    (void)state;
    for (int i = 0; i < 2 * COUNT(types) && has_kernels(types[i / 2]); i++) {
        recipe r = recipe_of(types[i / 2], i % 2 ? 40 : 3, 2, 2);
        orient(&r, ORIENTATIONS - 1);
        product p = product_create(r);
        mirror x[] = {mirror_of(&p.a), mirror_of(&p.b), mirror_of(&p.c)};
        void *far[] = {move_column_far(&p.a, &x[0]), move_column_far(&p.b, &x[1]),
                       move_column_far(&p.c, &x[2])};
        assert_ok(fulmen_cuda_matmul(cuda, 1, &x[0].view, &x[1].view, 0, &x[2].view));
        for (int j = 0; j < 2; j++)
            assert_ok(fulmen_cuda_download(cuda, element_at(&p.c.view, 0, j),
                                           j ? far[2] : x[2].memory, r.m * (int64_t)sizeof(float)));
        assert_true(product_matches(&p));
        for (int j = 0; j < COUNT(x); j++)
            fulmen_cuda_free(cuda, x[j].memory), fulmen_cuda_free(cuda, far[j]);
        product_free(&p);
    }
}

static void nothing_to_multiply_only_scales_c(void **state) {
    (void)state;
    for (int i = 0; i < 4; i++) {
        recipe r = recipe_of(FULMEN_F32, i & 2 ? 40 : 2, 9, i & 1 ? 0 : 5);
        r.alpha = i & 1, r.beta = i ? -2 : 0;
        check_on_device(r);
    }
}

/* With terms of one sign, what tensor cores drop adds up to far more than rounding would lose. */
static void the_guard_allows_for_truncated_sums(void **state) {
    (void)state;
    if (!has_kernels(FULMEN_F16)) skip();
    recipe r = recipe_of(FULMEN_F16, 8, 8, test_quick() ? 1024 : 8192);
    r.options.guard = FULMEN_GUARD_FULL;
    product p = product_create(r);
    for (int64_t i = 0; i < 8 * r.k; i++)
        ((uint16_t *)p.a.view.data)[i] &= 0x7fff, ((uint16_t *)p.b.view.data)[i] &= 0x7fff;
    assert_true(product_passes(&p));
    for (int64_t i = 0; i < 8; i++) {
        double exact = 0;
        for (int64_t step = 0; step < r.k; step++)
            exact += element(&p.a.view, i, step) * element(&p.b.view, step, i);
        assert_true(element(&p.c.view, i, i) < exact);
    }
    product_free(&p);
}

static void quantized_weights_keep_their_width_and_value(void **state) {
    (void)state;
    for (int i = 0; i < COUNT(gpu_weight_types); i++) {
        weights w = weights_create(gpu_weight_types[i], 256, 64);
        const fulmen_options options = {.size = sizeof options, .backend = FULMEN_BACKEND_CUDA};
        fulmen_packed *packed = NULL;
        fulmen_release();
        assert_ok(fulmen_pack(&w.view, &options, &packed));
        if (sim.count) assert_in_range(sim.count("bytes"), w.bytes, w.bytes + w.bytes / 32);
        fulmen_packed_free(packed), weights_free(&w);
        assert_true(
            weights_multiply_rightly(FULMEN_BACKEND_CUDA, gpu_weight_types[i], i % 2 ? 3 : 19));
    }
}

/* Row i of A picks element i of each column, scaled. Of those, one in sixteen is exactly zero. */
static void the_guard_allows_for_weights_that_cancel(void **state) {
    (void)state;
    enum { M = 16, N = 4, K = 256 };
    weights w = weights_create(FULMEN_Q4_K, K, N);
    for (uint8_t *block = w.view.data; block < (uint8_t *)w.view.data + w.bytes; block += 144) {
        memcpy(block + 2, block, 2);
        block[4] = 3, block[8] = 21; /* in the first group, code 7 is zero */
        for (int i = 0; i < M; i++)
            block[16 + i] = (uint8_t)i;
    }
    float a[M][K] = {{0}}, c[M][N];
    for (int i = 0; i < M; i++)
        a[i][i] = 0.7F;
    const fulmen_matrix left = fulmen_dense(a, FULMEN_F32, M, K),
                        result = fulmen_dense(c, FULMEN_F32, M, N);
    const fulmen_options options = {
        .size = sizeof options, .backend = FULMEN_BACKEND_CUDA, .guard = FULMEN_GUARD_FULL};
    assert_ok(fulmen_matmul(1, &left, &w.view, 0, &result, &options));
    weights_free(&w);
}

static void any_call_is_right_from_the_host(void **state) {
    (void)state;
    uint64_t random = ~seed_of_target();
    for (int i = 0; i < random_cases(); i++) {
        recipe r = random_recipe(types[i % COUNT(types)], &random);
        if (one_in(&random, 4)) r.a_type = FULMEN_F32;
        r.prepack = one_in(&random, 3);
        randomize_epilogue(&r, &random);
        const int64_t launches = sim.count ? sim.count("cuLaunchKernel") : 0;
        assert_true(recipe_passes(r));
        if (sim.count) assert_true(sim.count("cuLaunchKernel") > launches);
    }
}

static void multiply_on_a_thread(void *failures, int index) {
    recipe r = recipe_of(FULMEN_F32, 2, 9 + index, 20);
    r.prepack = index % 2;
    if (!recipe_passes(r)) ++*(atomic_int *)failures;
}

static void threads_that_have_no_context_may_call_at_once(void **state) {
    (void)state;
    atomic_int failures = 0;
    int most = 0;
    for_on_threads(&most, 4, multiply_on_a_thread, &failures);
    assert_int_equal(failures, 0);
}

int main(void) {
#define WITH_HANDLE(test) cmocka_unit_test_setup_teardown(test, open_cuda, close_cuda)
    const struct CMUnitTest tests[] = {
        WITH_HANDLE(every_layout_is_right_aligned_or_not),
        WITH_HANDLE(any_strides_are_right_on_the_device),
        WITH_HANDLE(offsets_have_64_bits),
        WITH_HANDLE(nothing_to_multiply_only_scales_c),
        WITH_HANDLE(the_guard_allows_for_truncated_sums),
        cmocka_unit_test(quantized_weights_keep_their_width_and_value),
        cmocka_unit_test(the_guard_allows_for_weights_that_cancel),
        WITH_HANDLE(any_call_is_right_from_the_host),
        cmocka_unit_test(threads_that_have_no_context_may_call_at_once),
    };
    static const int all[] = {70, 75, 80, 86, 90, 120, 0}, few[] = {80, 0};
    return run_on_gpu_or_simulated(tests, COUNT(tests), test_quick() ? few : all);
}
