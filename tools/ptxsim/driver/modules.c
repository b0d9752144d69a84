/* Modules, their functions, and launches. */
#include "driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { JIT_INFO_LOG = 3, JIT_ERROR_LOG = 5 }; /* the option for a log's size is the next one */
enum { MAX_THREADS, SHARED_BYTES, LOCAL_BYTES = 3, MAX_DYNAMIC_BYTES = 8, CARVEOUT };

/* The newest PTX version that the driver reads. */
static int newest_version(void) {
    static const int releases[][2] = {
        {13010, 91}, {13000, 90}, {12090, 88}, {12080, 87}, {12070, 86}, {12050, 85}, {12040, 84},
        {12030, 83}, {12020, 82}, {12010, 81}, {12000, 80}, {11080, 78}, {11070, 77}, {11060, 76},
        {11050, 75}, {11040, 74}, {11030, 73}, {11020, 72}, {11010, 71}, {11000, 70}, {10020, 65},
    };
    for (size_t i = 0; i < sizeof releases / sizeof *releases; i++)
        if (sim.driver >= releases[i][0]) return releases[i][1];
    return 60;
}

static int load(sim_handle *handle, const char *text) {
    SIM_VALID(handle && text);
    sim_object *module = sim_create(SIM_MODULE, sim_current());
    SIM_REQUIRE(module, CUDA_ERROR_OUT_OF_MEMORY);
    sim_fault fault;
    if (!sim_load(&module->module, text, (int)sim.capability, newest_version(), &fault)) {
        sim_destroy(module);
        return sim_error(fault.code, "%s", fault.message);
    }
    *handle = module->handle;
    return CUDA_SUCCESS;
}

SIM_CALL(cuModuleLoadData, , CONTEXT, (sim_handle * handle, const char *text), (handle, text)) {
    return load(handle, text);
}

static void write_log(int log, const char *text, unsigned count, const int *options,
                      void **values) {
    char *buffer = NULL;
    void **size = NULL;
    for (unsigned i = 0; i < count; i++) {
        if (options[i] == log) buffer = values[i];
        if (options[i] == log + 1) size = &values[i];
    }
    if (!buffer || !size || !(unsigned)(uintptr_t)*size) return;
    snprintf(buffer, (unsigned)(uintptr_t)*size, "%s", text);
    *size = (void *)(uintptr_t)strlen(buffer);
}

static sim_call load_with_options = {.name = "cuModuleLoadDataEx", .needs = SIM_NEEDS_CONTEXT};

__attribute__((constructor(101))) static void register_load(void) {
    sim_register(&load_with_options);
}

/* Not a SIM_CALL, because an injected failure writes the log too. */
static int load_and_log(sim_handle *handle, const char *text, unsigned count, const int *options,
                        void **values) {
    int result = sim_enter(&load_with_options);
    if (count && (!options || !values))
        return sim_leave(sim_error(CUDA_ERROR_INVALID_VALUE, "the JIT options are missing"));
    if (!result) result = load(handle, text);
    write_log(JIT_INFO_LOG, "", count, options, values);
    write_log(JIT_ERROR_LOG, result ? sim_last_error : "", count, options, values);
    return sim_leave(result);
}
SIM_EXPORT(cuModuleLoadDataEx, load_and_log)

SIM_CALL(cuModuleUnload, , CONTEXT, (sim_handle handle), (handle)) {
    sim_object *module = sim_find(SIM_MODULE, handle);
    SIM_REQUIRE(module && module->owner == sim_current(), CUDA_ERROR_INVALID_HANDLE);
    SIM_TRY(sim_finish_context(module->owner));
    sim_destroy(module);
    return CUDA_SUCCESS;
}

static sim_object *function_of(sim_object *module, const sim_kernel *kernel) {
    for (sim_object *object = sim.objects; object; object = object->next)
        if (object->kind == SIM_FUNCTION && object->function.kernel == kernel) return object;
    sim_object *function = sim_create(SIM_FUNCTION, module);
    if (!function) return NULL;
    function->function.kernel = kernel;
    function->function.max_dynamic_bytes = SIM_STATIC_SHARED_LIMIT - kernel->shared_bytes;
    return function;
}

SIM_CALL(cuModuleGetFunction, , CONTEXT, (sim_handle * found, sim_handle handle, const char *name),
         (found, handle, name)) {
    sim_object *module = sim_find(SIM_MODULE, handle);
    SIM_VALID(found && name);
    SIM_REQUIRE(module && module->owner == sim_current(), CUDA_ERROR_INVALID_HANDLE);
    for (int i = 0; i < module->module.kernel_count; i++) {
        const sim_kernel *kernel = &module->module.kernels[i];
        if (!sim_is(kernel->name, name)) continue;
        const sim_object *function = function_of(module, kernel);
        SIM_REQUIRE(function, CUDA_ERROR_OUT_OF_MEMORY);
        *found = function->handle;
        return CUDA_SUCCESS;
    }
    return sim_error(CUDA_ERROR_NOT_FOUND, "the module has no kernel '%s'", name);
}

static uint32_t max_threads(const sim_kernel *kernel) {
    return kernel->max_threads && kernel->max_threads < 1024 ? kernel->max_threads : 1024;
}

SIM_CALL(cuFuncGetAttribute, , CONTEXT, (int *value, int attribute, sim_handle handle),
         (value, attribute, handle)) {
    const sim_object *function = sim_find(SIM_FUNCTION, handle);
    SIM_VALID(value);
    SIM_REQUIRE(function, CUDA_ERROR_INVALID_HANDLE);
    switch (attribute) {
    case MAX_THREADS: *value = (int)max_threads(function->function.kernel); break;
    case SHARED_BYTES: *value = (int)function->function.kernel->shared_bytes; break;
    case LOCAL_BYTES: *value = (int)function->function.kernel->local_bytes; break;
    case MAX_DYNAMIC_BYTES: *value = (int)function->function.max_dynamic_bytes; break;
    default:
        return sim_error(CUDA_ERROR_INVALID_VALUE, "function attribute %d is not simulated",
                         attribute);
    }
    return CUDA_SUCCESS;
}

SIM_CALL(cuFuncSetAttribute, , CONTEXT, (sim_handle handle, int attribute, int value),
         (handle, attribute, value)) {
    sim_object *function = sim_find(SIM_FUNCTION, handle);
    SIM_REQUIRE(function, CUDA_ERROR_INVALID_HANDLE);
    if (attribute == CARVEOUT && value >= -1 && value <= 100) return CUDA_SUCCESS;
    SIM_VALID(attribute == MAX_DYNAMIC_BYTES && value >= 0);
    SIM_VALID(value + function->function.kernel->shared_bytes <= sim_shared_limit());
    function->function.max_dynamic_bytes = value;
    return CUDA_SUCCESS;
}

typedef struct {
    sim_work head;
    sim_launch launch;
    uint8_t parameters[];
} launch_work;

/* The counters outlive the module, so they keep their own record of its lines. */
static bool start_counters(const sim_kernel *kernel) {
    free(sim.last_kernel.lines);
    free(sim.last_kernel.counters);
    sim.last_kernel.lines = calloc(kernel->code_count, sizeof *sim.last_kernel.lines);
    sim.last_kernel.counters = calloc(kernel->code_count, sizeof *sim.last_kernel.counters);
    sim.last_kernel.count = 0;
    if (!sim.last_kernel.lines || !sim.last_kernel.counters) return false;
    sim.last_kernel.count = kernel->code_count;
    for (int i = 0; i < kernel->code_count; i++)
        sim.last_kernel.lines[i] = kernel->code[i].line;
    snprintf(sim.last_kernel.name, sizeof sim.last_kernel.name, "%.*s", SIM_SHOW(kernel->name));
    return true;
}

static void run_launch(sim_work *work, sim_object *context) {
    sim_launch *launch = &((launch_work *)work)->launch;
    sim_fault fault = {.code = SIM_NO_MEMORY, .message = "the host is out of memory"};
    bool ready = start_counters(launch->kernel);
    launch->counters = sim.last_kernel.counters;
    if (!ready || !sim_run(launch, &fault)) {
        context->context.error = (int)fault.code;
        memcpy(context->context.message, fault.message, sizeof fault.message);
    }
    for (int i = 0; i < sim.last_kernel.count; i++) {
        sim.clock += launch->counters[i].instructions;
        if (sim.conflicts || !launch->counters[i].bank_conflicts || context->context.error)
            continue;
        context->context.error = CUDA_ERROR_LAUNCH_FAILED;
        snprintf(context->context.message, sizeof context->context.message,
                 "line %d: bank conflict", sim.last_kernel.lines[i]);
    }
}

static int check_shape(const sim_launch *launch, uint32_t max_dynamic_bytes) {
    const uint32_t *grid = launch->grid, *block = launch->block;
    const uint32_t *required = launch->kernel->required_block;
    SIM_VALID(grid[0] && grid[1] && grid[2] && block[0] && block[1] && block[2]);
    SIM_VALID(grid[0] <= INT32_MAX && grid[1] <= 65535 && grid[2] <= 65535);
    SIM_VALID(block[0] <= 1024 && block[1] <= 1024 && block[2] <= 64);
    SIM_VALID(block[0] * block[1] * block[2] <= max_threads(launch->kernel));
    SIM_VALID(!required[0] || memcmp(required, block, sizeof launch->block) == 0);
    SIM_VALID(launch->dynamic_bytes <= max_dynamic_bytes);
    return CUDA_SUCCESS;
}

/* The arguments come one by one, or packed: {1, buffer, 2, &size, 0}. */
static int gather_arguments(const sim_kernel *kernel, void **each, void **extra, uint8_t *bytes) {
    SIM_VALID(!each || !extra);
    if (!extra) {
        for (int i = 0; i < kernel->parameter_count; i++) {
            SIM_VALID(each && each[i]);
            memcpy(bytes + kernel->parameters[i].offset, each[i], kernel->parameters[i].size);
        }
        return CUDA_SUCCESS;
    }
    const void *buffer = NULL;
    const size_t *size = NULL;
    for (; *extra; extra += 2) {
        SIM_VALID((uintptr_t)*extra <= 2);
        if ((uintptr_t)*extra == 1) buffer = extra[1];
        if ((uintptr_t)*extra == 2) size = extra[1];
    }
    SIM_VALID(buffer && size && *size == kernel->parameter_bytes);
    memcpy(bytes, buffer, *size);
    return CUDA_SUCCESS;
}

SIM_CALL(cuLaunchKernel, , CONTEXT,
         (sim_handle handle, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
          unsigned bz, unsigned shared, sim_handle stream, void **each, void **extra),
         (handle, gx, gy, gz, bx, by, bz, shared, stream, each, extra)) {
    const sim_object *function = sim_find(SIM_FUNCTION, handle);
    SIM_REQUIRE(function && function->owner->owner == sim_current(), CUDA_ERROR_INVALID_HANDLE);
    sim_launch launch = {.kernel = function->function.kernel,
                         .grid = {gx, gy, gz},
                         .block = {bx, by, bz},
                         .dynamic_bytes = shared,
                         .capability = (int)sim.capability,
                         .max_steps = sim.steps,
                         .find_region = sim_find_region,
                         .memory = sim_current()};
    SIM_TRY(check_shape(&launch, function->function.max_dynamic_bytes));
    launch_work *work = calloc(1, sizeof *work + launch.kernel->parameter_bytes);
    SIM_REQUIRE(work, CUDA_ERROR_OUT_OF_MEMORY);
    launch.parameters = work->parameters;
    work->head.run = run_launch;
    work->launch = launch;
    int result = gather_arguments(launch.kernel, each, extra, work->parameters);
    if (!result) return sim_submit(&work->head, stream);
    free(work);
    return result;
}
