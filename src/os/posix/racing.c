#include "os/racing.h"

#include <signal.h>
#include <unistd.h>

int fm_count_allowed_cpus(void) {
    const long cpus = sysconf(_SC_NPROCESSORS_ONLN);
    return cpus > 0 ? (int)cpus : 0;
}

bool fm_pin_process(int threads) {
    (void)threads;
    return false;
}

double fm_busy_ticks(void) {
    return 0;
}

/* In a process group of its own, the parent's end makes that group an orphan. POSIX then sends
 * SIGHUP and SIGCONT to it if the process is stopped. One that is running finds its socket closed.
 */
bool fm_end_with_parent(void) {
    return signal(SIGHUP, SIG_DFL) != SIG_ERR && setpgid(0, 0) == 0;
}

void *fm_reopen_apart(void *library, const char *path, const char **why) {
    (void)library, (void)path;
    *why = "this system cannot load two builds of Fulmen into one process";
    return NULL;
}
