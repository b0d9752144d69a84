/* The guard of integers, over a back end that spoils some sums. */
#include "api/arguments.h"
#include "api/options.h"
#include "api/run.h"
#include "guard/integer.h"
#include "support/integers.h"
#include "support/random.h"

#include <math.h>

enum { M = 60, N = 50, K = 70, BATCH = 2 };

static struct {
    int64_t item, row, col;
    uint32_t error;
    bool cancels; /* the rest of a square of four gets errors that leave every plain total right */
} damage;

static fulmen_status faulty_backend(const fm_call *call, const fulmen_options *options) {
    const fulmen_status status = fm_run_on_backend(call, options);
    const fm_product p = fm_batch_item(&call->product, &call->batch, damage.item);
    for (int i = 0; i < (damage.cancels ? 4 : 1); i++)
        *(uint32_t *)fm_element(&p.c, damage.row + i / 2, damage.col + i % 2) +=
            i % 3 ? -damage.error : damage.error;
    return status;
}

static void any_flipped_bit_is_found(void **state) {
    (void)state;
    uint64_t random = 1;
    for (int i = 0; i < 128; i += test_quick() ? 13 : 1) {
        integer_recipe r = random_integer_recipe(M, N, K, &random);
        r.alpha = 1, r.options.batch = BATCH, r.options.threads = 2;
        r.options.guard = i / 32 % 2 ? FULMEN_GUARD_FULL : FULMEN_GUARD_FAST;
        integer_product p = integer_product_create(r, &random);
        damage.item = i % BATCH, damage.error = UINT32_C(1) << i % 32, damage.cancels = i >= 64;
        damage.row = random_between(&random, 0, M - 1 - damage.cancels);
        damage.col = random_between(&random, 0, N - 1 - damage.cancels);
        fulmen_options options;
        fm_call call;
        fulmen_guard_report report = {0};
        assert_int_equal(fm_read_options(&p.options, &options), FULMEN_OK);
        assert_int_equal(fm_check_call(1, &p.a, &p.b, r.beta, &p.c, &options, &call), FULMEN_OK);
        assert_int_equal(fm_guard_integers(&call, &options, faulty_backend, &report),
                         FULMEN_WRONG_RESULT);
        assert_int_equal(report.fault, FULMEN_FAULT_DIVERGED);
        assert_true(report.batch_index == damage.item && report.row == damage.row &&
                    report.col == damage.col);
        assert_int_equal((uint32_t)(int64_t)(report.value - report.expected), damage.error);
        assert_true(mentions(fulmen_last_error(), call.kernel->name));
        integer_product_free(&p);
    }
}

static void assert_trips(const integer_product *p, fulmen_fault fault, int row, int col) {
    integer_product_reset(p);
    assert_int_equal(integer_product_run(p), FULMEN_WRONG_RESULT);
    const fulmen_guard_report *report = p->options.guard_report;
    assert_int_equal(report->fault, fault);
    assert_true(report->row == row && report->col == col && !isfinite(report->value));
}

/* Each new fault comes before the last in C's order. */
static void what_is_not_finite_is_traced_to_its_source(void **state) {
    (void)state;
    uint64_t random = 2;
    fulmen_guard_report report = {.size = sizeof report};
    integer_recipe r = {.m = 4, .n = 9, .k = K, .is_scaled = true, .alpha = 1, .beta = 1};
    r.has_scales = r.has_bias = true;
    r.options.guard = FULMEN_GUARD_FAST, r.options.guard_report = &report;
    integer_product p = integer_product_create(r, &random);
    ((float *)p.old_c)[2 * 9 + 3] = NAN;
    assert_trips(&p, FULMEN_FAULT_IN_C, 2, 3);
    set_element(&p.bias.view, 0, 7, INFINITY);
    assert_trips(&p, FULMEN_FAULT_IN_BIAS, 0, 7);
    set_element(&p.scales.view, 0, 5, NAN);
    assert_trips(&p, FULMEN_FAULT_IN_SCALAR, 0, 5);
    assert_int_equal(report.input_col, 5);
    set_element(&p.scales.view, 0, 2, 3e38);
    assert_trips(&p, FULMEN_FAULT_NOT_FINITE, 0, 2);
    p.alpha = NAN;
    assert_trips(&p, FULMEN_FAULT_IN_SCALAR, 0, 0);
    assert_int_equal(report.input_col, -1);
    integer_product_free(&p);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_flipped_bit_is_found),
        cmocka_unit_test(what_is_not_finite_is_traced_to_its_source),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
