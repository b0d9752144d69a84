/* The open wgpu device: buffers, copies and dispatches, with every failure turned into a status.
 * One thread at a time. After FULMEN_DEVICE_ERROR, all but releasing fails until it is reopened. */
#ifndef FM_GPU_WGPU_QUEUE_H
#define FM_GPU_WGPU_QUEUE_H

#include "gpu/wgpu/types.h"

#include <fulmen/status.h>

fulmen_status fm_wgpu_open(WGPUAdapter adapter);
void fm_wgpu_close(void);

/* Sizes are positive multiples of 16. The caller releases the buffer. */
fulmen_status fm_wgpu_allocate(int64_t bytes, WGPUBuffer *buffer);
fulmen_status fm_wgpu_upload(WGPUBuffer to, const void *from, int64_t bytes);
fulmen_status fm_wgpu_download(void *to, WGPUBuffer from, int64_t bytes);

/* The entry point is `main`. The caller releases the pipeline. */
fulmen_status fm_wgpu_compile(const char *wgsl, WGPUComputePipeline *pipeline);

enum { FM_WGPU_BUFFERS = 4 };

typedef struct fm_wgpu_dispatch {
    WGPUComputePipeline pipeline;
    uint32_t uniforms[12];               /* binding 0 */
    WGPUBuffer buffers[FM_WGPU_BUFFERS]; /* bindings 1 and on; the last may be NULL */
    uint32_t groups_x, groups_y;
} fm_wgpu_dispatch;

/* Returns before the work is done. */
fulmen_status fm_wgpu_run(const fm_wgpu_dispatch *dispatch);

#endif
