/* Moving the whole process to other CPUs. */
#ifndef TESTS_SUPPORT_LINUX_BINDING_H
#define TESTS_SUPPORT_LINUX_BINDING_H

#include <sched.h>

/* Sets the affinity of every thread, as `taskset -a` does. Emulators and sanitizers have threads
 * of their own, even in a child that was just forked. */
void bind_process(const cpu_set_t *cpus);

#endif
