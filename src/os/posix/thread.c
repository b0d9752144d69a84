#include "os/thread.h"

#include "os/cancel.h"
#include "os/posix/create.h"

#include <sched.h>
#include <signal.h>

bool fm_start_thread(fm_thread *thread, void *(*run)(void *), void *argument,
                     const struct fm_placement *placement) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (size_t i = 0; i < FM_COUNT(faults); i++)
        sigdelset(&blocked, faults[i]);
    const int cancel_state = fm_disable_cancel();
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    const bool started = fm_create_thread(thread, run, argument, placement);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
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

void fm_run_once(fm_once *once, void (*run)(void)) {
    const int cancel_state = fm_disable_cancel();
    pthread_once(once, run);
    fm_restore_cancel(cancel_state);
}

bool fm_on_fork_in_child(void (*run)(void)) {
    return pthread_atfork(NULL, NULL, run) == 0;
}
