/* A product of matrices that are on the device, and the GPU that is to compute it. */
#ifndef FM_GPU_KERNELS_PROBLEM_H
#define FM_GPU_KERNELS_PROBLEM_H

#include "gpu/kernels/kernels.h"

/* C = activation(alpha·A·B + beta·C + bias). m and n are at least 1, and no view has a batch. */
typedef struct fm_gpu_problem {
    fulmen_type type; /* as in fm_gpu_kernel */
    int64_t m, n, k;
    fm_gpu_view a, b, c;
    float alpha, beta;
    fm_gpu_view bias; /* of C's shape, by a stride of zero; at address 0 if there is none */
    fulmen_activation activation;
} fm_gpu_problem;

typedef struct fm_gpu_machine {
    const fm_ptx_target *target;
    int multiprocessors;
    double memory_rate; /* bytes a clock cycle, for each multiprocessor */
} fm_gpu_machine;

/* The same product as the kernels like it best, which may be Cᵀ = Bᵀ·Aᵀ. */
fm_gpu_problem fm_gpu_arrange(const fm_gpu_problem *problem);

/* A or B as `count` lines of `length` elements. Strides count elements. */
typedef struct fm_gpu_lines {
    uint64_t address;
    int64_t count, length, between, along;
} fm_gpu_lines;

/* Operand 0 or 1, in the lines that the kernel reads. */
fm_gpu_lines fm_gpu_lines_of(const fm_gpu_problem *problem, const fm_gpu_kernel *kernel,
                             int operand);

/* Whether the kernel can read that operand 16 bytes at a time where it lies. */
bool fm_gpu_is_aligned(const fm_gpu_problem *problem, const fm_gpu_kernel *kernel, int operand);

#endif
