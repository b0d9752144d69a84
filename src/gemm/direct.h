/* The direct route: at most one copy of each operand, and then the tiles. */
#ifndef FM_GEMM_DIRECT_H
#define FM_GEMM_DIRECT_H

#include "gemm/part.h"
#include "plan/plan.h"
#include "profile/profiler.h"

/* The memory that fm_run_direct needs for p, or for any part of it. */
int64_t fm_direct_bytes(fm_direct_plan plan, const fm_product *p);

/* Runs an oriented part as one block of k. */
void fm_run_direct(const fm_kernel *kernel, fm_direct_plan plan, const fm_part *part, char *scratch,
                   fm_meter *meter);

/* The way in for calls with no options, which skips fm_make_plan and gives the same bits. It runs p
 * if that is direct and `threads` would not be of use, and returns whether it did. The sizes are
 * positive, alpha is not 0, and k is one block. A has C's type, and so has B unless it is
 * prepacked.
 */
bool fm_try_direct(const fm_kernel *kernel, const fm_product *p, fm_half half, int threads);

/* The same for a plan of fm_make_plan that is direct, on one thread, and one block of k. Returns
 * false, with C untouched, if it cannot get memory. */
bool fm_run_alone(const fm_plan *plan, const fm_product *p);

/* For fm_try_direct_row: the row has a stride. */
bool fm_run_strided_row(const fm_kernel *kernel, fm_tile_form form, const fm_product *p);

/* fm_try_direct for gemv: one row, against a B with a unit stride. */
FM_INLINE bool fm_try_direct_row(const fm_kernel *kernel, const fm_product *p, int threads) {
    const ptrdiff_t size = fm_size_of(p->c.type);
    if (p->n * p->k * size > FM_DOTTED_BYTES &&
        (threads > 1 || p->n * p->k * size > FM_CHUNKED_ROW_BYTES || p->k * size > FM_DOTTED_BYTES))
        return false;
    const fm_tile_form form = fm_row_form(kernel, p);
    if (FM_UNLIKELY(p->a.col != size)) return fm_run_strided_row(kernel, form, p);
    kernel->tilings[form][p->c.type]->row(p);
    return true;
}

#endif
