/* Runs a test's product under the guard, through the API or below it. */
#ifndef TESTS_GUARD_GUARDED_H
#define TESTS_GUARD_GUARDED_H

#include "api/check.h"
#include "api/options.h"
#include "api/run.h"
#include "gemm/packed.h"
#include "support/cases.h"

static const fulmen_guard modes[] = {FULMEN_GUARD_FAST, FULMEN_GUARD_FULL};

/* Unlike product_run, it leaves C as it finds it, and a failure is no surprise. */
static inline fulmen_status run_guarded(const product *p, fulmen_guard mode,
                                        fulmen_guard_report *report) {
    const recipe *r = &p->recipe;
    fulmen_options options = r->options;
    fulmen_packed *packed = NULL;
    if (r->prepack) assert_int_equal(fulmen_pack(&p->b.view, &options, &packed), FULMEN_OK);
    *report = (fulmen_guard_report){.size = sizeof *report};
    options.guard = mode, options.guard_report = report, options.packed_b = packed;
    options.bias = r->bias ? p->bias.view.data : NULL;
    const fulmen_status status = fulmen_matmul(r->alpha, &p->a.view, packed ? NULL : &p->b.view,
                                               r->beta, &p->c.view, &options);
    fulmen_packed_free(packed);
    return status;
}

/* The call that the API would make of it, with B not prepacked. */
static inline fm_call call_of(const product *p) {
    const recipe *r = &p->recipe;
    fm_call call = {.product = {r->m, r->n, r->k, fm_operand_of(&p->a.view),
                                fm_operand_of(&p->b.view), fm_operand_of(&p->c.view), r->alpha,
                                r->beta},
                    .epilogue.activation = r->options.activation,
                    .batch.count = 1,
                    .cpu = &fm_get_settings()->cpu,
                    .kc = r->options.kc,
                    .team = fm_team_of(&r->options)};
    if (r->bias)
        call.epilogue.bias =
            (fm_operand){p->bias.view.data, 0, fm_size_of(r->c_type), r->c_type, 0};
    assert_int_equal(fm_choose_kernel(r->options.kernel, r->c_type, &call.kernel), FULMEN_OK);
    return call;
}

/* Makes the call use a prepacked B, which the caller frees. */
static inline fulmen_packed *prepack_for(fm_call *call, const product *p) {
    fulmen_packed *packed = NULL;
    assert_int_equal(fulmen_pack(&p->b.view, &p->recipe.options, &packed), FULMEN_OK);
    call->product.b = packed->panels;
    return packed;
}

static inline fulmen_options options_for(fulmen_guard mode, fulmen_guard_report *report) {
    *report = (fulmen_guard_report){.size = sizeof *report};
    fulmen_options options, given = {.size = sizeof given, .guard = mode, .guard_report = report};
    assert_int_equal(fm_read_options(&given, &options), FULMEN_OK);
    return options;
}

/* Each element becomes scale·x + shift. */
static inline void matrix_rescale(const fulmen_matrix *x, double scale, double shift) {
    for (int64_t i = 0; i < x->rows; i++)
        for (int64_t j = 0; j < x->cols; j++)
            set_element(x, i, j, scale * element(x, i, j) + shift);
}

/* Any types, layouts, scalars, epilogue and threads. */
static inline recipe random_recipe(const fulmen_kernel_info *kernel, shape_kind kind, int64_t work,
                                   uint64_t *random) {
    static const fulmen_type types[] = {FULMEN_F32, FULMEN_F32, FULMEN_F16, FULMEN_BF16};
    recipe r = random_shape(kernel, kind, work, random);
    if (kernel->type == FULMEN_F32) {
        r.a_type = types[random_between(random, 0, COUNT(types) - 1)];
        r.b_type = types[random_between(random, 0, COUNT(types) - 1)];
    }
    orient(&r, (int)random_between(random, 0, ORIENTATIONS - 1));
    randomize_scalars(&r, random);
    randomize_strides(&r, random);
    randomize_epilogue(&r, random);
    r.options.threads = (int)random_between(random, 1, 3);
    return r;
}

#endif
