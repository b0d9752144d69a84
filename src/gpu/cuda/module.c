#include "gpu/cuda/module.h"

#include "base/error.h"
#include "base/try.h"
#include "os/memory.h"

#include <stdlib.h>
#include <string.h>

struct fulmen_cuda_kernel {
    fulmen_cuda_kernel *next;
    fulmen_cuda *cuda;
    fm_cu_function function;
    uint32_t shared_bytes; /* that it has opted in to */
    char name[];
};

typedef struct fm_cuda_module {
    struct fm_cuda_module *next;
    fm_cu_module handle;
    fulmen_cuda_kernel *kernels;
    char text[];
} module;

/* A struct whose last member is a copy of the text, at `offset`. */
static void *allocate_with(size_t offset, const char *text) {
    const size_t bytes = strlen(text) + 1;
    char *memory = fm_allocate((int64_t)(offset + bytes + FM_CACHE_LINE));
    if (memory) memcpy(memory + offset, text, bytes);
    return memory;
}

/* Past any white space and comments. */
static const char *next_token(const char *at) {
    for (;;) {
        at += strspn(at, " \t\r\n");
        if (at[0] != '/' || (at[1] != '/' && at[1] != '*')) return at;
        const char *closer = at[1] == '/' ? "\n" : "*/", *end = strstr(at + 2, closer);
        at = end ? end + strlen(closer) : strchr(at, '\0');
    }
}

static bool has_32_bit_addresses(const char *ptx) {
    static const char directive[] = ".address_size";
    for (const char *at = next_token(ptx); *at && *at != '{'; at = next_token(at + 1))
        if (strncmp(at, directive, strlen(directive)) == 0)
            return strncmp(next_token(at + strlen(directive)), "32", 2) == 0;
    return false;
}

static fulmen_status compile(const char *ptx, fm_cu_module *handle) {
    if (has_32_bit_addresses(ptx))
        return FM_FAIL(FULMEN_UNSUPPORTED, "the PTX has .address_size 32, but a GPU in a 64-bit "
                                           "process runs only code with 64-bit addresses");
    char log[300] = "";
    unsigned options[] = {FM_CU_JIT_ERROR_LOG_BUFFER, FM_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)(sizeof log - 1)};
    const fm_cu_result result =
        fm_cu.ModuleLoadDataEx(handle, ptx, FM_COUNT(options), options, values);
    if (result == 0) return FULMEN_OK;
    for (char *at = log; *at; at++) /* it may quote the user's text */
        if (*at < ' ' || *at > '~') *at = ' ';
    const bool is_old = result == FM_CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    return FM_FAIL(fm_cu_status_of(result), "the driver, for %s, %s the PTX: %s%s%s", fm_cu.version,
                   is_old ? "is too old for" : "refused", fm_cu_name_of(result), *log ? ": " : "",
                   log);
}

static fulmen_status find_module(fulmen_cuda *cuda, const char *ptx, module **found) {
    for (*found = cuda->modules; *found; *found = (*found)->next)
        if (strcmp((*found)->text, ptx) == 0) return FULMEN_OK;
    module *made = allocate_with(offsetof(module, text), ptx);
    if (!made) return FM_FAIL(FULMEN_OUT_OF_MEMORY, "out of memory on the host");
    fulmen_status status = compile(ptx, &made->handle);
    if (status != FULMEN_OK) {
        fm_free(made);
        return status;
    }
    made->next = cuda->modules, made->kernels = NULL;
    *found = cuda->modules = made;
    return FULMEN_OK;
}

fulmen_status fm_cuda_find_kernel(fulmen_cuda *cuda, const char *ptx, const char *name,
                                  fulmen_cuda_kernel **found) {
    module *home = NULL;
    FM_TRY(find_module(cuda, ptx, &home));
    fulmen_cuda_kernel *kernel = home->kernels;
    while (kernel && strcmp(kernel->name, name) != 0)
        kernel = kernel->next;
    if (!kernel) {
        fm_cu_function function = NULL;
        const fm_cu_result result = fm_cu.ModuleGetFunction(&function, home->handle, name);
        if (result == FM_CUDA_ERROR_NOT_FOUND)
            return FM_INVALID("name is %s, which is no entry of the PTX", fm_quote(name).text);
        FM_TRY(fm_cu_check("cuModuleGetFunction", result));
        kernel = allocate_with(offsetof(fulmen_cuda_kernel, name), name);
        if (!kernel) return FM_FAIL(FULMEN_OUT_OF_MEMORY, "out of memory on the host");
        kernel->next = home->kernels, kernel->cuda = cuda;
        kernel->function = function, kernel->shared_bytes = 0;
        home->kernels = kernel;
    }
    *found = kernel;
    return FULMEN_OK;
}

/* Any amount may need it, since the 48 KiB that come without it include the static memory. */
static fulmen_status opt_in(fulmen_cuda_kernel *kernel, uint32_t bytes) {
    if (bytes <= kernel->shared_bytes) return FULMEN_OK;
    const fm_cu_result result = fm_cu.FuncSetAttribute(
        kernel->function, FM_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)bytes);
    if (result == FM_CUDA_ERROR_INVALID_VALUE)
        return FM_INVALID("shared_bytes is %u, which is more than %s has left for this kernel",
                          bytes, kernel->cuda->machine.target->name);
    if (result == 0) kernel->shared_bytes = bytes;
    return fm_cu_check("cuFuncSetAttribute", result);
}

fulmen_status fm_cuda_queue(fulmen_cuda_kernel *kernel, const uint32_t grid[3],
                            const uint32_t block[3], uint32_t shared_bytes, void **parameters) {
    FM_TRY(opt_in(kernel, shared_bytes));
    const fm_cu_result result =
        fm_cu.LaunchKernel(kernel->function, grid[0], grid[1], grid[2], block[0], block[1],
                           block[2], shared_bytes, kernel->cuda->stream, parameters, NULL);
    if (result == 0) return FULMEN_OK;
    return FM_FAIL(fm_cu_status_of(result),
                   "cuLaunchKernel failed with %s (%u) for %s, with grid %ux%ux%u and block "
                   "%ux%ux%u",
                   fm_cu_name_of(result), result, fm_quote(kernel->name).text, grid[0], grid[1],
                   grid[2], block[0], block[1], block[2]);
}

fulmen_status fm_cuda_load(fulmen_cuda *cuda, const char *ptx, const char *name,
                           fulmen_cuda_kernel **kernel) {
    FM_TRY(fm_cuda_enter_alone(cuda));
    return fm_cuda_leave_alone(cuda, fm_cuda_find_kernel(cuda, ptx, name, kernel));
}

fulmen_status fm_cuda_launch(fulmen_cuda_kernel *kernel, const uint32_t grid[3],
                             const uint32_t block[3], uint32_t shared_bytes, void **parameters) {
    FM_TRY(fm_cuda_enter_alone(kernel->cuda));
    return fm_cuda_leave_alone(kernel->cuda,
                               fm_cuda_queue(kernel, grid, block, shared_bytes, parameters));
}

void fm_cuda_free_modules(fulmen_cuda *cuda, bool unloads) {
    for (module *m; (m = cuda->modules); fm_free(m)) {
        cuda->modules = m->next;
        for (fulmen_cuda_kernel *kernel; (kernel = m->kernels); fm_free(kernel))
            m->kernels = kernel->next;
        if (unloads) (void)fm_cu.ModuleUnload(m->handle);
    }
}
