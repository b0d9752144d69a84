/* The wgpu back end: its limits, the choice of kernel, and the cache of pipelines. */
#include "base/arith.h"
#include "gpu/device.h"
#include "gpu/wgpu/adapters.h"
#include "gpu/wgpu/library.h"
#include "gpu/wgpu/queue.h"
#include "gpu/wgpu/shaders.h"
#include "plan/cost.h"

#include <string.h>

enum {
    MAX_GROUPS = 65535, /* in each dimension of a dispatch, on every WebGPU device */
    /* lavapipe silently ends a shader's loops after 65,535 turns in all. The tiled kernel takes a
     * little more than one for each step of k. */
    MAX_K = 32768,
    MAX_FEW_ROWS = 16,
    /* A form is a type and an orientation. */
    A_FORMS = 2 * (FULMEN_BF16 + 1),
    B_FORMS = 2 * (FULMEN_Q6_K + 1),
    PIPELINES = 2 * A_FORMS * B_FORMS
};

/* The most that every WebGPU device can bind. */
#define MAX_BUFFER_BYTES (128 * FM_MIB)

/* Multiply-adds. Drivers reset a GPU that stays on one submission for a second or two. */
#define MAX_DISPATCH_WORK (INT64_C(1) << 33)

static WGPUAdapter adapter;
static WGPUComputePipeline pipelines[PIPELINES];

static fulmen_status find(fm_gpu_device *devices, int *count) {
    fulmen_status status = fm_wgpu_load();
    if (status == FULMEN_OK) status = fm_wgpu_find_adapters(devices, count, &adapter);
    for (int i = 0; status == FULMEN_OK && i < *count; i++) {
        devices[i].limits = (fm_gpu_limits){.m = MAX_GROUPS * fm_wgpu_tiled.rows,
                                            .n = MAX_GROUPS * fm_wgpu_few_rows.cols,
                                            .k = MAX_K,
                                            .buffer_bytes = MAX_BUFFER_BYTES};
        devices[i].pair_types = 1U << FULMEN_F16 | 1U << FULMEN_BF16;
        devices[i].b_types = devices[i].pair_types | FM_GPU_QUANTIZED_TYPES;
        devices[i].reads_transposed = true;
    }
    return status;
}

static fulmen_status open_device(void) {
    return fm_wgpu_open(adapter);
}

static void close_device(void) {
    for (int i = 0; i < PIPELINES; i++) {
        if (pipelines[i]) fm_wgpu.ComputePipelineRelease(pipelines[i]);
        pipelines[i] = NULL;
    }
    fm_wgpu_close();
}

static fulmen_status allocate(int64_t bytes, fm_gpu_buffer **buffer) {
    WGPUBuffer created = NULL;
    fulmen_status status = fm_wgpu_allocate(bytes, &created);
    if (status == FULMEN_OK) *buffer = (fm_gpu_buffer *)created;
    return status;
}

static void free_buffer(fm_gpu_buffer *buffer) {
    fm_wgpu.BufferRelease((WGPUBuffer)buffer);
}

static fulmen_status upload(fm_gpu_buffer *to, const void *from, int64_t bytes,
                            const fm_team *team) {
    (void)team;
    return fm_wgpu_upload((WGPUBuffer)to, from, bytes);
}

static fulmen_status download(void *to, fm_gpu_buffer *from, int64_t bytes, const fm_team *team) {
    (void)team;
    return fm_wgpu_download(to, (WGPUBuffer)from, bytes);
}

static int operand_form(const fm_gpu_matrix *x) {
    return 2 * (int)x->type + x->is_transposed;
}

/* Sizes are uniforms, so a pipeline serves every shape. */
static fulmen_status get_pipeline(const fm_wgpu_kernel *kernel, const fm_gpu_product *product,
                                  WGPUComputePipeline *pipeline) {
    int forms = operand_form(&product->a) * B_FORMS + operand_form(&product->b);
    WGPUComputePipeline *cached = &pipelines[2 * forms + (kernel == &fm_wgpu_few_rows)];
    fulmen_status status = FULMEN_OK;
    if (!*cached) {
        fm_wgsl shader;
        fm_wgpu_write_shader(&shader, kernel, product);
        status = fm_wgpu_compile(shader.text, cached);
    }
    *pipeline = *cached;
    return status;
}

static fulmen_status multiply(const fm_gpu_product *p) {
    const fm_wgpu_kernel *kernel = p->m <= MAX_FEW_ROWS ? &fm_wgpu_few_rows : &fm_wgpu_tiled;
    fm_wgpu_shape shape = {.m = (uint32_t)p->m,
                           .n = (uint32_t)p->n,
                           .k = (uint32_t)p->k,
                           .a_stride = (uint32_t)(p->a.stride / 4),
                           .b_stride =
                               (uint32_t)(p->b.stride / (fm_is_quantized(p->b.type) ? 16 : 4)),
                           .c_stride = (uint32_t)(p->c.stride / 4),
                           .has_bias = p->bias != NULL,
                           .activation = p->activation,
                           .alpha = p->alpha,
                           .beta = p->beta};
    /* Without a bias, its binding still needs a buffer. */
    fm_wgpu_dispatch dispatch = {.buffers = {(WGPUBuffer)p->a.buffer, (WGPUBuffer)p->b.buffer,
                                             (WGPUBuffer)p->c.buffer,
                                             (WGPUBuffer)(p->bias ? p->bias : p->a.buffer)},
                                 .groups_x = (uint32_t)fm_ceil_div(p->n, kernel->cols)};
    _Static_assert(sizeof shape == sizeof dispatch.uniforms, "the shape fills the uniforms");

    int64_t band = fm_round_up(fm_ceil_div(MAX_DISPATCH_WORK, p->n * p->k), kernel->rows);
    fulmen_status status = get_pipeline(kernel, p, &dispatch.pipeline);
    for (int64_t row = 0; row < p->m && status == FULMEN_OK; row += band) {
        shape.first_row = (uint32_t)row;
        memcpy(dispatch.uniforms, &shape, sizeof shape);
        dispatch.groups_y = (uint32_t)fm_ceil_div(fm_min(band, p->m - row), kernel->rows);
        status = fm_wgpu_run(&dispatch);
    }
    return status;
}

const fm_gpu_backend fm_wgpu_backend = {.name = "wgpu",
                                        .find = find,
                                        .open = open_device,
                                        .close = close_device,
                                        .allocate = allocate,
                                        .free = free_buffer,
                                        .upload = upload,
                                        .multiply = multiply,
                                        .download = download};
