/* The guard under a caller that traps, flushes subnormal numbers or rounds in one direction. */
#include "guard/guard.h"
#include "guard/guarded.h"
#include "os/float_mode.h"

#include <float.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

enum { TRAPS = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW };

typedef struct float_mode {
    bool flushes_inputs, flushes_results;
    int rounding;
} float_mode;

static const float_mode float_modes[] = {
    {true, true, FE_TONEAREST}, {true, false, FE_TONEAREST}, {false, true, FE_TONEAREST},
    {false, false, FE_UPWARD},  {false, false, FE_DOWNWARD}, {false, false, FE_TOWARDZERO},
    {true, true, FE_UPWARD},
};

static void enter(float_mode mode) {
    fesetround(mode.rounding);
    fm_float_state state = fm_get_float_state();
#if defined(__x86_64__)
    state.mode |= (mode.flushes_inputs ? 0x40 : 0) | (mode.flushes_results ? 0x8000 : 0);
#elif defined(__aarch64__)
    if (mode.flushes_inputs || mode.flushes_results) state.mode |= 1 << 24;
#endif
    fm_set_float_state(state);
}

static int leave(void **state) {
    (void)state;
    return fesetenv(FE_DFL_ENV);
}

/* Most Arm cores cannot trap. The tests then still see the flags. */
static void trap(int exceptions) {
    feclearexcept(FE_ALL_EXCEPT);
    (void)feenableexcept(exceptions);
}

static double least_normal(fulmen_type type) {
    return type == FULMEN_F64 ? DBL_MIN : type == FULMEN_F16 ? 0x1p-14 : FLT_MIN;
}

typedef enum smallness {
    SMALL_A,
    SMALL_B,
    SMALL_TERMS,
    VANISHING_TERMS,
    SMALL_C,
    SMALL_SCALARS,
    SMALLNESSES
} smallness;

/* Puts one part of the product around the least normal number, or far below it. */
static void shrink(product *p, smallness kind, uint64_t *random) {
    recipe *r = &p->recipe;
    const int shift = (int)random_between(random, -4, 4);
    const double least = least_normal(r->c_type), near = ldexp(least, shift);
    double a = 1, b = 1, c = 0;
    if (kind == SMALL_A) a = ldexp(least_normal(r->a_type), shift), b = 0x1p14;
    if (kind == SMALL_B) b = ldexp(least_normal(r->b_type), shift), a = 0x1p14;
    if (kind == SMALL_TERMS) a = b = sqrt(near), c = near;
    if (kind == VANISHING_TERMS) a = b = 0x1p-30 * sqrt(near);
    if (kind == SMALL_C) a = 0, c = near, r->beta = 0x1p40;
    if (kind == SMALL_SCALARS) r->alpha = r->beta = near, a = b = 0x1p14, c = 0x1p28;
    matrix_rescale(&p->a.view, a, 0), matrix_rescale(&p->b.view, b, 0);
    matrix_rescale(&p->old_c.view, c, 0), matrix_rescale(&p->bias.view, fmin(c, near), 0);
}

static product small_product(const fulmen_kernel_info *kernel, int index, uint64_t *random) {
    recipe r = random_recipe(kernel, (shape_kind)(index % SHAPE_KINDS), test_quick() ? 3000 : 10000,
                             random);
    r.prepack = one_in(random, 4) && !is_reference(kernel);
    r.a.repeat_rows = r.a.repeat_cols = r.b.repeat_rows = r.b.repeat_cols = false;
    const smallness kind = (smallness)(index % SMALLNESSES);
    if (kind == SMALL_C || kind == SMALL_SCALARS) r.beta = 1; /* or the old C would be NaN */
    product p = product_create(r);
    shrink(&p, kind, random);
    return p;
}

/* The result must pass, with the bits, the mode and the flags of an unguarded call. */
static void assert_passes_unseen(const product *p, fulmen_guard guard, float_mode mode) {
    fulmen_status statuses[2];
    fm_float_state states[2];
    int flags[2], roundings[2];
    operand unguarded = {0};
    for (int guards = 0; guards < 2; guards++) {
        fulmen_guard_report report;
        product_reset(p);
        feclearexcept(FE_ALL_EXCEPT);
        enter(mode);
        statuses[guards] = run_guarded(p, guards ? guard : FULMEN_GUARD_OFF, &report);
        states[guards] = fm_get_float_state();
        flags[guards] = fetestexcept(TRAPS), roundings[guards] = fegetround();
        leave(NULL);
        if (!guards) unguarded = matrix_clone(&p->c.view);
    }
    if (statuses[0] || statuses[1]) {
        product_print(p);
        fail_msg("flushing %d %d, rounding %d: %s", mode.flushes_inputs, mode.flushes_results,
                 mode.rounding, fulmen_last_error());
    }
    /* The reference kernel works in long double, which flushes nothing. Under the guard it reads C
     * back for the activation, and that does flush. */
    const bool may_differ = strcmp(p->recipe.options.kernel, "reference") == 0 &&
                            p->recipe.options.activation &&
                            (mode.flushes_inputs || mode.flushes_results);
    assert_true(may_differ || matrix_same_bits(&unguarded.view, &p->c.view));
    assert_true(states[0].mode == states[1].mode && flags[0] == flags[1] &&
                roundings[0] == roundings[1]);
    operand_free(&unguarded);
}

static void small_numbers_raise_no_alarm(void **state) {
    uint64_t random = kernel_seed(*state, 1);
    for (int i = 0; i < SMALLNESSES * COUNT(float_modes) * (test_quick() ? 1 : 5); i++) {
        product p = small_product(*state, i, &random);
        assert_passes_unseen(&p, modes[random_between(&random, 0, 1)],
                             float_modes[i % COUNT(float_modes)]);
        product_free(&p);
    }
}

/* The first term is 1. Rounding upward, each of the others adds a whole unit in the last place. */
static void directed_rounding_may_err_twice_as_far(void **state) {
    const fulmen_kernel_info *kernel = *state;
    if (kernel->type != FULMEN_F32) skip();
    product p = product_create(plain_recipe(kernel, 3, 1, 60000));
    p.recipe.options.kc = 1;
    matrix_fill(&p.a.view, 1), matrix_fill(&p.b.view, 0x1p-40);
    set_element(&p.b.view, 0, 0, 1);
    assert_passes_unseen(&p, FULMEN_GUARD_FULL, (float_mode){.rounding = FE_UPWARD});
    product_free(&p);
}

/* To the product they are then zero, so it reads neither A nor the old C, which are all NaN. */
static void subnormal_scalars_leave_operands_unread(void **state) {
    (void)state;
    const fulmen_kernel_info kernel = default_kernel(FULMEN_F64);
    product p = product_create(plain_recipe(&kernel, 20, 20, 20));
    matrix_fill(&p.a.view, NAN);
    p.recipe.alpha = p.recipe.beta = DBL_MIN / 2;
    enter(float_modes[0]);
    if (!fm_rules_of(fm_get_float_state()).flushes_inputs) skip();
    leave(NULL);
    assert_passes_unseen(&p, FULMEN_GUARD_FAST, float_modes[0]);
    product_free(&p);
}

/* A, its block's scale, the terms and the sum become subnormal one after another. */
static void small_int8_activations_raise_no_alarm(void **state) {
    const fulmen_kernel_info *kernel = *state;
    if (kernel->type != FULMEN_F32) skip();
    enum { K = 32 };
    struct {
        uint16_t scale;
        int8_t codes[K];
    } block;
    float a[K], c = 0;
    const fulmen_matrix x = fulmen_dense(a, FULMEN_F32, 1, K),
                        y = {&block, FULMEN_Q8_0, K, 1, 1, K},
                        z = fulmen_dense(&c, FULMEN_F32, 1, 1);
    const fulmen_options options = {.size = sizeof options,
                                    .kernel = kernel->name,
                                    .precision = FULMEN_PRECISION_INT8,
                                    .guard = FULMEN_GUARD_FULL};
    uint64_t random = 1;
    for (int i = 0; i < 40 * COUNT(float_modes); i++) {
        block.scale = one_in(&random, 2) ? 0x0400 : 0x5c00; /* 2^-14 or 2^8 */
        for (int s = 0; s < K; s++) {
            a[s] = (float)ldexp(random_real(&random), -100 - i % 40);
            block.codes[s] = (int8_t)random_between(&random, -127, 127);
        }
        enter(float_modes[i / 40]);
        const fulmen_status status = fulmen_matmul(1, &x, &y, 0, &z, &options);
        leave(NULL);
        if (status != FULMEN_OK) fail_msg("case %d: %s", i, fulmen_last_error());
    }
}

typedef struct fault {
    const product *p;
    int64_t row, col;
    operand wrong; /* one element */
} fault;

static fulmen_status run_with_fault(const void *context, fm_author *author) {
    const fault *f = context;
    fulmen_guard_report report;
    const fulmen_status status = run_guarded(f->p, FULMEN_GUARD_OFF, &report);
    memcpy(element_at(&f->p->c.view, f->row, f->col), f->wrong.view.data,
           type_size(f->wrong.view.type));
    *author = (fm_author){"faulty", f->p->recipe.k, 0};
    return status;
}

/* The fault is 1% of a typical element, among numbers of any size, some of them subnormal. */
static void a_real_fault_is_still_found(void **state) {
    const fulmen_kernel_info *kernel = *state;
    uint64_t random = kernel_seed(kernel, 2);
    for (int i = 0; i < 4 * COUNT(float_modes); i++) {
        const double least = least_normal(kernel->type), scale = i % 2 ? 1 : 0x1p20 * least;
        product p = product_create(plain_recipe(kernel, 9, 20, 36));
        matrix_rescale(&p.a.view, scale, 0);
        for (int64_t row = 0; row < 9; row++)
            set_element(&p.a.view, row, row, least / 2);
        assert_true(product_run(&p));
        fault f = {&p, random_between(&random, 0, 8), random_between(&random, 0, 19),
                   operand_create(kernel->type, 1, 1, (layout){0}, ON_HEAP)};
        set_element(&f.wrong.view, 0, 0, element(&p.c.view, f.row, f.col) + 0.02 * scale);
        fulmen_guard_report report;
        const fulmen_options options = options_for(modes[i / 2 % 2], &report);
        const fm_call call = call_of(&p);
        enter(float_modes[i / 4]);
        trap(TRAPS);
        const fulmen_status status = fm_guard(&call, &options, NULL, run_with_fault, &f, &report);
        leave(NULL);
        assert_int_equal(status, FULMEN_WRONG_RESULT);
        assert_true(report.fault == FULMEN_FAULT_DIVERGED && report.row == f.row &&
                    report.col == f.col);
        operand_free(&f.wrong);
        product_free(&p);
    }
}

/* In f64 the squares of these overflow. A quiet NaN, which no product traps on, is reported. */
static void huge_numbers_and_nans_spring_no_trap(void **state) {
    const fulmen_kernel_info *kernel = *state;
    for (int i = 0; i < 8; i++) {
        recipe r = i < 4 ? plain_recipe(kernel, 3, 3, 3) : plain_recipe(kernel, 400, 330, 2);
        if (i >= 4 && (test_quick() || is_reference(kernel))) break;
        r.options.threads = 2;
        product p = product_create(r);
        matrix_rescale(&p.a.view, kernel->type == FULMEN_F64 ? 1e160 : 1e30, 0);
        const bool has_nan = i / 2 % 2;
        if (has_nan) set_element(&p.a.view, r.m - 1, 1, NAN);
        fulmen_guard_report report;
        trap(TRAPS);
        const int trapped = fegetexcept();
        const fulmen_status status = run_guarded(&p, modes[i % 2], &report);
        assert_true(fegetexcept() == trapped && !fetestexcept(TRAPS));
        leave(NULL);
        assert_int_equal(status, has_nan ? FULMEN_WRONG_RESULT : FULMEN_OK);
        product_free(&p);
    }
}

typedef struct tasks {
    int count;
    void (*task)(void *, int);
    void *job;
} tasks;

static void *run_with_every_trap(void *argument) {
    const tasks *t = argument;
    trap(FE_ALL_EXCEPT);
    for (int i = 0; i < t->count; i++)
        t->task(t->job, i);
    return leave(NULL) ? argument : NULL;
}

static void for_with_every_trap(void *host, int count, void (*task)(void *, int), void *job) {
    ++*(int *)host;
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_with_every_trap, &(tasks){count, task, job}) ||
        pthread_join(thread, NULL))
        abort();
}

/* Every element goes to the judge, whose long double is inexact on nearly each. */
static void a_workers_own_traps_do_not_apply(void **state) {
    (void)state;
    const fulmen_kernel_info kernel = default_kernel(FULMEN_F64);
    int uses = 0;
    recipe r = plain_recipe(&kernel, 70, 8, 600);
    r.options.threads = 2, r.options.parallel_for = for_with_every_trap,
    r.options.parallel_host = &uses;
    product p = product_create(r);
    matrix_rescale(&p.a.view, 1e160, 0);
    fulmen_guard_report report;
    assert_int_equal(run_guarded(&p, FULMEN_GUARD_FULL, &report), FULMEN_OK);
    assert_true(uses > 0);
    product_free(&p);
}

static fulmen_status raise_underflow(const void *context, fm_author *author) {
    (void)context;
    *author = (fm_author){"none", 1, 0};
    volatile double least = DBL_MIN;
    least = least / 3;
    return FULMEN_OK;
}

/* C is all NaN, so the judge runs and the message is written. */
static void the_flags_are_those_of_the_caller_and_the_product(void **state) {
    (void)state;
    const fulmen_kernel_info kernel = default_kernel(FULMEN_F64);
    product p = product_create(plain_recipe(&kernel, 5, 5, 5));
    matrix_rescale(&p.a.view, 1e200, 0), matrix_rescale(&p.b.view, 1e200, 0);
    fulmen_guard_report report;
    const fulmen_options options = options_for(FULMEN_GUARD_FAST, &report);
    const fm_call call = call_of(&p);
    feclearexcept(FE_ALL_EXCEPT);
    feraiseexcept(FE_DIVBYZERO);
    assert_int_equal(fm_guard(&call, &options, NULL, raise_underflow, NULL, &report),
                     FULMEN_WRONG_RESULT);
    assert_int_equal(fetestexcept(FE_ALL_EXCEPT), FE_DIVBYZERO | FE_UNDERFLOW | FE_INEXACT);
    product_free(&p);
}

int main(void) {
    const struct CMUnitTest once[] = {
        cmocka_unit_test_teardown(subnormal_scalars_leave_operands_unread, leave),
        cmocka_unit_test_teardown(a_workers_own_traps_do_not_apply, leave),
        cmocka_unit_test_teardown(the_flags_are_those_of_the_caller_and_the_product, leave),
    };
    const struct CMUnitTest on_each[] = {
        cmocka_unit_test_teardown(small_numbers_raise_no_alarm, leave),
        cmocka_unit_test_teardown(directed_rounding_may_err_twice_as_far, leave),
        cmocka_unit_test_teardown(small_int8_activations_raise_no_alarm, leave),
        cmocka_unit_test_teardown(a_real_fault_is_still_found, leave),
        cmocka_unit_test_teardown(huge_numbers_and_nans_spring_no_trap, leave),
    };
    const int failures = cmocka_run_group_tests(once, NULL, NULL);
    return run_on_each_kernel(on_each, COUNT(on_each), REGISTERED_AND_REFERENCE) || failures;
}
