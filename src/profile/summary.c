#include "profile/summary.h"

#include "base/error.h"
#include "os/thread.h"

#include <inttypes.h>

enum { SLOTS = 4096, MOST_PROBES = 64, SHOWN = 20 };

/* It takes no lock, so a fork cannot leave one held. */
typedef struct row {
    atomic_uint_fast64_t key; /* a hash of the shape; 0 if the slot is free */
    atomic_bool has_shape;
    char shape[FM_SHAPE_TEXT];
    double flops; /* of one call */
    atomic_int_fast64_t calls, nanoseconds;
} row;

static row rows[SLOTS];
static atomic_int_fast64_t all_calls, all_nanoseconds;
static atomic_bool is_started;

/* A child reports its own calls. */
static void forget(void) {
    if (all_calls) memset(rows, 0, sizeof rows);
    all_calls = all_nanoseconds = 0;
}

void fm_start_summary(void) {
    if (!atomic_exchange(&is_started, true)) (void)fm_on_fork_in_child(forget);
}

/* FNV-1a */
static uint64_t hash_of(const char *text) {
    uint64_t hash = 0xcbf29ce484222325U;
    for (; *text; text++)
        hash = (hash ^ (uint8_t)*text) * 0x100000001b3U;
    return hash ? hash : 1;
}

void fm_add_to_summary(const fm_call *call, double flops, int64_t nanoseconds) {
    char shape[FM_SHAPE_TEXT];
    fm_describe_shape(call, shape, sizeof shape);
    all_calls++;
    all_nanoseconds += nanoseconds;
    const uint64_t key = hash_of(shape);
    for (unsigned probe = 0; probe < MOST_PROBES; probe++) {
        row *r = &rows[((key >> 32) + probe) % SLOTS];
        uint_fast64_t found = 0;
        if (atomic_compare_exchange_strong(&r->key, &found, key)) {
            memcpy(r->shape, shape, sizeof shape);
            r->flops = flops;
            r->has_shape = true;
        } else if (found != key) {
            continue;
        }
        r->calls++;
        r->nanoseconds += nanoseconds;
        return;
    }
}

static row *slowest_row(void) {
    row *slowest = NULL;
    for (row *r = rows; r < rows + SLOTS; r++)
        if (r->has_shape && (!slowest || r->nanoseconds > slowest->nanoseconds)) slowest = r;
    return slowest;
}

__attribute__((destructor)) static void print_summary(void) {
    if (!is_started) return;
    int64_t calls_left = all_calls, time_left = all_nanoseconds;
    const double total = (double)fm_max(time_left, 1); /* a coarse clock may have seen none */
    if (!calls_left) {
        fm_print_line("0 calls: this process loaded Fulmen, but gave it nothing to multiply");
        return;
    }
    fm_print_line("%" PRId64 " call%s took %.3f ms", calls_left, calls_left == 1 ? "" : "s",
                  total * 1e-6);
    fm_print_line("%6s %12s %10s %9s  %s", "share", "ms", "calls", "GFLOP/s", "shape");
    row *r = NULL;
    for (int shown = 0; shown < SHOWN && (r = slowest_row()); shown++) {
        const int64_t calls = r->calls;
        const double time = (double)fm_max(r->nanoseconds, 1);
        fm_print_line("%5.1f%% %12.3f %10" PRId64 " %9.1f  %s", 100 * time / total, time * 1e-6,
                      calls, r->flops * (double)calls / time, r->shape);
        calls_left -= calls, time_left -= r->nanoseconds;
        r->has_shape = false;
    }
    if (calls_left > 0)
        fm_print_line("%5.1f%% %12.3f %10" PRId64 " %9s  all other shapes",
                      100 * (double)time_left / total, (double)time_left * 1e-6, calls_left, "");
}
