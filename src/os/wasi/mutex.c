/* With one thread, a lock has only to remember whether it is held. */
#include "os/mutex.h"

#include <stddef.h>

void fm_lock(fm_mutex *mutex) {
    mutex->state = mutex;
}

bool fm_try_lock(fm_mutex *mutex) {
    if (mutex->state) return false;
    fm_lock(mutex);
    return true;
}

void fm_unlock(fm_mutex *mutex) {
    mutex->state = NULL;
}
