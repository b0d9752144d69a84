#include "support/process.h"

#include "support/harness.h"

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static atomic_int started, refused, allowed = -1;

typedef int thread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
thread_create real_create __asm__("__real_pthread_create");
thread_create counted_create __asm__("__wrap_pthread_create");

int counted_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *),
                   void *argument) {
    if (allowed == 0) {
        refused++;
        return EAGAIN;
    }
    if (allowed > 0) allowed--;
    started++;
    return real_create(thread, attributes, body, argument);
}

int threads_started(void) {
    return started;
}

void limit_thread_starts(int count) {
    allowed = count;
}

int threads_refused(void) {
    return refused;
}

/* It is weak because the tests that link the shared library cannot see it. */
extern atomic_bool fm_may_oversubscribe __attribute__((weak));

__attribute__((constructor)) static void lift_thread_cap(void) {
    if (&fm_may_oversubscribe) fm_may_oversubscribe = true;
}

void cap_threads_at_cpus(void) {
    if (&fm_may_oversubscribe) fm_may_oversubscribe = false;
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

void bind_process_to_one_cpu(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    bind_process(&one);
}

int threads_alive(void) {
    return visit_threads(NULL);
}

bool threads_fall_to(int count) {
    for (int tries = 0; tries < 1000 && threads_alive() > count; tries++)
        sleep_milliseconds(10);
    return threads_alive() <= count;
}

void sleep_milliseconds(int milliseconds) {
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

pid_t child_start(void (*body)(const void *), const void *argument) {
    assert_int_equal(fflush(NULL), 0);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child > 0) return child;
    /* Otherwise cmocka would carry on with the parent's remaining tests. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    alarm(120);
    body(argument);
    _exit(0);
}

bool child_succeeds(pid_t child) {
    int status = 0;
    if (waitpid(child, &status, 0) != child) return false;
    if (WIFSIGNALED(status)) print_error("the child died of signal %d\n", WTERMSIG(status));
    return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

static FILE *capture;
static int saved_stderr;

void capture_stderr(void) {
    capture = tmpfile();
    assert_non_null(capture);
    saved_stderr = dup(STDERR_FILENO);
    assert_int_equal(dup2(fileno(capture), STDERR_FILENO), STDERR_FILENO);
}

const char *captured_stderr(void) {
    static char text[4096];
    assert_int_equal(dup2(saved_stderr, STDERR_FILENO), STDERR_FILENO);
    close(saved_stderr);
    ssize_t length = pread(fileno(capture), text, sizeof text - 1, 0);
    assert_int_equal(fclose(capture), 0);
    text[length > 0 ? length : 0] = '\0';
    return text;
}
