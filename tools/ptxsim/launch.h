/* Runs a decoded kernel over a grid. */
#ifndef PTXSIM_LAUNCH_H
#define PTXSIM_LAUNCH_H

#include "program.h"
#include "ptxsim.h"

/* Fills fresh memory. It is a NaN in every float format, so reading it spoils the result. */
enum { SIM_POISON = 0xff };

/* A piece of global memory. Its address is a number that the host cannot follow. */
typedef struct {
    uint64_t address, size;
    uint8_t *bytes;
} sim_region;

typedef struct {
    const sim_kernel *kernel;
    uint32_t grid[3], block[3], dynamic_bytes;
    uint8_t *parameters;
    int capability;     /* of the device, which decides how tensor cores round */
    uint64_t max_steps; /* of one warp, after which the kernel counts as hung */
    /* The region of `memory` that holds an address, or NULL. */
    const sim_region *(*find_region)(const void *memory, uint64_t address);
    const void *memory;
    ptxsim_counters *counters; /* one for each instruction, to add to */
} sim_launch;

bool sim_run(const sim_launch *launch, sim_fault *fault);

#endif
