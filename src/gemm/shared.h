/* One slab of the operand that all the threads read, packed once for all of them. It is packed a
 * piece at a time, by whichever thread needs that piece first, so no thread waits for one that has
 * not started. Its lines are rows of A, or columns of B. */
#ifndef FM_GEMM_SHARED_H
#define FM_GEMM_SHARED_H

#include "gemm/part.h"
#include "profile/profiler.h"

typedef struct fm_shared {
    const fm_plan *plan;
    bool is_a;
    fm_operand source;
    int64_t lines, k;
    int64_t piece_lines, pieces; /* in each block of k */
    int64_t block_bytes;
    char *blocks;
    atomic_uchar *states; /* by block of k, then piece */
} fm_shared;

/* For the plan's largest slab; 0 if the plan shares nothing. */
int64_t fm_shared_bytes(const fm_plan *plan);

/* Starts a slab, with nothing packed. No thread is using `memory`. */
fm_shared fm_share(const fm_plan *plan, const fm_product *slab, char *memory);

/* Where the block of k that starts at `depth` lies, from that line on. It may not be packed yet. */
fm_operand fm_shared_from(const fm_shared *shared, int64_t line, int64_t depth);

/* The same, once those lines are packed. */
fm_operand fm_use_shared(const fm_shared *shared, fm_range lines, int64_t depth, fm_meter *meter);

#endif
