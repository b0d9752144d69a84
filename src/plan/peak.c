#include "plan/peak.h"

#include "os/clock.h"

enum { MEASURE_NS = 5000000, ROUNDS_PER_BURST = 8192 };

typedef struct measurement {
    const fm_vector_unit *unit;
    int64_t deadline;
    double *best; /* by thread, so that a thread that takes over a task is counted once */
} measurement;

/* The fastest burst is the one that nothing interrupted. */
static void burn(const void *argument, int64_t index, int thread) {
    (void)index;
    const measurement *m = argument;
    for (int64_t start = fm_now(), end = 0; start < m->deadline || m->best[thread] == 0;
         start = end) {
        double flops = m->unit->burn(ROUNDS_PER_BURST);
        end = fm_now();
        double rate = end > start ? flops / (double)(end - start) : 0;
        if (rate > m->best[thread]) m->best[thread] = rate;
    }
}

double fm_measure_peak(const fm_vector_unit *unit, const fm_team *team) {
    double best[FULMEN_MAX_THREADS] = {0}, total = 0;
    measurement m = {unit, fm_now() + MEASURE_NS, best};
    fm_parallel_for(team, team->threads, burn, &m);
    for (int thread = 0; thread < team->threads; thread++)
        total += best[thread];
    return total;
}
