/* The step of starting a thread in which POSIX systems differ. */
#ifndef FM_OS_POSIX_CREATE_H
#define FM_OS_POSIX_CREATE_H

#include "os/thread.h"

/* pthread_create, which also places and names the thread where the system can. */
bool fm_create_thread(fm_thread *thread, void *(*run)(void *), void *argument,
                      const struct fm_placement *placement);

#endif
