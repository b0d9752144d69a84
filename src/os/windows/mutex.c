#include "os/mutex.h"

#include <windows.h>

void fm_lock(fm_mutex *mutex) {
    AcquireSRWLockExclusive((SRWLOCK *)&mutex->state);
}

bool fm_try_lock(fm_mutex *mutex) {
    return TryAcquireSRWLockExclusive((SRWLOCK *)&mutex->state);
}

void fm_unlock(fm_mutex *mutex) {
    ReleaseSRWLockExclusive((SRWLOCK *)&mutex->state);
}
