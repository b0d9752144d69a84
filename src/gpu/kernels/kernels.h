/* The list of CUDA kernels, and what each takes. All of this is thread-safe. */
#ifndef FM_GPU_KERNELS_KERNELS_H
#define FM_GPU_KERNELS_KERNELS_H

#include "ptx/targets.h"

#include <fulmen/gemm.h>
#include <fulmen/ptx.h>

#include <stdbool.h>

enum {
    FM_GPU_MAX_KERNELS = 64,
    FM_GPU_SPLIT_GRAIN = 32 /* of k; see fm_gpu_split_length */
};

/* How a kernel shares out its work. */
typedef struct fm_gpu_shape {
    int rows, cols; /* of a tile of C */
    int depth;      /* of a slab: the part of k that is copied and multiplied at a time */
    int threads;    /* of a block */
    int stages;     /* slabs that shared memory holds */
    int resident;   /* blocks that a multiprocessor has the registers for */
} fm_gpu_shape;

typedef struct fm_gpu_family fm_gpu_family;

typedef struct fm_gpu_kernel {
    const char *name; /* of its entry too */
    const fm_gpu_family *family;
    fulmen_type type;          /* of B, and of A unless it is quantized; A is then f32 */
    bool a_along_k, b_along_k; /* which way each operand's elements are neighbours in memory */
    const fm_gpu_shape *shape;
} fm_gpu_kernel;

extern const fm_gpu_kernel fm_gpu_kernels[];
extern const int fm_gpu_kernel_count;

/* Element (i, j) of product p is at address + (p·batch + i·row + j·col) elements. Strides may be
 * negative, and an input's may be zero. The address is aligned as an element.
 *
 * A quantized B lies as gpu/panels.h says. Only `col` is set, to a panel's bytes over its width. */
typedef struct fm_gpu_view {
    uint64_t address;
    int64_t row, col, batch;
} fm_gpu_view;

/* What every kernel takes: each scalar here is one parameter, in this order.
 *
 * A GEMM kernel computes C = alpha·A·B + beta·C, with f32 sums and an f32 C. It touches no byte
 * outside the three matrices, and beta = 0 never reads C. The grid's x counts blocks, y the
 * products of a batch, and z the parts into which k is split. Each part has its own C: that of
 * product y + z·(the grid's y). */
typedef struct fm_gpu_arguments {
    fm_gpu_view a, b, c;
    uint32_t m, n, k;
    float alpha, beta;
} fm_gpu_arguments;

/* How much of k each of so many parts takes, but the last. */
int64_t fm_gpu_split_length(const fm_gpu_kernel *kernel, int64_t k, int64_t parts);

/* How many parts, up to `most`, a launch may have: none of them may be left with nothing. */
int64_t fm_gpu_count_parts(const fm_gpu_kernel *kernel, int64_t k, int64_t most);

/* That of the lowest target which has the kernel: 75 for sm_75. */
int fm_gpu_lowest_sm(const fm_gpu_kernel *kernel);
bool fm_gpu_has_kernel(const fm_ptx_target *target, const fm_gpu_kernel *kernel);

/* What a launch must pass as its dynamic shared memory, and opt in to. */
uint32_t fm_gpu_dynamic_shared_bytes(const fm_gpu_kernel *kernel, int sm);

/* A module of that one kernel, at the lowest PTX version that serves. The caller frees *text. */
fulmen_status fm_gpu_generate(const fm_ptx_target *target, const fm_gpu_kernel *kernel,
                              char **text);

#endif
