/* Settings, injected failures, counters, and the way into and out of every call. */
#include "driver.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEFAULTS                                                                                   \
    {                                                                                              \
        .capability = 80, .devices = 1, .driver = 13000, .memory = 1 << 30, .multiprocessors = 4,  \
        .steps = 100000000, .conflicts = 1                                                         \
    }

sim_state sim = DEFAULTS;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sim_call *calls;
char sim_last_error[SIM_MESSAGE_SIZE];

int sim_error(int result, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sim_last_error, sizeof sim_last_error, format, arguments);
    va_end(arguments);
    return result;
}

void sim_register(sim_call *call) {
    call->next = calls;
    calls = call;
}

static sim_call *find_call(const char *name) {
    sim_call *call = calls;
    while (call && strcmp(call->name, name) != 0)
        call = call->next;
    return call;
}

int sim_enter(sim_call *call) {
    pthread_mutex_lock(&lock);
    call->count++;
    if (call->failure && (!call->failing_count || call->count == call->failing_count))
        return sim_error(call->failure, "%s failed on request", call->name);
    if (call->needs != SIM_NEEDS_NOTHING && sim.process != getpid())
        return sim_error(CUDA_ERROR_NOT_INITIALIZED, "%s came %s", call->name,
                         sim.process ? "after a fork" : "before cuInit");
    return call->needs == SIM_NEEDS_CONTEXT ? sim_check_current() : CUDA_SUCCESS;
}

int sim_leave(int result) {
    pthread_mutex_unlock(&lock);
    return result;
}

bool sim_is_missing(const char *symbol) {
    return strcmp(symbol, sim.missing) == 0;
}

static bool read_number(const char *text, int64_t lowest, int64_t highest, int64_t *number) {
    if (!text) return false;
    char *end;
    long long value = strtoll(text, &end, 10);
    if (end == text || *end || value < lowest || value > highest) return false;
    *number = value;
    return true;
}

/* Ends `text` at the separator, and returns what follows it, or NULL. */
static char *cut(char *text, char separator) {
    char *at = text ? strchr(text, separator) : NULL;
    if (at) *at++ = '\0';
    return at;
}

static bool inject(char *name) {
    if (strcmp(name, "none") == 0) {
        for (sim_call *call = calls; call; call = call->next)
            call->failure = 0;
        return true;
    }
    char *code = cut(name, ':'), *nth = cut(code, ':');
    sim_call *call = find_call(name);
    int64_t failure, delay = 0;
    if (!call || !read_number(code, 1, 999, &failure)) return false;
    if (nth && !read_number(nth, 1, INT32_MAX, &delay)) return false;
    call->failure = (int)failure;
    call->failing_count = nth ? call->count + delay : 0;
    return true;
}

static bool apply(char *name) {
    static const struct {
        const char *name;
        int64_t *value, lowest, highest;
    } numbers[] = {
        {"capability", &sim.capability, 10, 999},
        {"devices", &sim.devices, 0, SIM_MAX_DEVICES},
        {"driver", &sim.driver, 1000, 99990},
        {"memory", &sim.memory, 0, INT64_C(1) << 40},
        {"multiprocessors", &sim.multiprocessors, 1, 1024},
        {"steps", &sim.steps, 1, INT64_MAX},
        {"capturing", &sim.capturing, 0, 1},
        {"conflicts", &sim.conflicts, 0, 1},
    };
    char *value = cut(name, '=');
    if (!value) return false;
    if (strcmp(name, "fail") == 0) return inject(value);
    if (strcmp(name, "missing") == 0)
        return snprintf(sim.missing, sizeof sim.missing, "%s", value) < (int)sizeof sim.missing;
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (strcmp(name, numbers[i].name) == 0)
            return read_number(value, numbers[i].lowest, numbers[i].highest, numbers[i].value);
    return false;
}

int ptxsim_configure(const char *settings) {
    pthread_mutex_lock(&lock);
    for (const char *at = settings; *(at += strspn(at, " "));) {
        char word[128];
        int length = (int)strcspn(at, " ");
        if (snprintf(word, sizeof word, "%.*s", length, at) != length || !apply(word))
            return sim_leave(sim_error(-1, "unknown setting '%.*s'", length, at));
        at += length;
    }
    return sim_leave(0);
}

/* A test with a mistyped setting must not pass for one that ran with it. */
__attribute__((constructor(102))) static void read_environment(void) {
    const char *settings = getenv("PTXSIM");
    if (!settings || ptxsim_configure(settings) == 0) return;
    fprintf(stderr, "PTXSIM: %s\n", sim_last_error);
    _exit(EXIT_FAILURE);
}

void ptxsim_reset(void) {
    pthread_mutex_lock(&lock);
    while (sim.objects)
        sim_destroy(sim.objects);
    sim_clear_context_stack();
    free(sim.last_kernel.lines);
    free(sim.last_kernel.counters);
    sim = (sim_state)DEFAULTS;
    for (sim_call *call = calls; call; call = call->next)
        call->count = call->failure = 0;
    sim_last_error[0] = '\0';
    pthread_mutex_unlock(&lock);
}

const char *ptxsim_error(void) {
    static _Thread_local char copy[sizeof sim_last_error];
    pthread_mutex_lock(&lock);
    memcpy(copy, sim_last_error, sizeof copy);
    pthread_mutex_unlock(&lock);
    return copy;
}

const char *ptxsim_last_kernel(void) {
    static _Thread_local char copy[sizeof sim.last_kernel.name];
    pthread_mutex_lock(&lock);
    memcpy(copy, sim.last_kernel.name, sizeof copy);
    pthread_mutex_unlock(&lock);
    return copy;
}

static int64_t count(const char *what) {
    static const char *const kinds[] = {"contexts", "modules", "allocations", "streams", "events"};
    if (strcmp(what, "bytes") == 0) return sim_allocated_bytes(-1);
    for (size_t kind = 0; kind < sizeof kinds / sizeof *kinds; kind++) {
        if (strcmp(what, kinds[kind]) != 0) continue;
        int64_t alive = 0;
        for (const sim_object *object = sim.objects; object; object = object->next)
            alive += object->kind == kind;
        return alive;
    }
    const sim_call *call = find_call(what);
    return call ? call->count : -1;
}

int64_t ptxsim_count(const char *what) {
    pthread_mutex_lock(&lock);
    int64_t result = count(what);
    pthread_mutex_unlock(&lock);
    return result;
}

void ptxsim_read_counters(int first_line, int last_line, ptxsim_counters *sum) {
    enum { FIELDS = sizeof *sum / sizeof(uint64_t) };
    uint64_t total[FIELDS] = {0}, one[FIELDS];
    pthread_mutex_lock(&lock);
    for (int i = 0; i < sim.last_kernel.count; i++) {
        if (sim.last_kernel.lines[i] < first_line || sim.last_kernel.lines[i] > last_line) continue;
        memcpy(one, &sim.last_kernel.counters[i], sizeof one);
        for (int field = 0; field < FIELDS; field++)
            total[field] += one[field];
    }
    pthread_mutex_unlock(&lock);
    memcpy(sum, total, sizeof total);
}
