/* Which CPUs are hardware threads of one core. */
#ifndef FM_OS_TOPOLOGY_H
#define FM_OS_TOPOLOGY_H

#include "os/cpu_set.h"

/* The physical cores that have a CPU in the set. A CPU that the system does not describe counts as
 * a core. `root` holds Linux's /sys, and is "" except in tests. */
int fm_count_cores(const char *root, const fm_cpu_set *cpus);

#endif
