/* CUDA for a host that keeps its own data on the GPU, or has kernels of its own. It needs the
 * driver and no toolkit. To multiply matrices in the host's memory, set options.backend instead.
 *
 * Work is queued on one stream, in order. A kernel's fault is reported by a later call that waits.
 * Any thread may call these functions, at once too, and each leaves that thread's current context
 * as it found it. None works in a process that was forked after the driver started.
 * Close every handle before cudaDeviceReset, which destroys what it holds. */
#ifndef FULMEN_CUDA_H
#define FULMEN_CUDA_H

#include <fulmen/backend.h>
#include <fulmen/matrix.h>
#include <fulmen/status.h>

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct fulmen_cuda fulmen_cuda;
typedef struct fulmen_cuda_kernel fulmen_cuda_kernel;

/* Zero means the default in every field but `size`, and a NULL pointer means all defaults.
 * The host's context and stream stay the host's, and must outlive the handle. */
typedef struct fulmen_cuda_options {
    size_t size;
    int device; /* as in fulmen_get_device(); ignored if a context is given, or a stream has one */
    /* A CUcontext. By default it is the stream's. Without a stream, or with one of the default
     * streams, it is the device's primary one, which cudaMalloc uses. */
    void *context;
    void *stream; /* a CUstream; by default a new one, in order with the legacy default stream */
} fulmen_cuda_options;

/* The caller owns *cuda. */
FULMEN_API fulmen_status fulmen_cuda_open(const fulmen_cuda_options *options, fulmen_cuda **cuda);

/* Waits, then frees a handle that no call is using, with its kernels. Free its memory first.
 * NULL is ignored. */
FULMEN_API void fulmen_cuda_close(fulmen_cuda *cuda);

/* A device pointer, which the caller owns. The host's own serve as well wherever one is taken. */
FULMEN_API fulmen_status fulmen_cuda_allocate(fulmen_cuda *cuda, int64_t bytes, void **memory);

/* Waits, then frees. NULL is ignored. */
FULMEN_API void fulmen_cuda_free(fulmen_cuda *cuda, void *memory);

/* Each returns once the copy, and all work before it, is done. So a copy of 0 bytes just waits. */
FULMEN_API fulmen_status fulmen_cuda_upload(fulmen_cuda *cuda, void *to, const void *from,
                                            int64_t bytes);
FULMEN_API fulmen_status fulmen_cuda_download(fulmen_cuda *cuda, void *to, const void *from,
                                              int64_t bytes);

/* Queues C = alpha·A·B + beta·C, for views of device memory, under the rules of fulmen_matmul().
 * C is f32. A and B are both f32, both f16 (from sm_75 on) or both bf16 (from sm_80 on), and no
 * size exceeds 2^31 - 1. The handle keeps a workspace on the device for these products, and the
 * call waits for the stream when that must grow. */
FULMEN_API fulmen_status fulmen_cuda_matmul(fulmen_cuda *cuda, double alpha, const fulmen_matrix *a,
                                            const fulmen_matrix *b, double beta,
                                            const fulmen_matrix *c);

/* Compiles PTX text, unless this handle has seen the same text, and finds the entry of that name.
 * The handle owns *kernel. If the driver refuses the text, the message has its log. */
FULMEN_API fulmen_status fulmen_cuda_load(fulmen_cuda *cuda, const char *ptx, const char *name,
                                          fulmen_cuda_kernel **kernel);

/* Queues a kernel, and opts it in to that much dynamic shared memory. `parameters` has a pointer
 * to the value of each of its parameters, and is read before the call returns. */
FULMEN_API fulmen_status fulmen_cuda_launch(fulmen_cuda_kernel *kernel, const uint32_t grid[3],
                                            const uint32_t block[3], uint32_t shared_bytes,
                                            void **parameters);

#ifdef __cplusplus
}
#endif

#endif
