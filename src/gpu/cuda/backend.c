/* CUDA behind the interface of device.h, on the primary context of device 0. */
#include "base/arith.h"
#include "base/error.h"
#include "base/try.h"
#include "gpu/cuda/copies.h"
#include "gpu/cuda/multiply.h"
#include "gpu/device.h"
#include "gpu/panels.h"
#include "os/memory.h"
#include "plan/cost.h"

#include <stdio.h>

static fulmen_cuda *cuda;
static fm_cuda_copier copier;

static fulmen_status describe(int ordinal, fm_gpu_device *to) {
    int device = 0;
    size_t memory = 0;
    FM_TRY(FM_CU(DeviceGet, &device, ordinal));
    FM_TRY(FM_CU(DeviceGetName, to->name, sizeof to->name - 1, device));
    FM_TRY(FM_CU(DeviceTotalMem, &memory, device));
    const int major = fm_cuda_attribute(device, FM_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    const int minor = fm_cuda_attribute(device, FM_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    const int capability = major * 10 + minor;
    const fm_ptx_target *target = fm_ptx_newest_target(capability);
    if (target)
        (void)snprintf(to->architecture, sizeof to->architecture, "%s", target->name);
    else
        (void)snprintf(to->architecture, sizeof to->architecture, "sm_%d", capability);
    (void)snprintf(to->driver, sizeof to->driver, "%s", fm_cu.version);
    to->kind = fm_cuda_attribute(device, FM_CU_DEVICE_ATTRIBUTE_INTEGRATED)
                   ? FULMEN_DEVICE_INTEGRATED
                   : FULMEN_DEVICE_DISCRETE;
    to->memory_bytes = (int64_t)memory;

    /* The clock is in kHz. The rate of the tensor cores differs between products of one
     * architecture, and no attribute gives it. */
    const int lanes = !target ? 0 : capability <= 80 ? 64 : 128;
    to->units = fm_cuda_attribute(device, FM_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    to->f32_flops =
        2e3 * fm_cuda_attribute(device, FM_CU_DEVICE_ATTRIBUTE_CLOCK_RATE) * lanes * to->units;
    to->memory_bandwidth = fm_cuda_memory_bandwidth(device);

    to->limits = (fm_gpu_limits){INT32_MAX, INT32_MAX, INT32_MAX, INT64_MAX};
    if (capability >= 75) to->pair_types |= 1U << FULMEN_F16;
    if (capability >= 80) to->pair_types |= 1U << FULMEN_BF16;
    to->b_types = FM_GPU_QUANTIZED_TYPES;
    to->reads_transposed = to->overlaps_copies = true;
    return FULMEN_OK;
}

static fulmen_status find_devices(fm_gpu_device *devices, int *count) {
    FM_TRY(fm_start_cuda_driver());
    FM_TRY(FM_CU(DeviceGetCount, count));
    if (*count < 1) return FM_FAIL(FULMEN_UNAVAILABLE, "no CUDA device: the driver finds none");
    *count = (int)fm_min(*count, FM_MAX_GPUS);
    for (int i = 0; i < *count; i++)
        FM_TRY(describe(i, &devices[i]));
    return FULMEN_OK;
}

/* The arguments here are ours, so the caller is not to blame if the driver refuses one. */
static fulmen_status ours(fulmen_status status) {
    return status == FULMEN_INVALID_ARGUMENT ? FULMEN_DEVICE_ERROR : status;
}

/* Like free_buffer, it records no message, since it may be cleaning up after a failure. */
static void close_device(void) {
    if (copier.kernels && fm_cu.CtxPushCurrent(cuda->context) == 0) {
        fm_cuda_close_copier(&copier);
        (void)fm_cuda_leave(FULMEN_OK);
    }
    fm_cuda_close(cuda, true);
    cuda = NULL, copier = (fm_cuda_copier){0};
}

static fulmen_status open_device(void) {
    FM_TRY(ours(fm_cuda_open(&(fulmen_cuda_options){.device = 0}, &cuda)));
    fulmen_status status = fm_cuda_enter(cuda);
    if (status == FULMEN_OK) status = fm_cuda_leave(fm_cuda_open_copier(&copier, cuda->stream));
    if (status != FULMEN_OK) close_device();
    return ours(status);
}

static const fm_cuda_buffer *buffer_of(const fm_gpu_buffer *buffer) {
    return (const fm_cuda_buffer *)buffer;
}

static void free_buffer(fm_gpu_buffer *opaque) {
    const fm_cuda_buffer *buffer = buffer_of(opaque);
    if (buffer->address) fm_cuda_free(cuda, (void *)(uintptr_t)buffer->address);
    if (buffer->used) (void)fm_cu.EventDestroy(buffer->used);
    fm_free(opaque);
}

static fulmen_status fill_in(fm_cuda_buffer *buffer, int64_t bytes) {
    void *memory = NULL;
    FM_TRY(fm_cuda_allocate(cuda, bytes, &memory));
    buffer->address = (uintptr_t)memory;
    FM_TRY(fm_cuda_enter(cuda));
    return fm_cuda_leave(fm_cuda_watch(buffer, bytes));
}

static fulmen_status allocate(int64_t bytes, fm_gpu_buffer **buffer) {
    fm_cuda_buffer *made = fm_allocate(sizeof *made);
    if (!made) return FM_FAIL(FULMEN_OUT_OF_MEMORY, "out of memory on the host");
    *made = (fm_cuda_buffer){0};
    const fulmen_status status = fill_in(made, bytes);
    if (status == FULMEN_OK)
        *buffer = (fm_gpu_buffer *)made;
    else
        free_buffer((fm_gpu_buffer *)made);
    return ours(status);
}

static fulmen_status upload(fm_gpu_buffer *to, const void *from, int64_t bytes,
                            const fm_team *team) {
    FM_TRY(ours(fm_cuda_enter(cuda)));
    return ours(fm_cuda_leave(fm_cuda_copy_in(&copier, buffer_of(to), from, bytes, team)));
}

static fulmen_status download(void *to, fm_gpu_buffer *from, int64_t bytes, const fm_team *team) {
    FM_TRY(ours(fm_cuda_enter(cuda)));
    return ours(fm_cuda_leave(fm_cuda_copy_out(&copier, to, buffer_of(from), bytes, team)));
}

static fm_gpu_view view_of(const fm_gpu_matrix *x) {
    const uint64_t address = buffer_of(x->buffer)->address;
    if (fm_is_quantized(x->type)) return (fm_gpu_view){address, 0, x->stride / FM_PANEL_COLS, 0};
    return (fm_gpu_view){address, x->is_transposed ? 1 : x->stride,
                         x->is_transposed ? x->stride : 1, 0};
}

static fulmen_status note_uses(const fm_gpu_product *p) {
    FM_TRY(fm_cuda_note_use(&copier, buffer_of(p->a.buffer)));
    FM_TRY(fm_cuda_note_use(&copier, buffer_of(p->b.buffer)));
    FM_TRY(fm_cuda_note_use(&copier, buffer_of(p->c.buffer)));
    return p->bias ? fm_cuda_note_use(&copier, buffer_of(p->bias)) : FULMEN_OK;
}

static fulmen_status multiply(const fm_gpu_product *p) {
    const fm_gpu_problem problem = {.type = p->b.type,
                                    .m = p->m,
                                    .n = p->n,
                                    .k = p->k,
                                    .a = view_of(&p->a),
                                    .b = view_of(&p->b),
                                    .c = view_of(&p->c),
                                    .alpha = p->alpha,
                                    .beta = p->beta,
                                    .bias = {p->bias ? buffer_of(p->bias)->address : 0, 0, 1, 0},
                                    .activation = p->activation};
    FM_TRY(ours(fm_cuda_multiply(cuda, &problem)));
    FM_TRY(ours(fm_cuda_enter(cuda)));
    return ours(fm_cuda_leave(note_uses(p)));
}

const fm_gpu_backend fm_cuda_backend = {.name = "cuda",
                                        .find = find_devices,
                                        .open = open_device,
                                        .close = close_device,
                                        .allocate = allocate,
                                        .free = free_buffer,
                                        .upload = upload,
                                        .multiply = multiply,
                                        .download = download};
