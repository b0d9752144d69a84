/* The sizes of error that docs/guard.md promises to see, planted in a correct result. */
#include "guard/checksums.h"
#include "guard/guarded.h"
#include "support/hosts.h"

#include <math.h>
#include <stdlib.h>

typedef struct plant {
    const product *p;
    fm_call call;
    int64_t row, col;
    double error;
} plant;

static fulmen_status run_and_plant(const void *context, fm_author *author) {
    const plant *x = context;
    const fulmen_matrix *c = &x->p->c.view;
    fm_call call = x->call;
    call.epilogue.activation = FULMEN_IDENTITY;
    fm_run_on_cpu(&call, FULMEN_ALGORITHM_CLASSICAL);
    set_element(c, x->row, x->col, element(c, x->row, x->col) + x->error);
    *author = (fm_author){"planted", call.kernel->tuning->kc, 0};
    return FULMEN_OK;
}

static bool is_seen(const plant *x, fulmen_guard mode) {
    fulmen_guard_report report;
    const fulmen_options options = options_for(mode, &report);
    product_reset(x->p);
    if (fm_guard(&x->call, &options, fm_slot_of(x->call.packed), run_and_plant, x, &report) ==
        FULMEN_OK)
        return false;
    assert_int_equal(report.fault, FULMEN_FAULT_DIVERGED);
    assert_true(report.row == x->row && report.col == x->col);
    assert_true(fabs((report.value - report.expected) / x->error - 1) < 0.1);
    assert_true(report.divergence > 1e-3);
    return true;
}

/* Q: the norm of an element's terms. */
static double norm_of_terms(const product *p, int64_t i, int64_t j) {
    const recipe *r = &p->recipe;
    long double squares = r->bias ? powl(element(&p->bias.view, 0, j), 2) : 0;
    if (r->beta != 0) squares += powl(r->beta * element(&p->old_c.view, i, j), 2);
    for (int64_t s = 0; s < r->k; s++) {
        const long double term = r->alpha * element(&p->a.view, i, s) * element(&p->b.view, s, j);
        squares += term * term;
    }
    return (double)sqrtl(squares);
}

/* For the row through (i, j) of a correct C, or for the column. */
static double sure_to_see(const product *p, int64_t i, int64_t j, bool is_row) {
    const int64_t length = is_row ? p->recipe.n : p->recipe.m;
    double q = 0, c = 0;
    for (int64_t at = 0; at < length; at++) {
        q = hypot(q, norm_of_terms(p, is_row ? i : at, is_row ? at : j));
        c = hypot(c, element(&p->c.view, is_row ? i : at, is_row ? at : j));
    }
    return 1e-3 * q / sqrt((double)length) + 128 * fm_unit_roundoff(p->recipe.c_type) * c;
}

static void one_wrong_element(void **state) {
    (void)state;
    uint64_t random = 7;
    for (int index = 0; index < (test_quick() ? 30 : 1000); index++) {
        const fulmen_kernel_info kernel = default_kernel(index % 3 ? FULMEN_F32 : FULMEN_F64);
        const int64_t work = index % 16 || test_quick() ? 30000 : 4000000;
        recipe r = random_recipe(&kernel, (shape_kind)(index % LONG_K), work, &random);
        r.a.repeat_cols = r.b.repeat_rows = false; /* sums of one value have biased errors */
        r.options.activation = FULMEN_IDENTITY;
        product p = product_create(r);
        const bool has_range = r.a_type != FULMEN_F16 && !r.bias && r.beta == 0 && !r.a.repeat_rows;
        if (has_range) matrix_rescale(&p.a.view, index % 2 ? 1e30 : 1e-30, 0);
        assert_true(product_run(&p));

        plant x = {&p, call_of(&p), random_between(&random, 0, r.m - 1),
                   random_between(&random, 0, r.n - 1), 0};
        fulmen_packed *packed = one_in(&random, 3) ? prepack_for(&x.call, &p) : NULL;
        const double sign = one_in(&random, 2) ? 1 : -1;
        const double allowed = 1e-3 * norm_of_terms(&p, x.row, x.col);
        const double sure =
            fmin(sure_to_see(&p, x.row, x.col, true), sure_to_see(&p, x.row, x.col, false));
        /* At these depths of k, the rounding bound is less than half of the allowance. */
        x.error = sign * 0.9 * allowed;
        assert_false(is_seen(&x, FULMEN_GUARD_FULL) || is_seen(&x, FULMEN_GUARD_FAST));
        x.error = sign * 1.5 * allowed;
        assert_true(is_seen(&x, FULMEN_GUARD_FULL));
        x.error = sign * fmax(1.5 * allowed, sure);
        assert_true(is_seen(&x, FULMEN_GUARD_FAST));
        fulmen_packed_free(packed);
        product_free(&p);
    }
}

/* B's columns differ in scale by up to 2^40, and the checksums are those of the first call. */
static void one_wrong_element_in_a_row_against_prepacked_weights(void **state) {
    (void)state;
    uint64_t random = 13;
    for (int index = 0; index < (test_quick() ? 4 : 60); index++) {
        const fulmen_kernel_info kernel = default_kernel(index % 3 ? FULMEN_F32 : FULMEN_F64);
        recipe r = plain_recipe(&kernel, 1 + index % 2, random_between(&random, 64, 1500),
                                random_between(&random, FM_STAGED_SIDE, 600));
        if (kernel.type == FULMEN_F32 && one_in(&random, 3)) r.b_type = FULMEN_BF16;
        r.alpha = one_in(&random, 2) ? 1 : -3, r.options.threads = 1 + index % 3;
        r.beta = index % 4 == 0, r.bias = index % 8 == 0;
        product p = product_create(r);
        for (int64_t j = 0; r.beta == 0 && j < r.n; j++) {
            const fulmen_matrix column = matrix_block(p.b.view, 0, j, r.k, 1);
            matrix_rescale(&column, ldexp(1, (int)random_between(&random, -20, 20)), 0);
        }
        ledger books = {0};
        install_ledger(&books);
        plant x = {&p, call_of(&p), 0, 0, 0};
        fulmen_packed *packed = prepack_for(&x.call, &p);
        x.call.packed = packed;
        for (int turn = 0; turn < 4; turn++) {
            matrix_randomize(&p.a.view, false, &random);
            x.row = turn % r.m, x.col = turn ? random_between(&random, 0, r.n - 1) : r.n - 1;
            x.error = 0;
            assert_false(is_seen(&x, FULMEN_GUARD_FAST));
            x.error = 3e-3 * norm_of_terms(&p, x.row, x.col);
            assert_true(is_seen(&x, FULMEN_GUARD_FAST));
        }
        /* The check of a right result does not read B, or it would find this NaN. */
        x.call.product.b.data = memset(must_allocate(2 * p.b.bytes), 0xff, 2 * p.b.bytes);
        const fm_call expected = x.call;
        x.call.product.b = packed->panels, x.error = 0;
        fulmen_guard_report report;
        const fulmen_options options = options_for(FULMEN_GUARD_FAST, &report);
        product_reset(&p);
        assert_int_equal(
            fm_guard(&expected, &options, fm_slot_of(packed), run_and_plant, &x, &report),
            FULMEN_OK);
        free(expected.product.b.data);
        fulmen_packed_free(packed);
        assert_int_equal(fulmen_set_allocator(NULL), FULMEN_OK);
        assert_int_equal(books.bytes, 0);
        product_free(&p);
    }
}

/* The block is 0.05% of Σ|a·b|, and with data of one sign 0.05% of the result too. */
static void one_block_dropped_from_k_of_a_million(void **state) {
    (void)state;
    const fulmen_kernel_info kernel = default_kernel(FULMEN_F32);
    product p = product_create(plain_recipe(&kernel, 3, 1, test_quick() ? 20000 : 1000000));
    for (int same_sign = 0; same_sign < 2; same_sign++) {
        if (same_sign) matrix_rescale(&p.a.view, 0.5, 0.5), matrix_rescale(&p.b.view, 0.5, 0.5);
        plant x = {&p, call_of(&p), 1, 0, 0};
        /* A block typically adds 7.5, but now and then next to nothing. */
        for (int64_t first = 0; fabs(x.error) < 4; first += 512) {
            x.error = 0;
            for (int64_t s = first; s < first + 512; s++)
                x.error -= element(&p.a.view, x.row, s) * element(&p.b.view, s, x.col);
        }
        assert_true(is_seen(&x, FULMEN_GUARD_FULL) && is_seen(&x, FULMEN_GUARD_FAST));
    }
    product_free(&p);
}

static bool has_suspects(const product *p) {
    const fm_call call = call_of(p);
    fm_inspection in = {.call = &call,
                        .product = call.product,
                        .old_c = fm_operand_of(&p->old_c.view),
                        .tolerance = 1e-3,
                        .unit = fm_best_checksum_unit(call.cpu->features),
                        .team = call.team,
                        .stage_bytes = sizeof(double[FM_STAGED_SIDE][FM_STAGED_SIDE])};
    fm_arena arena = {0};
    fm_prepare_checksums(&in, &arena);
    in.stages = must_allocate((size_t)(in.team.threads * in.stage_bytes));
    arena = (fm_arena){must_allocate((size_t)arena.bytes), 0};
    const fm_checksums sums = fm_prepare_checksums(&in, &arena);
    const bool has_any = fm_find_suspects(&in, &sums);
    free(arena.base), free(in.stages);
    return has_any;
}

/* A wrong checksum would raise no alarm; it would only make fast mode as slow as full. */
static void usual_data_makes_no_suspects(void **state) {
    (void)state;
    uint64_t random = 11;
    for (int index = 0; index < (test_quick() ? 20 : 150); index++) {
        const fulmen_kernel_info kernel = default_kernel(index % 3 ? FULMEN_F32 : FULMEN_F64);
        const int64_t work = test_quick() && index != SHORT_K ? 100000 : 4000000;
        recipe r = random_recipe(&kernel, (shape_kind)(index % SHAPE_KINDS), work, &random);
        r.a.repeat_cols = r.b.repeat_rows = false;
        r.options.activation = FULMEN_IDENTITY;
        if (index == 1 && !test_quick()) r = plain_recipe(&kernel, 1024, 1024, 1024);
        product p = product_create(r);
        if (index % 2) matrix_rescale(&p.a.view, 0.5, 0.5), matrix_rescale(&p.b.view, 0.5, 0.5);
        assert_true(product_run(&p));
        if (has_suspects(&p)) product_print(&p), fail();
        product_free(&p);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_wrong_element),
        cmocka_unit_test(one_wrong_element_in_a_row_against_prepacked_weights),
        cmocka_unit_test(one_block_dropped_from_k_of_a_million),
        cmocka_unit_test(usual_data_makes_no_suspects),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
