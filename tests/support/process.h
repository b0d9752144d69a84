/* Watching the process from inside: its threads, its children and its standard error. */
#ifndef TESTS_SUPPORT_PROCESS_H
#define TESTS_SUPPORT_PROCESS_H

#include <sched.h>
#include <stdbool.h>
#include <sys/types.h>

/* These see pthread_create as the tests and the static library call it. */
int threads_started(void);
/* Lets that many more threads start, and fails the rest; a negative number lifts the limit. */
void limit_thread_starts(int count);
int threads_refused(void);

/* A test's calls get all the threads that they ask for, even on a small machine. This brings back
 * the cap at the process's CPUs, which users have. */
void cap_threads_at_cpus(void);

/* Sets the affinity of every thread, as `taskset -a` does. Emulators and sanitizers have threads
 * of their own, even in a child that was just forked. */
void bind_process(const cpu_set_t *cpus);
/* The same for the CPU that this thread is on. */
void bind_process_to_one_cpu(void);

int threads_alive(void);
/* The kernel lists a thread for a moment after it was joined, so this waits for the count. */
bool threads_fall_to(int count);

void sleep_milliseconds(int milliseconds);

/* Forks. In the child a failed assertion or a hang ends the process. */
pid_t child_start(void (*body)(const void *), const void *argument);
bool child_succeeds(pid_t child);

/* What went to standard error between the two calls; the text lasts until the next capture. */
void capture_stderr(void);
const char *captured_stderr(void);

#endif
