/* Without affinity, every thread may run on every CPU. */
#include "os/affinity.h"

#include <unistd.h>

int fm_current_cpu(void) {
    return -1;
}

void fm_thread_cpus(fm_cpu_set *cpus) {
    fm_set_first_cpus(cpus, sysconf(_SC_NPROCESSORS_ONLN));
}

void fm_process_cpus(fm_cpu_set *cpus, bool asks_openmp) {
    (void)asks_openmp;
    fm_thread_cpus(cpus);
}

void fm_launcher_cpus(fm_cpu_set *cpus) {
    fm_thread_cpus(cpus);
}
