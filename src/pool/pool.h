/* One parallel-for, on a persistent pool or on the host's threads. */
#ifndef FM_POOL_POOL_H
#define FM_POOL_POOL_H

#include <fulmen/gemm.h>

#include <stdbool.h>
#include <stdint.h>

typedef struct fm_team {
    int threads;
    bool is_brief; /* the work is too short to pay for waking a thread that sleeps */
    fulmen_parallel_for *host_for;
    void *host;
} fm_team;

/* `thread` is below the team's thread count, and no two running tasks of a loop share one. */
typedef void fm_task_fn(const void *job, int64_t index, int thread);

/* Runs the tasks [0, count) in the caller's floating-point mode, and raises their flags in the
 * caller. It cannot fail: the caller works too, and does whatever no helper has started.
 * Task i below the thread count prefers thread i, whose cache is warm when a call repeats.
 * Any number of threads may call at once, and their loops share the workers. */
void fm_parallel_for(const fm_team *team, int64_t count, fm_task_fn *task, const void *job);

/* Lets concurrent calls grow the pool to the workers that one team of `threads` would need. */
void fm_size_pool(int threads);

/* The CPUs that a worker would be given if it started now. It makes system calls. */
struct fm_cpu_set;
void fm_pool_cpus(struct fm_cpu_set *cpus);

/* Ends the threads, unless a call is using them. */
void fm_stop_pool(void);

#endif
