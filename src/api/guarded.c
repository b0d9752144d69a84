#include "api/check.h"
#include "api/run.h"
#include "api/spelled_out.h"
#include "base/error.h"
#include "gemm/packed.h"
#include "guard/guard.h"
#include "guard/integer.h"
#include "guard/rounded.h"
#include "guard/triangle.h"
#include "os/memory.h"
#include "plan/plan.h"

typedef struct request {
    const fm_call *call;
    const fulmen_options *options;
} request;

static fm_author author_of(const fm_call *call, const fm_outcome *outcome) {
    const char *backend = outcome->backend;
    if (backend && strcmp(backend, "cpu") != 0) return (fm_author){backend, call->product.k, 0};
    if (!call->kernel) return (fm_author){"reference", call->product.k, 0};
    fm_summation summation;
    fm_choose_summation(call, &summation);
    return (fm_author){call->kernel->name, call->is_gemv ? call->product.k : summation.kc,
                       outcome->levels};
}

static fulmen_status run_without_activation(const void *context, fm_author *author) {
    const request *r = context;
    fm_outcome outcome = {0};
    fm_call call = *r->call;
    call.epilogue.activation = FULMEN_IDENTITY;
    if (!call.outcome) call.outcome = &outcome;
    if (author->levels) {
        static const char remark[] = "rerun, since the guard turned down Strassen's result";
        memcpy(call.outcome->remark, remark, sizeof remark);
        fm_run_on_cpu(&call, FULMEN_ALGORITHM_CLASSICAL);
    } else {
        FM_TRY(fm_run_on_backend(&call, r->options));
    }
    *author = author_of(&call, call.outcome);
    return FULMEN_OK;
}

static fulmen_status write_report(const fulmen_options *options,
                                  const fulmen_guard_report *report) {
    if (!options->guard_report) return FULMEN_OK;
    return fm_write_struct("options.guard_report", options->guard_report, report, sizeof *report);
}

/* A GPU would not round A, so the choice is not left to `auto`. */
FM_NOINLINE static fulmen_status guard_rounded(const fm_call *call, const fulmen_options *options,
                                               fulmen_guard_report *report) {
    fulmen_options on_cpu = *options;
    on_cpu.backend = FULMEN_BACKEND_CPU;
    fm_call expected;
    void *rounded = fm_round_call(call, &expected);
    if (!rounded)
        return FM_FAIL(FULMEN_OUT_OF_MEMORY, "the guard cannot get memory for a rounded copy of a");
    fulmen_status status = fm_guard(&expected, options, fm_slot_of(call->packed),
                                    run_without_activation, &(request){call, &on_cpu}, report);
    fm_free(rounded);
    return status;
}

fulmen_status fm_run_guarded(const fm_call *call, const fulmen_options *options) {
    if (options->guard <= FULMEN_GUARD_OFF) return fm_run_on_backend(call, options);
    fulmen_guard_report report = {0};
    FM_TRY(write_report(options, &report)); /* a bad size is refused before C is touched */
    const bool rounds =
        call->kernel && call->kernel->family->round_a && call->product.k &&
        call->product.alpha != 0 &&
        (options->backend == FULMEN_BACKEND_CPU || options->backend == FULMEN_BACKEND_AUTO);
    const request r = {call, options};
    fulmen_status status;
    if (fm_is_integer(call->product.b.type))
        status = fm_guard_integers(call, options, fm_run_on_backend, &report);
    else if (rounds)
        status = guard_rounded(call, options, &report);
    else if (fm_is_structured(call) || (call->half && !fm_is_x_times_xt(&call->product)))
        status = fm_guard_spelled_out(call, options, &report);
    else if (call->half)
        status = fm_guard_triangle(call, options, run_without_activation, &r, &report);
    else
        status =
            fm_guard(call, options, fm_slot_of(call->packed), run_without_activation, &r, &report);
    if (report.fault) FM_TRY(write_report(options, &report));
    return status;
}
