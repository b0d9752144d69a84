/* Chooses how many threads run a call, and how they share C. */
#include "plan/plan.h"

enum {
    CYCLES_PER_THREAD = 2500, /* less does not repay starting a thread that is spinning */
    BRIEF_CYCLES = 200000,    /* less does not repay waking one */
    LEVELLED_CYCLES = 150000, /* for each thread */
    HAND_OVER_CYCLES = 20000,
    L2_BYTES = 1 << 20,
    PARTS_PER_THREAD = 8 /* of a batch */
};

/* A core reads 32 bytes a cycle from L2, and about 8 from beyond. */
float fm_traffic_cycles(float bytes) {
    return bytes <= L2_BYTES ? bytes / 32 : (float)L2_BYTES / 32 + (bytes - L2_BYTES) / 8;
}

/* The roofline: arithmetic or traffic, whichever takes longer. */
static float cycles_of(const fm_plan *plan, const fm_product *p) {
    const float bytes =
        (float)(fm_bytes_in(p->a.type, p->m, p->k) + fm_bytes_in(p->b.type, p->k, p->n) +
                fm_bytes_in(p->c.type, p->m, p->n));
    float arithmetic = fm_peak_cycles(plan->kernel, p), traffic = fm_traffic_cycles(bytes);
    if (plan->int8)
        arithmetic /= 3;
    else if (fm_is_quantized(p->b.type))
        traffic = (float)p->k * (float)p->n / 2; /* decoding */
    return arithmetic > traffic ? arithmetic : traffic;
}

int fm_threads_for(float cycles, int most, bool shares_lines) {
    const float start = shares_lines ? 3 * CYCLES_PER_THREAD : CYCLES_PER_THREAD;
    int threads = 1;
    /* The caller starts the threads one by one, so n of them need n² times the work. */
    while (threads < most && cycles >= (float)(threads + 1) * (start + 500 * (float)(threads - 1)))
        threads++;
    return threads;
}

bool fm_is_brief(float cycles) {
    return cycles < BRIEF_CYCLES;
}

bool fm_is_worth_handing_over(const fm_plan *plan, const fm_product *part) {
    return cycles_of(plan, part) > HAND_OVER_CYCLES;
}

/* The time of the largest part of a grid, in multiply-adds for each step of k. Reading a row of A
 * or a column of B costs as much as some more columns or rows would. */
static float grid_cost(const fm_call *call, const fm_plan *plan, const fm_product *p,
                       int64_t row_parts, int64_t col_parts) {
    const fm_tiling *t = fm_tiling_for(plan, plan->kernel->unit->type);
    const bool uses_dot = plan->arithmetic.uses_dot;
    const bool b_is_ready = call->b_panel || fm_has_dense_rows(&p->b, p->n) != uses_dot;
    const float rows = (float)fm_min(fm_round_up(fm_ceil_div(p->m, row_parts), t->mr), p->m);
    const float cols = (float)fm_min(fm_round_up(fm_ceil_div(p->n, col_parts), t->nr), p->n);
    float a_cost = fm_has_dense_rows(&p->a, p->k) ? 4.0F : 8.0F;
    if (plan->int8) a_cost = 32; /* rounding, against faster tiles */
    const float b_cost = b_is_ready ? 6.0F : 12.0F;
    /* Threads that write to one line of C take it from each other, and prefetchers reach further.
     */
    const float seam = col_parts > 1 ? 4096 / (float)(p->k + 1) : 0;
    return rows * (cols + a_cost + seam) + cols * b_cost;
}

static void choose_grid(const fm_call *call, const fm_product *p, int parts, fm_plan *plan) {
    float best = grid_cost(call, plan, p, 1, 1);
    for (int rows = 1, cols = parts; cols > 0; rows = parts / cols + 1, cols = parts / rows) {
        rows = parts / cols;
        float cost = grid_cost(call, plan, p, rows, cols);
        if (cost < best) {
            best = cost;
            plan->split.row_parts = rows, plan->split.col_parts = cols;
        }
    }
}

void fm_choose_split(const fm_call *call, const fm_product *p, fm_plan *plan) {
    fm_split *s = &plan->split;
    *s = (fm_split){.threads = 1, .batch_parts = 1, .row_parts = 1, .col_parts = 1};
    if (call->team.threads == 1 || (call->half && plan->arithmetic.direct)) return;
    const int64_t chunks = plan->arithmetic.k_chunks;
    /* Chunks and a shared B take the products of a batch one at a time. */
    const bool by_product = chunks > 1 || (plan->kernel->needs_panels && !call->b_panel);
    const int64_t items = by_product ? 1 : call->batch.count;
    const float cycles = cycles_of(plan, p) * (call->half ? 0.6F : (float)items);
    /* A line of C that two threads both read and write goes back and forth between them. */
    const bool shares_lines = items == 1 && p->m > 1 && p->beta != 0 && p->c.row % FM_CACHE_LINE;
    s->threads = fm_threads_for(cycles, call->team.threads, shares_lines);
    if (s->threads == 1) return;
    s->is_brief = fm_is_brief(cycles);

    const int64_t pieces = items * chunks;
    const bool is_long = cycles > (float)s->threads * LEVELLED_CYCLES;
    if (pieces >= 4 * (int64_t)s->threads || pieces % s->threads == 0) {
        s->batch_parts = fm_min(items, (int64_t)s->threads * (is_long ? PARTS_PER_THREAD : 1));
        return;
    }
    s->batch_parts = items;
    choose_grid(call, p, (int)(pieces < s->threads / 2 ? s->threads / pieces : s->threads), plan);
    s->threads = (int)fm_min(s->threads, pieces * s->row_parts * s->col_parts);
    s->levels = is_long && pieces == 1 && !plan->arithmetic.direct;
}
