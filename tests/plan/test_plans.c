/* Plans for machines that this one is not. */
#include "api/check.h"
#include "api/run.h"
#include "gemm/blocks.h"
#include "gemm/gemm.h"
#include "support/cases.h"
#include "support/hosts.h"

#include <stdlib.h>

static fm_call call_of(const product *p, const fm_cpu *cpu, int threads) {
    const recipe *r = &p->recipe;
    return (fm_call){.product = {r->m, r->n, r->k, fm_operand_of(&p->a.view),
                                 fm_operand_of(&p->b.view), fm_operand_of(&p->c.view), r->alpha,
                                 r->beta},
                     .batch.count = 1,
                     .kernel = fm_find_kernel(r->options.kernel),
                     .cpu = cpu,
                     .team.threads = threads};
}

/* Unknown and absurd sizes too. The smallest make these products prefetch. */
static const int64_t cache_sizes[][3] = {
    {0, 0, 0}, {1, 1, 1}, {32 << 10, 256 << 10, 0}, {128 << 10, 16 << 20, INT64_C(1) << 40}};

static fm_cpu cpu_with(const int64_t *caches) {
    fm_cpu cpu = fm_get_settings()->cpu;
    cpu.l1_bytes = caches[0], cpu.l2_bytes = caches[1], cpu.l3_bytes = caches[2];
    return cpu;
}

static void caches_and_many_threads_change_no_bit(void **state) {
    uint64_t random = kernel_seed(*state, 1);
    for (int i = 0; i < SHAPE_KINDS * (test_quick() ? 1 : 2); i++) {
        recipe r = random_shape(*state, (shape_kind)(i % SHAPE_KINDS),
                                test_quick() ? 2000000 : 12000000, &random);
        orient(&r, (int)random_between(&random, 0, ORIENTATIONS - 1));
        product p = product_create(r);
        assert_true(product_run(&p));
        operand usual = matrix_clone(&p.c.view);
        for (int c = 0; c < COUNT(cache_sizes); c += test_quick() ? 3 : 1) {
            const fm_cpu cpu = cpu_with(cache_sizes[c]);
            int most_tasks = 0;
            fm_call call = call_of(&p, &cpu, c % 2 ? (int)random_between(&random, 2, 256) : 1);
            call.team.host_for = for_in_reverse, call.team.host = &most_tasks;
            product_reset(&p);
            fm_gemm(&call);
            assert_true(matrix_same_bits(&usual.view, &p.c.view));
        }
        operand_free(&usual);
        product_free(&p);
    }
}

/* A call that is planned but never run. */
static fm_call dense_call(const fulmen_kernel_info *kernel, int64_t m, int64_t n, int64_t k,
                          int orientation, const fm_cpu *cpu, int threads) {
    const ptrdiff_t size = fm_size_of(kernel->type);
    const int64_t sides[3][2] = {{m, k}, {k, n}, {m, n}};
    fm_operand x[3];
    for (int i = 0; i < 3; i++)
        x[i] = orientation >> i & 1 ? (fm_operand){NULL, size, sides[i][0] * size, kernel->type, 0}
                                    : (fm_operand){NULL, sides[i][1] * size, size, kernel->type, 0};
    return (fm_call){.product = {m, n, k, x[0], x[1], x[2], 1, 0},
                     .batch.count = 1,
                     .kernel = fm_find_kernel(kernel->name),
                     .cpu = cpu,
                     .team.threads = threads};
}

static int64_t random_side(uint64_t *random) {
    return random_between(random, 1, INT64_C(1) << random_between(random, 0, 22));
}

/* Also for operands that must be converted, for a prepacked B, and for kernels that round A. */
static void vary_types(fm_call *call, uint64_t *random) {
    fm_product *p = &call->product;
    if (p->c.type == FULMEN_F32 && one_in(random, 4)) p->a.type = FULMEN_F16;
    if (p->c.type == FULMEN_F32 && one_in(random, 4)) {
        p->k = fm_align(p->k, 256);
        p->b = (fm_operand){NULL, fm_size_of(FULMEN_Q8_0), p->k * 2, FULMEN_Q8_0, 0};
        if (one_in(random, 2)) call->kernel = fm_rounding_kernel(call->kernel, p->b.type, ~0U);
    }
    if (one_in(random, 4))
        p->b = call->kernel->family->prepacker->layout(call->kernel, p->b.type, p->k, p->n);
}

static void the_workspace_is_within_its_limits(void **state) {
    uint64_t random = kernel_seed(*state, 2);
    for (int i = 0; i < (test_quick() ? 2000 : 40000); i++) {
        const fm_cpu cpu = cpu_with(cache_sizes[i % COUNT(cache_sizes)]);
        const int threads = (int)random_between(&random, 1, 64);
        const int64_t m = random_side(&random), n = random_side(&random), k = random_side(&random);
        fm_call call =
            dense_call(*state, m, n, k, (int)random_between(&random, 0, 7), &cpu, threads);
        vary_types(&call, &random);
        fm_plan plan;
        fm_make_plan(&call, &plan);
        assert_true(plan.route == FM_DIRECT || (plan.blocking.mc > 0 && plan.blocking.nc > 0));
        assert_true(plan.summation.kc > 0 && plan.slab.m > 0 && plan.slab.k > 0);
        assert_in_range(plan.split.threads, 1, threads);
        fm_product body = fm_oriented(&call.product, &plan);
        body.n -= plan.summation.method.tail;
        const int64_t own = fm_lay_out_workspace(&plan, &body).bytes;
        if (own > 4 * FM_MIB - 16 * FM_KIB || fm_shared_bytes(&plan) > 62 * FM_MIB)
            fail_msg("%ld x %ld x %ld takes %ld bytes a thread, and %ld shared", (long)m, (long)n,
                     (long)k, (long)own, (long)fm_shared_bytes(&plan));
    }
}

static fm_split split_of(const fulmen_kernel_info *kernel, int64_t m, int64_t n, int64_t k,
                         int threads, int64_t *parts) {
    const fm_call call = dense_call(kernel, m, n, k, 0, &fm_get_settings()->cpu, threads);
    fm_plan plan;
    fm_make_plan(&call, &plan);
    *parts = plan.split.row_parts * plan.split.col_parts * plan.summation.k_chunks;
    return plan.split;
}

static void threads_come_with_work_for_them(void **state) {
    int64_t parts = 0;
    assert_int_equal(split_of(*state, 16, 16, 16, 64, &parts).threads, 1);
    /* A mid-sized call gives each thread enough to repay its start. */
    assert_in_range(split_of(*state, 1024, 128, 256, 256, &parts).threads, 8, 130);
    assert_int_equal(split_of(*state, 4096, 4096, 4096, 64, &parts).threads, 64);
    assert_int_equal(parts, 64);
    assert_true(split_of(*state, 1, 4096, 4096, 8, &parts).col_parts > 1);
    if (!fm_takes_strides(fm_find_kernel(((fulmen_kernel_info *)*state)->name))) return;
    assert_int_equal(split_of(*state, 2, 2, 10000000, 8, &parts).threads, 8);
    assert_true(parts >= 8);
}

/* With a small L3, with the usual ones of large servers, and in each layout of A and B. */
static void sixty_four_cores_move_little_beyond_l3(void **state) {
    const fulmen_kernel_info *kernel = *state;
    if (kernel->type != FULMEN_F32 || !fm_takes_strides(fm_find_kernel(kernel->name))) skip();
    static const int64_t servers[][3] = {{32 << 10, 512 << 10, 32 << 20},
                                         {48 << 10, 2 << 20, 105 << 20},
                                         {32 << 10, 1 << 20, 256 << 20}};
    for (int i = 0; i < COUNT(servers) * TRANSPOSES; i++) {
        const fm_cpu cpu = cpu_with(servers[i / TRANSPOSES]);
        const fm_call call = dense_call(kernel, 8192, 8192, 8192, i % TRANSPOSES, &cpu, 64);
        fm_plan plan;
        fm_make_plan(&call, &plan);
        const fm_product p = fm_oriented(&call.product, &plan);
        const double per_flop = fm_traffic_beyond_l3(&call, &p, &plan) / (2 * 0x1p39);
        assert_int_equal(plan.split.threads, 64);
        /* No plan does better than to read each operand once. */
        if (per_flop > 0.01 || per_flop < 0.0007) fail_msg("case %d: %g bytes a flop", i, per_flop);
    }
}

static double tallied_bytes(const fulmen_profiler *profiler, fulmen_part part) {
    fulmen_tally tally = {.size = sizeof tally};
    assert_int_equal(fulmen_get_tally(profiler, part, FULMEN_ALL_THREADS, &tally), FULMEN_OK);
    return tally.bytes;
}

/* Small caches give these products several slabs. A host that runs the threads one after another
 * lets the first steal every task of the others; the pool runs them side by side. */
static void slabs_and_stealing_change_no_bit(void **state) {
    static const int64_t shapes[][3] = {{330, 200, 720}, {90, 130, 1700}};
    const fm_cpu cpu = cpu_with(cache_sizes[1]);
    for (int i = 0; i < (test_quick() ? 2 : 4 * COUNT(shapes)); i++) {
        const int64_t *shape = shapes[i / 4];
        recipe r = plain_recipe(*state, shape[0], shape[1], shape[2]);
        r.beta = 2, r.alpha = -1, r.options.kc = 96, r.options.nc = 64;
        r.a.column_major = !(i & 2), r.a.pad = 1024 - shape[0];
        product p = product_create(r);
        assert_true(product_run(&p));
        operand usual = matrix_clone(&p.c.view);
        int most_tasks = 0;
        fm_call call = call_of(&p, &cpu, 3);
        call.kc = r.options.kc, call.nc = r.options.nc;
        if (i & 1) call.team.host_for = for_in_reverse, call.team.host = &most_tasks;
        assert_int_equal(fulmen_profiler_create(0, &call.profiler), FULMEN_OK);
        fm_plan plan;
        fm_make_plan(&call, &plan);
        const fm_product oriented = fm_oriented(&call.product, &plan);
        assert_true(fm_has_slabs(&plan, &oriented));
        product_reset(&p);
        fm_run_on_cpu(&call, FULMEN_ALGORITHM_CLASSICAL);
        assert_true(matrix_same_bits(&usual.view, &p.c.view));
        /* What is shared is packed once, whatever the threads and the blocks. */
        const bool shares_b = !fm_takes_strides(call.kernel);
        if (shares_b || r.a.column_major) {
            assert_int_equal(shares_b ? plan.blocking.b : plan.blocking.a, FM_SHARED);
            const fulmen_part part = shares_b ? FULMEN_PART_PACK_B : FULMEN_PART_PACK_A;
            assert_true(tallied_bytes(call.profiler, part) ==
                        fm_bytes_in(r.c_type, shares_b ? oriented.n : oriented.m, r.k));
        }
        fulmen_profiler_free(call.profiler);
        operand_free(&usual);
        product_free(&p);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(caches_and_many_threads_change_no_bit),
        cmocka_unit_test(the_workspace_is_within_its_limits),
        cmocka_unit_test(threads_come_with_work_for_them),
        cmocka_unit_test(sixty_four_cores_move_little_beyond_l3),
        cmocka_unit_test(slabs_and_stealing_change_no_bit),
    };
    return run_on_each_kernel(tests, COUNT(tests), REGISTERED);
}
