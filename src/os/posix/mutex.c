#include "os/mutex.h"

void fm_lock(fm_mutex *mutex) {
    pthread_mutex_lock(&mutex->lock);
    mutex->holders_cancel_state = fm_disable_cancel();
}

bool fm_try_lock(fm_mutex *mutex) {
    if (pthread_mutex_trylock(&mutex->lock) != 0) return false;
    mutex->holders_cancel_state = fm_disable_cancel();
    return true;
}

void fm_unlock(fm_mutex *mutex) {
    const int cancel_state = mutex->holders_cancel_state;
    pthread_mutex_unlock(&mutex->lock);
    fm_restore_cancel(cancel_state);
}
