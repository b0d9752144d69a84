#include "gpu/cuda/driver.h"

#include "base/error.h"
#include "os/library.h"

#include <stdio.h>

enum { OLDEST_DRIVER = 11000 }; /* the first that reads PTX 7.0 */

fm_cuda_driver fm_cu;

const char *fm_cu_name_of(fm_cu_result result) {
    const char *name = NULL;
    return fm_cu.GetErrorName(result, &name) == 0 && name ? name : "an unknown error";
}

fulmen_status fm_cu_status_of(fm_cu_result result) {
    switch (result) {
    case 0: return FULMEN_OK;
    case FM_CUDA_ERROR_OUT_OF_MEMORY: return FULMEN_OUT_OF_MEMORY;
    case FM_CUDA_ERROR_INVALID_VALUE:
    case FM_CUDA_ERROR_INVALID_IMAGE:
    case FM_CUDA_ERROR_NO_BINARY_FOR_GPU:
    case FM_CUDA_ERROR_INVALID_PTX:
    case FM_CUDA_ERROR_NOT_FOUND:
    case FM_CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES: return FULMEN_INVALID_ARGUMENT;
    case FM_CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
    case FM_CUDA_ERROR_UNSUPPORTED_PTX_VERSION: return FULMEN_UNAVAILABLE;
    default: return FULMEN_DEVICE_ERROR;
    }
}

fulmen_status fm_cu_check(const char *call, fm_cu_result result) {
    if (result == 0) return FULMEN_OK;
    return FM_FAIL(fm_cu_status_of(result), "%s failed with %s (%u)", call, fm_cu_name_of(result),
                   result);
}

/* Binds what it can, and names the first symbol that is absent; NULL if none is. */
static const char *bind_all(void *library) {
#define SYMBOL(name, suffix, ...) {"cu" #name suffix, &fm_cu.name},
    static const struct {
        const char *name;
        void *pointer;
    } symbols[] = {FM_CU_FUNCTIONS(SYMBOL)};
    const char *absent = NULL;
    for (size_t i = 0; i < FM_COUNT(symbols); i++)
        if (!fm_bind_function(library, symbols[i].name, symbols[i].pointer) && !absent)
            absent = symbols[i].name;
    return absent;
}

fulmen_status fm_start_cuda_driver(void) {
    const char *why = NULL;
    void *library = fm_open_library(FM_CUDA_DRIVER_FILE, &why);
    if (!library) return FM_FAIL(FULMEN_UNAVAILABLE, "no CUDA driver: %s", why);

    const char *absent = bind_all(library);
    int version = 0;
    bool has_version = fm_cu.DriverGetVersion && fm_cu.DriverGetVersion(&version) == 0;
    (void)snprintf(fm_cu.version, sizeof fm_cu.version, "CUDA %d.%d", version / 1000,
                   version % 1000 / 10);
    if (has_version && version < OLDEST_DRIVER)
        return FM_FAIL(FULMEN_UNAVAILABLE, "the driver is for %s, and CUDA 11.0 or later is needed",
                       fm_cu.version);
    if (absent) return FM_FAIL(FULMEN_UNAVAILABLE, "the CUDA driver lacks %s", absent);

    fm_cu_result result = fm_cu.Init(0);
    switch (result) {
    case 0: return FULMEN_OK;
    case FM_CUDA_ERROR_NO_DEVICE:
        return FM_FAIL(FULMEN_UNAVAILABLE, "no CUDA device: the driver finds none");
    case FM_CUDA_ERROR_STUB_LIBRARY:
        return FM_FAIL(FULMEN_UNAVAILABLE, "no CUDA driver: libcuda.so.1 is the toolkit's stub");
    default: (void)fm_cu_check("cuInit", result); return FULMEN_UNAVAILABLE;
    }
}
