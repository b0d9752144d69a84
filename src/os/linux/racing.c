#include "os/racing.h"

#include <dlfcn.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

int fm_count_allowed_cpus(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 0;
}

/* The lowest CPU on the same core, which serves as the core's name. */
static int core_of(int cpu) {
    char path[96], list[32];
    (void)snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list",
                   cpu);
    FILE *file = fopen(path, "r");
    if (!file) return cpu;
    int core = fgets(list, sizeof list, file) ? (int)strtol(list, NULL, 10) : cpu;
    (void)fclose(file);
    return core;
}

bool fm_pin_process(int threads) {
    cpu_set_t allowed, chosen, cores;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return false;
    CPU_ZERO(&chosen);
    CPU_ZERO(&cores);
    for (int share_cores = 0; share_cores <= 1; share_cores++) {
        for (int cpu = 0; cpu < CPU_SETSIZE && CPU_COUNT(&chosen) < threads; cpu++) {
            if (!CPU_ISSET(cpu, &allowed)) continue;
            int core = core_of(cpu);
            if (share_cores || !CPU_ISSET(core, &cores)) CPU_SET(cpu, &chosen);
            CPU_SET(core, &cores);
        }
    }
    return sched_setaffinity(0, sizeof chosen, &chosen) == 0;
}

double fm_busy_ticks(void) {
    enum { FIELD_IDLE = 3, FIELD_IO_WAIT = 4, FIELD_COUNT = 8 };
    cpu_set_t own;
    FILE *file = sched_getaffinity(0, sizeof own, &own) == 0 ? fopen("/proc/stat", "r") : NULL;
    if (!file) return 0;
    double ticks = 0;
    char line[256];
    while (fgets(line, sizeof line, file) && strncmp(line, "cpu", 3) == 0) {
        char *next = line + 3;
        if (*next == ' ') continue; /* the total */
        long cpu = strtol(next, &next, 10);
        for (int field = 0; field < FIELD_COUNT && CPU_ISSET(cpu, &own); field++) {
            double value = strtod(next, &next);
            if (field != FIELD_IDLE && field != FIELD_IO_WAIT) ticks += value;
        }
    }
    (void)fclose(file);
    return ticks;
}

bool fm_end_with_parent(void) {
    return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0;
}

/* It gets a link namespace of its own, led by the libfulmen in its own directory. */
static void *reopen_apart(void *library, const char *path) {
    char directory[PATH_MAX], core[PATH_MAX + sizeof "/libfulmen.so"];
    if (dlinfo(library, RTLD_DI_ORIGIN, directory) != 0) return NULL;
    (void)snprintf(core, sizeof core, "%s/libfulmen.so", directory);
    Lmid_t space = LM_ID_NEWLM;
    if (access(core, F_OK) == 0) {
        void *first = dlmopen(space, core, RTLD_NOW);
        if (!first || dlinfo(first, RTLD_DI_LMID, &space) != 0) return NULL;
    }
    return dlmopen(space, path, RTLD_NOW);
}

void *fm_reopen_apart(void *library, const char *path, const char **why) {
    void *apart = reopen_apart(library, path);
    *why = apart ? NULL : dlerror();
    return apart;
}
