/* A correct result raises no alarm, and has the bits that it has without the guard. */
#include "guard/guarded.h"
#include "support/float_flags.h"

#include <math.h>

static void assert_no_alarm(const product *p) {
    assert_true(product_run(p));
    operand unguarded = matrix_clone(&p->c.view);
    for (int mode = 0; mode < COUNT(modes); mode++) {
        product guarded = *p;
        guarded.recipe.options.guard = modes[mode];
        assert_true(product_gives(&guarded, &unguarded.view));
    }
    operand_free(&unguarded);
}

typedef enum data_kind {
    CENTRED,
    SAME_SIGN,
    CONSTANT, /* every rounding error has one sign */
    CANCELLING,
    ALTERNATING, /* it cancels, but not within a lane */
    HUGE_VALUES,
    TINY_VALUES,
    SUBNORMAL,
    UNEVEN,
    MOSTLY_ZERO,
    DATA_KINDS
} data_kind;

static double draw(data_kind kind, bool is_a, int64_t step, int64_t k, uint64_t *random) {
    const double x = random_real(random), constant = is_a ? 0.1 : 0.7;
    switch (kind) {
    case SAME_SIGN: return fabs(x);
    case CONSTANT: return constant;
    case CANCELLING: return is_a && step >= k / 2 ? -constant : constant;
    case ALTERNATING: return is_a && step % 2 ? -constant : constant;
    case UNEVEN: return ldexp(x, (int)random_between(random, -12, 12));
    case MOSTLY_ZERO: return one_in(random, 10) ? x : 0;
    default: return x;
    }
}

static void fill(const product *p, data_kind kind, uint64_t *random) {
    const recipe *r = &p->recipe;
    const double root = r->c_type == FULMEN_F32 ? 1e15 : 1e150;
    double scale = kind == HUGE_VALUES ? root : kind == TINY_VALUES ? 1 / root : 1;
    if (kind == SUBNORMAL) scale = 1e-6 / root;
    if (r->a_type == FULMEN_F16 || r->b_type == FULMEN_F16) scale = fmin(fmax(scale, 1e-6), 1e4);
    for (int64_t s = 0; s < r->k; s++) {
        for (int64_t i = 0; i < r->m; i++)
            set_element(&p->a.view, i, s, scale * draw(kind, true, s, r->k, random));
        for (int64_t j = 0; j < r->n; j++)
            set_element(&p->b.view, s, j, scale * draw(kind, false, s, r->k, random));
    }
    matrix_rescale(&p->bias.view, scale * scale, 0);
    matrix_rescale(&p->old_c.view, scale * scale, 0);
}

/* The count is of all kernels together, so that it does not depend on the CPU. */
static void ten_thousand_random_cases(void **state) {
    (void)state;
    fulmen_kernel_info kernels[32];
    int count = 0;
    for (int i = 0; i < fulmen_kernel_count(); i++) {
        const fm_kernel *kernel = fm_kernels[i];
        if (fm_can_run(kernel, fm_get_settings()->cpu.features))
            kernels[count++] =
                (fulmen_kernel_info){.name = kernel->name, .type = kernel->unit->type};
    }
    kernels[count++] = (fulmen_kernel_info){.name = "reference", .type = FULMEN_F32};
    kernels[count++] = (fulmen_kernel_info){.name = "reference", .type = FULMEN_F64};
    uint64_t random = 4;
    for (int index = 0; index < (test_quick() ? 150 : 10000); index++) {
        const fulmen_kernel_info *kernel = &kernels[index % count];
        const bool is_large = index % 50 == 0 && !is_reference(kernel) && !test_quick();
        const shape_kind kind = (shape_kind)random_between(&random, 0, SHAPE_KINDS - 1);
        recipe r = random_recipe(kernel, kind, is_large ? 4000000 : 16000, &random);
        r.prepack = !is_reference(kernel) && one_in(&random, 4);
        if (one_in(&random, 4)) randomize_blocks(&r, &random);
        if (one_in(&random, 40)) r.alpha = 0;
        if (one_in(&random, 40)) r.k = 0;
        product p = product_create(r);
        fill(&p, (data_kind)random_between(&random, 0, DATA_KINDS - 1), &random);
        assert_no_alarm(&p);
        product_free(&p);
    }
}

/* One row and one column stand for all, which keeps the case small but not its sums. */
static void k_of_a_million(void **state) {
    static const data_kind kinds[] = {CENTRED, SAME_SIGN, CONSTANT, CANCELLING, ALTERNATING};
    const fulmen_kernel_info *kernel = *state;
    uint64_t random = kernel_seed(kernel, 1);
    product p = product_create(plain_recipe(kernel, 1, 1, test_quick() ? 5000 : 1000000));
    for (int i = 0; i < COUNT(kinds); i++) {
        fill(&p, kinds[i], &random);
        for (int variant = 0; variant < 3; variant++) {
            const int64_t rows = variant == 1 ? 3 : 1;
            double c[3];
            fulmen_matrix a = p.a.view, view = fulmen_dense(c, kernel->type, rows, 1);
            a.rows = rows, a.row_stride = 0;
            fulmen_options options = p.recipe.options;
            options.guard = variant == 1 ? FULMEN_GUARD_FAST : FULMEN_GUARD_FULL;
            options.kc = variant == 2 ? 65536 : 0;
            if (fulmen_matmul(1, &a, &p.b.view, 0, &view, &options) != FULMEN_OK)
                fail_msg("data %d, variant %d: %s", (int)kinds[i], variant, fulmen_last_error());
        }
    }
    product_free(&p);
}

/* A prepacked B is summed in one lane, with as many blocks as kc makes. */
static void biased_sums_in_any_order_and_rounding_mode(void **state) {
    static const int roundings[] = {FE_TONEAREST, FE_UPWARD, FE_TOWARDZERO};
    static const int64_t depths[] = {0, 1, 65536};
    uint64_t random = 2;
    product p = product_create(plain_recipe(*state, 1, 1, test_quick() ? 2000 : 100000));
    p.recipe.prepack = true;
    for (data_kind kind = CONSTANT; kind <= CANCELLING; kind++) {
        fill(&p, kind, &random);
        for (int i = 0; i < COUNT(roundings) * COUNT(depths); i++) {
            fulmen_guard_report report;
            p.recipe.options.kc = depths[i % COUNT(depths)];
            fesetround(roundings[i / COUNT(depths)]);
            const fulmen_status status = run_guarded(&p, FULMEN_GUARD_FULL, &report);
            fesetround(FE_TONEAREST);
            if (status != FULMEN_OK) fail_msg("case %d: %s", i, fulmen_last_error());
        }
    }
    product_free(&p);
}

static void the_check_raises_no_exception_flag(void **state) {
    need_float_flags();
    recipe r = plain_recipe(*state, 9, 9, 9);
    r.integers = true;
    product p = product_create(r);
    matrix_rescale(&p.a.view, r.c_type == FULMEN_F64 ? 0x1p900 : 1, 0); /* its squares overflow */
    for (int mode = 0; mode < COUNT(modes); mode++) {
        fulmen_guard_report report;
        feclearexcept(FE_ALL_EXCEPT);
        assert_int_equal(run_guarded(&p, modes[mode], &report), FULMEN_OK);
        assert_int_equal(fetestexcept(FE_OVERFLOW | FE_UNDERFLOW | FE_INVALID | FE_DIVBYZERO), 0);
    }
    product_free(&p);
}

int main(void) {
    const struct CMUnitTest once[] = {cmocka_unit_test(ten_thousand_random_cases)};
    const struct CMUnitTest on_each[] = {
        cmocka_unit_test(k_of_a_million),
        cmocka_unit_test(biased_sums_in_any_order_and_rounding_mode),
        cmocka_unit_test(the_check_raises_no_exception_flag),
    };
    const int failures = cmocka_run_group_tests(once, NULL, NULL);
    return run_on_each_kernel(on_each, COUNT(on_each), REGISTERED) || failures;
}
