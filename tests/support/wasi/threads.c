/* WASI's C library declares threads and does not have them, so a test that needs one skips. */
#include "support/harness.h"
#include "support/process.h"

#include <errno.h>
#include <pthread.h>

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *),
                   void *argument) {
    (void)thread, (void)attributes, (void)body, (void)argument;
    skip_for_lack_of("threads");
    return EAGAIN;
}

int pthread_join(pthread_t thread, void **result) {
    (void)thread, (void)result;
    return ESRCH;
}

int threads_alive(void) {
    return 1;
}
