/* The WGSL kernels, and what the host must know of them. */
#ifndef FM_GPU_WGPU_SHADERS_H
#define FM_GPU_WGPU_SHADERS_H

#include "gpu/device.h"

typedef struct fm_wgpu_kernel {
    int64_t rows, cols; /* of C, for each workgroup */
    const char *body;
} fm_wgpu_kernel;

extern const fm_wgpu_kernel fm_wgpu_tiled, fm_wgpu_few_rows;

/* What the kernels find at binding 0. A, B, C and the bias follow. */
typedef struct fm_wgpu_shape {
    uint32_t m, n, k;
    uint32_t a_stride, b_stride,
        c_stride; /* in vectors of four elements; for panels, of 16 bytes */
    uint32_t first_row, has_bias, activation;
    float alpha, beta;
    uint32_t padding;
} fm_wgpu_shape;

typedef struct fm_wgsl {
    char text[10240];
} fm_wgsl;

/* The whole shader, for the types and orientations of the product's A and B. */
void fm_wgpu_write_shader(fm_wgsl *shader, const fm_wgpu_kernel *kernel,
                          const fm_gpu_product *product);

#endif
