#include "gemm/schedule.h"

#include "gemm/cover.h"
#include "gemm/direct.h"
#include "gemm/stealing.h"

/* Range `index` of `parts` nearly equal ones, each a whole number of units; it may be empty. */
static fm_range even_range(int64_t size, int64_t unit, int64_t parts, int64_t index) {
    if (parts == 1) return (fm_range){0, size};
    const int64_t units = fm_ceil_div(size, unit), each = units / parts, longer = units % parts;
    const int64_t first = fm_min((index * each + fm_min(index, longer)) * unit, size);
    return fm_range_from(first, (each + (index < longer)) * unit, size);
}

/* Splits off the fastest-varying digit of a task's index. */
static int64_t next_digit(int64_t *index, int64_t base) {
    if (base == 1) return 0;
    const int64_t digit = *index % base;
    *index /= base;
    return digit;
}

/* Cuts C into columns, and those into rows: evenly, or by area if only a triangle is wanted. */
static void keep_cell(const fm_plan *plan, fm_part *part, int64_t row, int64_t col) {
    const fm_split *s = &plan->split;
    const fm_product *p = &part->product;
    if (!part->wanted.half) {
        fm_keep_cols(part, even_range(p->n, plan->nr, s->col_parts, col));
        fm_keep_rows(part, even_range(p->m, plan->mr, s->row_parts, row));
        return;
    }
    const int64_t unit = fm_min(plan->nr, plan->kernel->unit->lanes);
    fm_keep_cols(part, fm_wanted_cols(part->wanted, (fm_range){0, p->m}, p->n));
    fm_keep_cols(part, fm_cols_by_area(part->wanted, p->m, p->n, unit, s->col_parts, col));
    fm_keep_rows(part, fm_rows_by_area(part->wanted, p->m, p->n, 4, s->row_parts, row));
    fm_keep_rows(part, fm_wanted_rows(part->wanted, p->m, (fm_range){0, p->n}));
    fm_keep_cols(part, fm_wanted_cols(part->wanted, (fm_range){0, p->m}, p->n));
}

/* A tail, or one row against a long k, may take several blocks of k. */
static void run_directly(const fm_worker *w, fm_direct_plan direct, const fm_part *part) {
    const fm_plan *plan = w->plan;
    const int64_t kc = plan->summation.kc, k = part->product.k;
    char *scratch = w->workspace ? w->workspace + w->layout->direct_at : NULL;
    if (k <= kc) {
        fm_run_direct(plan->kernel, direct, part, scratch, w->meter);
        return;
    }
    for (int64_t depth = 0; depth < k; depth += kc) {
        fm_part block = *part;
        fm_keep_steps(&block, fm_range_from(depth, kc, k));
        fm_run_direct(plan->kernel, direct, &block, scratch, w->meter);
    }
}

/* The tail's columns follow those of `body`. */
static void run_tail(const fm_worker *w, const fm_part *body, fm_range rows) {
    const fm_plan *plan = w->plan;
    fm_part tail = *body;
    fm_keep_rows(&tail, rows);
    tail.epilogue = fm_epilogue_from(&tail.epilogue, 0, tail.product.n);
    tail.product = fm_tail_after(&tail.product, plan->summation.method.tail, plan->tail.form);
    if (plan->tail.form == FM_OUTER) tail.epilogue.bias = fm_transposed(&tail.epilogue.bias);
    run_directly(w, plan->tail, &tail);
}

static bool needs_only_tiles(const fm_plan *plan, const fm_part *part) {
    return plan->route == FM_DIRECT && !fm_has_copies(plan->direct) &&
           !plan->summation.method.tail && part->product.k <= plan->summation.kc &&
           !part->wanted.half && !fm_has_epilogue(&part->epilogue);
}

/* A task's index has these digits, from the fastest: its rows and its columns within a part, the
 * part's row and column in the grid, the chunk of k, and the products of the batch. */
static void run_task(const fm_job *job, fm_worker *w, int64_t index) {
    const fm_plan *plan = &job->plan;
    const fm_split *s = &plan->split;
    const fm_summation *sum = &plan->summation;
    const int64_t task_row = next_digit(&index, s->row_tasks);
    const int64_t task_col = next_digit(&index, s->col_tasks);
    const int64_t part_row = next_digit(&index, s->row_parts);
    const int64_t part_col = next_digit(&index, s->col_parts);
    const int64_t chunk = next_digit(&index, sum->k_chunks);
    const fm_range items = even_range(job->batch.count, 1, s->batch_parts, index);

    fm_part part = job->slab;
    fm_product *p = &part.product;
    if (s->row_parts * s->col_parts > 1 || part.wanted.half)
        keep_cell(plan, &part, part_row, part_col);
    if (sum->k_chunks > 1) {
        fm_keep_steps(&part, fm_range_from(chunk * sum->chunk_k, sum->chunk_k, p->k));
        p->c.data += chunk * job->chunk_c, p->beta = 0;
    }
    const bool is_direct = plan->route == FM_DIRECT;
    fm_range rows = even_range(p->m, plan->blocking.mc, s->row_tasks, task_row);
    const fm_range cols =
        even_range(p->n, is_direct ? plan->nr : plan->blocking.nc, s->col_tasks, task_col);
    if (!rows.count || !cols.count) return;
    const bool has_tail =
        sum->method.tail && part.first_col + cols.first + cols.count == job->slab.product.n;
    if (is_direct && s->col_tasks > 1) fm_keep_cols(&part, cols);
    /* With several blocks of k, the loops come back to this task's rows before any others. */
    if (p->k > sum->kc && s->row_tasks > 1) fm_keep_rows(&part, rows), rows.first = 0;

    if (items.first) *p = fm_batch_item(p, &job->batch, items.first);
    if (items.count > 1 && needs_only_tiles(plan, &part) && !w->meter) {
        fm_cover_batch(plan->kernel->tilings[sum->method.form][p->b.type], *p, &job->batch,
                       items.count);
        return;
    }
    for (int64_t i = 0; i < items.count; i++) {
        if (i) *p = fm_batch_item(p, &job->batch, 1);
        if (is_direct)
            run_directly(w, plan->direct, &part);
        else
            fm_run_blocks(w, &part, rows, cols);
        if (has_tail) run_tail(w, &part, rows);
    }
}

static bool steals(const fm_job *job) {
    return job->stealable && job->tasks > job->ranges;
}

static void run_range(const void *argument, int64_t range, int thread) {
    const fm_job *job = argument;
    const fm_blocking *b = &job->plan.blocking;
    fm_lookahead ahead;
    fm_worker w = {.plan = &job->plan,
                   .layout = &job->layout,
                   .workspace =
                       job->workspaces ? job->workspaces + thread * job->layout.bytes : NULL,
                   .shared = job->shared,
                   .meter = fm_meter_of(job->profiler, thread)};
    if (b->fetches_a || b->fetches_b || b->fetches_c) w.ahead = memset(&ahead, 0, sizeof ahead);
    fm_resume(w.meter);
    if (steals(job)) {
        for (int64_t task = 0; (task = fm_next_task(job->stealable, job->ranges, (int)range)) >= 0;)
            run_task(job, &w, task);
    } else {
        const fm_range own = even_range(job->tasks, 1, job->ranges, range);
        for (int64_t task = own.first; task < own.first + own.count; task++)
            run_task(job, &w, task);
    }
    fm_idle(w.meter);
}

void fm_run_job(fm_job *job, const fm_team *team) {
    const fm_split *s = &job->plan.split;
    job->tasks = s->row_tasks * s->col_tasks * s->row_parts * s->col_parts *
                 job->plan.summation.k_chunks * s->batch_parts;
    job->ranges = (int)fm_min(team->threads, job->tasks);
    for (int i = 0; steals(job) && i < job->ranges; i++) {
        const fm_range own = even_range(job->tasks, 1, job->ranges, i);
        atomic_init(&job->stealable[i], fm_pack_range(own.first, own.first + own.count));
    }
    if (job->ranges == 1)
        run_range(job, 0, 0);
    else
        fm_parallel_for(team, job->ranges, run_range, job);
}
