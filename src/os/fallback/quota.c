#include "os/quota.h"

/* Only Linux has cgroups. */
int fm_cgroup_cpus(const char *root) {
    (void)root;
    return 0;
}
