/* wgpu-native reports most failures through callbacks, before the failing function returns. But
 * submitting, polling, reading a mapping and releasing a device abort the process instead, so
 * none of them is called once a failure is known. */
#include "gpu/wgpu/queue.h"

#include "base/arith.h"
#include "base/error.h"
#include "base/text.h"
#include "gpu/wgpu/library.h"

#include <inttypes.h>
#include <string.h>

/* Copies go in pieces, which bounds the memory that they pass through. */
#define PIECE_BYTES (8 * FM_MIB)

static struct open_device {
    WGPUDevice device;
    WGPUQueue queue;
    WGPUBuffer uniforms, readback;
    uint64_t latest_submission; /* 0 before the first */
    bool has_failed;
    char reason[200]; /* of the first failure */
} gpu;

static void note_failure(WGPUStringView message) {
    if (!gpu.has_failed) fm_wgpu_copy_text(gpu.reason, sizeof gpu.reason, message);
    gpu.has_failed = true;
}

/* wgpu passes two pointers to each callback, which we have no use for. */
#define USER_DATA __attribute__((unused)) void *first, __attribute__((unused)) void *second

static void on_error(const WGPUDevice *device, uint32_t kind, WGPUStringView message, USER_DATA) {
    (void)device, (void)kind;
    note_failure(message);
}

static void on_device(uint32_t status, WGPUDevice device, WGPUStringView message, USER_DATA) {
    gpu.device = device;
    if (status != WGPURequestDeviceStatus_Success) note_failure(message);
}

static void on_mapping(uint32_t status, WGPUStringView message, USER_DATA) {
    if (status != WGPUMapAsyncStatus_Success) note_failure(message);
}

static bool is_sound(void) {
    return !gpu.has_failed;
}

/* wgpu-native files this under validation errors, so only the text tells. */
static bool ran_out_of_memory(void) {
    return fm_contains_phrase(gpu.reason, "not enough memory") ||
           fm_contains_phrase(gpu.reason, "out of memory");
}

/* A want of memory is a device error too: except in creating a buffer, wgpu then gives the device
 * up. */
static fulmen_status outcome(const char *action) {
    if (is_sound()) return FULMEN_OK;
    return FM_FAIL(FULMEN_DEVICE_ERROR, "wgpu could not %s: %s", action, gpu.reason);
}

static fulmen_status create_buffer(int64_t bytes, uint64_t usage, WGPUBuffer *buffer) {
    if (!is_sound()) return outcome("create a buffer");
    WGPUBufferDescriptor wanted = {.usage = usage | WGPUBufferUsage_CopyDst,
                                   .size = (uint64_t)bytes};
    WGPUBuffer created = fm_wgpu.DeviceCreateBuffer(gpu.device, &wanted);
    if (is_sound()) {
        *buffer = created;
        return FULMEN_OK;
    }
    fm_wgpu.BufferRelease(created);
    if (!ran_out_of_memory()) return outcome("create a buffer");
    gpu.has_failed = false;
    return FM_FAIL(FULMEN_OUT_OF_MEMORY, "the wgpu device has no memory for %" PRId64 " bytes",
                   bytes);
}

fulmen_status fm_wgpu_open(WGPUAdapter adapter) {
    WGPUDeviceDescriptor wanted = {
        .deviceLostCallbackInfo = {.mode = WGPUCallbackMode_AllowSpontaneous, .callback = on_error},
        .uncapturedErrorCallbackInfo.callback = on_error};
    WGPURequestDeviceCallbackInfo reply = {.mode = WGPUCallbackMode_AllowSpontaneous,
                                           .callback = on_device};
    gpu = (struct open_device){0};
    fm_wgpu.AdapterRequestDevice(adapter, &wanted, reply);
    if (!gpu.device) return outcome("open the device");

    gpu.queue = fm_wgpu.DeviceGetQueue(gpu.device);
    fulmen_status status =
        create_buffer(sizeof(fm_wgpu_dispatch){0}.uniforms, WGPUBufferUsage_Uniform, &gpu.uniforms);
    if (status == FULMEN_OK)
        status = create_buffer(PIECE_BYTES, WGPUBufferUsage_MapRead, &gpu.readback);
    if (status != FULMEN_OK) fm_wgpu_close();
    return status;
}

void fm_wgpu_close(void) {
    if (gpu.uniforms) fm_wgpu.BufferRelease(gpu.uniforms);
    if (gpu.readback) fm_wgpu.BufferRelease(gpu.readback);
    fm_wgpu.QueueRelease(gpu.queue);
    /* Releasing a device waits for it, so one that failed is abandoned. */
    if (is_sound()) fm_wgpu.DeviceRelease(gpu.device);
    gpu = (struct open_device){0};
}

fulmen_status fm_wgpu_allocate(int64_t bytes, WGPUBuffer *buffer) {
    return create_buffer(bytes, WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc, buffer);
}

/* Submits the writes so far and the commands, if any. It then waits for the submission before, so
 * the host prepares one step while the device runs another, and gets no further ahead. */
static void submit(WGPUCommandBuffer commands) {
    if (!is_sound()) return;
    uint64_t before = gpu.latest_submission;
    gpu.latest_submission = fm_wgpu.QueueSubmitForIndex(gpu.queue, commands ? 1 : 0, &commands);
    if (before) fm_wgpu.DevicePoll(gpu.device, true, &before);
}

static void submit_and_release(WGPUCommandEncoder encoder) {
    WGPUCommandBuffer commands = fm_wgpu.CommandEncoderFinish(encoder, NULL);
    submit(commands);
    fm_wgpu.CommandBufferRelease(commands);
    fm_wgpu.CommandEncoderRelease(encoder);
}

fulmen_status fm_wgpu_upload(WGPUBuffer to, const void *from, int64_t bytes) {
    for (int64_t at = 0; at < bytes && is_sound(); at += PIECE_BYTES) {
        fm_wgpu.QueueWriteBuffer(gpu.queue, to, (uint64_t)at, (const char *)from + at,
                                 (size_t)fm_min(bytes - at, PIECE_BYTES));
        submit(NULL);
    }
    return outcome("copy to the device");
}

static void download_piece(void *to, WGPUBuffer from, uint64_t at, size_t bytes) {
    WGPUCommandEncoder encoder = fm_wgpu.DeviceCreateCommandEncoder(gpu.device, NULL);
    fm_wgpu.CommandEncoderCopyBufferToBuffer(encoder, from, at, gpu.readback, 0, bytes);
    submit_and_release(encoder);

    WGPUBufferMapCallbackInfo reply = {.mode = WGPUCallbackMode_AllowSpontaneous,
                                       .callback = on_mapping};
    if (is_sound()) fm_wgpu.BufferMapAsync(gpu.readback, WGPUMapMode_Read, 0, bytes, reply);
    if (is_sound()) fm_wgpu.DevicePoll(gpu.device, true, NULL);
    if (!is_sound()) return;
    memcpy(to, fm_wgpu.BufferGetConstMappedRange(gpu.readback, 0, bytes), bytes);
    fm_wgpu.BufferUnmap(gpu.readback);
}

fulmen_status fm_wgpu_download(void *to, WGPUBuffer from, int64_t bytes) {
    for (int64_t at = 0; at < bytes && is_sound(); at += PIECE_BYTES)
        download_piece((char *)to + at, from, (uint64_t)at,
                       (size_t)fm_min(bytes - at, PIECE_BYTES));
    return outcome("copy from the device");
}

fulmen_status fm_wgpu_compile(const char *wgsl, WGPUComputePipeline *pipeline) {
    WGPUShaderSourceWGSL source = {.chain.sType = WGPUSType_ShaderSourceWGSL,
                                   .code = {wgsl, strlen(wgsl)}};
    WGPUShaderModule module = fm_wgpu.DeviceCreateShaderModule(
        gpu.device, &(WGPUShaderModuleDescriptor){.nextInChain = &source.chain});
    if (is_sound()) {
        WGPUComputePipelineDescriptor wanted = {
            .compute = {.module = module, .entryPoint = {"main", strlen("main")}}};
        WGPUComputePipeline created = fm_wgpu.DeviceCreateComputePipeline(gpu.device, &wanted);
        if (is_sound())
            *pipeline = created;
        else
            fm_wgpu.ComputePipelineRelease(created);
    }
    fm_wgpu.ShaderModuleRelease(module);
    return outcome("compile a shader");
}

static WGPUBindGroup bind_buffers(const fm_wgpu_dispatch *dispatch) {
    WGPUBindGroupEntry entries[1 + FM_WGPU_BUFFERS];
    const uint32_t count = FM_COUNT(entries) - !dispatch->buffers[FM_WGPU_BUFFERS - 1];
    for (uint32_t i = 0; i < count; i++) {
        WGPUBuffer buffer = i ? dispatch->buffers[i - 1] : gpu.uniforms;
        entries[i] = (WGPUBindGroupEntry){
            .binding = i, .buffer = buffer, .size = fm_wgpu.BufferGetSize(buffer)};
    }
    WGPUBindGroupDescriptor wanted = {
        .layout = fm_wgpu.ComputePipelineGetBindGroupLayout(dispatch->pipeline, 0),
        .entryCount = count,
        .entries = entries};
    WGPUBindGroup group = fm_wgpu.DeviceCreateBindGroup(gpu.device, &wanted);
    fm_wgpu.BindGroupLayoutRelease(wanted.layout);
    return group;
}

fulmen_status fm_wgpu_run(const fm_wgpu_dispatch *dispatch) {
    fm_wgpu.QueueWriteBuffer(gpu.queue, gpu.uniforms, 0, dispatch->uniforms,
                             sizeof dispatch->uniforms);
    WGPUBindGroup group = bind_buffers(dispatch);
    WGPUCommandEncoder encoder = fm_wgpu.DeviceCreateCommandEncoder(gpu.device, NULL);
    WGPUComputePassEncoder pass = fm_wgpu.CommandEncoderBeginComputePass(encoder, NULL);
    fm_wgpu.ComputePassEncoderSetPipeline(pass, dispatch->pipeline);
    fm_wgpu.ComputePassEncoderSetBindGroup(pass, 0, group, 0, NULL);
    fm_wgpu.ComputePassEncoderDispatchWorkgroups(pass, dispatch->groups_x, dispatch->groups_y, 1);
    fm_wgpu.ComputePassEncoderEnd(pass);
    fm_wgpu.ComputePassEncoderRelease(pass);
    submit_and_release(encoder);
    fm_wgpu.BindGroupRelease(group);
    return outcome("run a shader");
}
