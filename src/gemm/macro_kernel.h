/* The macro-kernel: the two innermost loops, which cover one block of C with register tiles, and
 * have them prefetch the next blocks. */
#ifndef FM_GEMM_MACRO_KERNEL_H
#define FM_GEMM_MACRO_KERNEL_H

#include "gemm/lookahead.h"
#include "plan/plan.h"
#include "profile/profiler.h"

typedef struct fm_block {
    fm_product product;   /* its operands are as the tiles read them */
    fm_epilogue epilogue; /* nothing, unless these are the last steps of k */
    fm_triangle wanted;
    fm_operand b_copy; /* where to pack B's panels on their first use; or NULL data */
    /* What later blocks will read first. The next block of B is due after `rows_to_go` rows.
     * C is here only if it goes through a buffer: else each tile prefetches its own. */
    fm_region next_a, next_b, next_c;
    int64_t rows_to_go;
} fm_block;

/* `ahead` is NULL if the plan prefetches no blocks, and else lasts from block to block. */
void fm_run_macro_kernel(const fm_plan *plan, const fm_block *block, fm_lookahead *ahead,
                         fm_meter *meter);

#endif
