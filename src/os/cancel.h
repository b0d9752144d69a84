/* Holding off pthread_cancel. A thread that ended while it held a lock, a file or a part of the
 * pool would never give it back, so the library calls no cancellation point, and none of the host's
 * functions, outside a pair of these calls. A request that arrives meanwhile stays pending. */
#ifndef FM_OS_CANCEL_H
#define FM_OS_CANCEL_H

#include "base/compiler.h"

#if defined(_WIN32) || defined(__wasi__)

/* These systems cannot cancel a thread. */
FM_INLINE int fm_disable_cancel(void) {
    return 0;
}

FM_INLINE void fm_restore_cancel(int state) {
    (void)state;
}

#else
#include <pthread.h>

/* Returns the thread's earlier state, for fm_restore_cancel. Pairs may nest. */
FM_INLINE int fm_disable_cancel(void) {
    int state = PTHREAD_CANCEL_ENABLE;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state;
}

FM_INLINE void fm_restore_cancel(int state) {
    pthread_setcancelstate(state, &state);
}

#endif

#endif
