/* The entries of runtime.h. */
#include "api/check.h"
#include "api/options.h"
#include "api/settings.h"
#include "api/threads.h"
#include "base/error.h"
#include "gemm/workspace.h"
#include "gpu/gpu.h"
#include "os/memory.h"
#include "plan/peak.h"
#include "plan/plan.h"

fulmen_status fulmen_get_cpu(fulmen_cpu_info *info) {
    const fm_settings *settings = fm_get_settings();
    const fm_cpu *cpu = &settings->cpu;
    const fm_thread_count count = fm_default_threads();
    fulmen_cpu_info found = {.name = cpu->name,
                             .features = fm_feature_names(cpu->features),
                             .l1_bytes = cpu->l1_bytes,
                             .l2_bytes = cpu->l2_bytes,
                             .l3_bytes = cpu->l3_bytes,
                             .threads = count.threads,
                             .threads_source = count.source};
    return fm_write_struct("info", info, &found, sizeof found);
}

fulmen_status fulmen_set_threads(int threads) {
    FM_TRY(fm_check_range("threads", threads, FULMEN_MAX_THREADS));
    (void)fm_get_settings(); /* or else the first use would overwrite the count */
    fm_set_default_threads(threads);
    return FULMEN_OK;
}

int fulmen_kernel_count(void) {
    return fm_named_kernel_count();
}

fulmen_status fulmen_get_kernel(int index, fulmen_kernel_info *info) {
    FM_TRY(fm_check_range("index", index, fm_named_kernel_count() - 1));
    const fm_settings *settings = fm_get_settings();
    const fm_kernel *kernel = fm_kernels[index];
    fulmen_kernel_info found = {.name = kernel->name,
                                .type = kernel->unit->type,
                                .supported = fm_can_run(kernel, settings->cpu.features),
                                .is_default = kernel == settings->kernels[kernel->unit->type],
                                .mr = fm_main_tiling(kernel)->mr,
                                .nr = fm_main_tiling(kernel)->nr,
                                .kc = kernel->tuning->kc};
    fm_default_blocks(kernel, &settings->cpu, kernel->tuning->kc, &found.mc, &found.nc);
    return fm_write_struct("info", info, &found, sizeof found);
}

fulmen_status fulmen_measure_peak(fulmen_type type, int threads, double *gflops) {
    if (type != FULMEN_F32 && type != FULMEN_F64)
        return FM_INVALID("type is %d; it must be FULMEN_F32 or FULMEN_F64", type);
    FM_TRY(fm_check_range("threads", threads, FULMEN_MAX_THREADS));
    if (!gflops) return FM_INVALID("gflops is NULL");
    fm_team team = fm_team_of(&(fulmen_options){.threads = threads});
    *gflops = fm_measure_peak(fm_get_settings()->kernels[type]->unit, &team);
    return FULMEN_OK;
}

fulmen_status fulmen_set_allocator(const fulmen_allocator *given) {
    fulmen_allocator allocator;
    FM_TRY(fm_read_struct("allocator", &allocator, sizeof allocator, given));
    if (given && (!allocator.allocate || !allocator.release))
        return FM_INVALID("allocator.%s is NULL", allocator.allocate ? "release" : "allocate");
    fm_use_allocator(given ? &allocator : NULL);
    fm_free_idle_workspaces();
    return FULMEN_OK;
}

void fulmen_release(void) {
    fm_gpu_release();
    fm_stop_pool();
    fm_free_idle_workspaces();
}
