/* The two kinds of call that only the BLAS symbols make, on each kernel. */
#include "gemm/direct.h"
#include "gemm/gemm.h"
#include "guard/guarded.h"
#include "support/hosts.h"

#include <math.h>

typedef struct variant {
    fm_half half; /* FM_BOTH_HALVES for gemv */
    int threads;
    int64_t mc, nc;
} variant;

static const fm_kernel *kernel_of(void **state) {
    const fm_kernel *kernel = fm_find_kernel(((const fulmen_kernel_info *)*state)->name);
    if (!fm_takes_strides(kernel)) skip();
    return kernel;
}

static fm_call blas_call(const product *p, variant v) {
    fm_call call = call_of(p);
    call.is_gemv = !v.half, call.half = v.half;
    call.team.threads = v.threads, call.mc = v.mc, call.nc = v.nc;
    if (v.half) call.product.b = fm_transposed(&call.product.a);
    return call;
}

static void mirror(const fulmen_matrix *x, fm_half from) {
    for (int64_t i = 0; i < x->rows; i++)
        for (int64_t j = 0; j < i; j++)
            if (from == FM_LOWER)
                set_element(x, j, i, element(x, i, j));
            else
                set_element(x, i, j, element(x, j, i));
}

static product create(recipe r, fm_half half) {
    product p = product_create(r);
    if (!half) return p;
    for (int64_t i = 0; i < r.m; i++)
        for (int64_t step = 0; step < r.k; step++)
            set_element(&p.b.view, step, i, element(&p.a.view, i, step));
    mirror(&p.old_c.view, half);
    return p;
}

/* Leaves a whole C, to be checked like any other. */
static void run(const product *p, variant v) {
    const double untouched = 1234;
    const fulmen_matrix *c = &p->c.view;
    product_reset(p);
    for (int64_t i = 0; v.half && i < c->rows; i++)
        for (int64_t j = 0; j < c->cols; j++)
            if (v.half == FM_LOWER ? j > i : j < i) set_element(c, i, j, untouched);
    const fm_call call = blas_call(p, v);
    fm_gemm(&call);
    for (int64_t i = 0; v.half && i < c->rows; i++)
        for (int64_t j = 0; j < c->cols; j++)
            if (v.half == FM_LOWER ? j > i : j < i) assert_true(element(c, i, j) == untouched);
    if (v.half) mirror(c, v.half);
}

/* One thread is right; other threads, blocks and addresses give its bits. */
static void check(recipe r, fm_half half, uint64_t *random) {
    r.seed = random_bits(random);
    randomize_scalars(&r, random);
    if (one_in(random, 12)) r.alpha = 0;
    r.place = BEFORE_GUARD_PAGE;
    product p = create(r, half);
    run(&p, (variant){half, 1, 0, 0});
    assert_true(product_matches(&p));
    for (int i = 0; i < 3; i++) {
        r.place = i ? ON_HEAP : AFTER_GUARD_PAGE;
        r.a.offset = r.c.offset = i ? random_between(random, 0, 15) : 0;
        r.b.offset = i ? random_between(random, 0, 15) : 0;
        variant v = {half, (int)random_between(random, 2, 8), 0, 0};
        if (half && i == 2)
            v.mc = random_between(random, 1, 40), v.nc = random_between(random, 1, 70);
        product other = create(r, half);
        run(&other, v);
        if (!matrix_same_bits(&other.c.view, &p.c.view)) {
            product_print(&other);
            fail_msg("half %d on %d threads", (int)half, v.threads);
        }
        product_free(&other);
    }
    product_free(&p);
}

static recipe gemv_recipe(void **state, int64_t n, int64_t k, bool uses_dots, uint64_t *random) {
    recipe r = plain_recipe(*state, 1, n, k);
    r.b.column_major = uses_dots;
    /* Only where every line of B is aligned alike do the loops shift their vectors. */
    r.b.pad = one_in(random, 2) ? -(uses_dots ? k : n) & 15 : random_between(random, 0, 2);
    if (one_in(random, 3))
        r.a.gap = random_between(random, 0, 2), r.a.flip_cols = one_in(random, 2);
    if (one_in(random, 3))
        r.c.gap = random_between(random, 0, 2), r.c.flip_cols = one_in(random, 2);
    return r;
}

static void gemv_of_each_small_size(void **state) {
    (void)kernel_of(state);
    uint64_t random = kernel_seed(*state, 1);
    for (int i = 0; i < 2 * 290; i += test_quick() ? 7 : 1) {
        const int64_t size = 1 + i / 2, other = random_between(&random, 1, 20);
        check(gemv_recipe(state, size, other, i % 2, &random), FM_BOTH_HALVES, &random);
        check(gemv_recipe(state, other, size, i % 2, &random), FM_BOTH_HALVES, &random);
    }
}

static void gemv_in_chunks_and_on_threads(void **state) {
    (void)kernel_of(state);
    static const int64_t shapes[][2] = {{90, 95},   {300, 290}, {7, 21000}, {30, 5000},
                                        {60, 1500}, {4500, 23}, {20000, 5}, {1, 70000}};
    uint64_t random = kernel_seed(*state, 2);
    for (int i = 0; i < (test_quick() ? 2 : 4) * COUNT(shapes); i++) {
        const int64_t *shape = shapes[i / 2 % COUNT(shapes)];
        const int64_t n = shape[0] + random_between(&random, 0, shape[0] / 4);
        const int64_t k = shape[1] + random_between(&random, 0, shape[1] / 4);
        check(gemv_recipe(state, n, k, i % 2, &random), FM_BOTH_HALVES, &random);
    }
}

static void small_gemv_has_the_same_bits_by_its_short_way(void **state) {
    const fm_kernel *kernel = kernel_of(state);
    uint64_t random = kernel_seed(*state, 3);
    for (int i = 0; i < 40; i++) {
        const int64_t n = random_between(&random, 1, 70), k = random_between(&random, 1, 300);
        product p = product_create(gemv_recipe(state, n, k, i % 2, &random));
        const variant v = {FM_BOTH_HALVES, 1, 0, 0};
        run(&p, v);
        operand planned = matrix_clone(&p.c.view);
        product_reset(&p);
        const fm_call call = blas_call(&p, v);
        assert_true(fm_try_direct_row(kernel, &call.product, 1));
        assert_true(matrix_same_bits(&p.c.view, &planned.view));
        operand_free(&planned);
        product_free(&p);
    }
}

/* Bit 0 of `kind` transposes A, and bit 1 picks the triangle. */
static void check_syrk(void **state, int64_t n, int64_t k, int kind, uint64_t *random) {
    recipe r = plain_recipe(*state, n, n, k);
    r.a.column_major = kind & 1;
    r.a.pad = random_between(random, 0, 3), r.c.pad = random_between(random, 0, 3);
    check(r, kind & 2 ? FM_LOWER : FM_UPPER, random);
}

static void syrk_of_each_small_size(void **state) {
    (void)kernel_of(state);
    uint64_t random = kernel_seed(*state, 4);
    for (int i = 0; i < 4 * 70; i += test_quick() ? 7 : 1)
        check_syrk(state, 1 + i / 4, random_between(&random, 0, i % 3 ? 20 : 120), i % 4, &random);
}

static void syrk_in_blocks_and_on_threads(void **state) {
    (void)kernel_of(state);
    static const int64_t shapes[][2] = {{5, 9000}, {21, 3000}, {70, 700}, {150, 300}, {270, 9}};
    uint64_t random = kernel_seed(*state, 5);
    for (int i = 0; i < 4 * COUNT(shapes); i += test_quick() ? 3 : 1) {
        const int64_t *shape = shapes[i / 4];
        check_syrk(state, shape[0] + random_between(&random, 0, 9), shape[1], i % 4, &random);
    }
}

static void small_syrk_has_the_same_bits_by_its_short_way(void **state) {
    const fm_kernel *kernel = kernel_of(state);
    uint64_t random = kernel_seed(*state, 7);
    for (int i = 0; i < 40; i++) {
        const int64_t n = random_between(&random, 1, 50);
        recipe r = plain_recipe(*state, n, n, random_between(&random, 1, 200));
        r.a.column_major = i & 1, r.beta = 2;
        const variant v = {i & 2 ? FM_LOWER : FM_UPPER, 1, 0, 0};
        product p = create(r, v.half);
        run(&p, v);
        operand planned = matrix_clone(&p.c.view);
        product_reset(&p);
        const fm_call call = blas_call(&p, v);
        assert_true(fm_try_direct(kernel, &call.product, v.half, 1));
        mirror(&p.c.view, v.half);
        assert_true(matrix_same_bits(&p.c.view, &planned.view));
        operand_free(&planned);
        product_free(&p);
    }
}

/* A host that runs the threads one after another lets the first steal all the others' tasks. */
static void syrk_keeps_its_bits_in_slabs_and_when_tasks_are_stolen(void **state) {
    (void)kernel_of(state);
    const fm_cpu small_caches = {.features = fm_get_settings()->cpu.features, .l2_bytes = 1};
    for (int kind = 0; kind < 4; kind += test_quick() ? 3 : 1) {
        const fm_half half = kind & 2 ? FM_LOWER : FM_UPPER;
        recipe r = plain_recipe(*state, 301, 301, 650);
        r.a.column_major = kind & 1, r.beta = 2;
        product p = create(r, half);
        product_reset(&p);
        fm_call call = blas_call(&p, (variant){half, 1, 0, 0});
        fm_gemm(&call);
        operand alone = matrix_clone(&p.c.view);
        for (int threads = 2; threads <= (test_quick() ? 2 : 4); threads++) {
            int most_tasks = 0;
            call = blas_call(&p, (variant){half, threads, 24, 64});
            call.cpu = &small_caches;
            call.team.host_for = for_in_reverse, call.team.host = &most_tasks;
            fm_plan plan;
            fm_make_plan(&call, &plan);
            assert_true(plan.split.steals && fm_has_slabs(&plan, &call.product));
            product_reset(&p);
            fm_gemm(&call);
            assert_true(matrix_same_bits(&p.c.view, &alone.view));
        }
        operand_free(&alone);
        product_free(&p);
    }
}

static void the_guard_sees_the_result_and_not_the_other_triangle(void **state) {
    (void)kernel_of(state);
    for (int i = 0; i < 3 * COUNT(modes); i++) {
        const variant v = {(fm_half)(i % 3), 2, 0, 0};
        recipe r = plain_recipe(*state, v.half ? 75 : 1, 75, 90);
        r.beta = 2;
        product p = create(r, v.half);
        const fm_call call = blas_call(&p, v);
        fulmen_guard_report report;
        const fulmen_options options = options_for(modes[i / 3], &report);
        product_reset(&p);
        if (v.half) set_element(&p.c.view, v.half == FM_LOWER ? 3 : 40, 20, NAN);
        assert_int_equal(fm_run_call(&call, &options), FULMEN_OK);
        if (v.half) mirror(&p.c.view, v.half);
        assert_true(product_matches(&p));

        set_element(&p.a.view, 0, 5, INFINITY);
        assert_int_equal(fm_run_call(&call, &options), FULMEN_WRONG_RESULT);
        product_free(&p);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gemv_of_each_small_size),
        cmocka_unit_test(gemv_in_chunks_and_on_threads),
        cmocka_unit_test(small_gemv_has_the_same_bits_by_its_short_way),
        cmocka_unit_test(syrk_of_each_small_size),
        cmocka_unit_test(syrk_in_blocks_and_on_threads),
        cmocka_unit_test(small_syrk_has_the_same_bits_by_its_short_way),
        cmocka_unit_test(syrk_keeps_its_bits_in_slabs_and_when_tasks_are_stolen),
        cmocka_unit_test(the_guard_sees_the_result_and_not_the_other_triangle),
    };
    return run_on_each_kernel(tests, COUNT(tests), REGISTERED);
}
