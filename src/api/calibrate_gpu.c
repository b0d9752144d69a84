/* A device's attributes give its peaks where it has them. The rest is timed, on products that grow
 * only while they stay short, so that a slow device is soon done with. */
#include "api/calibrate.h"
#include "api/check.h"
#include "api/settings.h"
#include "base/arith.h"
#include "base/error.h"
#include "gpu/gpu.h"
#include "os/clock.h"
#include "os/memory.h"
#include "os/thread.h"
#include "plan/cost.h"

#include <stdio.h>

enum { BUFFERS = 3, SMALLEST_SIDE = 8, LARGEST_SIDE = 2048, RUNS = 3, LONG_NS = 3000000 };

typedef struct rig {
    const fm_gpu_backend *gpu;
    int64_t side; /* of the square of f32 that each buffer holds */
    fm_gpu_buffer *buffers[BUFFERS];
    void *host;
    fm_team team;
} rig;

static int64_t square_bytes(int64_t side) {
    return side * side * (int64_t)sizeof(float);
}

typedef fulmen_status trial(const rig *r, int64_t side);

static fulmen_status multiply(const rig *r, int64_t m, int64_t side) {
    const fm_gpu_product product = {m,
                                    side,
                                    side,
                                    {r->buffers[0], FULMEN_F32, side, false},
                                    {r->buffers[1], FULMEN_F32, side, false},
                                    {r->buffers[2], FULMEN_F32, side, false},
                                    .alpha = 1};
    FM_TRY(r->gpu->multiply(&product));
    return r->gpu->download(r->host, r->buffers[2], 16, &r->team);
}

static fulmen_status square_product(const rig *r, int64_t side) {
    return multiply(r, side, side);
}

static fulmen_status row_product(const rig *r, int64_t side) {
    return multiply(r, 1, side);
}

static fulmen_status whole_call(const rig *r, int64_t side) {
    FM_TRY(r->gpu->upload(r->buffers[0], r->host, square_bytes(side), &r->team));
    FM_TRY(r->gpu->upload(r->buffers[1], r->host, square_bytes(side), &r->team));
    return multiply(r, side, side);
}

static fulmen_status there_and_back(const rig *r, int64_t side) {
    FM_TRY(r->gpu->upload(r->buffers[2], r->host, square_bytes(side), &r->team));
    return r->gpu->download(r->host, r->buffers[2], square_bytes(side), &r->team);
}

/* The best of a few runs; the first may compile a kernel. */
static fulmen_status time_trial(const rig *r, trial *run, int64_t side, int64_t *ns) {
    *ns = INT64_MAX;
    for (int i = 0; i < RUNS; i++) {
        const int64_t start = fm_now();
        FM_TRY(run(r, side));
        *ns = fm_clamp(fm_now() - start, 1, *ns);
    }
    return FULMEN_OK;
}

/* Units of work in a nanosecond, for a trial that does `factor`·side^power of them. What the
 * smallest trial takes is overhead. */
static fulmen_status rate_of(const rig *r, trial *run, double factor, int power, double *rate) {
    int64_t overhead = 0, ns = 0, side = 32;
    FM_TRY(time_trial(r, run, SMALLEST_SIDE, &overhead));
    while (side < r->side && ns - overhead < LONG_NS) {
        side *= 2;
        FM_TRY(time_trial(r, run, side, &ns));
    }
    *rate = factor / (double)fm_max(ns - overhead, fm_ceil_div(ns, 4));
    for (int i = 0; i < power; i++)
        *rate *= (double)side;
    return FULMEN_OK;
}

static fulmen_status run_trials(rig *r, fulmen_backend backend, fulmen_gpu_roofs *roofs) {
    for (int i = 0; i < BUFFERS; i++) {
        FM_TRY(r->gpu->allocate(square_bytes(r->side), &r->buffers[i]));
        FM_TRY(r->gpu->upload(r->buffers[i], r->host, square_bytes(r->side), &r->team));
    }
    int64_t launch_ns = 0;
    FM_TRY(time_trial(r, whole_call, SMALLEST_SIDE, &launch_ns));
    roofs->launch_seconds = 1e-9 * (double)launch_ns;
    FM_TRY(rate_of(r, there_and_back, 2 * sizeof(float), 2, &roofs->link_gbps));
    if (roofs->memory_gbps == 0)
        FM_TRY(rate_of(r, row_product, sizeof(float), 2, &roofs->memory_gbps));
    if (roofs->gflops == 0)
        FM_TRY(rate_of(r, square_product, 2 / fm_gpu_efficiency(backend), 3, &roofs->gflops));
    return FULMEN_OK;
}

static fulmen_status measure(rig *r, fulmen_backend backend, fulmen_gpu_roofs *roofs) {
    FM_TRY(fm_gpu_enter(backend, &r->gpu));
    const fulmen_status status = run_trials(r, backend, roofs);
    for (int i = 0; i < BUFFERS; i++)
        if (r->buffers[i]) r->gpu->free(r->buffers[i]);
    return fm_gpu_leave(backend, status);
}

fulmen_status fm_calibrate_gpu(fulmen_backend backend, fulmen_gpu_roofs *roofs) {
    const fm_gpu_device *device = NULL;
    int count = 0;
    FM_TRY(fm_gpu_find(backend, &device, &count));
    const bool has_tensor_cores =
        backend == FULMEN_BACKEND_CUDA && device->pair_types & 1U << FULMEN_F16;
    /* No attribute gives their peak; the slowest of them double that of f32. */
    const double tensor_flops = 2 * device->f32_flops;
    *roofs = (fulmen_gpu_roofs){.size = sizeof *roofs,
                                .units = device->units,
                                .gflops = 1e-9 * device->f32_flops,
                                .tensor_gflops = has_tensor_cores ? 1e-9 * tensor_flops : 0,
                                .memory_gbps = 1e-9 * device->memory_bandwidth};
    (void)snprintf(roofs->name, sizeof roofs->name, "%.*s", (int)sizeof roofs->name - 1,
                   device->name);

    const fm_gpu_limits *most = &device->limits;
    rig r = {.side = LARGEST_SIDE, .team.threads = fm_get_settings()->threads};
    while (r.side > fm_min(most->m, fm_min(most->n, most->k)) ||
           square_bytes(r.side) > most->buffer_bytes)
        r.side /= 2;
    r.host = fm_allocate(square_bytes(r.side));
    if (!r.host) return FM_FAIL(FULMEN_OUT_OF_MEMORY, "out of memory for measuring the GPU");
    memset(r.host, 0, (size_t)square_bytes(r.side));
    const fulmen_status status = measure(&r, backend, roofs);
    fm_free(r.host);
    return status;
}

typedef struct finding {
    fm_once once;
    fulmen_status status;
    fulmen_gpu_roofs roofs;
    char error[200];
} finding;

static finding this_wgpu = {.once = FM_ONCE_INIT}, this_cuda = {.once = FM_ONCE_INIT};

static void record(fulmen_backend backend, finding *found) {
    found->status = fm_calibrate_gpu(backend, &found->roofs);
    (void)snprintf(found->error, sizeof found->error, "%s", fulmen_last_error());
}

static void record_wgpu(void) {
    record(FULMEN_BACKEND_WGPU, &this_wgpu);
}

static void record_cuda(void) {
    record(FULMEN_BACKEND_CUDA, &this_cuda);
}

fulmen_status fm_this_gpu(fulmen_backend backend, const fulmen_gpu_roofs **roofs) {
    finding *found = backend == FULMEN_BACKEND_CUDA ? &this_cuda : &this_wgpu;
    fm_run_once(&found->once, backend == FULMEN_BACKEND_CUDA ? record_cuda : record_wgpu);
    if (found->status != FULMEN_OK) return FM_FAIL(found->status, "%s", found->error);
    *roofs = &found->roofs;
    return FULMEN_OK;
}

fulmen_status fulmen_measure_gpu(fulmen_backend backend, fulmen_gpu_roofs *roofs) {
    if (backend != FULMEN_BACKEND_WGPU && backend != FULMEN_BACKEND_CUDA)
        return FM_INVALID("backend is %d; it must be FULMEN_BACKEND_WGPU or FULMEN_BACKEND_CUDA",
                          backend);
    fulmen_gpu_roofs found;
    FM_TRY(fm_calibrate_gpu(backend, &found));
    return fm_write_struct("roofs", roofs, &found, sizeof found);
}
