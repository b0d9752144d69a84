#include "bench/machine.h"

#include "os/racing.h"
#include "report.h"

#include <stdlib.h>
#include <sys/times.h>
#include <unistd.h>

void machine_export_threads(int threads) {
    static const char *const names[] = {"FULMEN_NUM_THREADS", "OMP_NUM_THREADS",
                                        "OPENBLAS_NUM_THREADS", "BLIS_NUM_THREADS",
                                        "MKL_NUM_THREADS"};
    char value[16];
    snprintf(value, sizeof value, "%d", threads);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        setenv(names[i], value, 1);
}

void machine_pin(int threads) {
    const int cpus = fm_count_allowed_cpus();
    if (cpus && cpus < threads) report_warning("%d threads will share %d CPUs", threads, cpus);
    if (!fm_pin_process(threads))
        report_warning("cannot %s the CPU affinity, so contenders may run on different CPUs",
                       cpus ? "set" : "read");
}

void machine_warn_of_handicaps(void) {
    static const char *const names[] = {
        "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE",   "BLIS_ARCH_TYPE",  "MKL_ENABLE_INSTRUCTIONS",
        "MKL_CBWR",          "ONEDNN_MAX_CPU_ISA", "DNNL_MAX_CPU_ISA"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (getenv(names[i]))
            report_warning("%s is set, and may slow a rival; unset it for a fair race", names[i]);
}

machine_usage machine_read_usage(void) {
    struct tms used;
    double elapsed = (double)times(&used), tick = 1 / (double)sysconf(_SC_CLK_TCK);
    double own = (double)(used.tms_utime + used.tms_stime + used.tms_cutime + used.tms_cstime);
    return (machine_usage){elapsed * tick, (fm_busy_ticks() - own) * tick};
}

void machine_warn_if_disturbed(machine_usage start) {
    machine_usage end = machine_read_usage();
    double elapsed = end.elapsed - start.elapsed, foreign = end.foreign - start.foreign;
    /* The kernel only samples these times, so a small figure means nothing. */
    if (foreign > 0.15 + 0.05 * elapsed)
        report_warning("other work used these CPUs for %.1f s of the run's %.1f s, so the figures "
                       "may be far off",
                       foreign, elapsed);
}
