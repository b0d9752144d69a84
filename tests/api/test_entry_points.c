/* The short entry points, the queries, and structs from older and newer programs. */
#include "support/cases.h"

#include <math.h>
#include <string.h>

static void a_product_worked_by_hand(void **state) {
    (void)state;
    const float a[] = {1, 2, 3, 4, 5, 6}, b[] = {7, 8, 9, 10, 11, 12}, want[] = {58, 64, 139, 154};
    float c[] = {NAN, NAN, NAN, NAN};
    assert_int_equal(fulmen_gemm(2, 2, 3, a, b, c), FULMEN_OK);
    assert_memory_equal(c, want, sizeof c);
}

static void the_dense_calls_on_every_kind_of_shape(void **state) {
    (void)state;
    fulmen_kernel_info kernel = default_kernel(FULMEN_F32);
    uint64_t random = 1;
    for (int i = 0; i < 3 * SHAPE_KINDS; i++) {
        shape_kind kind = (shape_kind)(i % SHAPE_KINDS);
        recipe r = random_shape(&kernel, kind, test_quick() ? 200000 : 3000000, &random);
        r.place = BEFORE_GUARD_PAGE;
        product p = product_create(r);
        const float *a = p.a.view.data, *b = p.b.view.data;
        assert_int_equal(fulmen_gemm(r.m, r.n, r.k, a, b, p.c.view.data), FULMEN_OK);
        assert_true(product_matches(&p));

        fulmen_packed *packed = NULL;
        assert_int_equal(fulmen_pack(&p.b.view, NULL, &packed), FULMEN_OK);
        product_reset(&p);
        assert_int_equal(fulmen_gemm_parallel(r.m, r.n, r.k, a, packed, p.c.view.data, i % 4), 0);
        assert_true(product_matches(&p));
        fulmen_packed_free(packed);

        product_reset(&p);
        assert_int_equal(fulmen_matmul(1, &p.a.view, &p.b.view, 0, &p.c.view, NULL), FULMEN_OK);
        assert_true(product_matches(&p));
        product_free(&p);
    }
    fulmen_packed_free(NULL);
}

static fulmen_status multiply_with(const product *p, const void *options) {
    product_reset(p);
    return fulmen_matmul(1, &p->a.view, &p->b.view, 0, &p->c.view, options);
}

static product with_relu(void) {
    recipe r = plain_recipe(&(fulmen_kernel_info){.type = FULMEN_F32}, 5, 6, 7);
    r.options.activation = FULMEN_RELU;
    return product_create(r);
}

/* The struct ends at an unreadable page, as the shorter one of an older program might. */
static void shorter_options_work(void **state) {
    (void)state;
    product p = with_relu();
    fulmen_options options = p.recipe.options;
    for (options.size = offsetof(fulmen_options, bias); options.size <= sizeof options;
         options.size += 8) {
        operand room = operand_create(FULMEN_F64, 1, (int64_t)options.size / 8, (layout){0},
                                      BEFORE_GUARD_PAGE);
        assert_int_equal(multiply_with(&p, memcpy(room.memory, &options, options.size)), FULMEN_OK);
        assert_true(product_matches(&p));
        operand_free(&room);
    }
    product_free(&p);
}

static void longer_options_work_only_if_the_rest_is_zero(void **state) {
    (void)state;
    product p = with_relu();
    struct {
        fulmen_options known;
        unsigned char added[24];
    } newer = {p.recipe.options, {0}};
    newer.known.size = sizeof newer;
    assert_int_equal(multiply_with(&p, &newer), FULMEN_OK);
    assert_true(product_matches(&p));
    for (int i = 0; i < COUNT(newer.added); i++) {
        newer.added[i] = 1;
        assert_int_not_equal(multiply_with(&p, &newer), FULMEN_OK);
        assert_true(mentions(fulmen_last_error(), "options"));
        assert_true(matrix_same_bits(&p.c.view, &p.old_c.view));
        newer.added[i] = 0;
    }
    product_free(&p);
}

static void a_shorter_info_is_not_overrun(void **state) {
    (void)state;
    fulmen_cpu_info cpu = {.size = offsetof(fulmen_cpu_info, threads), .threads = -7};
    assert_int_equal(fulmen_get_cpu(&cpu), FULMEN_OK);
    assert_non_null(cpu.name);
    assert_true(cpu.threads == -7 && cpu.size == offsetof(fulmen_cpu_info, threads));

    fulmen_kernel_info kernel = {.size = offsetof(fulmen_kernel_info, mc), .mc = -7};
    assert_int_equal(fulmen_get_kernel(0, &kernel), FULMEN_OK);
    assert_true(kernel.mr > 0 && kernel.mc == -7);
}

static void the_registry_is_consistent(void **state) {
    (void)state;
    int defaults[2] = {0};
    for (int i = 0; i < fulmen_kernel_count(); i++) {
        fulmen_kernel_info kernel = {.size = sizeof kernel}, earlier = {.size = sizeof earlier};
        assert_int_equal(fulmen_get_kernel(i, &kernel), FULMEN_OK);
        assert_in_range(kernel.type, FULMEN_F32, FULMEN_F64);
        assert_true(kernel.supported || !kernel.is_default);
        assert_true(kernel.mr > 0 && kernel.nr > 0 && kernel.kc > 0);
        assert_true(kernel.mc >= kernel.mr && kernel.nc >= kernel.nr);
        defaults[kernel.type == FULMEN_F64] += kernel.is_default;
        for (int j = 0; j < i; j++) {
            assert_int_equal(fulmen_get_kernel(j, &earlier), FULMEN_OK);
            assert_string_not_equal(earlier.name, kernel.name);
        }
    }
    assert_true(defaults[0] == 1 && defaults[1] == 1);
}

static void the_baseline_kernels_have_their_blocks(void **state) {
    (void)state;
    int found = 0;
    for (int i = 0; i < fulmen_kernel_count(); i++) {
        fulmen_kernel_info kernel = {.size = sizeof kernel};
        assert_int_equal(fulmen_get_kernel(i, &kernel), FULMEN_OK);
        if (!mentions("8x6_avx2 8x6_asm 8x8_neon", kernel.name)) continue;
        const int64_t blocks[] = {kernel.mr, kernel.nr, kernel.mc, kernel.kc, kernel.nc},
                      expected[] = {8, kernel.name[2] - '0', 72, 256, 4096};
        assert_memory_equal(blocks, expected, sizeof blocks);
        assert_false(kernel.is_default);
        found++;
    }
#if defined(__x86_64__) || defined(__aarch64__)
    assert_in_range(found, 1, 2);
#else
    if (!found) skip_for_lack_of("baseline kernel");
#endif
}

static void the_machine_is_described(void **state) {
    (void)state;
    assert_string_equal(fulmen_version(), FULMEN_VERSION);
    fulmen_cpu_info cpu = {.size = sizeof cpu};
    assert_int_equal(fulmen_get_cpu(&cpu), FULMEN_OK);
    assert_true(cpu.name && *cpu.name && cpu.features && cpu.threads_source);
    assert_true(cpu.l1_bytes >= 0 && cpu.l2_bytes >= 0 && cpu.l3_bytes >= 0);
    assert_in_range(cpu.threads, 1, FULMEN_MAX_THREADS);
    for (fulmen_type type = FULMEN_F32; type <= FULMEN_F64; type++) {
        double gflops = 0;
        assert_int_equal(fulmen_measure_peak(type, (int)type, &gflops), FULMEN_OK);
        assert_true(gflops > 0 && isfinite(gflops));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_product_worked_by_hand),
        cmocka_unit_test(the_dense_calls_on_every_kind_of_shape),
        cmocka_unit_test(shorter_options_work),
        cmocka_unit_test(longer_options_work_only_if_the_rest_is_zero),
        cmocka_unit_test(a_shorter_info_is_not_overrun),
        cmocka_unit_test(the_registry_is_consistent),
        cmocka_unit_test(the_baseline_kernels_have_their_blocks),
        cmocka_unit_test(the_machine_is_described),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
