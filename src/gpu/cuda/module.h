/* Compiling PTX once for each handle, and launching its kernels, ours and users' alike. */
#ifndef FM_GPU_CUDA_MODULE_H
#define FM_GPU_CUDA_MODULE_H

#include "gpu/cuda/context.h"

fulmen_status fm_cuda_load(fulmen_cuda *cuda, const char *ptx, const char *name,
                           fulmen_cuda_kernel **kernel);
fulmen_status fm_cuda_launch(fulmen_cuda_kernel *kernel, const uint32_t grid[3],
                             const uint32_t block[3], uint32_t shared_bytes, void **parameters);

/* The same two, for a thread that has entered the handle alone. */
fulmen_status fm_cuda_find_kernel(fulmen_cuda *cuda, const char *ptx, const char *name,
                                  fulmen_cuda_kernel **found);
fulmen_status fm_cuda_queue(fulmen_cuda_kernel *kernel, const uint32_t grid[3],
                            const uint32_t block[3], uint32_t shared_bytes, void **parameters);

/* To unload them too, the context must be current. */
void fm_cuda_free_modules(fulmen_cuda *cuda, bool unloads);

#endif
