/* The scheduler: it cuts a slab into even parts of whole tiles, and has the threads run them. */
#ifndef FM_GEMM_SCHEDULE_H
#define FM_GEMM_SCHEDULE_H

#include "gemm/blocks.h"
#include "gemm/stealing.h"

/* One slab of a planned call, oriented as its plan says. */
typedef struct fm_job {
    /* A helper prefetches the job as it starts, so all that it reads is here by value. */
    alignas(2 * FM_CACHE_LINE) fm_plan plan;
    fm_part slab; /* of the first product, and without the tail */
    fm_batch batch;
    ptrdiff_t chunk_c; /* chunk i of k is summed into C moved by i·chunk_c bytes */
    fm_workspace_layout layout;
    char *workspaces; /* of the threads, layout.bytes apart */
    const fm_shared *shared;
    fulmen_profiler *profiler;
    fm_task_range *stealable; /* room for a range a thread, or NULL if none may steal */
    /* fm_run_job sets these. The tasks are cut into ranges, one a thread. */
    int64_t tasks;
    int ranges;
} fm_job;

void fm_run_job(fm_job *job, const fm_team *team);

#endif
