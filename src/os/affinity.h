/* Which CPUs this process may use. Linux keeps an affinity mask for each thread and none for the
 * process, so the mask of the thread that happens to call says too little. On a system that has no
 * masks, each of these sets is the whole machine. */
#ifndef FM_OS_AFFINITY_H
#define FM_OS_AFFINITY_H

#include "os/cpu_set.h"

/* Where a new thread should run, and what its creator's mask was before that was decided. */
typedef struct fm_placement {
    fm_cpu_set wanted, inherited;
} fm_placement;

/* The CPU that the calling thread is on; -1 if the system cannot tell. */
int fm_current_cpu(void);

/* The calling thread's mask, or all the machine's CPUs if that cannot be read. */
void fm_thread_cpus(fm_cpu_set *cpus);

/* The CPUs on which any thread of this process may run. taskset and cpusets narrow every thread's
 * mask, so they limit this set too. With `asks_openmp` it also has the places of an OpenMP runtime
 * that has bound the main thread, even if that runtime has started no other thread yet. */
void fm_process_cpus(fm_cpu_set *cpus, bool asks_openmp);

/* The CPUs that the launcher of this process's group had to hand out; if that cannot be told, those
 * of the machine. */
void fm_launcher_cpus(fm_cpu_set *cpus);

#endif
