/* A product on a handle: its kernels, its workspace and its launches. */
#ifndef FM_GPU_CUDA_MULTIPLY_H
#define FM_GPU_CUDA_MULTIPLY_H

#include "gpu/cuda/context.h"
#include "gpu/kernels/schedule.h"

/* Queues a product, and compiles those of its kernels that are needed for the first time. */
fulmen_status fm_cuda_multiply(fulmen_cuda *cuda, const fm_gpu_problem *problem);

/* The same in a given way, and never as the transpose, so that checks can reach every kernel. */
fulmen_status fm_cuda_multiply_by(fulmen_cuda *cuda, const fm_gpu_problem *problem,
                                  const fm_gpu_choice *choice);

#endif
