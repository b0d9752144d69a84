#include "bench/worker.h"

#include "bench/statistics.h"
#include "os/racing.h"

#include <fulmen/runtime.h>

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* A turn is short, so that the turns of one round see the same clock speed and neighbours. */
enum { MAX_BATCHES = 5 };
static const double warm_up_seconds = 1.5e-3;
static const double batch_seconds = 0.7e-3;
/* Waking threads and filling caches are lost in a call this long, so it needs no warm-up. */
static const double long_call_seconds = 0.1;

typedef struct request {
    enum { REQUEST_PREPARE, REQUEST_TIME, REQUEST_PEAK } kind;
    operand_set set;
    size_t next_copy;
} request;

typedef struct reply {
    double value;
    size_t next_copy;
    char failure[WORKER_FAILURE_SIZE]; /* empty on success */
} reply;

/* Messages are far smaller than the socket's buffer, and each is answered before the next. */
static bool send_message(int socket, const void *message, size_t size) {
    return send(socket, message, size, MSG_NOSIGNAL) == (ssize_t)size;
}

static bool receive_message(int socket, void *message, size_t size) {
    for (size_t received = 0; received < size;) {
        const ssize_t more = recv(socket, (char *)message + received, size - received, 0);
        if (more == 0 || (more < 0 && errno != EINTR)) return false;
        if (more > 0) received += (size_t)more;
    }
    return true;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static const char *time_batch(runner *run, int64_t count, double *seconds_a_call) {
    double start = now();
    const char *failure = runner_repeat(run, count);
    *seconds_a_call = fmax(now() - start, 1e-9) / (double)count;
    return failure;
}

/* The warm-up sizes the batches, and their median leaves out one that was interrupted. */
static const char *time_turn(runner *run, double *seconds) {
    double start = now();
    for (int64_t count = 1;; count *= 2) {
        const char *failure = time_batch(run, count, seconds);
        if (failure || *seconds >= long_call_seconds) return failure;
        if (now() - start >= warm_up_seconds) break;
    }
    int64_t count = (int64_t)ceil(batch_seconds / *seconds);
    double batches[MAX_BATCHES];
    int done = 0;
    start = now();
    do {
        const char *failure = time_batch(run, count, &batches[done++]);
        if (failure) return failure;
    } while (done < MAX_BATCHES && now() - start < MAX_BATCHES * batch_seconds);
    *seconds = median(batches, done);
    return NULL;
}

static const char *answer(runner *run, const request *asked, double *value) {
    if (asked->kind == REQUEST_PREPARE) return runner_prepare(run, &asked->set);
    if (asked->kind == REQUEST_TIME) {
        run->next_copy = asked->next_copy;
        return time_turn(run, value);
    }
    fulmen_status status = fulmen_measure_peak(run->set.c.type, run->threads, value);
    return status == FULMEN_OK ? NULL : fulmen_last_error();
}

static _Noreturn void serve(int socket, pid_t parent, const contender *who, int threads,
                            const operand_arena *arena) {
    /* A stopped process would never notice that its parent has gone. */
    if (!fm_end_with_parent() || getppid() != parent) _exit(EXIT_FAILURE);
    /* A rival may neither print into the report nor spoil the inputs of the others. */
    dup2(STDERR_FILENO, STDOUT_FILENO);
    mprotect(arena->inputs, arena->input_bytes, PROT_READ);

    runner run;
    request asked;
    reply result = {0};
    const char *failure = runner_load(&run, who, threads);
    for (;;) {
        result.next_copy = run.next_copy;
        snprintf(result.failure, sizeof result.failure, "%s", failure ? failure : "");
        if (!send_message(socket, &result, sizeof result) ||
            !receive_message(socket, &asked, sizeof asked))
            _exit(EXIT_SUCCESS);
        failure = answer(&run, &asked, &result.value);
    }
}

static int signal_and_wait(const worker *self, int signal, int options) {
    int status = 0;
    kill(self->pid, signal);
    while (waitpid(self->pid, &status, options) < 0 && errno == EINTR)
        continue;
    return status;
}

static void forget_process(worker *self) {
    close(self->socket);
    self->pid = 0;
}

/* Takes the reply, and returns once every thread of the worker has stopped. */
static bool collect(worker *self, reply *result) {
    bool replied = receive_message(self->socket, result, sizeof *result);
    int status =
        replied ? signal_and_wait(self, SIGSTOP, WUNTRACED) : signal_and_wait(self, SIGKILL, 0);
    if (replied && WIFSTOPPED(status)) {
        memcpy(self->failure, result->failure, sizeof self->failure);
        return !self->failure[0];
    }
    forget_process(self);
    if (WIFSIGNALED(status))
        snprintf(self->failure, sizeof self->failure, "it crashed (%s)",
                 strsignal(WTERMSIG(status)));
    else
        snprintf(self->failure, sizeof self->failure, "it exited with status %d",
                 WEXITSTATUS(status));
    return false;
}

static bool ask(worker *self, const request *asked, reply *result) {
    send_message(self->socket, asked, sizeof *asked); /* collect() explains a dead worker */
    kill(self->pid, SIGCONT);
    return collect(self, result);
}

static bool fail_to_start(worker *self, int error) {
    snprintf(self->failure, sizeof self->failure, "no process for it: %s", strerror(error));
    return false;
}

bool worker_start(worker *self, const contender *who, int threads, const operand_arena *arena) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) return fail_to_start(self, errno);
    fcntl(ends[0], F_SETFD, FD_CLOEXEC), fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    signal(SIGCHLD, SIG_DFL); /* an inherited SIG_IGN would discard the exit status */
    fflush(NULL);
    pid_t parent = getpid(), child = fork();
    int error = errno;
    if (child == 0) {
        close(ends[0]);
        serve(ends[1], parent, who, threads, arena);
    }
    close(ends[1]);
    if (child < 0) {
        close(ends[0]);
        return fail_to_start(self, error);
    }
    self->pid = child;
    self->socket = ends[0];
    reply result;
    if (collect(self, &result)) return true;
    worker_end(self);
    return false;
}

void worker_end(worker *self) {
    if (!self->pid) return;
    signal_and_wait(self, SIGKILL, 0);
    forget_process(self);
}

bool worker_prepare(worker *self, const operand_set *set) {
    reply result;
    return ask(self, &(request){.kind = REQUEST_PREPARE, .set = *set}, &result);
}

bool worker_time(worker *self, size_t *next_copy, double *seconds) {
    reply result;
    if (!ask(self, &(request){.kind = REQUEST_TIME, .next_copy = *next_copy}, &result))
        return false;
    *next_copy = result.next_copy;
    *seconds = result.value;
    return true;
}

bool worker_measure_peak(worker *self, double *gflops) {
    reply result;
    if (!ask(self, &(request){.kind = REQUEST_PEAK}, &result)) return false;
    *gflops = result.value;
    return true;
}
