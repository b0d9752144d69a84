/* What a GPU back end implements: buffers, copies, and one product of whole buffers. Strides,
 * types, batches, tiling, locking and fork are handled above it. */
#ifndef FM_GPU_DEVICE_H
#define FM_GPU_DEVICE_H

#include "pool/pool.h"

#include <fulmen/backend.h>

#include <stdbool.h>

enum {
    FM_MAX_GPUS = 16,
    FM_GPU_PAD = 8 /* elements; see fm_gpu_matrix */
};

/* What one multiply may be given. Each is at least 256, and buffer_bytes at least 256 KiB. */
typedef struct fm_gpu_limits {
    int64_t m, n, k;
    int64_t buffer_bytes;
} fm_gpu_limits;

/* A figure that is not known is 0. */
typedef struct fm_gpu_device {
    char name[128], architecture[16], driver[128]; /* as in fulmen_device_info */
    int64_t memory_bytes;
    int units;               /* multiprocessors */
    double f32_flops;        /* a second, at peak */
    double memory_bandwidth; /* bytes a second, at peak */
    fm_gpu_limits limits;
    fulmen_device_kind kind;
    /* Sets of 1 << type. Beyond f32 times f32, a multiply takes A and B both of a type in
     * `pair_types`, and f32 A with B of a type in `b_types`. All else is widened on the host. */
    unsigned pair_types, b_types;
    bool reads_transposed; /* else the host transposes */
    bool overlaps_copies;  /* with products that use other buffers */
} fm_gpu_device;

/* Each back end has its own idea of one, and casts. */
typedef struct fm_gpu_buffer fm_gpu_buffer;

/* Element (i, j) is at i·stride + j from the start of the buffer, or at j·stride + i if it is
 * transposed. The stride is a multiple of FM_GPU_PAD. In A and B the elements between the end of a
 * line and the stride are zero; in C they may be read and overwritten.
 *
 * A quantized B lies in the panels of gpu/panels.h instead, which are `stride` bytes apart. */
typedef struct fm_gpu_matrix {
    fm_gpu_buffer *buffer;
    fulmen_type type;
    int64_t stride;
    bool is_transposed;
} fm_gpu_matrix;

/* C = activation(alpha·A·B + beta·C + bias), where beta = 0 never reads C. m, n and k are positive
 * and within the limits. The buffers differ, and may be larger than their matrices. C is f32, and
 * never transposed. */
typedef struct fm_gpu_product {
    int64_t m, n, k;
    fm_gpu_matrix a, b, c;
    float alpha, beta;
    fm_gpu_buffer *bias; /* like one row of C, or NULL */
    fulmen_activation activation;
} fm_gpu_product;

/* One thread at a time calls these, and never in the child of a process that has called `find`.
 * They take effect in order. A failure records a message, and is FULMEN_UNAVAILABLE,
 * FULMEN_OUT_OF_MEMORY (smaller tiles are then tried) or FULMEN_DEVICE_ERROR. Sizes are positive
 * multiples of 16, at most limits.buffer_bytes, and copies begin at the start of the buffer. */
typedef struct fm_gpu_backend {
    const char *name;
    /* Called once, first. Fills in from 1 to FM_MAX_GPUS zeroed devices, the one to use first. */
    fulmen_status (*find)(fm_gpu_device *devices, int *count);
    /* The rest are called between a successful `open` of that device and `close`, which comes
     * after every buffer is freed. It may be opened again, as it is after a device error. */
    fulmen_status (*open)(void);
    void (*close)(void);
    fulmen_status (*allocate)(int64_t bytes, fm_gpu_buffer **buffer);
    void (*free)(fm_gpu_buffer *buffer);
    /* `from` may be reused as soon as it returns. The team may help with the host's part. */
    fulmen_status (*upload)(fm_gpu_buffer *to, const void *from, int64_t bytes,
                            const fm_team *team);
    /* It may return before the work is done, and leave a failure for `download` to report. */
    fulmen_status (*multiply)(const fm_gpu_product *product);
    /* Waits for the earlier work on that buffer. */
    fulmen_status (*download)(void *to, fm_gpu_buffer *from, int64_t bytes, const fm_team *team);
} fm_gpu_backend;

extern const fm_gpu_backend fm_cuda_backend, fm_wgpu_backend;

#endif
