/* The entry that predicts. */
#include "api/arguments.h"
#include "api/auto.h"
#include "api/check.h"
#include "api/integers.h"
#include "api/options.h"
#include "api/settings.h"
#include "base/error.h"
#include "gpu/gpu.h"
#include "plan/cost.h"
#include "plan/describe.h"

#include <inttypes.h>
#include <stdio.h>

static fulmen_status check_operands(const fulmen_matrix *a, const fulmen_matrix *b,
                                    const fulmen_matrix *c) {
    if (!a || !b || !c) return FM_INVALID("%s is NULL", !a ? "a" : !b ? "b" : "c");
    FM_TRY(fm_check_view("a", a, false));
    FM_TRY(fm_check_view("b", b, false));
    FM_TRY(fm_check_view("c", c, false));
    if (a->cols != b->rows || c->rows != a->rows || c->cols != b->cols || !c->rows || !c->cols ||
        !a->cols)
        return FM_INVALID("a is %" PRId64 "x%" PRId64 ", b is %" PRId64 "x%" PRId64
                          " and c is %" PRId64 "x%" PRId64
                          "; they must be MxK, KxN and MxN, and none empty",
                          a->rows, a->cols, b->rows, b->cols, c->rows, c->cols);
    if (!fm_can_multiply(a->type, b->type, c->type))
        return FM_INVALID("%s times %s cannot give a c.type of %s", fm_types[a->type].name,
                          fm_types[b->type].name, fm_types[c->type].name);
    if (fm_is_complex(c->type))
        return FM_FAIL(FULMEN_UNSUPPORTED,
                       "c.type is %s; there are no predictions for complex types",
                       fm_types[c->type].name);
    return FULMEN_OK;
}

static fulmen_status make_call(const fulmen_matrix *a, const fulmen_matrix *b, double beta,
                               const fulmen_matrix *c, bool is_packed, const fulmen_options *o,
                               fm_call *call) {
    FM_TRY(check_operands(a, b, c));
    *call = (fm_call){.product = {c->rows, c->cols, a->cols, fm_operand_of(a), fm_operand_of(b),
                                  fm_operand_of(c), 1, beta},
                      .batch.count = o->batch ? o->batch : 1,
                      .cpu = &fm_get_settings()->cpu,
                      .team = fm_team_of(o)};
    call->mc = o->mc, call->kc = o->kc, call->nc = o->nc;
    FM_TRY(fm_choose_kernel(o->kernel, fm_named_type(b->type), &call->kernel));
    call->kernel = fm_running_kernel(call->kernel, b->type, o->precision);
    FM_TRY(fm_use_integer_options(o, c, false, call));
    if (o->batch > 1) {
        FM_TRY(fm_check_batch_stride("batch_stride_a", a, o->batch, o->batch_stride_a,
                                     &call->batch.a));
        FM_TRY(fm_check_batch_stride("batch_stride_b", b, o->batch,
                                     is_packed ? 0 : o->batch_stride_b, &call->batch.b));
        FM_TRY(fm_check_batch_stride("batch_stride_c", c, o->batch, o->batch_stride_c,
                                     &call->batch.c));
    }
    return fm_check_output(c, o->batch, o->batch_stride_c);
}

static void pack_b(fm_call *call) {
    fm_product *p = &call->product;
    const fm_kernel *kernel = call->kernel;
    if (kernel) p->b = kernel->family->prepacker->layout(kernel, p->b.type, p->k, p->n);
}

/* Also describes the plan. */
static fulmen_status cost_on(const fm_call *call, const fm_hardware *hardware, bool is_resident,
                             fulmen_prediction *found, fm_cost *cost) {
    if (found->backend == FULMEN_BACKEND_CPU) {
        *cost = fm_cost_on_cpu(call, fm_cpu_in(hardware));
        fm_describe_cpu_run(call, found->plan, sizeof found->plan);
        return FULMEN_OK;
    }
    const fulmen_type sums = fm_summed_as(call->product.b.type);
    if (sums != FULMEN_F32)
        return FM_FAIL(FULMEN_UNSUPPORTED, "the %s back end does not sum in %s",
                       fm_backend_name(found->backend), fm_types[sums].name);
    fm_gpu_use use = {found->backend, NULL, is_resident};
    FM_TRY(fm_gpu_in(hardware, found->backend, &use.gpu));
    *cost = fm_cost_on_gpu(call, &use, fm_cpu_in(hardware));
    fm_describe_gpu_use(call, &use, found->plan, sizeof found->plan);
    return FULMEN_OK;
}

fulmen_status fulmen_predict(const fulmen_matrix *a, const fulmen_matrix *b, double beta,
                             const fulmen_matrix *c, fulmen_placement placement,
                             const fulmen_options *given, fulmen_prediction *prediction) {
    fulmen_options options;
    fm_hardware hardware;
    fm_call call;
    FM_TRY(fm_read_options(given, &options));
    FM_TRY(fm_check_range("placement", (int)placement, FULMEN_B_RESIDENT));
    FM_TRY(fm_read_hardware(options.hardware, &hardware));
    FM_TRY(make_call(a, b, beta, c, placement != FULMEN_B_PLAIN, &options, &call));
    fm_outcome outcome = {.remark = "it was asked for"};
    call = fm_call_on(&hardware, &call, &options);
    call.outcome = &outcome;
    if (placement != FULMEN_B_PLAIN) pack_b(&call);

    const bool is_resident = placement == FULMEN_B_RESIDENT;
    fulmen_prediction found = {
        .backend = options.backend, .flops = fm_flops_of(&call), .bytes = fm_bytes_of(&call)};
    if (found.backend == FULMEN_BACKEND_AUTO)
        found.backend = fm_fastest_backend(&call, &hardware, is_resident ? ~0U : 0);
    (void)snprintf(found.reason, sizeof found.reason, "%s", outcome.remark);
    fm_cost cost;
    FM_TRY(cost_on(&call, &hardware, is_resident, &found, &cost));
    found.bound = fm_bound_of(&cost);
    found.seconds = fm_seconds_of(&cost);
    found.compute_seconds = cost.compute, found.memory_seconds = cost.memory;
    found.transfer_seconds = cost.transfer, found.launch_seconds = cost.launch;
    found.roof_gflops = cost.roof_gflops, found.roof_gbps = cost.roof_gbps;
    return fm_write_struct("prediction", prediction, &found, sizeof found);
}
