#include "os/posix/create.h"

#include "os/affinity.h"

#include <sched.h>

static bool create_on(const fm_cpu_set *cpus, fm_thread *thread, void *(*run)(void *),
                      void *argument) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0) return false;
    const bool started =
        pthread_attr_setaffinity_np(&attributes, sizeof *cpus, (const cpu_set_t *)cpus) == 0 &&
        pthread_create(thread, &attributes, run, argument) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

/* No mask is set where inheriting one will do, since a seccomp filter may kill a process that
 * tries. A thread's mask is never changed later, so whatever the host sets then stays. */
static bool create(const fm_placement *placement, fm_thread *thread, void *(*run)(void *),
                   void *argument) {
    if (fm_same_cpus(&placement->wanted, &placement->inherited) ||
        !create_on(&placement->wanted, thread, run, argument))
        return pthread_create(thread, NULL, run, argument) == 0;
    /* If the host has moved the process since the placement was decided, that is out of date. */
    fm_cpu_set own;
    fm_thread_cpus(&own);
    if (!fm_same_cpus(&own, &placement->inherited))
        pthread_setaffinity_np(*thread, sizeof own, (const cpu_set_t *)&own);
    return true;
}

bool fm_create_thread(fm_thread *thread, void *(*run)(void *), void *argument,
                      const fm_placement *placement) {
    if (!create(placement, thread, run, argument)) return false;
    pthread_setname_np(*thread, "fulmen");
    return true;
}
