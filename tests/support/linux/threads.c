#include "support/harness.h"
#include "support/linux/binding.h"
#include "support/process.h"

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* The linker sends the calls of pthread_create here. */
typedef int thread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
thread_create real_create __asm__("__real_pthread_create");
thread_create counted_create __asm__("__wrap_pthread_create");

int counted_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *),
                   void *argument) {
    return admit_thread() ? real_create(thread, attributes, body, argument) : EAGAIN;
}

/* Counts the threads, and binds them unless `cpus` is NULL. */
static int visit_threads(const cpu_set_t *cpus) {
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks) {
        perror("/proc/self/task");
        abort();
    }
    int count = 0;
    for (const struct dirent *entry = readdir(tasks); entry; entry = readdir(tasks)) {
        const pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        count += thread > 0;
        if (thread > 0 && cpus && sched_setaffinity(thread, sizeof *cpus, cpus) != 0)
            assert_int_equal(errno, ESRCH);
    }
    closedir(tasks);
    return count;
}

void bind_process(const cpu_set_t *cpus) {
    visit_threads(cpus);
}

bool bind_process_to_one_cpu(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    bind_process(&one);
    return true;
}

int threads_alive(void) {
    return visit_threads(NULL);
}
