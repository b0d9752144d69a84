#include "gpu/cuda/context.h"

#include "base/error.h"
#include "base/try.h"
#include "gpu/cuda/module.h"
#include "os/memory.h"

#include <inttypes.h>

enum { USUAL_MEMORY_RATE = 6 }; /* for a device that does not give its clocks */

fulmen_status fm_cuda_enter(const fulmen_cuda *cuda) {
    return FM_CU(CtxPushCurrent, cuda->context);
}

fulmen_status fm_cuda_leave(fulmen_status status) {
    fm_cu_context ours = NULL;
    (void)fm_cu.CtxPopCurrent(&ours);
    return status;
}

fulmen_status fm_cuda_enter_alone(fulmen_cuda *cuda) {
    FM_TRY(fm_cuda_enter(cuda));
    fm_lock(&cuda->mutex);
    return FULMEN_OK;
}

fulmen_status fm_cuda_leave_alone(fulmen_cuda *cuda, fulmen_status status) {
    fm_unlock(&cuda->mutex);
    return fm_cuda_leave(status);
}

int fm_cuda_attribute(int device, unsigned which) {
    int value = 0;
    return fm_cu.DeviceGetAttribute(&value, which, device) == 0 ? value : 0;
}

/* Clocks are in kHz, and memory moves data on both edges. */
double fm_cuda_memory_bandwidth(int device) {
    return 2e3 * fm_cuda_attribute(device, FM_CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) *
           fm_cuda_attribute(device, FM_CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8;
}

static fulmen_status describe_machine(fulmen_cuda *cuda) {
    int major = 0, minor = 0, units = 0;
    FM_TRY(FM_CU(DeviceGetAttribute, &major, FM_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                 cuda->device));
    FM_TRY(FM_CU(DeviceGetAttribute, &minor, FM_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                 cuda->device));
    FM_TRY(FM_CU(DeviceGetAttribute, &units, FM_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
                 cuda->device));
    const double cycles =
        1e3 * units * fm_cuda_attribute(cuda->device, FM_CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
    const double bandwidth = fm_cuda_memory_bandwidth(cuda->device);
    cuda->machine =
        (fm_gpu_machine){fm_ptx_newest_target(10 * major + minor), units,
                         cycles > 0 && bandwidth > 0 ? bandwidth / cycles : USUAL_MEMORY_RATE};
    if (cuda->machine.target) return FULMEN_OK;
    return FM_FAIL(FULMEN_UNAVAILABLE, "the CUDA device is sm_%d%d, and sm_70 or later is needed",
                   major, minor);
}

static fulmen_status set_up_within(fulmen_cuda *cuda) {
    FM_TRY(FM_CU(CtxGetDevice, &cuda->device));
    FM_TRY(describe_machine(cuda));
    if (cuda->stream) return FULMEN_OK;
    FM_TRY(FM_CU(StreamCreate, &cuda->stream, FM_CU_STREAM_DEFAULT));
    cuda->owns_stream = true;
    return FULMEN_OK;
}

static fulmen_status set_up(fulmen_cuda *cuda, int ordinal) {
    if (!cuda->context && fm_cuda_stream_has_context(cuda->stream))
        FM_TRY(FM_CU(StreamGetCtx, cuda->stream, &cuda->context));
    if (!cuda->context) {
        FM_TRY(FM_CU(DeviceGet, &cuda->device, ordinal));
        FM_TRY(FM_CU(DevicePrimaryCtxRetain, &cuda->context, cuda->device));
        cuda->owns_context = true;
    }
    FM_TRY(fm_cuda_enter(cuda));
    return fm_cuda_leave(set_up_within(cuda));
}

fulmen_status fm_cuda_open(const fulmen_cuda_options *options, fulmen_cuda **cuda) {
    fulmen_cuda *made = fm_allocate(sizeof *made);
    if (!made) return FM_FAIL(FULMEN_OUT_OF_MEMORY, "out of memory on the host");
    *made = (fulmen_cuda){
        .context = options->context, .stream = options->stream, .mutex = FM_MUTEX_INIT};
    fulmen_status status = set_up(made, options->device);
    if (status == FULMEN_OK) {
        *cuda = made;
        return FULMEN_OK;
    }
    if (made->owns_context) (void)fm_cu.DevicePrimaryCtxRelease(made->device);
    fm_free(made);
    return status;
}

/* Like the next, it records no message, since it may be cleaning up after a failure. */
void fm_cuda_close(fulmen_cuda *cuda, bool has_driver) {
    const bool has_entered = has_driver && fm_cu.CtxPushCurrent(cuda->context) == 0;
    if (has_entered) (void)fm_cu.StreamSynchronize(cuda->stream);
    fm_cuda_free_modules(cuda, has_entered);
    if (has_entered && cuda->workspace) (void)fm_cu.MemFree(cuda->workspace);
    if (has_entered && cuda->owns_stream) (void)fm_cu.StreamDestroy(cuda->stream);
    if (has_entered) (void)fm_cuda_leave(FULMEN_OK);
    if (has_driver && cuda->owns_context) (void)fm_cu.DevicePrimaryCtxRelease(cuda->device);
    fm_free(cuda);
}

void fm_cuda_free(fulmen_cuda *cuda, void *memory) {
    if (fm_cu.CtxPushCurrent(cuda->context) != 0) return;
    (void)fm_cu.StreamSynchronize(cuda->stream);
    (void)fm_cu.MemFree((uintptr_t)memory);
    (void)fm_cuda_leave(FULMEN_OK);
}

fulmen_status fm_cuda_allocate(fulmen_cuda *cuda, int64_t bytes, void **memory) {
    fm_cu_address address = 0;
    FM_TRY(fm_cuda_enter(cuda));
    fulmen_status status = fm_cuda_leave(FM_CU(MemAlloc, &address, (size_t)bytes));
    if (status == FULMEN_OUT_OF_MEMORY)
        return FM_FAIL(status, "out of memory: the CUDA device lacks %" PRId64 " bytes", bytes);
    if (status == FULMEN_OK) *memory = (void *)(uintptr_t)address;
    return status;
}

static fulmen_status wait_and_leave(const fulmen_cuda *cuda, fulmen_status status) {
    return fm_cuda_leave(status == FULMEN_OK ? FM_CU(StreamSynchronize, cuda->stream) : status);
}

fulmen_status fm_cuda_upload(fulmen_cuda *cuda, void *to, const void *from, int64_t bytes) {
    FM_TRY(fm_cuda_enter(cuda));
    return wait_and_leave(
        cuda, bytes ? FM_CU(MemcpyHtoDAsync, (uintptr_t)to, from, (size_t)bytes, cuda->stream)
                    : FULMEN_OK);
}

fulmen_status fm_cuda_download(fulmen_cuda *cuda, void *to, const void *from, int64_t bytes) {
    FM_TRY(fm_cuda_enter(cuda));
    return wait_and_leave(
        cuda, bytes ? FM_CU(MemcpyDtoHAsync, to, (uintptr_t)from, (size_t)bytes, cuda->stream)
                    : FULMEN_OK);
}
