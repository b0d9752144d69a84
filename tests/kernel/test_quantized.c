/* Quantized B, exact and with int8 activations. The oracle works from the scalar decoders, which
 * are themselves tested against PyPI's gguf. */
#include "api/check.h"
#include "api/settings.h"
#include "format/interleaved.h"
#include "gemm/packed.h"
#include "os/memory.h"
#include "support/cases.h"
#include "support/hosts.h"

#include <math.h>
#include <stdlib.h>

#define LIST_TYPE(name) FULMEN_##name,
static const fulmen_type types[] = {FM_FOR_QUANTIZED(LIST_TYPE)};

/* A product whose B is the decoded form of some blocks. */
typedef struct quantized {
    product plain;
    operand bytes;
    fulmen_matrix b;
} quantized;

static bool is_moderate(const float *values, int count) {
    for (int i = 0; i < count; i++)
        if (!(fabsf(values[i]) < 100)) return false;
    return true;
}

static uint8_t *block_of(const quantized *q, int64_t i, int64_t j) {
    const fulmen_type type = q->b.type;
    return (uint8_t *)q->b.data +
           (j * q->b.col_stride + i) / fm_block_length(type) * fm_size_of(type);
}

static void decode_all(const quantized *q) {
    const fm_block_info *info = fm_block_info_of(q->b.type);
    float values[FM_LARGEST_BLOCK];
    for (int64_t j = 0; j < q->b.cols; j++) {
        for (int64_t i = 0; i < q->b.rows; i += info->elements) {
            info->decode(block_of(q, i, j), values);
            for (int e = 0; e < info->elements; e++)
                set_element(&q->plain.b.view, i + e, j, values[e]);
        }
    }
}

/* Random bytes reach every code and factor. The last block ends at an unreadable page. */
static quantized quantized_create(recipe r, fulmen_type type, uint64_t *random) {
    const fm_block_info *info = fm_block_info_of(type);
    const int64_t stride = r.k / info->elements + random_between(random, 0, 1);
    const int64_t blocks = (r.n - 1) * stride + r.k / info->elements;
    const int64_t bytes = blocks * info->bytes;
    quantized q = {product_create(r),
                   operand_create(FULMEN_F16, 1, (bytes + 1) / 2, (layout){0}, BEFORE_GUARD_PAGE),
                   {0}};
    uint8_t *block = (uint8_t *)q.bytes.view.data + bytes % 2;
    q.b = (fulmen_matrix){block, type, r.k, r.n, 1, stride * info->elements};
    for (int64_t i = 0; i < blocks; i++, block += info->bytes) {
        float values[FM_LARGEST_BLOCK];
        for (int at = 0; at < info->bytes; at++)
            block[at] = (uint8_t)random_between(random, 0, 255);
        if (type == FULMEN_MXFP4) block[0] = (uint8_t)random_between(random, 120, 130);
        /* The scales lie in the first or the last four bytes. */
        for (info->decode(block, values); !is_moderate(values, info->elements);
             info->decode(block, values))
            for (int at = 0; at < 4; at++)
                block[at] = block[info->bytes - 1 - at] = (uint8_t)random_between(random, 0, 63);
    }
    decode_all(&q);
    return q;
}

static void quantized_free(quantized *q) {
    product_free(&q->plain);
    operand_free(&q->bytes);
}

static void multiply(const quantized *q, const fulmen_matrix *a, const fulmen_matrix *c,
                     bool prepacks) {
    const recipe *r = &q->plain.recipe;
    fulmen_options options = r->options;
    fulmen_packed *packed = NULL;
    if (r->bias) options.bias = q->plain.bias.view.data;
    if (prepacks) assert_int_equal(fulmen_pack(&q->b, &options, &packed), FULMEN_OK);
    options.packed_b = packed;
    assert_int_equal(fulmen_matmul(r->alpha, a, packed ? NULL : &q->b, r->beta, c, &options),
                     FULMEN_OK);
    fulmen_packed_free(packed);
}

static void run(const quantized *q, bool prepacks) {
    product_reset(&q->plain);
    multiply(q, &q->plain.a.view, &q->plain.c.view, prepacks);
}

static recipe random_recipe(const fulmen_kernel_info *kernel, fulmen_type type, uint64_t *random) {
    const int64_t length = fm_block_length(type), most = test_quick() ? 20 : 70;
    recipe r =
        plain_recipe(kernel, one_in(random, 3) ? 1 : random_between(random, 2, most),
                     random_between(random, 1, most + 20),
                     length * random_between(random, 1, (test_quick() ? 512 : 1280) / length));
    randomize_scalars(&r, random);
    randomize_strides(&r, random);
    if (one_in(random, 3)) randomize_blocks(&r, random);
    if (one_in(random, 3)) randomize_epilogue(&r, random);
    if (one_in(random, 4)) r.a_type = one_in(random, 2) ? FULMEN_F16 : FULMEN_BF16;
    r.b = (layout){0}, r.integers = false;
    r.options.threads = (int)random_between(random, 1, 4);
    return r;
}

static void skip_unless_f32(const fulmen_kernel_info *kernel) {
    if (kernel->type != FULMEN_F32) skip();
}

static void every_type_multiplies_exactly(void **state) {
    skip_unless_f32(*state);
    uint64_t random = kernel_seed(*state, 1);
    for (int i = 0; i < COUNT(types) * (test_quick() ? 1 : 4); i++) {
        const fulmen_type type = types[i % COUNT(types)];
        quantized q = quantized_create(random_recipe(*state, type, &random), type, &random);
        run(&q, !is_reference(*state) && one_in(&random, 2));
        assert_true(product_matches(&q.plain));
        quantized_free(&q);
    }
}

/* Whether the kernel really rounds: 1 beside 1000 is less than half a step, and so becomes 0. */
static bool has_int8(const fulmen_kernel_info *kernel) {
    uint8_t block[34] = {0x00, 0x3c, 0, 1};
    float a[32] = {1000, 1}, c = -1;
    const fulmen_matrix views[] = {fulmen_dense(a, FULMEN_F32, 1, 32),
                                   {block, FULMEN_Q8_0, 32, 1, 1, 32},
                                   fulmen_dense(&c, FULMEN_F32, 1, 1)};
    const fulmen_options options = {
        .size = sizeof options, .kernel = kernel->name, .precision = FULMEN_PRECISION_INT8};
    if (kernel->type != FULMEN_F32) return false;
    assert_int_equal(fulmen_matmul(1, &views[0], &views[1], 0, &views[2], &options), FULMEN_OK);
    assert_true(c == 0 || c == 1);
    return c == 0;
}

static void tuned_kernels_have_int8(void **state) {
    const fulmen_kernel_info *kernel = *state;
    fulmen_cpu_info cpu = {.size = sizeof cpu};
    assert_int_equal(fulmen_get_cpu(&cpu), FULMEN_OK);
    const bool is_x86 = !strcmp(kernel->name, "6x64_avx512") || !strcmp(kernel->name, "6x16_avx2");
    const bool is_arm = !strcmp(kernel->name, "6x16_neon") && mentions(cpu.features, "dotprod");
    assert_int_equal(has_int8(kernel), is_x86 || is_arm);
}

/* Every element is then a whole number of steps, each block with another step. */
static void make_roundable(const fulmen_matrix *a, uint64_t *random) {
    for (int64_t i = 0; i < a->rows; i++) {
        for (int64_t j = 0; j < a->cols; j += 32) {
            const double step = ldexp(1, (int)random_between(random, -9, -5));
            for (int e = 0; e < 32; e++)
                set_element(a, i, j + e, step * (double)random_between(random, -127, 127));
            set_element(a, i, j + random_between(random, 0, 31),
                        one_in(random, 2) ? 127 * step : -127 * step);
        }
    }
}

static void int8_is_exact_where_rounding_is(void **state) {
    if (!has_int8(*state)) skip();
    uint64_t random = kernel_seed(*state, 2);
    for (int i = 0; i < COUNT(types) * (test_quick() ? 1 : 8); i++) {
        const fulmen_type type = types[i % COUNT(types)];
        recipe r = random_recipe(*state, type, &random);
        r.options.precision = FULMEN_PRECISION_INT8;
        r.a.repeat_rows = r.a.repeat_cols = false;
        quantized q = quantized_create(r, type, &random);
        make_roundable(&q.plain.a.view, &random);
        run(&q, one_in(&random, 2));
        assert_true(product_matches(&q.plain));
        quantized_free(&q);
    }
}

static void assert_within_int8_bound(const product *p, int64_t i, int64_t j) {
    double exact = 0, bound = 0;
    for (int64_t block = 0; block < p->recipe.k; block += 32) {
        double largest = 0, weights = 0;
        for (int64_t s = block; s < block + 32; s++) {
            const double a = element(&p->a.view, i, s), b = element(&p->b.view, s, j);
            exact += a * b, largest = fmax(largest, fabs(a)), weights += fabs(b);
        }
        bound += largest / 254 * weights;
    }
    assert_true(fabs(element(&p->c.view, i, j) - exact) <= 1.01 * bound);
}

static void int8_keeps_its_error_bound(void **state) {
    if (!has_int8(*state)) skip();
    uint64_t random = kernel_seed(*state, 3);
    for (int t = 0; t < COUNT(types); t++) {
        recipe r = plain_recipe(*state, 5, 37, fm_block_length(types[t]));
        r.options.precision = FULMEN_PRECISION_INT8;
        quantized q = quantized_create(r, types[t], &random);
        run(&q, true);
        for (int64_t i = 0; i < r.m * r.n; i++)
            assert_within_int8_bound(&q.plain, i / r.n, i % r.n);
        quantized_free(&q);
    }
}

/* Runs the product on one int8 kernel, even if a better one hides it on this CPU. Returns false if
 * that is no int8 kernel that can run here. */
static bool run_on(const quantized *q, const fm_kernel *int8) {
    if (!int8->family->round_a || !fm_can_run(int8, fm_get_settings()->cpu.features)) return false;
    const fm_kernel *named = fm_find_kernel(q->plain.recipe.options.kernel);
    const fm_operand b = fm_operand_of(&q->b);
    fulmen_packed head;
    void *memory = fm_allocate(fm_plan_packing(&head, named, int8, b.type, q->b.rows, q->b.cols));
    fulmen_packed *packed = fm_prepack(memory, &head, &(fm_team){0}, &b);
    const fulmen_options options = {.size = sizeof options, .packed_b = packed};
    product_reset(&q->plain);
    assert_int_equal(fulmen_matmul(1, &q->plain.a.view, NULL, 0, &q->plain.c.view, &options), 0);
    fulmen_packed_free(packed);
    return true;
}

static void assert_right_on_each_int8_kernel(const quantized *q) {
    for (int i = 0; i < fm_kernel_count; i++)
        if (run_on(q, fm_kernels[i])) assert_true(product_matches(&q->plain));
}

static void set_units_to_one(fulmen_type type, uint8_t *block) {
    const size_t at = type == FULMEN_Q2_K   ? 80
                      : type == FULMEN_Q3_K ? 108
                      : type == FULMEN_Q6_K ? 208
                                            : 0;
    const uint16_t ones[] = {0x3c00, 0x3c00};
    if (type == FULMEN_MXFP4)
        *block = 128;
    else
        memcpy(block + at, ones, fm_code_format_of(type).has_minimums ? 4 : 2);
}

/* The largest codes times ±127 must not saturate, nor 32 times 2,100 overflow an f16. */
static void int8_takes_extreme_codes(void **state) {
    if (!has_int8(*state)) skip();
    uint64_t random = 4;
    static const uint8_t fills[] = {0xff, 0x80, 0x7f, 0x00};
    for (int i = 0; i < COUNT(types) * COUNT(fills); i++) {
        const fulmen_type type = types[i / COUNT(fills)];
        const recipe r = plain_recipe(*state, 6, 3, fm_block_length(type));
        quantized q = quantized_create(r, type, &random);
        for (int64_t j = 0; j < r.n; j++) {
            memset(block_of(&q, 0, j), fills[i % COUNT(fills)], (size_t)fm_size_of(type));
            set_units_to_one(type, block_of(&q, 0, j));
        }
        decode_all(&q);
        for (int64_t row = 0; row < r.m; row++) {
            const fulmen_matrix line = matrix_block(q.plain.a.view, row, 0, 1, r.k);
            matrix_fill(&line, row % 2 ? 2100 : -2100);
        }
        assert_right_on_each_int8_kernel(&q);
        quantized_free(&q);
    }
}

/* The lowest two exponents make subnormal steps, and from 128 on they are negative as bytes. */
static void int8_takes_mxfp4_exponents(void **state) {
    if (!has_int8(*state)) skip();
    uint64_t random = 11;
    static const uint8_t exponents[] = {0, 1, 2, 3, 127, 128, 129, 200};
    const recipe r = plain_recipe(*state, 2, COUNT(exponents), 32);
    quantized q = quantized_create(r, FULMEN_MXFP4, &random);
    for (int j = 0; j < r.n; j++)
        *block_of(&q, 0, j) = exponents[j];
    decode_all(&q);
    matrix_fill(&q.plain.a.view, 127 * 0x1p20);
    assert_right_on_each_int8_kernel(&q);
    quantized_free(&q);
}

/* One row, a part of a group of rows, and more than a tile. */
static void every_int8_kernel_gives_the_same_bits(void **state) {
    if (!has_int8(*state)) skip();
    uint64_t random = 8;
    static const int64_t rows[] = {1, 3, 19};
    for (int i = 0; i < COUNT(types) * COUNT(rows); i++) {
        recipe r = plain_recipe(*state, rows[i % COUNT(rows)], 45, 512);
        r.options.precision = FULMEN_PRECISION_INT8;
        quantized q = quantized_create(r, types[i / COUNT(rows)], &random);
        run(&q, true);
        operand expected = matrix_clone(&q.plain.c.view);
        for (int at = 0; at < fm_kernel_count; at++)
            if (run_on(&q, fm_kernels[at]))
                assert_true(matrix_same_bits(&expected.view, &q.plain.c.view));
        operand_free(&expected);
        quantized_free(&q);
    }
}

/* A model's embedding, the guard and the GPUs read weights back from the int8 layout. */
static void int8_layouts_decode_to_the_same_weights(void **state) {
    if (!has_int8(*state)) skip();
    uint64_t random = 12;
    for (int t = 0; t < COUNT(types); t++) {
        float column[512];
        recipe r = plain_recipe(*state, 1, 35, COUNT(column));
        r.options.precision = FULMEN_PRECISION_INT8;
        quantized q = quantized_create(r, types[t], &random);
        fulmen_packed *packed = NULL;
        assert_int_equal(fulmen_pack(&q.b, &r.options, &packed), FULMEN_OK);
        assert_non_null(packed->kernel->family->round_a);
        for (int64_t j = 0; j < r.n; j++) {
            fm_unpack_column(packed, j, column);
            for (int64_t i = 0; i < r.k; i++)
                assert_true(column[i] == element(&q.plain.b.view, i, j));
        }
        fulmen_packed_free(packed);
        quantized_free(&q);
    }
}

static void int8_keeps_special_values_to_their_rows(void **state) {
    if (!has_int8(*state)) skip();
    uint64_t random = 5;
    recipe r = plain_recipe(*state, 5, 9, 64);
    r.options.precision = FULMEN_PRECISION_INT8;
    quantized q = quantized_create(r, FULMEN_Q4_0, &random);
    const fulmen_matrix *a = &q.plain.a.view, *c = &q.plain.c.view;
    const fulmen_matrix zeros = matrix_block(*a, 2, 0, 1, 64), tiny = matrix_block(*a, 3, 0, 1, 64);
    set_element(a, 0, 40, NAN), set_element(a, 1, 3, -INFINITY);
    matrix_fill(&zeros, 0), matrix_fill(&tiny, 1e-42);
    run(&q, true);
    for (int64_t j = 0; j < r.n; j++) {
        assert_true(isnan(element(c, 0, j)) && isnan(element(c, 1, j)));
        assert_true(element(c, 2, j) == 0 && fabs(element(c, 3, j)) < 1e-30);
        assert_within_int8_bound(&q.plain, 4, j);
    }
    quantized_free(&q);
}

static void bits_depend_on_no_threads_rows_or_packing(void **state) {
    skip_unless_f32(*state);
    if (is_reference(*state)) skip();
    uint64_t random = kernel_seed(*state, 6);
    for (int i = 0; i < (test_quick() ? 3 : 16); i++) {
        const fulmen_type type = types[random_between(&random, 0, COUNT(types) - 1)];
        recipe r = plain_recipe(*state, 37, 75, i % 3 ? 512 : test_quick() ? 1280 : 8704);
        r.options.precision = i % 2 ? FULMEN_PRECISION_EXACT : FULMEN_PRECISION_INT8;
        quantized q = quantized_create(r, type, &random);
        run(&q, true);
        operand together = matrix_clone(&q.plain.c.view);
        int most_tasks = 0;
        fulmen_options *options = &q.plain.recipe.options;
        options->threads = 3, options->parallel_for = for_in_reverse,
        options->parallel_host = &most_tasks;
        run(&q, false);
        assert_true(most_tasks > 1 && matrix_same_bits(&together.view, &q.plain.c.view));
        product_reset(&q.plain);
        for (int64_t row = 0, rows = 1; row < r.m; row += rows, rows *= 6) {
            if (rows > r.m - row) rows = r.m - row;
            const fulmen_matrix a = matrix_block(q.plain.a.view, row, 0, rows, r.k);
            const fulmen_matrix c = matrix_block(q.plain.c.view, row, 0, rows, r.n);
            multiply(&q, &a, &c, true);
        }
        assert_true(matrix_same_bits(&together.view, &q.plain.c.view));
        operand_free(&together);
        quantized_free(&q);
    }
}

/* Rounding errs by 0.5%, five times the guard's tolerance. */
static void the_guard_knows_both_precisions(void **state) {
    skip_unless_f32(*state);
    uint64_t random = kernel_seed(*state, 9);
    for (int i = 0; i < (test_quick() ? 4 : 24); i++) {
        const fulmen_type type = (fulmen_type)random_between(&random, FULMEN_Q4_0, FULMEN_MXFP4);
        recipe r = random_recipe(*state, type, &random);
        r.options.precision = i % 4 ? FULMEN_PRECISION_INT8 : FULMEN_PRECISION_EXACT;
        quantized q = quantized_create(r, type, &random);
        const bool prepacks = !is_reference(*state) && one_in(&random, 2);
        run(&q, prepacks);
        operand unguarded = matrix_clone(&q.plain.c.view);
        q.plain.recipe.options.guard = i % 2 ? FULMEN_GUARD_FAST : FULMEN_GUARD_FULL;
        run(&q, prepacks);
        assert_true(matrix_same_bits(&unguarded.view, &q.plain.c.view));
        operand_free(&unguarded);
        quantized_free(&q);
    }
}

static float *spoiled;

static void run_then_spoil(void *host, int count, void (*task)(void *, int), void *job) {
    for_in_order(host, count, task, job);
    if (spoiled) *spoiled *= 1.01F, spoiled = NULL;
}

static void the_guard_sees_one_wrong_int8_element(void **state) {
    if (!has_int8(*state)) skip();
    uint64_t random = 10;
    int most_tasks = 0;
    fulmen_guard_report report = {.size = sizeof report};
    recipe r = plain_recipe(*state, 40, 128, 512);
    r.options.precision = FULMEN_PRECISION_INT8, r.options.guard = FULMEN_GUARD_FULL,
    r.options.guard_report = &report;
    r.options.threads = 2, r.options.parallel_for = run_then_spoil,
    r.options.parallel_host = &most_tasks;
    quantized q = quantized_create(r, FULMEN_Q4_K, &random);
    const fulmen_matrix *a = &q.plain.a.view, *c = &q.plain.c.view;
    run(&q, false);
    int64_t col = 0;
    for (int64_t j = 0; j < r.n; j++)
        if (fabs(element(c, 7, j)) > fabs(element(c, 7, col))) col = j;
    spoiled = element_at(c, 7, col);
    assert_int_equal(fulmen_matmul(1, a, &q.b, 0, c, &r.options), FULMEN_WRONG_RESULT);
    assert_true(report.row == 7 && report.col == col && strstr(report.kernel, "int8"));
    set_element(a, 3, 45, INFINITY);
    assert_int_equal(fulmen_matmul(1, a, &q.b, 0, c, &r.options), FULMEN_WRONG_RESULT);
    assert_true(report.fault == FULMEN_FAULT_IN_A && report.input_row == 3 &&
                report.input_col == 45);
    quantized_free(&q);
}

static void prepacked_weights_keep_their_size(void **state) {
    skip_unless_f32(*state);
    if (is_reference(*state)) skip();
    enum { N = 350, K = 512 };
    void *zeros = calloc(N, (size_t)2 * K);
    for (fulmen_type type = FULMEN_Q4_0; type <= FULMEN_MXFP4; type++) {
        const fulmen_matrix b = fulmen_transpose(fulmen_dense(zeros, type, N, K));
        const fulmen_options options = {.size = sizeof options,
                                        .precision = FULMEN_PRECISION_INT8,
                                        .kernel = ((fulmen_kernel_info *)*state)->name};
        ledger books = {0};
        fulmen_packed *packed = NULL;
        install_ledger(&books);
        assert_int_equal(fulmen_pack(&b, &options, &packed), FULMEN_OK);
        const double ratio = (double)books.peak_bytes / fm_bytes_in(type, K, N);
        fulmen_packed_free(packed);
        assert_int_equal(fulmen_set_allocator(NULL), FULMEN_OK);
        assert_true(ratio >= 1 && ratio <= 1.1);
    }
    free(zeros);
}

static void no_memory_still_gives_a_result(void **state) {
    skip_unless_f32(*state);
    uint64_t random = 7;
    quantized q = quantized_create(plain_recipe(*state, 3, 20, 512), FULMEN_Q6_K, &random);
    ledger books = {.fail_from = 1};
    install_ledger(&books);
    run(&q, false);
    assert_int_equal(fulmen_set_allocator(NULL), FULMEN_OK);
    assert_true(product_matches(&q.plain));
    quantized_free(&q);
}

static void a_batch_steps_by_blocks(void **state) {
    skip_unless_f32(*state);
    uint64_t random = 8;
    recipe r = plain_recipe(*state, 3, 14, 64);
    quantized q = quantized_create(r, FULMEN_Q5_1, &random);
    fulmen_matrix half = q.b, c = matrix_block(q.plain.c.view, 0, 0, 3, 7);
    half.cols = 7, c.row_stride = 14;
    r.options.batch = 2, r.options.batch_stride_b = 7 * q.b.col_stride,
    r.options.batch_stride_c = 7;
    assert_int_equal(fulmen_matmul(1, &q.plain.a.view, &half, 0, &c, &r.options), FULMEN_OK);
    assert_true(product_matches(&q.plain));
    r.options.batch_stride_b--;
    assert_int_equal(fulmen_matmul(1, &q.plain.a.view, &half, 0, &c, &r.options),
                     FULMEN_INVALID_ARGUMENT);
    assert_true(mentions(fulmen_last_error(), "batch_stride_b"));
    quantized_free(&q);
}

static void misplaced_blocks_are_refused(void **state) {
    (void)state;
    static float x[64 * 64], y[64 * 64], w[64 * 64];
    const fulmen_matrix a = fulmen_dense(x, FULMEN_F32, 64, 64),
                        c = fulmen_dense(y, FULMEN_F32, 64, 64);
    const fulmen_matrix tensor = fulmen_dense(w, FULMEN_Q4_0, 64, 64);
    fulmen_matrix b = fulmen_transpose(tensor);
    assert_int_equal(fulmen_matmul(1, &tensor, &a, 0, &c, NULL), FULMEN_UNSUPPORTED);
    assert_true(mentions(fulmen_last_error(), "a.type"));
    assert_int_equal(fulmen_matmul(1, &a, &tensor, 0, &c, NULL), FULMEN_UNSUPPORTED);
    assert_true(mentions(fulmen_last_error(), "b.row_stride"));
    b.col_stride = 80;
    assert_int_equal(fulmen_matmul(1, &a, &b, 0, &c, NULL), FULMEN_INVALID_ARGUMENT);
    b.col_stride = 64, b.type = FULMEN_Q4_K;
    assert_int_equal(fulmen_matmul(1, &a, &b, 0, &c, NULL), FULMEN_INVALID_ARGUMENT);
    assert_true(mentions(fulmen_last_error(), "256"));
    b.type = FULMEN_Q4_0, b.data = (char *)y + sizeof y - 2;
    assert_int_equal(fulmen_matmul(1, &a, &b, 0, &c, NULL), FULMEN_INVALID_ARGUMENT);
    assert_true(mentions(fulmen_last_error(), "overlaps"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_multiplies_exactly),
        cmocka_unit_test(tuned_kernels_have_int8),
        cmocka_unit_test(int8_is_exact_where_rounding_is),
        cmocka_unit_test(int8_keeps_its_error_bound),
        cmocka_unit_test(int8_takes_extreme_codes),
        cmocka_unit_test(int8_takes_mxfp4_exponents),
        cmocka_unit_test(int8_layouts_decode_to_the_same_weights),
        cmocka_unit_test(int8_keeps_special_values_to_their_rows),
        cmocka_unit_test(bits_depend_on_no_threads_rows_or_packing),
        cmocka_unit_test(every_int8_kernel_gives_the_same_bits),
        cmocka_unit_test(the_guard_knows_both_precisions),
        cmocka_unit_test(the_guard_sees_one_wrong_int8_element),
        cmocka_unit_test(prepacked_weights_keep_their_size),
        cmocka_unit_test(no_memory_still_gives_a_result),
        cmocka_unit_test(a_batch_steps_by_blocks),
        cmocka_unit_test(misplaced_blocks_are_refused),
    };
    return run_on_each_kernel(tests, COUNT(tests), REGISTERED_AND_REFERENCE);
}
