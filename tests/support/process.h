/* Watching the process from inside: its threads, its children and its standard error. */
#ifndef TESTS_SUPPORT_PROCESS_H
#define TESTS_SUPPORT_PROCESS_H

#include <sched.h>
#include <stdbool.h>
#include <sys/types.h>

/* These see the threads that the tests and the static library start. */
int threads_started(void);
/* Lets that many more threads start, and fails the rest; a negative number lifts the limit. */
void limit_thread_starts(int count);
int threads_refused(void);
/* For each system's way of seeing a thread start: counts it, and says whether it may. */
bool admit_thread(void);

/* A test's calls get all the threads that they ask for, even on a small machine. This brings back
 * the cap at the process's CPUs, which users have. */
void cap_threads_at_cpus(void);

/* Binds every thread to the CPU that this one is on; false on a system without affinity. */
bool bind_process_to_one_cpu(void);

int threads_alive(void);
/* The kernel lists a thread for a moment after it was joined, so this waits for the count. */
bool threads_fall_to(int count);

void sleep_milliseconds(int milliseconds);

/* Forks. In the child a failed assertion or a hang ends the process. A system that cannot fork
 * skips the test. */
pid_t child_start(void (*body)(const void *), const void *argument);
bool child_succeeds(pid_t child);

/* What went to standard error between the two calls; the text lasts until the next capture. */
void capture_stderr(void);
const char *captured_stderr(void);

#endif
