/* What the machine and the environment say. It is read once, at first use. */
#ifndef FM_API_SETTINGS_H
#define FM_API_SETTINGS_H

#include "kernel/kernel.h"
#include "os/cpu.h"

#include <stdatomic.h>

typedef enum fm_verbosity { FM_QUIET, FM_EACH_CALL, FM_SUMMARY } fm_verbosity;

typedef struct fm_settings {
    fm_cpu cpu;
    atomic_int threads; /* the default team on the pool; api/threads.h keeps it up to date */
    const fm_kernel *kernels[FM_TYPE_COUNT]; /* the defaults, by the type of C */
    fulmen_backend backend;
    fulmen_algorithm algorithm;
    fulmen_guard guard;
    double guard_tolerance;
    fm_verbosity verbosity;
    /* A call with no options runs on the CPU, unguarded and untraced. The algorithm does not count,
     * since no call that is small enough for a short way is large enough for Strassen's. */
    bool is_plain;
} fm_settings;

FM_COLD const fm_settings *fm_read_settings(void);

/* NULL until then. */
extern __attribute__((visibility("hidden"))) const fm_settings *_Atomic fm_known_settings;

FM_INLINE const fm_settings *fm_get_settings(void) {
    const fm_settings *known = atomic_load_explicit(&fm_known_settings, memory_order_acquire);
    return known ? known : fm_read_settings();
}

#endif
