/* A prepared call gives what fulmen_matmul gives, on pointers that it has never seen. */
#include "api/tiny_spy.h"
#include "support/cases.h"
#include "support/hosts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* From views that have no data, and options that are spoilt afterwards. */
static fulmen_prepared *prepare(const product *p, const fulmen_packed *packed) {
    const recipe *r = &p->recipe;
    fulmen_matrix a = p->a.view, b = p->b.view, c = p->c.view;
    a.data = b.data = c.data = NULL;
    char kernel[64] = "";
    fulmen_options options = r->options;
    if (options.kernel) options.kernel = strncpy(kernel, options.kernel, sizeof kernel - 1);
    options.packed_b = packed;
    options.bias = r->bias ? p->bias.view.data : NULL;
    fulmen_prepared *prepared = NULL;
    if (fulmen_prepare(r->alpha, &a, packed ? NULL : &b, r->beta, &c, &options, &prepared)) {
        product_print(p);
        fail_msg("%s", fulmen_last_error());
    }
    memset(&options, 0xff, sizeof options), memset(kernel, 0, sizeof kernel);
    return prepared;
}

static fulmen_status run(const fulmen_prepared *prepared, const product *p) {
    product_reset(p);
    return fulmen_run_prepared(prepared, p->a.view.data, p->b.view.data, p->c.view.data);
}

static void assert_same_as_matmul(recipe r) {
    product first = product_create(r);
    fulmen_packed *packed = NULL;
    if (r.prepack) assert_int_equal(fulmen_pack(&first.b.view, &r.options, &packed), FULMEN_OK);
    fulmen_prepared *prepared = prepare(&first, packed);
    for (int turn = 0; turn < 2; turn++) {
        r.seed++, r.place = turn ? AFTER_GUARD_PAGE : BEFORE_GUARD_PAGE;
        product p = product_create(r);
        if (packed) matrix_copy(&p.b.view, &first.b.view);
        matrix_copy(&first.bias.view, &p.bias.view); /* which each run reads anew */
        assert_int_equal(run(prepared, &p), FULMEN_OK);
        assert_true(product_matches(&p));
        operand result = matrix_clone(&p.c.view);
        assert_true(product_gives(&p, &result.view));
        operand_free(&result);
        product_free(&p);
    }
    fulmen_prepared_free(prepared);
    fulmen_packed_free(packed);
    product_free(&first);
}

static void tiny_and_small_calls(void **state) {
    (void)state;
    uint64_t random = 1;
    for (int i = 0; i < (test_quick() ? 200 : 3000); i++) {
        const fulmen_kernel_info kernel = default_kernel(i % 2 ? FULMEN_F32 : FULMEN_F64);
        int64_t sides[3];
        for (int s = 0; s < 3; s++)
            sides[s] = random_between(&random, 1, one_in(&random, 3) ? 3 : i % 5 ? 32 : 70);
        recipe r = plain_recipe(&kernel, sides[0], sides[1], sides[2]);
        if (i % 7) r.options.kernel = NULL;
        r.beta = (double)random_between(&random, -1, 1);
        if (one_in(&random, 2)) orient(&r, (int)random_between(&random, 0, ORIENTATIONS - 1));
        if (one_in(&random, 5)) randomize_scalars(&r, &random);
        if (one_in(&random, 5)) randomize_strides(&r, &random);
        if (one_in(&random, 5)) randomize_epilogue(&r, &random);
        r.prepack = one_in(&random, 5);
        assert_same_as_matmul(r);
    }
}

static void calls_of_every_kind(void **state) {
    (void)state;
    uint64_t random = 2;
    for (int i = 0; i < SHAPE_KINDS * (test_quick() ? 2 : 16); i++) {
        const fulmen_kernel_info kernel = default_kernel(i % 3 ? FULMEN_F32 : FULMEN_F64);
        const int64_t work = test_quick() || i % 2 ? 100000 : 2000000;
        recipe r = random_shape(&kernel, (shape_kind)(i % SHAPE_KINDS), work, &random);
        if (kernel.type == FULMEN_F32 && one_in(&random, 4)) r.b_type = FULMEN_F16;
        orient(&r, i % ORIENTATIONS);
        randomize_scalars(&r, &random);
        randomize_strides(&r, &random);
        randomize_epilogue(&r, &random);
        r.options.threads = (int)random_between(&random, 1, 3);
        r.prepack = one_in(&random, 4);
        assert_same_as_matmul(r);
    }
}

static void a_tiny_call_keeps_its_tile(void **state) {
    (void)state;
    const fulmen_kernel_info kernel = default_kernel(FULMEN_F32);
    product p = product_create(plain_recipe(&kernel, 3, 4, 5));
    fm_tiny_fn *_Atomic *entry = &fulmen_private_tiny[FULMEN_F32][0][4 - 1][3 - 1];
    real_tile = atomic_exchange(entry, counted_tile);
    fulmen_prepared *prepared = prepare(&p, NULL);
    *entry = real_tile;
    assert_int_equal(run(prepared, &p), FULMEN_OK);
    assert_true(product_matches(&p));
    assert_int_equal(tiny_calls, 1);
    fulmen_prepared_free(prepared);
    product_free(&p);
}

enum { ARENA = 4096 };

/* `views` are A, B and C, within `arena`. */
static void assert_same_verdict(const fulmen_prepared *prepared, const fulmen_matrix views[3],
                                const fulmen_options *options, char *arena, int *refusals) {
    static char expected[ARENA];
    memset(arena, 0x3c, ARENA);
    const fulmen_status status = fulmen_matmul(1, &views[0], &views[1], 0, &views[2], options);
    memcpy(expected, arena, ARENA), memset(arena, 0x3c, ARENA);
    assert_int_equal(fulmen_run_prepared(prepared, views[0].data, views[1].data, views[2].data),
                     status);
    assert_memory_equal(arena, expected, ARENA);
    *refusals += status != FULMEN_OK;
}

/* C moves byte by byte across A, B and a vector of the options. Then each pointer is NULL. */
static void it_refuses_the_pointers_that_matmul_refuses(void **state) {
    (void)state;
    char *arena = must_allocate(ARENA);
    for (int kind = 0; kind < 4; kind++) {
        const fulmen_type type = kind == 3 ? FULMEN_S8 : FULMEN_F32;
        const int64_t k = kind == 1 ? 40 : 5; /* which is too long for the tiny route */
        const fulmen_options options = {.size = sizeof options,
                                        .bias = kind == 2 ? arena + 3000 : NULL,
                                        .b_scales = kind == 3 ? (void *)(arena + 3000) : NULL};
        fulmen_matrix views[] = {fulmen_dense(arena + 200, type, 3, k),
                                 fulmen_dense(arena + 1200, type, k, 4),
                                 fulmen_dense(arena, FULMEN_F32, 3, 4)};
        fulmen_prepared *prepared = NULL;
        assert_int_equal(fulmen_prepare(1, &views[0], &views[1], 0, &views[2], &options, &prepared),
                         FULMEN_OK);
        int refusals = 0;
        for (int at = 0; at < 3200; at += test_quick() && at % 64 ? 21 : 1) {
            views[2].data = arena + at;
            assert_same_verdict(prepared, views, &options, arena, &refusals);
        }
        views[2].data = arena, refusals = 0;
        for (int i = 0; i < 3; i++) {
            void *data = views[i].data;
            views[i].data = NULL;
            assert_same_verdict(prepared, views, &options, arena, &refusals);
            views[i].data = data;
        }
        assert_int_equal(refusals, 3);
        fulmen_prepared_free(prepared);
    }
    free(arena);
}

static void the_guard_checks_each_run(void **state) {
    (void)state;
    const fulmen_kernel_info kernel = default_kernel(FULMEN_F32);
    product p = product_create(plain_recipe(&kernel, 4, 4, 4));
    p.recipe.options.guard = FULMEN_GUARD_FAST;
    fulmen_prepared *prepared = prepare(&p, NULL);
    assert_int_equal(run(prepared, &p), FULMEN_OK);
    set_element(&p.a.view, 1, 2, NAN);
    assert_int_equal(run(prepared, &p), FULMEN_WRONG_RESULT);
    fulmen_prepared_free(prepared);
    product_free(&p);
}

static void a_refusal_leaves_the_handle_alone(void **state) {
    (void)state;
    const fulmen_matrix x = fulmen_dense(NULL, FULMEN_F32, 2, 2);
    const fulmen_matrix wide = fulmen_dense(NULL, FULMEN_F32, 2, 3);
    fulmen_prepared *const untouched = (fulmen_prepared *)&x, *prepared = untouched;
    assert_int_equal(fulmen_prepare(1, &wide, &x, 0, &x, NULL, &prepared), FULMEN_INVALID_ARGUMENT);
    assert_true(mentions(fulmen_last_error(), "a.cols"));
    assert_int_equal(fulmen_prepare(1, &x, NULL, 0, &x, NULL, &prepared), FULMEN_INVALID_ARGUMENT);
    assert_int_equal(fulmen_prepare(1, &x, &x, 0, &x, NULL, NULL), FULMEN_INVALID_ARGUMENT);
    ledger books = {.fail_from = 1};
    install_ledger(&books);
    assert_int_equal(fulmen_prepare(1, &x, &x, 0, &x, NULL, &prepared), FULMEN_OUT_OF_MEMORY);
    assert_int_equal(fulmen_set_allocator(NULL), FULMEN_OK);
    assert_ptr_equal(prepared, untouched);
    assert_int_equal(fulmen_run_prepared(NULL, NULL, NULL, NULL), FULMEN_INVALID_ARGUMENT);
    fulmen_prepared_free(NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiny_and_small_calls),
        cmocka_unit_test(calls_of_every_kind),
        cmocka_unit_test(a_tiny_call_keeps_its_tile),
        cmocka_unit_test(it_refuses_the_pointers_that_matmul_refuses),
        cmocka_unit_test(the_guard_checks_each_run),
        cmocka_unit_test(a_refusal_leaves_the_handle_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
