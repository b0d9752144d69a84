#include "os/affinity.h"

#include "base/arith.h"
#include "os/cancel.h"
#include "os/linux/file.h"
#include "os/linux/openmp.h"

#include <dirent.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int count_online_cpus(void) {
    return (int)fm_max(sysconf(_SC_NPROCESSORS_ONLN), 1);
}

static void machine_cpus(fm_cpu_set *cpus) {
    fm_set_first_cpus(cpus, count_online_cpus());
}

static bool read_mask(pid_t thread, fm_cpu_set *mask) {
    return sched_getaffinity(thread, sizeof *mask, (cpu_set_t *)mask) == 0;
}

void fm_thread_cpus(fm_cpu_set *cpus) {
    if (!read_mask(0, cpus)) machine_cpus(cpus);
}

int fm_current_cpu(void) {
    return sched_getcpu();
}

static void add_other_threads(fm_cpu_set *cpus) {
    DIR *threads = opendir("/proc/self/task");
    if (!threads) return;
    for (const struct dirent *entry = NULL; (entry = readdir(threads));) {
        const pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        fm_cpu_set mask;
        if (thread > 0 && read_mask(thread, &mask)) fm_add_cpus(cpus, &mask);
    }
    closedir(threads);
}

/* The main thread can be asked even where /proc is not mounted. */
static void add_main_thread(fm_cpu_set *cpus, bool asks_openmp) {
    fm_cpu_set mask;
    if (!read_mask(getpid(), &mask)) return;
    fm_add_cpus(cpus, &mask);
    if (asks_openmp) fm_add_openmp_places(cpus, &mask);
}

void fm_process_cpus(fm_cpu_set *cpus, bool asks_openmp) {
    const int cancel_state = fm_disable_cancel();
    const int online = count_online_cpus();
    fm_thread_cpus(cpus);
    if (fm_count_cpus(cpus) < online) add_other_threads(cpus);
    if (fm_count_cpus(cpus) < online) add_main_thread(cpus, asks_openmp);
    fm_restore_cancel(cancel_state);
}

/* Launchers give each rank a process group, so this sees past a wrapper script. 0 if unknown. */
static pid_t parent_of_group(void) {
    char folder[32], line[256];
    (void)snprintf(folder, sizeof folder, "/proc/%ld", (long)getpgrp());
    /* id (name) state parent ... */
    const char *rest = fm_read_line(folder, "stat", line, sizeof line) ? strrchr(line, ')') : NULL;
    return rest && strlen(rest) > 4 ? (pid_t)strtol(rest + 4, NULL, 10) : 0;
}

void fm_launcher_cpus(fm_cpu_set *cpus) {
    const pid_t launcher = parent_of_group();
    fm_cpu_set both;
    if (launcher > 0 && read_mask(launcher, cpus) && read_mask(0, &both)) {
        /* A launcher that lacks some of our CPUs is bound itself, and its mask says nothing. */
        fm_add_cpus(&both, cpus);
        if (fm_same_cpus(&both, cpus)) return;
    }
    machine_cpus(cpus);
}
