#include "os/topology.h"

#include "os/linux/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The kernel writes a list such as "0-1,64". */
static void add_list(fm_cpu_set *cpus, const char *list) {
    for (char *end = NULL; *list >= '0' && *list <= '9'; list = end + (*end == ',')) {
        const long first = strtol(list, &end, 10);
        const long last = *end == '-' ? strtol(end + 1, &end, 10) : first;
        for (long cpu = first; cpu <= last && cpu < FM_MOST_CPUS; cpu++)
            fm_add_cpu(cpus, cpu);
    }
}

int fm_count_cores(const char *root, const fm_cpu_set *cpus) {
    char folder[FM_PATH_BYTES], name[64], line[128];
    (void)snprintf(folder, sizeof folder, "%s/sys/devices/system/cpu", root);
    /* This saves reading a file for every CPU of a machine without SMT. */
    if (fm_read_line(folder, "smt/active", line, sizeof line) && strcmp(line, "0") == 0)
        return fm_count_cpus(cpus);
    fm_cpu_set counted = {0};
    int cores = 0;
    for (int cpu = 0; cpu < FM_MOST_CPUS; cpu++) {
        if (!fm_has_cpu(cpus, cpu) || fm_has_cpu(&counted, cpu)) continue;
        cores++;
        (void)snprintf(name, sizeof name, "cpu%d/topology/thread_siblings_list", cpu);
        if (fm_read_line(folder, name, line, sizeof line)) add_list(&counted, line);
    }
    return cores;
}
