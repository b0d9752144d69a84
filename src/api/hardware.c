#include "api/hardware.h"

#include "api/calibrate.h"
#include "api/check.h"
#include "base/arith.h"
#include "base/error.h"
#include "gpu/gpu.h"
#include "kernel/family/integer.h"

typedef struct figure {
    const char *name;
    double value, least, most;
} figure;

/* Within these, no prediction overflows. */
static const double least_rate = 1e-6, most_rate = 1e12, most_bytes = 1e12;

static fulmen_status check_figures(const char *part, const figure *figures, size_t count) {
    for (const figure *f = figures; f < figures + count; f++)
        if (!(f->value >= f->least && f->value <= f->most))
            return FM_INVALID("%s.%s is %g; it must be from %g to %g", part, f->name, f->value,
                              f->least, f->most);
    return FULMEN_OK;
}

static int64_t bits_of(const fm_kernel *kernel) {
    return 8 * fm_size_of(kernel->unit->type) * kernel->unit->lanes;
}

/* The best that is no wider. Every build has a portable kernel, which is narrow enough. */
static const fm_kernel *kernel_for(fulmen_type type, int64_t vector_bits) {
    int i = 0;
    while (fm_kernels[i]->unit->type != type || bits_of(fm_kernels[i]) > vector_bits)
        i++;
    return fm_kernels[i];
}

static fulmen_status read_cpu(const char *part, const fulmen_cpu_roofs *given,
                              fulmen_cpu_roofs *cpu) {
    FM_TRY(fm_read_struct(part, cpu, sizeof *cpu, given));
    if (!given) return FULMEN_OK;
    const figure figures[] = {{"threads", (double)cpu->threads, 1, FULMEN_MAX_THREADS},
                              {"vector_bits", (double)cpu->vector_bits, 128, 2048},
                              {"l2_bytes", (double)cpu->l2_bytes, 1024, most_bytes},
                              {"l3_bytes", (double)cpu->l3_bytes, 0, most_bytes},
                              {"gflops", cpu->gflops, least_rate, most_rate},
                              {"l2_gbps", cpu->l2_gbps, least_rate, most_rate},
                              {"l3_gbps", cpu->l3_gbps, least_rate, most_rate},
                              {"memory_gbps", cpu->memory_gbps, least_rate, most_rate},
                              {"core_memory_gbps", cpu->core_memory_gbps, least_rate, most_rate}};
    FM_TRY(check_figures(part, figures, FM_COUNT(figures)));
    /* If this build has no kernel that wide, the nearest stands in, at the same peak. */
    cpu->vector_bits = bits_of(kernel_for(FULMEN_F32, cpu->vector_bits));
    return FULMEN_OK;
}

static fulmen_status read_gpu(const char *part, const fulmen_gpu_roofs *given,
                              fulmen_gpu_roofs *gpu) {
    FM_TRY(fm_read_struct(part, gpu, sizeof *gpu, given));
    if (!given) return FULMEN_OK;
    const figure figures[] = {
        {"units", (double)gpu->units, 0, 1e6},
        {"gflops", gpu->gflops, least_rate, most_rate},
        {"tensor_gflops", gpu->tensor_gflops, gpu->tensor_gflops > 0 ? least_rate : 0, most_rate},
        {"memory_gbps", gpu->memory_gbps, least_rate, most_rate},
        {"link_gbps", gpu->link_gbps, least_rate, most_rate},
        {"launch_seconds", gpu->launch_seconds, 0, 1000}};
    return check_figures(part, figures, FM_COUNT(figures));
}

fulmen_status fm_read_hardware(const fulmen_hardware *given, fm_hardware *hardware) {
    fulmen_hardware parts;
    FM_TRY(fm_read_struct("hardware", &parts, sizeof parts, given));
    hardware->is_given = given != NULL;
    FM_TRY(read_cpu("hardware.cpu", parts.cpu, &hardware->cpu));
    hardware->caches =
        (fm_cpu){.l2_bytes = hardware->cpu.l2_bytes, .l3_bytes = hardware->cpu.l3_bytes};
    FM_TRY(read_gpu("hardware.wgpu", parts.wgpu, &hardware->wgpu));
    return read_gpu("hardware.cuda", parts.cuda, &hardware->cuda);
}

fm_call fm_call_on(const fm_hardware *hardware, const fm_call *call,
                   const fulmen_options *options) {
    const fulmen_cpu_roofs *cpu = &hardware->cpu;
    fm_call moved = *call;
    if (!cpu->size) return moved;
    moved.cpu = &hardware->caches;
    moved.team.threads =
        (int)(options->threads ? fm_min(options->threads, cpu->threads) : cpu->threads);
    if (options->kernel) return moved;
    fm_product *p = &moved.product;
    if (fm_is_integer(p->b.type))
        moved.kernel = fm_integer_kernel(kernel_for(FULMEN_F32, cpu->vector_bits), ~0U);
    else
        moved.kernel = kernel_for(p->c.type, cpu->vector_bits);
    if (call->kernel && call->kernel->family->round_a)
        moved.kernel = fm_rounding_kernel(moved.kernel, p->b.type, ~0U);
    if (p->b.panel)
        p->b = moved.kernel->family->prepacker->layout(moved.kernel, p->b.type, p->k, p->n);
    return moved;
}

const fulmen_cpu_roofs *fm_cpu_in(const fm_hardware *hardware) {
    return hardware->cpu.size ? &hardware->cpu : fm_this_cpu();
}

fulmen_status fm_gpu_in(const fm_hardware *hardware, fulmen_backend backend,
                        const fulmen_gpu_roofs **roofs) {
    if (!hardware->is_given) return fm_this_gpu(backend, roofs);
    *roofs = backend == FULMEN_BACKEND_CUDA ? &hardware->cuda : &hardware->wgpu;
    if ((*roofs)->size) return FULMEN_OK;
    return FM_FAIL(FULMEN_UNAVAILABLE, "the hardware described has no %s device",
                   fm_backend_name(backend));
}
