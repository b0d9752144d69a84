/* The rules by which a call reaches a back end. */
#include "api/auto.h"
#include "api/check.h"
#include "api/run.h"
#include "base/error.h"
#include "gemm/gemm.h"
#include "gemm/strassen.h"
#include "gpu/gpu.h"
#include "guard/reference.h"
#include "profile/profiler.h"

#include <stdio.h>

void fm_run_on_cpu(const fm_call *call, fulmen_algorithm algorithm) {
    fulmen_profiler *profiler = call->profiler;
    if (profiler) fm_begin_call(profiler);
    int levels = algorithm == FULMEN_ALGORITHM_STRASSEN ? fm_strassen_levels(call) : 0;
    if (levels) {
        levels = fm_strassen(call, levels);
    } else if (call->kernel) {
        fm_gemm(call);
    } else {
        fm_meter *meter = fm_meter_of(profiler, 0);
        fm_resume(meter);
        const int64_t start = fm_start(meter);
        fm_reference_gemm(call);
        if (meter) fm_add_flat(meter, start, &call->product);
        fm_idle(meter);
    }
    if (call->outcome) call->outcome->levels = levels;
    if (!profiler) return;
    fm_end_call(profiler, call);
    fm_describe_levels(call, levels, profiler->plan, sizeof profiler->plan);
}

static fulmen_status run_on(fulmen_backend backend, const fm_call *call,
                            const fulmen_options *options) {
    if (call->outcome) call->outcome->backend = fm_backend_name(backend);
    if (backend != FULMEN_BACKEND_CPU) return fm_gpu_gemm(backend, call);
    fm_run_on_cpu(call, options->algorithm);
    return FULMEN_OK;
}

/* A GPU that fails has left C as it was, so the CPU can start from the beginning. */
static fulmen_status run_where_fastest(const fm_call *call, const fulmen_options *options) {
    fulmen_backend backend = FULMEN_BACKEND_CPU;
    FM_TRY(fm_choose_backend(call, options, &backend));
    if (run_on(backend, call, options) == FULMEN_OK) return FULMEN_OK;
    if (call->outcome)
        (void)snprintf(call->outcome->remark, sizeof call->outcome->remark,
                       "rerun after %s failed: %s", fm_backend_name(backend), fulmen_last_error());
    return run_on(FULMEN_BACKEND_CPU, call, options);
}

/* Failures on the way to a success are not the caller's, so its last message is put back. */
FM_NOINLINE static fulmen_status run_under_auto(const fm_call *call,
                                                const fulmen_options *options) {
    char before[400];
    const size_t length = strnlen(fulmen_last_error(), sizeof before - 1);
    memcpy(before, fulmen_last_error(), length);
    before[length] = '\0';
    FM_TRY(run_where_fastest(call, options));
    if (strcmp(before, fulmen_last_error()) != 0) fm_set_error("%s", before);
    return FULMEN_OK;
}

fulmen_status fm_run_on_backend(const fm_call *call, const fulmen_options *options) {
    if (options->backend == FULMEN_BACKEND_AUTO) return run_under_auto(call, options);
    return run_on(options->backend ? options->backend : FULMEN_BACKEND_CPU, call, options);
}
