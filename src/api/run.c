#include "api/run.h"

#include "base/error.h"
#include "gemm/strassen.h"
#include "os/cancel.h"
#include "profile/profiler.h"
#include "profile/summary.h"

#include <stdio.h>

FM_NOINLINE static void print_call(const fm_call *call, const fulmen_options *options,
                                   fulmen_status status, double flops, int64_t nanoseconds) {
    static const char *const guards[] = {"", "", ", fast guard", ", full guard"};
    char shape[FM_SHAPE_TEXT], plan[FM_PLAN_TEXT];
    const fm_outcome *outcome = call->outcome;
    fm_describe_shape(call, shape, sizeof shape);
    if (strcmp(outcome->backend, "cpu") == 0)
        fm_describe_levels(call, outcome->levels, plan, sizeof plan);
    else
        (void)snprintf(plan, sizeof plan, "%s", outcome->backend);
    fm_print_line("%s: %.3f us, %.1f GFLOP/s%s; %s%s%s%s", shape, (double)nanoseconds * 1e-3,
                  flops / (double)fm_max(nanoseconds, 1), status == FULMEN_OK ? "" : ", failed",
                  plan, guards[options->guard], *outcome->remark ? "; " : "", outcome->remark);
}

static fulmen_status run_traced(const fm_call *call, const fulmen_options *options) {
    const fm_verbosity verbosity = fm_get_settings()->verbosity;
    if (verbosity == FM_QUIET) return fm_run_guarded(call, options);
    fm_outcome outcome = {.backend = "cpu"};
    fm_call traced = *call;
    traced.outcome = &outcome;
    const int64_t start = fm_now();
    const fulmen_status status = fm_run_guarded(&traced, options);
    const int64_t nanoseconds = fm_now() - start;
    const fm_product *p = &call->product;
    const double elements = (double)p->m * (call->half ? (double)(p->n + 1) / 2 : (double)p->n);
    const double each = fm_is_complex(p->c.type) ? 8 : 2;
    const double flops =
        each * elements * (double)(fm_has_sums(call) ? p->k : 0) * (double)call->batch.count;
    if (verbosity == FM_SUMMARY)
        fm_add_to_summary(call, flops, nanoseconds);
    else
        print_call(&traced, options, status, flops, nanoseconds);
    return status;
}

fulmen_status fm_run_call(const fm_call *call, const fulmen_options *options) {
    if (!call->profiler) return run_traced(call, options);
    if (atomic_exchange(&call->profiler->is_busy, true))
        return FM_INVALID("options.profiler is in use by another call; give each thread its own");
    const int cancel_state = fm_disable_cancel(); /* the trace prints */
    const fulmen_status status = run_traced(call, options);
    call->profiler->is_busy = false;
    fm_restore_cancel(cancel_state);
    return status;
}
