/* Products on wgpu, against the oracle. The driver takes a while to compile each shader, so the
 * narrow types are tried in one orientation for each kernel. */
#include "gpu/gpu.h"
#include "gpu/weights.h"
#include "support/cases.h"
#include "support/process.h"
#include "wgpu/needs.h"

#include <math.h>
#include <pthread.h>

enum { FEW = 16 }; /* the most rows that go to the few-rows kernel */

static void sizes_around_each_tile_are_exact(void **state) {
    (void)state;
    need_wgpu();
    static const int64_t rows[] = {1, 3, 4, 5, FEW, FEW + 1, 32, 33, 63, 64, 65, 129};
    static const int64_t cols[] = {1, 4, 7, 31, 32, 33, 64, 65, 130};
    static const int64_t depths[] = {1, 3, 4, 15, 16, 17, 33, 63, 64, 65, 131};
    uint64_t random = 1;
    for (int orientation = 0; orientation < (test_quick() ? 1 : TRANSPOSES); orientation++)
        for (int i = 0; i < COUNT(rows); i++)
            for (int j = 0; j < COUNT(cols); j++) {
                recipe r = wgpu_recipe(rows[i], cols[j],
                                       depths[random_between(&random, 0, COUNT(depths) - 1)]);
                r.integers = true;
                orient(&r, orientation);
                assert_true(recipe_passes(r));
            }
}

static recipe random_recipe(shape_kind kind, uint64_t *random) {
    fulmen_kernel_info kernel = default_kernel(FULMEN_F32);
    recipe r = random_shape(&kernel, kind, 2000000, random);
    r.options = wgpu_recipe(1, 1, 1).options;
    orient(&r, (int)random_between(random, 0, ORIENTATIONS - 1));
    randomize_scalars(&r, random);
    randomize_strides(&r, random);
    randomize_epilogue(&r, random);
    r.prepack = one_in(random, 4);
    return r;
}

static void random_cases_match_and_pass_the_guard(void **state) {
    (void)state;
    need_wgpu();
    uint64_t random = 2;
    for (int i = 0; i < (test_quick() ? 4 : 12 * SHAPE_KINDS); i++) {
        recipe r = random_recipe((shape_kind)(i % SHAPE_KINDS), &random);
        r.options.guard = i % 2 ? FULMEN_GUARD_FAST : FULMEN_GUARD_FULL;
        assert_true(recipe_passes(r));
    }
}

static void narrow_types_match(void **state) {
    (void)state;
    need_wgpu();
    static const fulmen_type pairs[][2] = {{FULMEN_F32, FULMEN_F16},
                                           {FULMEN_F32, FULMEN_BF16},
                                           {FULMEN_F16, FULMEN_F16},
                                           {FULMEN_BF16, FULMEN_BF16}};
    for (int i = 0; i < (test_quick() ? 1 : 2 * COUNT(pairs)); i++) {
        recipe r = wgpu_recipe(i % 2 ? 70 : 9, 77, 45);
        r.a_type = pairs[i / 2][0];
        r.b_type = pairs[i / 2][1];
        orient(&r, i % 3);
        assert_true(recipe_passes(r));
    }
}

static void quantized_weights_match(void **state) {
    (void)state;
    need_wgpu();
    for (int i = 0; i < (test_quick() ? 1 : 2 * COUNT(gpu_weight_types)); i++)
        assert_true(
            weights_multiply_rightly(FULMEN_BACKEND_WGPU, gpu_weight_types[i / 2], i % 2 ? 70 : 5));
}

/* Buffers are reused, so what lies past an operand's end must never reach a sum. */
static void an_earlier_call_leaves_no_trace(void **state) {
    (void)state;
    need_wgpu();
    product poison = product_create(wgpu_recipe(100, 100, 100));
    matrix_fill(&poison.a.view, NAN);
    matrix_fill(&poison.b.view, NAN);
    for (int i = 0; i < (test_quick() ? 2 : 2 * TRANSPOSES); i++) {
        recipe r = wgpu_recipe(i % 2 ? 19 : 9, 21, 13);
        orient(&r, i / 2);
        assert_true(product_run(&poison));
        assert_true(recipe_passes(r));
    }
    product_free(&poison);
}

static void *call_repeatedly(void *argument) {
    uint64_t random = (uintptr_t)argument;
    for (int i = 0; i < 6; i++) {
        recipe r = wgpu_recipe(random_between(&random, 1, 40), random_between(&random, 1, 90), 50);
        r.prepack = one_in(&random, 2);
        if (!recipe_passes(r)) return argument;
        if (one_in(&random, 12)) fm_gpu_release();
    }
    return NULL;
}

static void threads_may_call_and_release_at_once(void **state) {
    (void)state;
    need_wgpu();
    pthread_t threads[6];
    for (int i = 0; i < COUNT(threads); i++)
        assert_int_equal(
            pthread_create(&threads[i], NULL, call_repeatedly, (void *)(uintptr_t)(i + 1)), 0);
    for (int i = 0; i < COUNT(threads); i++) {
        void *failure = NULL;
        assert_int_equal(pthread_join(threads[i], &failure), 0);
        assert_null(failure);
    }
}

static void is_refused_in_child(const void *argument) {
    const product *p = argument;
    assert_int_equal(fulmen_matmul(1, &p->a.view, &p->b.view, 0, &p->c.view, &p->recipe.options),
                     FULMEN_UNAVAILABLE);
    assert_true(mentions(fulmen_last_error(), "forked"));
    fm_gpu_release();
}

/* The driver's threads are gone in the child, so a call there would wait for ever. */
static void a_forked_child_is_refused(void **state) {
    (void)state;
    need_wgpu();
    product p = product_create(wgpu_recipe(5, 6, 7));
    assert_true(product_passes(&p));
    assert_true(child_succeeds(child_start(is_refused_in_child, &p)));
    assert_true(product_passes(&p));
    product_free(&p);
}

static void reopening_leaves_no_threads_behind(void **state) {
    (void)state;
    need_wgpu();
    int idle = 0;
    for (int round = 0; round < 4; round++) {
        assert_true(recipe_passes(wgpu_recipe(5, 6, 7)));
        fm_gpu_release();
        if (round == 0) idle = threads_alive(); /* the driver keeps some for good */
    }
    assert_true(threads_fall_to(idle));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(reopening_leaves_no_threads_behind),
                                       cmocka_unit_test(sizes_around_each_tile_are_exact),
                                       cmocka_unit_test(random_cases_match_and_pass_the_guard),
                                       cmocka_unit_test(narrow_types_match),
                                       cmocka_unit_test(quantized_weights_match),
                                       cmocka_unit_test(an_earlier_call_leaves_no_trace),
                                       cmocka_unit_test(a_forked_child_is_refused),
                                       cmocka_unit_test(threads_may_call_and_release_at_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
