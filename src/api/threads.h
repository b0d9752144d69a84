/* How many threads a call gets. Everything here is thread-safe. */
#ifndef FM_API_THREADS_H
#define FM_API_THREADS_H

#include <stdatomic.h>
#include <stdbool.h>

typedef struct fm_thread_count {
    int threads;
    const char *source; /* static text that says what set it */
} fm_thread_count;

/* Reads the environment and the machine. It is called once, before the other functions here. From
 * then on *usable follows fm_usable_threads(0), so that fast paths need only load it. */
void fm_init_threads(atomic_int *usable);

/* The default as it was asked for, which may be more than there are CPUs. */
fm_thread_count fm_default_threads(void);

/* 0 goes back to the environment's count, or else counts the CPUs again. */
void fm_set_default_threads(int threads);

/* The size of the team on Fulmen's own pool for a call that allows `threads`, or the default if
 * that is 0. More threads than CPUs would only take turns, so it is at most the process's CPUs. */
int fm_usable_threads(int threads);

/* Tests set this, to run more threads than their machine has CPUs. */
extern atomic_bool fm_may_oversubscribe;

/* The folder that holds /sys and /proc when the default threads are chosen: "" except in tests. */
extern const char *fm_system_root;

#endif
