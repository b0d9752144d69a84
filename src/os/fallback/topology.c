#include "os/topology.h"

int fm_count_cores(const char *root, const fm_cpu_set *cpus) {
    (void)root;
    return fm_count_cpus(cpus);
}
