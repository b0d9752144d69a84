/* From a problem to the launches that compute it. Pure functions, on an arranged problem. */
#ifndef FM_GPU_KERNELS_SCHEDULE_H
#define FM_GPU_KERNELS_SCHEDULE_H

#include "gpu/kernels/problem.h"

enum {
    FM_GPU_MAX_LAUNCHES = 4, /* to realign A and B, multiply, and finish */
    FM_GPU_MAX_PARAMETERS = 18
};

typedef struct fm_gpu_choice {
    const fm_gpu_kernel *kernel;
    int64_t parts; /* into which k is split, at most */
    bool realigns; /* each operand of 16 bits that is not aligned is first copied */
} fm_gpu_choice;

/* The choice that should be fastest. Only with a workspace does it split or realign.
 * FULMEN_UNSUPPORTED if the target has no kernel for the type, or a size exceeds INT32_MAX. */
fulmen_status fm_gpu_choose(const fm_gpu_machine *machine, const fm_gpu_problem *problem,
                            bool has_workspace, fm_gpu_choice *choice);

typedef struct fm_gpu_launch {
    const fm_gpu_kernel *kernel;
    uint32_t grid[3], block[3], dynamic_shared_bytes;
    fm_gpu_arguments arguments;
    uint32_t activation;
} fm_gpu_launch;

typedef struct fm_gpu_schedule {
    int count;
    fm_gpu_launch launches[FM_GPU_MAX_LAUNCHES];
    int64_t workspace_bytes;
} fm_gpu_schedule;

/* `workspace` is device memory, aligned to 256 bytes. The schedule says how much it must have. */
void fm_gpu_make_schedule(const fm_gpu_machine *machine, const fm_gpu_problem *problem,
                          const fm_gpu_choice *choice, uint64_t workspace,
                          fm_gpu_schedule *schedule);

/* Points at each parameter, as cuLaunchKernel wants. */
void fm_gpu_parameters(fm_gpu_launch *launch, void *parameters[FM_GPU_MAX_PARAMETERS]);

#endif
