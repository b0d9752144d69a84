/* A lock that sleeps. A fork may leave one held for good, so a child must not take it.
 * Its holder cannot be cancelled, provided that nested locks are released in reverse order. */
#ifndef FM_OS_MUTEX_H
#define FM_OS_MUTEX_H

#include "os/cancel.h"

#include <pthread.h>
#include <stdbool.h>

typedef struct fm_mutex {
    pthread_mutex_t lock;
    int holders_cancel_state;
} fm_mutex;

#define FM_MUTEX_INIT                                                                              \
    { PTHREAD_MUTEX_INITIALIZER, 0 }

FM_INLINE void fm_lock(fm_mutex *mutex) {
    pthread_mutex_lock(&mutex->lock);
    mutex->holders_cancel_state = fm_disable_cancel();
}

FM_INLINE bool fm_try_lock(fm_mutex *mutex) {
    if (pthread_mutex_trylock(&mutex->lock) != 0) return false;
    mutex->holders_cancel_state = fm_disable_cancel();
    return true;
}

FM_INLINE void fm_unlock(fm_mutex *mutex) {
    const int cancel_state = mutex->holders_cancel_state;
    pthread_mutex_unlock(&mutex->lock);
    fm_restore_cancel(cancel_state);
}

#endif
