#include "os/thread.h"

#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

bool fm_start_thread(fm_thread *thread, void *(*run)(void *), void *argument) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (size_t i = 0; i < FM_COUNT(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    bool started = pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) pthread_setname_np(*thread, "fulmen");
    return started;
}

void fm_join_thread(fm_thread thread) {
    pthread_join(thread, NULL);
}

void fm_yield(void) {
    sched_yield();
}

int fm_current_cpu(void) {
    return sched_getcpu();
}

void fm_leave_cpu(int cpu, int least_cpus) {
    cpu_set_t allowed;
    if (cpu < 0 || cpu >= CPU_SETSIZE || prctl(PR_GET_SECCOMP) != 0 ||
        sched_getaffinity(0, sizeof allowed, &allowed) != 0 || CPU_COUNT(&allowed) < least_cpus)
        return;
    cpu_set_t others = allowed;
    CPU_CLR(cpu, &others);
    if (sched_setaffinity(0, sizeof others, &others) == 0)
        sched_setaffinity(0, sizeof allowed, &allowed);
}

void fm_run_once(fm_once *once, void (*run)(void)) {
    pthread_once(once, run);
}

bool fm_on_fork_in_child(void (*run)(void)) {
    return pthread_atfork(NULL, NULL, run) == 0;
}

void fm_sleep_while(atomic_int *word, int value) {
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, NULL, NULL, 0);
}

void fm_wake(atomic_int *word) {
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}
