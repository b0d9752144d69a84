/* What the host's OpenMP runtime knows about the CPUs. Under OMP_PROC_BIND it binds the main thread
 * to its first place, perhaps before main begins, and then it alone remembers the process's mask.
 */
#ifndef FM_OS_LINUX_OPENMP_H
#define FM_OS_LINUX_OPENMP_H

#include "os/cpu_set.h"

/* Adds the CPUs of all places, if a runtime is loaded and `main_mask` is its first place. Any other
 * mask was set by the host after OpenMP's, and takes precedence. It never loads a runtime. */
void fm_add_openmp_places(fm_cpu_set *cpus, const fm_cpu_set *main_mask);

#endif
