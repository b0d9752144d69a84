/* The state behind the driver's API. One lock guards all of it. */
#ifndef PTXSIM_DRIVER_H
#define PTXSIM_DRIVER_H

#include "launch.h"

/* CUresult. Faults of loading and running add the values of sim_fault_code. */
#define SIM_RESULTS(X)                                                                             \
    X(CUDA_SUCCESS, 0)                                                                             \
    X(CUDA_ERROR_INVALID_VALUE, 1)                                                                 \
    X(CUDA_ERROR_OUT_OF_MEMORY, 2)                                                                 \
    X(CUDA_ERROR_NOT_INITIALIZED, 3)                                                               \
    X(CUDA_ERROR_STUB_LIBRARY, 34)                                                                 \
    X(CUDA_ERROR_NO_DEVICE, 100)                                                                   \
    X(CUDA_ERROR_INVALID_DEVICE, 101)                                                              \
    X(CUDA_ERROR_INVALID_CONTEXT, 201)                                                             \
    X(CUDA_ERROR_NO_BINARY_FOR_GPU, 209)                                                           \
    X(CUDA_ERROR_INVALID_PTX, 218)                                                                 \
    X(CUDA_ERROR_JIT_COMPILER_NOT_FOUND, 221)                                                      \
    X(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, 222)                                                     \
    X(CUDA_ERROR_INVALID_HANDLE, 400)                                                              \
    X(CUDA_ERROR_NOT_FOUND, 500)                                                                   \
    X(CUDA_ERROR_NOT_READY, 600)                                                                   \
    X(CUDA_ERROR_ILLEGAL_ADDRESS, 700)                                                             \
    X(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, 701)                                                     \
    X(CUDA_ERROR_LAUNCH_TIMEOUT, 702)                                                              \
    X(CUDA_ERROR_CONTEXT_IS_DESTROYED, 709)                                                        \
    X(CUDA_ERROR_MISALIGNED_ADDRESS, 716)                                                          \
    X(CUDA_ERROR_LAUNCH_FAILED, 719)                                                               \
    X(CUDA_ERROR_NOT_SUPPORTED, 801)                                                               \
    X(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, 803)                                                      \
    X(CUDA_ERROR_UNKNOWN, 999)
#define SIM_ENUMERATOR(name, value) name = (value),
enum { SIM_RESULTS(SIM_ENUMERATOR) };

enum { SIM_MAX_DEVICES = 4, SIM_STATIC_SHARED_LIMIT = 49152 };

/* Callers see a pointer. It is a number that is never used again, so a stale one is found out. */
typedef uintptr_t sim_handle;

typedef enum {
    SIM_CONTEXT,
    SIM_MODULE,
    SIM_ALLOCATION,
    SIM_STREAM,
    SIM_EVENT,
    SIM_PINNED,
    SIM_FUNCTION
} sim_object_kind;

typedef struct sim_work sim_work;
typedef struct sim_object sim_object;

struct sim_object {
    sim_object *next;
    sim_handle handle;
    sim_object_kind kind;
    sim_object *owner; /* a function's module, and the context of all else */
    union {
        struct {
            int device, retains; /* only a primary context is retained */
            int error;           /* of a kernel; it stays */
            char message[SIM_MESSAGE_SIZE];
            sim_work *queue; /* of all its streams, oldest first */
        } context;
        sim_module module;
        sim_region allocation;
        bool non_blocking;
        struct {
            bool timed;
            uint64_t record; /* the serial number of that work, or 0 */
            uint64_t time;
        } event;
        struct {
            const sim_kernel *kernel;
            uint32_t max_dynamic_bytes;
        } function;
    };
};

typedef struct {
    int64_t capability, devices, driver, memory, multiprocessors, steps, capturing, conflicts;
    char missing[64];
    int process; /* that called cuInit, or 0 */
    sim_object *objects;
    uint64_t clock; /* instructions executed, which is all the time that events know */
    struct {
        char name[256];
        int *lines, count;
        ptxsim_counters *counters;
    } last_kernel;
} sim_state;

extern sim_state sim;
extern char sim_last_error[SIM_MESSAGE_SIZE];

/* control.c */

typedef enum { SIM_NEEDS_NOTHING, SIM_NEEDS_INIT, SIM_NEEDS_CONTEXT } sim_needs;

typedef struct sim_call {
    const char *name;
    sim_needs needs;
    struct sim_call *next;
    int64_t count, failing_count; /* 0 to fail every time */
    int failure;
} sim_call;

void sim_register(sim_call *call);
/* Takes the lock, even when it returns an error. sim_leave releases it and returns `result`. */
int sim_enter(sim_call *call);
int sim_leave(int result);
/* Sets the text of ptxsim_error, and returns `result`. */
int sim_error(int result, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool sim_is_missing(const char *symbol);

#define SIM_REQUIRE(condition, result)                                                             \
    do {                                                                                           \
        if (!(condition)) return sim_error(result, "%s requires %s", __func__, #condition);        \
    } while (0)
#define SIM_VALID(condition) SIM_REQUIRE(condition, CUDA_ERROR_INVALID_VALUE)
#define SIM_TRY(call)                                                                              \
    do {                                                                                           \
        int failure = (call);                                                                      \
        if (failure) return failure;                                                               \
    } while (0)

/* Exports `function` as `symbol`, through a resolver so that a test can hide it from dlsym. The
 * resolver may run before a sanitizer's own start. */
#define SIM_EXPORT(symbol, function)                                                               \
    __attribute__((used, no_sanitize("address", "thread", "undefined"))) static __typeof__(&(      \
        function)) resolve_##symbol(void) {                                                        \
        return sim.missing[0] && sim_is_missing(#symbol) ? NULL : (function);                      \
    }                                                                                              \
    __attribute__((ifunc("resolve_" #symbol), visibility("default"))) __typeof__(function)(symbol);

/* Starts the definition of a driver call. Its body runs under the lock, once `needs` is met. */
#define SIM_CALL(call, suffix, requirement, parameters, arguments)                                 \
    static int sim_##call parameters;                                                              \
    static sim_call record_##call = {.name = #call, .needs = SIM_NEEDS_##requirement};             \
    __attribute__((constructor(101))) static void register_##call(void) {                          \
        sim_register(&record_##call);                                                              \
    }                                                                                              \
    static int enter_##call parameters {                                                           \
        int result = sim_enter(&record_##call);                                                    \
        return sim_leave(result ? result : sim_##call arguments);                                  \
    }                                                                                              \
    SIM_EXPORT(call##suffix, enter_##call)                                                         \
    static int sim_##call parameters

/* objects.c */

/* Returns NULL when the host is out of memory. */
sim_object *sim_create(sim_object_kind kind, sim_object *owner);
/* Returns NULL unless the handle is that of a live object of this kind. */
sim_object *sim_find(sim_object_kind kind, sim_handle handle);
/* Destroys what it owns too. */
void sim_destroy(sim_object *object);

/* devices.c */

#define SIM_CHECK_DEVICE(device)                                                                   \
    SIM_REQUIRE((device) >= 0 && (device) < sim.devices, CUDA_ERROR_INVALID_DEVICE)

uint32_t sim_shared_limit(void);

/* contexts.c */

/* The calling thread's current context, or NULL. */
sim_object *sim_current(void);
int sim_check_current(void);
void sim_clear_context_stack(void);

/* allocations.c */

const sim_region *sim_find_region(const void *context, uint64_t address);
/* Of one device, or with -1 of all. */
int64_t sim_allocated_bytes(int device);

/* streams.c */

/* The head of a piece of queued work, from malloc. */
struct sim_work {
    void (*run)(sim_work *work, sim_object *context);
    sim_work *next;
    const sim_object *stream; /* NULL for the default stream */
    uint64_t serial, after;   /* `after` is the serial number of other work to wait for */
};

/* Queues `work` in the current context. It takes ownership, and NULL means out of memory. */
int sim_submit(sim_work *work, sim_handle stream);
/* These run what is queued, and return the context's error. */
int sim_finish_stream(sim_handle handle);
int sim_finish_context(sim_object *context);

#endif
