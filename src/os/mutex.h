/* A lock that sleeps. A fork may leave one held for good, so a child must not take it.
 * Its holder cannot be cancelled, provided that nested locks are released in reverse order. */
#ifndef FM_OS_MUTEX_H
#define FM_OS_MUTEX_H

#include "os/cancel.h"

#include <stdbool.h>

#if defined(_WIN32) || defined(__wasi__)
typedef struct fm_mutex {
    void *state; /* on Windows, an SRWLOCK */
} fm_mutex;

#define FM_MUTEX_INIT                                                                              \
    { 0 }
#else
#include <pthread.h>
typedef struct fm_mutex {
    pthread_mutex_t lock;
    int holders_cancel_state;
} fm_mutex;

#define FM_MUTEX_INIT                                                                              \
    { PTHREAD_MUTEX_INITIALIZER, 0 }
#endif

void fm_lock(fm_mutex *mutex);
bool fm_try_lock(fm_mutex *mutex);
void fm_unlock(fm_mutex *mutex);

#endif
