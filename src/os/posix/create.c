#include "os/posix/create.h"

bool fm_create_thread(fm_thread *thread, void *(*run)(void *), void *argument,
                      const struct fm_placement *placement) {
    (void)placement;
    return pthread_create(thread, NULL, run, argument) == 0;
}
