#include "os/topology.h"

#include "base/arith.h"
#include "os/macos/sysctl.h"

/* macOS has no affinity, so the set is always the whole machine. */
int fm_count_cores(const char *root, const fm_cpu_set *cpus) {
    (void)root;
    const int64_t cores = fm_sysctl_number("hw.physicalcpu");
    return cores > 0 ? (int)fm_min(cores, fm_count_cpus(cpus)) : fm_count_cpus(cpus);
}
