/* What must never change a bit of the result: threads, alignment, padding, mc and nc, and, with
 * prepacked weights, the other rows. */
#include "support/cases.h"
#include "support/hosts.h"

static operand result_of(const product *p) {
    assert_true(product_run(p));
    return matrix_clone(&p->c.view);
}

static recipe large_case(const fulmen_kernel_info *kernel, int index, uint64_t *random) {
    shape_kind kind = (shape_kind)(SMALL + index % (SHAPE_KINDS - SMALL));
    recipe r = random_shape(kernel, kind, test_quick() ? 2000000 : 6000000, random);
    orient(&r, (int)random_between(random, 0, ORIENTATIONS - 1));
    randomize_scalars(&r, random);
    if (one_in(random, 4)) randomize_epilogue(&r, random);
    r.prepack = one_in(random, 4);
    return r;
}

static void on_any_thread_count(void **state) {
    uint64_t random = kernel_seed(*state, 1);
    int most_tasks = 0;
    for (int i = 0; i < (SHAPE_KINDS - SMALL) * (test_quick() ? 1 : 3); i++) {
        product p = product_create(large_case(*state, i, &random));
        operand alone = result_of(&p);
        fulmen_options *options = &p.recipe.options;
        for (int threads = 2; threads <= 8; threads++) {
            if (test_quick() && threads != 2 + i % 7) continue;
            options->threads = threads;
            assert_true(product_gives(&p, &alone.view));
        }
        /* On a busy machine the pool may leave all the work to the caller; this always splits. */
        options->parallel_for = for_in_reverse;
        options->parallel_host = &most_tasks;
        assert_true(product_gives(&p, &alone.view));
        operand_free(&alone);
        product_free(&p);
    }
    assert_true(most_tasks > 1);
}

/* These take the row forms, which have their own chunks of k. */
static void for_one_row_on_either_threads(void **state) {
    static const int64_t shapes[][2] = {{1, 70000},  {4, 5318},  {8, 5637}, {14, 9000},
                                        {150, 1500}, {306, 234}, {5000, 40}};
    uint64_t random = kernel_seed(*state, 6);
    int most_tasks = 0;
    for (int i = 0; i < COUNT(shapes) * 2; i++) {
        recipe r = plain_recipe(*state, 1, shapes[i / 2][0], shapes[i / 2][1]);
        r.b.column_major = i % 2;
        randomize_scalars(&r, &random);
        r.options.threads = 2;
        product p = product_create(r);
        operand on_pool = result_of(&p);
        assert_true(product_matches(&p));
        p.recipe.options.parallel_for = for_in_reverse,
        p.recipe.options.parallel_host = &most_tasks;
        assert_true(product_gives(&p, &on_pool.view));
        operand_free(&on_pool);
        product_free(&p);
    }
}

static void at_any_alignment(void **state) {
    uint64_t random = kernel_seed(*state, 2);
    for (int i = 0; i < SHAPE_KINDS * (test_quick() ? 1 : TRANSPOSES); i++) {
        recipe r = random_shape(*state, (shape_kind)(i % SHAPE_KINDS), 600000, &random);
        orient(&r, i % ORIENTATIONS);
        randomize_scalars(&r, &random);
        r.place = AFTER_GUARD_PAGE;
        r.options.threads = 2;
        product aligned = product_create(r);
        assert_true(product_run(&aligned));
        for (int turn = 0; turn < 2; turn++) {
            r.a.offset = turn ? random_between(&random, 0, 15) : 1;
            r.b.offset = turn ? random_between(&random, 0, 15) : 1;
            r.c.offset = turn ? random_between(&random, 0, 15) : 1;
            product shifted = product_create(r);
            assert_true(product_gives(&shifted, &aligned.c.view));
            product_free(&shifted);
        }
        product_free(&aligned);
    }
}

/* Rows that are a power of two apart get copied first, and those that straddle lines get packed. */
static void at_any_leading_dimension(void **state) {
    static const int64_t shapes[][3] = {
        {35, 61, 130}, {14, 17, 300}, {70, 40, 64}, {9, 260, 270}, {40, 150, 400}};
    uint64_t random = kernel_seed(*state, 5);
    for (int i = 0; i < COUNT(shapes) * (test_quick() ? 1 : 2); i++) {
        const int64_t *s = shapes[i % COUNT(shapes)];
        recipe r = plain_recipe(*state, s[0], s[1], s[2]);
        r.a.column_major = i % 2 == 0;
        randomize_scalars(&r, &random);
        product dense = product_create(r);
        assert_true(product_passes(&dense));
        for (int64_t ld = 1024; ld <= 1025; ld++) {
            r.a.pad = ld - (r.a.column_major ? r.m : r.k), r.b.pad = r.c.pad = ld - r.n;
            product padded = product_create(r);
            assert_true(product_gives(&padded, &dense.c.view));
            product_free(&padded);
        }
        product_free(&dense);
    }
}

static void with_any_mc_and_nc(void **state) {
    uint64_t random = kernel_seed(*state, 3);
    for (int i = 0; i < SHAPE_KINDS * (test_quick() ? 1 : TRANSPOSES); i++) {
        recipe r = random_shape(*state, (shape_kind)(i % SHAPE_KINDS), 600000, &random);
        orient(&r, i % ORIENTATIONS);
        randomize_scalars(&r, &random);
        product p = product_create(r);
        operand by_default = result_of(&p);
        randomize_blocks(&p.recipe, &random);
        p.recipe.options.kc = 0;
        assert_true(product_gives(&p, &by_default.view));
        operand_free(&by_default);
        product_free(&p);
    }
}

static void check_batches(recipe r, uint64_t *random) {
    static const int64_t batches[] = {2, 3, 4, 5, 7, 8, 13, 16, 17, 33, 50, 129, 300};
    r.m = 1;
    product alone = product_create(r);
    fulmen_packed *weights = NULL;
    assert_int_equal(fulmen_pack(&alone.b.view, &r.options, &weights), FULMEN_OK);
    alone.recipe.options.packed_b = r.options.packed_b = weights;
    assert_true(product_passes(&alone));

    for (int i = 0; i < COUNT(batches); i++) {
        if (batches[i] * r.n * r.k > (test_quick() ? 600000 : 12000000)) break;
        r.m = batches[i];
        r.a = (layout){.column_major = one_in(random, 2), .gap = one_in(random, 5)};
        r.c = (layout){.column_major = one_in(random, 2), .gap = one_in(random, 5)};
        r.options.threads = (int)random_between(random, 1, 4);
        product batch = product_create(r);
        int64_t row = random_between(random, 0, r.m - 1);
        fulmen_matrix a = matrix_block(batch.a.view, row, 0, 1, r.k);
        fulmen_matrix old_c = matrix_block(batch.old_c.view, row, 0, 1, r.n);
        fulmen_matrix c = matrix_block(batch.c.view, row, 0, 1, r.n);
        matrix_copy(&a, &alone.a.view);
        matrix_copy(&old_c, &alone.old_c.view);
        matrix_copy(&batch.bias.view, &alone.bias.view);
        assert_true(product_run(&batch));
        bool same = matrix_same_bits(&c, &alone.c.view);
        if (!same) product_print(&batch);
        assert_true(same);
        product_free(&batch);
    }
    fulmen_packed_free(weights);
    product_free(&alone);
}

static void for_a_prepacked_row_in_any_batch(void **state) {
    const fulmen_kernel_info *kernel = *state;
    const fulmen_type weights[] = {kernel->type, FULMEN_F16, FULMEN_BF16};
    const int64_t shapes[][2] = {{5, 7},    {37, 50}, {1, 700}, {3, 9000},
                                 {70, 530}, {300, 3}, {45, 6},  {130, 67}};
    uint64_t random = kernel_seed(kernel, 4);
    for (int w = 0; w < (kernel->type == FULMEN_F32 ? COUNT(weights) : 1); w++)
        for (int s = 0; s < COUNT(shapes); s++) {
            recipe r = plain_recipe(kernel, 1, shapes[s][0], shapes[s][1]);
            r.b_type = weights[w];
            r.b.column_major = one_in(&random, 2);
            randomize_scalars(&r, &random);
            if (one_in(&random, 2)) randomize_epilogue(&r, &random);
            check_batches(r, &random);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(on_any_thread_count), cmocka_unit_test(for_one_row_on_either_threads),
        cmocka_unit_test(at_any_alignment),    cmocka_unit_test(at_any_leading_dimension),
        cmocka_unit_test(with_any_mc_and_nc),  cmocka_unit_test(for_a_prepacked_row_in_any_batch),
    };
    return run_on_each_kernel(tests, COUNT(tests), REGISTERED);
}
