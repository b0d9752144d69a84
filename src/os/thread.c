#include "os/thread.h"

#include "os/affinity.h"
#include "os/cancel.h"

#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool create_on(const fm_cpu_set *cpus, fm_thread *thread, void *(*run)(void *),
                      void *argument) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0) return false;
    const bool started =
        pthread_attr_setaffinity_np(&attributes, sizeof cpus->bits, cpus->bits) == 0 &&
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
        pthread_setaffinity_np(*thread, sizeof own.bits, own.bits);
    return true;
}

bool fm_start_thread(fm_thread *thread, void *(*run)(void *), void *argument,
                     const fm_placement *placement) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (size_t i = 0; i < FM_COUNT(faults); i++)
        sigdelset(&blocked, faults[i]);
    const int cancel_state = fm_disable_cancel();
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    const bool started = create(placement, thread, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) pthread_setname_np(*thread, "fulmen");
    fm_restore_cancel(cancel_state);
    return started;
}

void fm_join_thread(fm_thread thread) {
    const int cancel_state = fm_disable_cancel();
    pthread_join(thread, NULL);
    fm_restore_cancel(cancel_state);
}

void fm_yield(void) {
    sched_yield();
}

int fm_current_cpu(void) {
    return sched_getcpu();
}

void fm_run_once(fm_once *once, void (*run)(void)) {
    const int cancel_state = fm_disable_cancel();
    pthread_once(once, run);
    fm_restore_cancel(cancel_state);
}

bool fm_on_fork_in_child(void (*run)(void)) {
    return pthread_atfork(NULL, NULL, run) == 0;
}

void fm_sleep_while(atomic_int *word, int value) {
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, NULL, NULL, 0);
}

void fm_wake(atomic_int *word) {
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}
