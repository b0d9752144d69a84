/* WASI has one thread. None can be started, so the caller runs every task of a job. */
#include "os/thread.h"

bool fm_start_thread(fm_thread *thread, void *(*run)(void *), void *argument,
                     const struct fm_placement *placement) {
    (void)thread, (void)run, (void)argument, (void)placement;
    return false;
}

void fm_join_thread(fm_thread thread) {
    (void)thread;
}

void fm_yield(void) {
}

void fm_run_once(fm_once *once, void (*run)(void)) {
    if (*once) return;
    *once = (void *)once;
    run();
}

/* There is no fork, so the pool has none to fear. */
bool fm_on_fork_in_child(void (*run)(void)) {
    (void)run;
    return true;
}

void fm_sleep_while(atomic_int *word, int value) {
    (void)word, (void)value;
}

void fm_wake(atomic_int *word) {
    (void)word;
}

void fm_forget_sleepers(void) {
}
