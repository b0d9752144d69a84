#include "gpu/cuda/multiply.h"

#include "base/error.h"
#include "base/try.h"
#include "gpu/cuda/module.h"

#include <stdlib.h>

static fulmen_status find_gemm(fulmen_cuda *cuda, const fm_gpu_kernel *kernel,
                               fulmen_cuda_kernel **found) {
    fulmen_cuda_kernel **kept = &cuda->gemms[kernel - fm_gpu_kernels];
    fulmen_status status = FULMEN_OK;
    if (!*kept) {
        char *ptx = NULL;
        FM_TRY(fm_gpu_generate(cuda->machine.target, kernel, &ptx));
        status = fm_cuda_find_kernel(cuda, ptx, kernel->name, kept);
        free(ptx);
    }
    *found = *kept;
    return status;
}

static fulmen_status run_launch(fulmen_cuda_kernel *kernel, fm_gpu_launch *launch) {
    void *parameters[FM_GPU_MAX_PARAMETERS];
    fm_gpu_parameters(launch, parameters);
    return fm_cuda_queue(kernel, launch->grid, launch->block, launch->dynamic_shared_bytes,
                         parameters);
}

/* Every kernel is compiled before the first runs, so that one which is refused leaves C alone. */
static fulmen_status run_schedule(fulmen_cuda *cuda, fm_gpu_schedule *schedule) {
    fulmen_cuda_kernel *kernels[FM_GPU_MAX_LAUNCHES] = {NULL};
    for (int i = 0; i < schedule->count; i++)
        FM_TRY(find_gemm(cuda, schedule->launches[i].kernel, &kernels[i]));
    for (int i = 0; i < schedule->count; i++)
        FM_TRY(run_launch(kernels[i], &schedule->launches[i]));
    return FULMEN_OK;
}

/* A product can do without, so a want of memory records no message. */
static bool grow_workspace(fulmen_cuda *cuda, int64_t bytes) {
    if (cuda->workspace) {
        (void)fm_cu.StreamSynchronize(cuda->stream);
        (void)fm_cu.MemFree(cuda->workspace);
    }
    cuda->workspace = 0, cuda->workspace_bytes = 0;
    if (bytes > INT64_MAX / 2) return false;
    bytes += bytes / 4; /* so that slowly growing products seldom wait here */
    fm_cu_address address = 0;
    if (fm_cu.MemAlloc(&address, (size_t)bytes) != 0) return false;
    cuda->workspace = address, cuda->workspace_bytes = bytes;
    return true;
}

/* False if there is no memory for its workspace. */
static bool schedule_with(fulmen_cuda *cuda, const fm_gpu_problem *problem,
                          const fm_gpu_choice *choice, fm_gpu_schedule *schedule) {
    fm_gpu_make_schedule(&cuda->machine, problem, choice, cuda->workspace, schedule);
    if (schedule->workspace_bytes <= cuda->workspace_bytes) return true;
    if (!grow_workspace(cuda, schedule->workspace_bytes)) return false;
    fm_gpu_make_schedule(&cuda->machine, problem, choice, cuda->workspace, schedule);
    return true;
}

/* Products can share one workspace only if they run in the order of their calls. Those that a
 * graph captures run later, and the per-thread stream is a different one on each thread. */
static bool runs_in_order(const fulmen_cuda *cuda) {
    unsigned capture = 0;
    if (cuda->owns_stream) return true;
    return cuda->stream != FM_CU_STREAM_PER_THREAD &&
           fm_cu.StreamIsCapturing(cuda->stream, &capture) == 0 &&
           capture == FM_CU_STREAM_CAPTURE_STATUS_NONE;
}

static fulmen_status choose_and_run(fulmen_cuda *cuda, const fm_gpu_problem *problem) {
    fm_gpu_choice choice;
    fm_gpu_schedule schedule;
    FM_TRY(fm_gpu_choose(&cuda->machine, problem, runs_in_order(cuda), &choice));
    if (!schedule_with(cuda, problem, &choice, &schedule)) {
        FM_TRY(fm_gpu_choose(&cuda->machine, problem, false, &choice));
        fm_gpu_make_schedule(&cuda->machine, problem, &choice, 0, &schedule);
    }
    return run_schedule(cuda, &schedule);
}

fulmen_status fm_cuda_multiply(fulmen_cuda *cuda, const fm_gpu_problem *problem) {
    const fm_gpu_problem arranged = fm_gpu_arrange(problem);
    FM_TRY(fm_cuda_enter_alone(cuda));
    return fm_cuda_leave_alone(cuda, choose_and_run(cuda, &arranged));
}

fulmen_status fm_cuda_multiply_by(fulmen_cuda *cuda, const fm_gpu_problem *problem,
                                  const fm_gpu_choice *choice) {
    fm_gpu_schedule schedule;
    FM_TRY(fm_cuda_enter_alone(cuda));
    if (!schedule_with(cuda, problem, choice, &schedule))
        return fm_cuda_leave_alone(
            cuda, FM_FAIL(FULMEN_OUT_OF_MEMORY, "the CUDA device has no room for a workspace"));
    return fm_cuda_leave_alone(cuda, run_schedule(cuda, &schedule));
}
