/* The ways of multiplying, and the two passes that may come before and after one. A family writes
 * the kernels of several types, layouts and shapes. */
#ifndef FM_GPU_KERNELS_FAMILIES_H
#define FM_GPU_KERNELS_FAMILIES_H

#include "gpu/kernels/frame.h"

struct fm_gpu_family {
    void (*write)(const fm_gpu_frame *frame);
    /* NULL if the kernel's shared memory is always static. */
    int (*shared_bytes)(const fm_gpu_kernel *kernel, int sm);
};

/* These three take any strides. Each has a main loop, which reads whole chunks with vector loads,
 * and a loop that reads single elements. That one takes what is left of k, or all of it where the
 * operands are not laid out as the kernel expects. */
extern const fm_gpu_family fm_gpu_fma_tiles, fm_gpu_mma_tiles, fm_gpu_few_rows;

/* These need what their files say. */
extern const fm_gpu_family fm_gpu_quantized, fm_gpu_realign, fm_gpu_finish;

#endif
