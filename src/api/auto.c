#include "api/auto.h"

#include "api/calibrate.h"
#include "api/check.h"
#include "base/error.h"
#include "gpu/gpu.h"
#include "plan/cost.h"

#include <stdio.h>

enum { TRIFLING_FLOPS = 1 << 16 }; /* a microsecond's worth, which a plan would only add to */

static fulmen_backend stay(const fm_call *call, const char *reason) {
    if (call->outcome)
        (void)snprintf(call->outcome->remark, sizeof call->outcome->remark, "%s", reason);
    return FULMEN_BACKEND_CPU;
}

/* Whether a modest CPU beats a GPU that takes time only to launch and to copy. */
static bool is_too_small(const fm_call *call, unsigned homes) {
    if (fm_flops_of(call) <= TRIFLING_FLOPS) return true;
    static const fulmen_gpu_roofs ideal = {.units = 1,
                                           .gflops = 1e9,
                                           .tensor_gflops = 1e9,
                                           .memory_gbps = 1e9,
                                           .link_gbps = 100,
                                           .launch_seconds = 10e-6};
    static const fulmen_cpu_roofs ideal_host = {.memory_gbps = 200, .core_memory_gbps = 200};
    const fm_gpu_use use = {FULMEN_BACKEND_CUDA, &ideal, homes != 0};
    const fulmen_cpu_roofs modest = fm_guess_cpu(call->team.threads);
    const fm_cost on_cpu = fm_cost_on_cpu(call, &modest),
                  on_gpu = fm_cost_on_gpu(call, &use, &ideal_host);
    return fm_seconds_of(&on_cpu) <= fm_seconds_of(&on_gpu);
}

/* A device that this CPU emulates cannot outrun it, so it is not worth measuring. */
static bool has_real_device(fulmen_backend backend, bool *has_software) {
    const fm_gpu_device *device = NULL;
    int count = 0;
    if (fm_gpu_find(backend, &device, &count) != FULMEN_OK) return false;
    *has_software |= device->kind == FULMEN_DEVICE_SOFTWARE;
    return device->kind != FULMEN_DEVICE_SOFTWARE;
}

typedef struct candidate {
    fulmen_backend backend;
    fm_cost cost;
} candidate;

static fulmen_backend settle(const fm_call *call, const candidate *cpu, const candidate *gpu) {
    const bool moves = fm_seconds_of(&gpu->cost) < fm_seconds_of(&cpu->cost);
    const candidate *first = moves ? gpu : cpu, *second = moves ? cpu : gpu;
    if (call->outcome)
        (void)snprintf(call->outcome->remark, sizeof call->outcome->remark,
                       "%s, bound by %s, should be %.1f times as fast as %s, bound by %s",
                       fm_backend_name(first->backend), fm_bound_of(&first->cost),
                       fm_seconds_of(&second->cost) / fm_seconds_of(&first->cost),
                       fm_backend_name(second->backend), fm_bound_of(&second->cost));
    return first->backend;
}

static fulmen_backend compare(const fm_call *call, const fm_hardware *hardware, unsigned homes) {
    static const fulmen_backend backends[] = {FULMEN_BACKEND_CUDA, FULMEN_BACKEND_WGPU};
    candidate best = {0};
    bool has_software = false;
    for (size_t i = 0; i < FM_COUNT(backends); i++) {
        fm_gpu_use use = {backends[i], NULL, homes >> backends[i] & 1};
        if (!hardware->is_given && !has_real_device(use.backend, &has_software)) continue;
        if (fm_gpu_in(hardware, use.backend, &use.gpu) != FULMEN_OK) continue;
        const fm_cost cost = fm_cost_on_gpu(call, &use, fm_cpu_in(hardware));
        if (!best.backend || fm_seconds_of(&cost) < fm_seconds_of(&best.cost))
            best = (candidate){use.backend, cost};
    }
    if (!best.backend)
        return stay(call, has_software ? "the only GPU is software that runs on this CPU"
                                       : "no GPU is available");
    const candidate cpu = {FULMEN_BACKEND_CPU, fm_cost_on_cpu(call, fm_cpu_in(hardware))};
    return settle(call, &cpu, &best);
}

fulmen_backend fm_fastest_backend(const fm_call *call, const fm_hardware *hardware,
                                  unsigned homes) {
    const fm_product *p = &call->product;
    if (p->k == 0 || p->alpha == 0) return stay(call, "there is nothing to multiply");
    if (fm_is_integer(p->b.type)) return stay(call, "only the CPU multiplies integers");
    if (fm_is_complex(p->c.type)) return stay(call, "only the CPU multiplies complex numbers");
    if (p->c.type != FULMEN_F32) return stay(call, "only the CPU sums in f64");
    if (!hardware->is_given && is_too_small(call, homes))
        return stay(call, "no GPU could repay its launch and its copies");

    /* A GPU that is missing is no failure of the call, so the caller's last error must survive. */
    char last_error[512];
    (void)snprintf(last_error, sizeof last_error, "%s", fulmen_last_error());
    const fulmen_backend backend = compare(call, hardware, homes);
    fm_set_error("%s", last_error);
    return backend;
}

fulmen_status fm_choose_backend(const fm_call *call, const fulmen_options *options,
                                fulmen_backend *backend) {
    fm_hardware hardware;
    FM_TRY(fm_read_hardware(options->hardware, &hardware));
    const fulmen_backend home = fm_gpu_home(call->packed);
    const fm_call there = fm_call_on(&hardware, call, options);
    *backend = fm_fastest_backend(&there, &hardware, home == FULMEN_BACKEND_CPU ? 0 : 1U << home);
    return FULMEN_OK;
}
