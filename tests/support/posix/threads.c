/* The program's own pthread_create comes before the C library's, and counts the threads. */
#include "support/harness.h"
#include "support/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct errand {
    void *(*body)(void *);
    void *argument;
} errand;

static atomic_int alive = 1;

static void *run_errand(void *argument) {
    const errand e = *(errand *)argument;
    free(argument);
    void *result = e.body(e.argument);
    alive--;
    return result;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *),
                   void *argument) {
    if (!admit_thread()) return EAGAIN;
    int (*create)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *) = NULL;
    void *address = dlsym(RTLD_NEXT, "pthread_create");
    memcpy((void *)&create, (void *)&address, sizeof create);
    errand *e = must_allocate(sizeof *e);
    *e = (errand){body, argument};
    alive++;
    const int error = create(thread, attributes, run_errand, e);
    if (!error) return 0;
    alive--;
    free(e);
    return error;
}

bool bind_process_to_one_cpu(void) {
    return false;
}

int threads_alive(void) {
    return alive;
}
