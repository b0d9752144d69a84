/* The blocked route's three outer loops, as one thread runs them. */
#ifndef FM_GEMM_BLOCKS_H
#define FM_GEMM_BLOCKS_H

#include "gemm/lookahead.h"
#include "gemm/shared.h"

/* Where a thread's copies lie in its workspace. B's block comes first. */
typedef struct fm_workspace_layout {
    int64_t a_at, c_at, direct_at, bytes;
} fm_workspace_layout;

/* `body` is the oriented product without its tail. */
fm_workspace_layout fm_lay_out_workspace(const fm_plan *plan, const fm_product *body);

/* Names the block that a thread has packed, by its source. */
typedef struct fm_held_block {
    const char *source; /* NULL if there is none */
    int64_t lines, k;
} fm_held_block;

/* What a thread keeps from one task to the next. It starts with no blocks, and an empty `ahead`. */
typedef struct fm_worker {
    const fm_plan *plan;
    const fm_workspace_layout *layout;
    char *workspace;
    const fm_shared *shared; /* NULL unless the plan shares an operand */
    fm_meter *meter;
    fm_held_block held_a, held_b;
    fm_lookahead *ahead; /* NULL if the plan prefetches no blocks */
} fm_worker;

/* Computes those rows and columns of a part. It prefetches for the rest of the part too, since that
 * is likely to be this thread's next task. */
void fm_run_blocks(fm_worker *worker, const fm_part *part, fm_range rows, fm_range cols);

#endif
