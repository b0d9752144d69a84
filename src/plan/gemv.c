#include "plan/gemv.h"

#include "plan/plan.h"

enum {
    MOST_CHUNKS = 16,
    FEW_DOTS = 64,
    SHORT_ROW_BYTES = 8 << 10, /* threads that share such a row would fetch each other's lines */
    LEAST_CHUNK_K = 48
};

fm_gemv_plan fm_plan_gemv(const fm_vector_unit *unit, const fm_product *p, int threads) {
    fm_gemv_plan plan = {fm_choose_row_loop(unit, p), 1, p->k, 1, true, 1};
    const int64_t size = fm_size_of(unit->type), bytes = p->n * p->k * size;
    if (bytes < FM_GEMV_ALONE_BYTES) return plan;

    const bool uses_dots = plan.loop <= FM_LONG_DOTS;
    int64_t chunks = 1;
    if (uses_dots ? p->n < FEW_DOTS : p->n * size <= SHORT_ROW_BYTES)
        while (chunks < MOST_CHUNKS && bytes >= chunks * chunks * FM_GEMV_ALONE_BYTES &&
               p->k >= 2 * chunks * LEAST_CHUNK_K)
            chunks *= 2;
    plan.chunk_k = fm_align(fm_ceil_div(p->k, chunks), 16);
    plan.k_chunks = fm_ceil_div(p->k, plan.chunk_k);

    const float cycles = fm_traffic_cycles((float)bytes);
    plan.threads = fm_threads_for(cycles, threads, false);
    plan.is_brief = fm_is_brief(cycles);
    /* Narrow sums round by the width of their row, so that stays whole. */
    if (plan.loop != FM_NARROW_SUMS) plan.col_parts = fm_ceil_div(plan.threads, plan.k_chunks);
    plan.threads = (int)fm_min(plan.threads, plan.k_chunks * plan.col_parts);
    return plan;
}
