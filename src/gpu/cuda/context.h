/* A CUDA context and a stream in it: what fulmen/cuda.h and the back end both work through.
 * Arguments have been checked, and the driver started. The contracts are those of fulmen/cuda.h. */
#ifndef FM_GPU_CUDA_CONTEXT_H
#define FM_GPU_CUDA_CONTEXT_H

#include "gpu/cuda/driver.h"
#include "gpu/kernels/problem.h"
#include "os/mutex.h"

#include <fulmen/cuda.h>

struct fulmen_cuda {
    fm_cu_context context;
    fm_cu_stream stream;
    bool owns_context, owns_stream;
    int device;
    fm_gpu_machine machine;

    fm_mutex mutex; /* guards the rest, and the kernels' opt-ins */
    struct fm_cuda_module *modules;
    fulmen_cuda_kernel *gemms[FM_GPU_MAX_KERNELS];
    fm_cu_address workspace; /* for partial sums and realigned operands */
    int64_t workspace_bytes;
};

/* A default stream has none of its own. */
FM_INLINE bool fm_cuda_stream_has_context(const void *stream) {
    return stream && stream != FM_CU_STREAM_LEGACY && stream != FM_CU_STREAM_PER_THREAD;
}

fulmen_status fm_cuda_open(const fulmen_cuda_options *options, fulmen_cuda **cuda);
/* In a forked child, which may not call the driver, only the host's memory is freed. */
void fm_cuda_close(fulmen_cuda *cuda, bool has_driver);

fulmen_status fm_cuda_allocate(fulmen_cuda *cuda, int64_t bytes, void **memory);
void fm_cuda_free(fulmen_cuda *cuda, void *memory);
fulmen_status fm_cuda_upload(fulmen_cuda *cuda, void *to, const void *from, int64_t bytes);
fulmen_status fm_cuda_download(fulmen_cuda *cuda, void *to, const void *from, int64_t bytes);

/* The driver works on the calling thread's current context. Leaving returns `status`. */
fulmen_status fm_cuda_enter(const fulmen_cuda *cuda);
fulmen_status fm_cuda_leave(fulmen_status status);

/* The same, with the handle's mutex. */
fulmen_status fm_cuda_enter_alone(fulmen_cuda *cuda);
fulmen_status fm_cuda_leave_alone(fulmen_cuda *cuda, fulmen_status status);

/* An attribute of a device, or 0 if the driver does not give it. */
int fm_cuda_attribute(int device, unsigned which);

/* In bytes a second, at peak, or 0. */
double fm_cuda_memory_bandwidth(int device);

#endif
