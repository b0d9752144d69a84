/* Chooses how many threads run a call, and how they share C. The constants are the pool's, whatever
 * the kernel; they were measured on two cores of Zen 5 and of Skylake. */
#include "plan/plan.h"

enum {
    CYCLES_PER_THREAD = 2500, /* less does not repay starting a thread that is spinning */
    BRIEF_CYCLES = 200000,    /* less does not repay waking one */
    STEALING_CYCLES = 150000, /* for each thread; a shorter part is not cut into tasks */
    L2_BYTES = 1 << 20,
    TASKS_PER_PART = 16,
    TALL_TASK = 512 /* so many rows repay packing B again */
};

/* The roofline: the tiles or the traffic, whichever takes longer. A core reads 32 bytes a cycle
 * from L2, and about 8 from beyond. */
static double cycles_of(const fm_call *call, const fm_plan *plan, const fm_product *p) {
    const double bytes = fm_bytes_in(p->a.type, p->m, p->k) + fm_bytes_in(p->b.type, p->k, p->n) +
                         fm_bytes_in(p->c.type, p->m, p->n);
    const double traffic =
        bytes <= L2_BYTES ? bytes / 32 : L2_BYTES / 32.0 + (bytes - L2_BYTES) / 8;
    const double tiles = fm_cycles(plan->kernel, plan->summation.method.form, *p, call->half);
    return tiles > traffic ? tiles : traffic;
}

/* Each further thread costs the others a little, so n of them need n² times the work. */
static int threads_for(double cycles, int most, bool shares_lines) {
    const double start = shares_lines ? 3 * CYCLES_PER_THREAD : CYCLES_PER_THREAD;
    int threads = 1;
    while (threads < most && cycles >= (threads + 1) * (start + 500 * (threads - 1)))
        threads++;
    return threads;
}

fm_team fm_team_for(fm_team team, double cycles) {
    team.threads = threads_for(cycles, team.threads, false);
    team.is_brief = cycles < BRIEF_CYCLES;
    return team;
}

/* The length of the longest of so many parts, each a whole number of tiles. */
static double longest_part(int64_t size, int64_t tiles, int64_t tile, int64_t parts) {
    return (double)(parts == 1 ? size : fm_min(fm_ceil_div(tiles, parts) * tile, size));
}

/* It weighs the time of a grid's largest part, in multiply-adds for each step of k. Reading a row
 * of A or a column of B costs as much as some more columns or rows would. */
void fm_choose_grid(const fm_product *p, int parts, fm_plan *plan) {
    const int64_t m = plan->slab.m, n = plan->slab.n;
    const fm_prices *price = &plan->kernel->tuning->ticks;
    double a_cost = (double)(fm_has_dense_rows(&p->a, p->k) ? price->convert : price->transpose) /
                    price->multiply_add;
    double b_cost = fm_reads_b(plan->kernel, plan->summation.method.form, p) ? 6 : 12;
    if (plan->blocking.a == FM_SHARED) a_cost = 4;
    if (fm_has_slabs(plan, p)) a_cost = 1, b_cost = 24; /* from L3, and from memory */
    if (plan->blocking.b == FM_SHARED) a_cost = 24, b_cost = 1;
    /* Threads that write to one line of C take it from each other, and prefetchers reach further.
     */
    const double seam = 4096 / (double)(p->k + 1);
    const int64_t strips = fm_ceil_div(m, plan->mr), panels = fm_ceil_div(n, plan->nr);
    double best = (double)m * ((double)n + a_cost) + (double)n * b_cost;
    plan->split.row_parts = plan->split.col_parts = 1;
    for (int across = parts, down = 0; across > 0; across = parts / (down + 1)) {
        down = parts / across;
        const double rows = longest_part(m, strips, plan->mr, down);
        const double cols = longest_part(n, panels, plan->nr, across);
        const double cost = rows * (cols + a_cost + (across > 1 ? seam : 0)) + cols * b_cost;
        if (cost < best) best = cost, plan->split.row_parts = down, plan->split.col_parts = across;
    }
}

void fm_choose_split(const fm_call *call, const fm_product *p, fm_plan *plan) {
    fm_split *s = &plan->split;
    *s = FM_NO_SPLIT;
    if (call->team.threads == 1) return;
    /* Chunks and a shared operand belong to one product, so those take a batch one at a time. A
     * large product may have either. */
    const double each = cycles_of(call, plan, p);
    const int64_t chunks = plan->summation.k_chunks;
    const bool is_by_product = chunks > 1 ||
                               (plan->kernel->tuning->has_fixed_blocks && !p->b.panel) ||
                               each > 8.0 * call->team.threads * BRIEF_CYCLES;
    const int64_t items = is_by_product ? 1 : call->batch.count;
    const double cycles = each * (double)items;
    /* A line of C that two threads both read and write goes back and forth between them. */
    const bool shares_lines = items == 1 && p->m > 1 && p->beta != 0 && p->c.row % FM_CACHE_LINE;
    s->threads = threads_for(cycles, call->team.threads, shares_lines);
    if (s->threads == 1) return;
    s->is_brief = cycles < BRIEF_CYCLES;
    s->steals = cycles > (double)s->threads * STEALING_CYCLES;

    const int64_t pieces = items * chunks;
    if (pieces >= 4 * (int64_t)s->threads || pieces % s->threads == 0) {
        s->batch_parts = fm_min(items, (int64_t)s->threads * (s->steals ? TASKS_PER_PART : 1));
        return;
    }
    s->batch_parts = items;
    fm_choose_grid(p, (int)(pieces < s->threads / 2 ? s->threads / pieces : s->threads), plan);
    s->threads = (int)fm_min(s->threads, pieces * s->row_parts * s->col_parts);
}

/* A task is some whole blocks, so that cutting a part costs nothing. If k is one block, a thread
 * also keeps its packed B from one task to the next below it. */
void fm_choose_tasks(const fm_product *p, fm_plan *plan) {
    fm_split *s = &plan->split;
    const fm_blocking *b = &plan->blocking;
    if (s->batch_parts * plan->summation.k_chunks > 1) return;
    const int64_t rows = fm_ceil_div(plan->slab.m, s->row_parts);
    const int64_t cols = fm_ceil_div(plan->slab.n, s->col_parts);
    const fm_tile_form form = plan->summation.method.form;
    if (plan->route == FM_DIRECT) { /* sums stream whole rows of B, which a cut would shorten */
        s->col_tasks = fm_clamp(cols / (fm_runs_along_k(form) ? 256 : 4096), 1, TASKS_PER_PART / 4);
        return;
    }
    const int64_t col_blocks = fm_ceil_div(cols, b->nc);
    s->col_tasks = fm_min(col_blocks, 4 * (int64_t)TASKS_PER_PART);
    if (s->col_tasks < col_blocks) return;
    /* A part of few columns and a long k can be cut only if the threads meet after each block of k.
     */
    const int64_t kc = plan->summation.kc;
    const double block_cycles =
        (double)rows * (double)cols * (double)kc / (2 * plan->kernel->unit->lanes);
    if (col_blocks < TASKS_PER_PART / 2 && !b->by_panels && b->b != FM_IN_PLACE &&
        rows < 4 * (int64_t)TALL_TASK && block_cycles > 2 * STEALING_CYCLES &&
        !fm_has_slabs(plan, p))
        plan->slab.k = fm_min(plan->slab.k, kc);
    const bool packs_once = b->b == FM_IN_PLACE || b->b == FM_SHARED || plan->slab.k <= kc;
    const int64_t least_rows = packs_once ? b->mc : fm_max(b->mc, TALL_TASK);
    s->row_tasks =
        fm_clamp(rows / least_rows, 1, fm_ceil_div(2 * (int64_t)TASKS_PER_PART, s->col_tasks));
}
