/* Staging, tiling and residency give the right result, and move no more than they must. */
#include "mock_device.h"

#include "format/blocks.h"
#include "gpu/gpu.h"
#include "support/cases.h"
#include "support/oracle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static recipe on_mock(int64_t m, int64_t n, int64_t k) {
    const fulmen_kernel_info kernel = default_kernel(FULMEN_F32);
    recipe r = plain_recipe(&kernel, m, n, k);
    r.options.backend = FULMEN_BACKEND_WGPU;
    return r;
}

static void random_cases_match_the_oracle(void **state) {
    (void)state;
    static const fulmen_type types[] = {FULMEN_F32, FULMEN_F16, FULMEN_BF16};
    uint64_t random = 5;
    int64_t narrow = 0, transposed = 0, tiled = 0;
    for (int i = 0; i < (test_quick() ? 40 : 300); i++) {
        fm_gpu_device *device = mock_reset();
        device->reads_transposed = !one_in(&random, 4);
        device->overlaps_copies = i % 3 == 0;
        device->b_types = one_in(&random, 3) ? 1 << FULMEN_F16 : 0;
        if (one_in(&random, 4)) device->pair_types = 0;
        if (one_in(&random, 2)) device->limits = (fm_gpu_limits){600, 9000, 300, 300 << 10};

        int64_t size[3];
        const int64_t short_side = random_between(&random, 0, 2);
        for (int d = 0; d < 3; d++)
            size[d] = random_between(&random, 1, d == short_side || one_in(&random, 3) ? 9 : 560);
        recipe r = on_mock(size[0], size[1], size[2]);
        r.a_type = types[random_between(&random, 0, 2)];
        r.b_type = one_in(&random, 2) ? r.a_type : types[random_between(&random, 0, 2)];
        r.prepack = one_in(&random, 3), r.integers = one_in(&random, 2);
        r.place = (placement)random_between(&random, ON_HEAP, BEFORE_GUARD_PAGE);
        r.options.threads = 2;
        orient(&r, i % ORIENTATIONS);
        randomize_scalars(&r, &random);
        randomize_epilogue(&r, &random);
        if (one_in(&random, 2)) randomize_strides(&r, &random);
        assert_true(recipe_passes(r));
        assert_true(mock.multiplies > 0);
        narrow += mock.narrow_multiplies, transposed += mock.transposed_multiplies;
        tiled += mock.multiplies > 1;
    }
    assert_true(narrow > 0 && transposed > 0 && tiled > 0);
}

static void all_three_sides_are_cut_at_once(void **state) {
    (void)state;
    for (int prepack = 0; prepack <= !test_quick(); prepack++) {
        mock_reset();
        recipe r = on_mock(257, 264, 259);
        r.prepack = prepack, r.integers = r.bias = true, r.beta = -1;
        assert_true(recipe_passes(r));
        assert_int_equal(mock.multiplies, 8);
    }
}

static void a_band_is_downloaded_while_the_next_is_multiplied(void **state) {
    (void)state;
    enum { M = 1 << 17, N = 24, K = 24 };
    fm_gpu_device *device = mock_reset();
    device->limits = (fm_gpu_limits){M, M, M, 1 << 30}, device->overlaps_copies = true;
    recipe r = on_mock(M, N, K);
    r.integers = r.bias = true;
    if (test_quick()) skip();
    assert_true(recipe_passes(r));
    assert_int_equal(mock.multiplies, 3);
    assert_int_equal(mock.overlapped_downloads, 2);
    assert_int_equal(mock.uploaded, 4 * (M * K + K * N + N)); /* each input once */
}

static void nothing_to_multiply_reads_nothing(void **state) {
    (void)state;
    mock_reset();
    for (int i = 0; i < 4; i++) {
        recipe r = on_mock(5, 7, i & 1 ? 0 : 3);
        r.alpha = i & 1, r.beta = 2, r.bias = true, r.prepack = i & 2;
        assert_true(recipe_passes(r));
    }
    assert_int_equal(mock.multiplies, 0);
}

/* Items of A are `a_gap` rows apart, and B is shared or not. */
static void run_batch(int64_t m, int64_t a_gap, bool shares_b, int64_t multiplies) {
    enum { ITEMS = 3, N = 16, K = 24 };
    mock_reset();
    product p = product_create(on_mock(ITEMS * (m + a_gap), (int64_t)ITEMS * N, K));
    matrix_fill(&p.c.view, 3), matrix_fill(&p.old_c.view, 3);
    const fulmen_matrix a = matrix_block(p.a.view, 0, 0, m, K);
    const fulmen_matrix b = matrix_block(p.b.view, 0, 0, K, N);
    const fulmen_matrix c = matrix_block(p.c.view, 0, 0, m, N);
    fulmen_options options = p.recipe.options;
    options.batch = ITEMS, options.batch_stride_a = (m + a_gap) * K;
    options.batch_stride_b = shares_b ? 0 : N, options.batch_stride_c = m * c.row_stride;
    assert_int_equal(fulmen_matmul(2, &a, &b, -1, &c, &options), FULMEN_OK);
    for (int64_t i = 0; i < ITEMS; i++) {
        const fulmen_matrix item_a = matrix_block(p.a.view, i * (m + a_gap), 0, m, K);
        const fulmen_matrix item_b = matrix_block(p.b.view, 0, shares_b ? 0 : i * N, K, N);
        const fulmen_matrix item_c = matrix_block(p.c.view, i * m, 0, m, N);
        const fulmen_matrix old_c = matrix_block(p.old_c.view, 0, 0, m, N);
        assert_true(oracle_accepts(
            &(oracle_call){.alpha = 2, .beta = -1, .a = &item_a, .b = &item_b, .c = &old_c},
            &item_c));
    }
    assert_int_equal(mock.multiplies, multiplies);
    const int64_t inputs = (ITEMS * m + (int64_t)(shares_b ? 1 : ITEMS) * N) * K;
    assert_int_equal(mock.uploaded, (inputs + ITEMS * m * N) * 4); /* C too, for beta */
    product_free(&p);
}

static void a_batch_sends_a_shared_operand_once(void **state) {
    (void)state;
    run_batch(5, 0, false, 3);
    run_batch(5, 1, true, 3);
    run_batch(5, 0, true, 1);
    run_batch(1, 2, true, 1);
}

static void resident_weights_are_sent_once(void **state) {
    (void)state;
    enum { M = 2, N = 304, K = 520 };
    mock_reset();
    recipe r = on_mock(M, N, K);
    r.a_type = r.b_type = FULMEN_F16;
    product p = product_create(r);
    fulmen_packed *packed = NULL;
    assert_int_equal(fulmen_pack(&p.b.view, &r.options, &packed), FULMEN_OK);
    assert_int_equal(mock.bytes, 2 * K * N);

    fm_gpu_release();
    p.recipe.options.packed_b = packed;
    mock.uploaded = 0;
    assert_true(product_passes(&p));
    assert_int_equal(mock.uploaded, 2 * (2 * M * K)); /* A, for each of two blocks of columns */

    /* An f32 A needs them in f32, and that copy stays too. */
    r.a_type = FULMEN_F32, r.options.packed_b = packed;
    product wide = product_create(r);
    matrix_copy(&wide.b.view, &p.b.view);
    assert_true(product_passes(&wide));
    mock.uploaded = 0;
    assert_true(product_passes(&wide));
    assert_int_equal(mock.uploaded, 2 * (4 * M * K));

    p.recipe.options.backend = FULMEN_BACKEND_CPU;
    assert_true(product_passes(&p));
    fulmen_packed_free(packed);
    fm_gpu_release();
    assert_false(mock.is_open);
    product_free(&p), product_free(&wide);
}

static void every_narrow_code_survives_packing(void **state) {
    (void)state;
    enum { CODES = 1 << 16 };
    for (fulmen_type type = FULMEN_F16; type <= FULMEN_BF16; type++) {
        mock_reset()->limits = (fm_gpu_limits){CODES, CODES, CODES, 1 << 30};
        recipe r = on_mock(1, CODES, 1);
        r.a_type = r.b_type = type, r.prepack = true;
        product p = product_create(r);
        matrix_fill(&p.a.view, 1);
        for (int code = 0; code < CODES; code++)
            *(uint16_t *)element_at(&p.b.view, 0, code) = (uint16_t)code;
        assert_true(product_run(&p));
        assert_int_equal(mock.narrow_multiplies, 1);
        for (int code = 0; code < CODES; code++) {
            const double got = element(&p.c.view, 0, code), wanted = element(&p.b.view, 0, code);
            assert_true(got == wanted || (isnan(got) && isnan(wanted)));
        }
        product_free(&p);
    }
}

static void quantized_weights_are_decoded_on_upload(void **state) {
    (void)state;
    enum { N = 261, K = 512 };
    uint64_t random = 7;
    for (fulmen_type type = FULMEN_Q4_0; type <= FULMEN_IQ4_XS; type += test_quick() ? 7 : 1) {
        const fm_block_info *info = fm_block_info_of(type);
        const size_t count = N * K / info->elements;
        recipe r = on_mock(2, N, K);
        r.b.column_major = true;
        product p = product_create(r);
        uint8_t *blocks = must_allocate(count * info->bytes);
        for (size_t i = 0; i < count * info->bytes; i++)
            blocks[i] = random_bits(&random) & 0xbf; /* no scale is infinite */
        for (size_t i = 0; i < count; i++)
            info->decode(blocks + i * info->bytes, (float *)p.b.view.data + i * info->elements);
        const fulmen_matrix b = fulmen_transpose(fulmen_dense(blocks, type, N, K));

        mock_reset();
        assert_int_equal(fulmen_matmul(1, &p.a.view, &b, 0, &p.c.view, &r.options), FULMEN_OK);
        assert_true(product_matches(&p));
        for (int is_int8 = 0; is_int8 <= 1; is_int8++) { /* which packs in another layout */
            fulmen_packed *packed = NULL;
            if (is_int8) r.options.precision = FULMEN_PRECISION_INT8;
            assert_int_equal(fulmen_pack(&b, &r.options, &packed), FULMEN_OK);
            p.recipe.options.packed_b = packed;
            assert_true(product_passes(&p));
            fulmen_packed_free(packed);
        }
        assert_int_equal(mock.multiplies, 3 * 4);
        free(blocks), product_free(&p);
    }
}

static void tiles_shrink_to_the_memory_that_is_free(void **state) {
    (void)state;
    for (int prepack = 0; prepack <= 1; prepack++) {
        mock_reset()->limits = (fm_gpu_limits){9000, 9000, 9000, 1 << 30};
        mock.memory = 100 << 10;
        recipe r = on_mock(3000, 16, 24);
        r.prepack = prepack, r.beta = 1;
        assert_true(recipe_passes(r));
        assert_true(mock.multiplies > 1);
    }
}

static void weights_that_no_longer_fit_pass_through(void **state) {
    (void)state;
    mock_reset();
    mock.memory = 48 << 10; /* holds them in f16, but not in f32 */
    recipe r = on_mock(2, 1024, 16);
    r.b_type = FULMEN_F16, r.prepack = true;
    assert_true(recipe_passes(r));
    assert_true(mock.multiplies > 0);
}

static int finish(void **state) {
    (void)state;
    mock_reset();
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_cases_match_the_oracle),
        cmocka_unit_test(all_three_sides_are_cut_at_once),
        cmocka_unit_test(a_band_is_downloaded_while_the_next_is_multiplied),
        cmocka_unit_test(nothing_to_multiply_reads_nothing),
        cmocka_unit_test(a_batch_sends_a_shared_operand_once),
        cmocka_unit_test(resident_weights_are_sent_once),
        cmocka_unit_test(every_narrow_code_survives_packing),
        cmocka_unit_test(quantized_weights_are_decoded_on_upload),
        cmocka_unit_test(weights_that_no_longer_fit_pass_through),
        cmocka_unit_test_teardown(tiles_shrink_to_the_memory_that_is_free, finish),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
