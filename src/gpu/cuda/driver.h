/* The part of the CUDA driver's API that we use. A test holds it against the toolkit's cuda.h. */
#ifndef FM_GPU_CUDA_DRIVER_H
#define FM_GPU_CUDA_DRIVER_H

#include "base/compiler.h"

#include <fulmen/status.h>

#include <stddef.h>

typedef unsigned fm_cu_result;
typedef unsigned long long fm_cu_address;
typedef struct CUctx_st *fm_cu_context;
typedef struct CUstream_st *fm_cu_stream;
typedef struct CUevent_st *fm_cu_event;
typedef struct CUmod_st *fm_cu_module;
typedef struct CUfunc_st *fm_cu_function;

/* The two handles that stand for a default stream of whichever context is current. */
#define FM_CU_STREAM_LEGACY ((fm_cu_stream)1)
#define FM_CU_STREAM_PER_THREAD ((fm_cu_stream)2)

/* X(name, value). Ours is FM_ and the name. */
#define FM_CU_CONSTANTS(X)                                                                         \
    X(CUDA_ERROR_INVALID_VALUE, 1)                                                                 \
    X(CUDA_ERROR_OUT_OF_MEMORY, 2)                                                                 \
    X(CUDA_ERROR_STUB_LIBRARY, 34)                                                                 \
    X(CUDA_ERROR_NO_DEVICE, 100)                                                                   \
    X(CUDA_ERROR_INVALID_IMAGE, 200)                                                               \
    X(CUDA_ERROR_NO_BINARY_FOR_GPU, 209)                                                           \
    X(CUDA_ERROR_INVALID_PTX, 218)                                                                 \
    X(CUDA_ERROR_JIT_COMPILER_NOT_FOUND, 221)                                                      \
    X(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, 222)                                                     \
    X(CUDA_ERROR_NOT_FOUND, 500)                                                                   \
    X(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, 701)                                                     \
    X(CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 13)                                                          \
    X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)                                                \
    X(CU_DEVICE_ATTRIBUTE_INTEGRATED, 18)                                                          \
    X(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 36)                                                   \
    X(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 37)                                             \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                                            \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                                            \
    X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)                                          \
    X(CU_JIT_ERROR_LOG_BUFFER, 5)                                                                  \
    X(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)                                                       \
    X(CU_EVENT_DISABLE_TIMING, 2)                                                                  \
    X(CU_STREAM_CAPTURE_STATUS_NONE, 0)                                                            \
    X(CU_STREAM_DEFAULT, 0)                                                                        \
    X(CU_STREAM_NON_BLOCKING, 1)

/* X(name, the suffix of its symbol, parameters). CUDA 11.0 has them all. */
#define FM_CU_FUNCTIONS(X)                                                                         \
    X(DriverGetVersion, "", int *)                                                                 \
    X(GetErrorName, "", fm_cu_result, const char **)                                               \
    X(Init, "", unsigned)                                                                          \
    X(DeviceGetCount, "", int *)                                                                   \
    X(DeviceGet, "", int *, int)                                                                   \
    X(DeviceGetName, "", char *, int, int)                                                         \
    X(DeviceGetAttribute, "", int *, unsigned, int)                                                \
    X(DeviceTotalMem, "_v2", size_t *, int)                                                        \
    X(DevicePrimaryCtxRetain, "", fm_cu_context *, int)                                            \
    X(DevicePrimaryCtxRelease, "_v2", int)                                                         \
    X(CtxPushCurrent, "_v2", fm_cu_context)                                                        \
    X(CtxPopCurrent, "_v2", fm_cu_context *)                                                       \
    X(CtxGetDevice, "", int *)                                                                     \
    X(StreamCreate, "", fm_cu_stream *, unsigned)                                                  \
    X(StreamSynchronize, "", fm_cu_stream)                                                         \
    X(StreamDestroy, "_v2", fm_cu_stream)                                                          \
    X(StreamGetCtx, "", fm_cu_stream, fm_cu_context *)                                             \
    X(StreamIsCapturing, "", fm_cu_stream, unsigned *)                                             \
    X(StreamWaitEvent, "", fm_cu_stream, fm_cu_event, unsigned)                                    \
    X(EventCreate, "", fm_cu_event *, unsigned)                                                    \
    X(EventRecord, "", fm_cu_event, fm_cu_stream)                                                  \
    X(EventSynchronize, "", fm_cu_event)                                                           \
    X(EventDestroy, "_v2", fm_cu_event)                                                            \
    X(MemAllocHost, "_v2", void **, size_t)                                                        \
    X(MemFreeHost, "", void *)                                                                     \
    X(MemAlloc, "_v2", fm_cu_address *, size_t)                                                    \
    X(MemFree, "_v2", fm_cu_address)                                                               \
    X(MemcpyHtoDAsync, "_v2", fm_cu_address, const void *, size_t, fm_cu_stream)                   \
    X(MemcpyDtoHAsync, "_v2", void *, fm_cu_address, size_t, fm_cu_stream)                         \
    X(ModuleLoadDataEx, "", fm_cu_module *, const void *, unsigned, unsigned *, void **)           \
    X(ModuleGetFunction, "", fm_cu_function *, fm_cu_module, const char *)                         \
    X(ModuleUnload, "", fm_cu_module)                                                              \
    X(FuncSetAttribute, "", fm_cu_function, unsigned, int)                                         \
    X(LaunchKernel, "", fm_cu_function, unsigned, unsigned, unsigned, unsigned, unsigned,          \
      unsigned, unsigned, fm_cu_stream, void **, void **)

#define FM_CU_CONSTANT(name, value) FM_##name = (value),
enum { FM_CU_CONSTANTS(FM_CU_CONSTANT) };

#define FM_CU_POINTER(name, suffix, ...) fm_cu_result (*(name))(__VA_ARGS__);
typedef struct fm_cuda_driver {
    FM_CU_FUNCTIONS(FM_CU_POINTER)
    char version[24]; /* such as "CUDA 12.4" */
} fm_cuda_driver;

/* Filled in by fm_start_cuda_driver, which is called once. */
extern fm_cuda_driver fm_cu;
fulmen_status fm_start_cuda_driver(void);

/* The driver's name for a result. */
const char *fm_cu_name_of(fm_cu_result result);
fulmen_status fm_cu_status_of(fm_cu_result result);

/* Turns the result of a call into a status, with a message that names both. */
fulmen_status fm_cu_check(const char *call, fm_cu_result result);
#define FM_CU(name, ...) fm_cu_check("cu" #name, fm_cu.name(__VA_ARGS__))

#endif
