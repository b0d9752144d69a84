#include "gemm/gemm.h"

#include "gemm/mirror.h"
#include "gemm/schedule.h"
#include "gemm/structured.h"
#include "gemm/workspace.h"
#include "guard/reference.h"
#include "plan/restate.h"

#include <stdalign.h>

enum {
    SPARE_BYTES = 8 << 10, /* of stack, for when there is no memory */
    PAGE = 4096
};

/* The loops over slabs, for one product. `memory` is for the operand that the threads share. */
static void run_slabs(fm_job *job, const fm_part *item, const fm_team *team, char *memory) {
    const fm_plan *plan = &job->plan;
    const fm_slab *size = &plan->slab;
    const fm_part whole = *item;
    const fm_product *p = &whole.product;
    const bool shares = plan->blocking.a == FM_SHARED || plan->blocking.b == FM_SHARED;
    fm_shared shared;
    for (int64_t j = 0; j < p->n; j += size->n) {
        for (int64_t i = 0; i < p->m; i += size->m) {
            for (int64_t depth = 0; depth < p->k; depth += size->k) {
                job->slab = whole;
                fm_keep_cols(&job->slab, fm_range_from(j, size->n, p->n));
                fm_keep_rows(&job->slab, fm_range_from(i, size->m, p->m));
                fm_keep_steps(&job->slab, fm_range_from(depth, size->k, p->k));
                job->slab.first_row = job->slab.first_col = 0;
                if (shares)
                    shared = fm_share(plan, &job->slab.product, memory), job->shared = &shared;
                fm_run_job(job, team);
            }
        }
    }
    job->shared = NULL;
}

/* Each chunk of k gets a C of its own in `memory`. Adding them is a product too: for each row of C,
 * a row of ones times that row of every chunk. */
static void run_chunks(fm_job *job, const fm_part *item, const fm_team *team, char *memory) {
    const fm_plan *plan = &job->plan;
    const fm_kernel *kernel = plan->kernel;
    fm_part whole = *item;
    fm_product *p = &whole.product;
    p->n += plan->summation.method.tail;
    fm_operand chunks = fm_placed(fm_rows_layout(p->c.type, p->n), memory);
    job->slab = *item;
    job->slab.product.c = chunks, job->slab.product.alpha = 1;
    job->slab.epilogue = (fm_epilogue){0};
    fm_run_job(job, team);

    fm_meter *meter = fm_meter_of(job->profiler, 0);
    fm_resume(meter);
    const int64_t start = fm_start(meter), count = plan->summation.k_chunks;
    const fm_operand ones = {(char *)kernel->family->one, 0, 0, p->c.type, 0};
    for (int64_t i = 0; i < p->m; i++) {
        const fm_range cols = fm_wanted_cols(whole.wanted, (fm_range){i, 1}, p->n);
        fm_product sum = {1,
                          cols.count,
                          count,
                          ones,
                          fm_from(&chunks, i, cols.first),
                          fm_from(&p->c, i, cols.first),
                          p->alpha,
                          p->beta};
        sum.b.row = job->chunk_c;
        kernel->tilings[FM_WIDE_SUMS][p->c.type]->row(&sum);
    }
    if (fm_has_epilogue(&whole.epilogue))
        fm_finish(kernel->unit, &p->c, &whole.epilogue, p->m, p->n);
    fm_stop_copy(meter, FULMEN_PART_COPY_C, start, &p->c, count * p->m, p->n);
    fm_idle(meter);
}

/* Fills in the rest of a job that has its plan. */
static void set_up(fm_job *job, const fm_call *call) {
    const fm_method method = job->plan.summation.method;
    const fm_triangle wanted = {call->half, call->has_paired_columns, 0};
    job->slab = (fm_part){fm_oriented(&call->product, &job->plan), call->epilogue, wanted, 0, 0};
    job->batch = call->batch;
    if (method.is_swapped) {
        job->slab.epilogue.bias = fm_transposed(&call->epilogue.bias);
        job->batch.a = call->batch.b, job->batch.b = call->batch.a;
    }
    job->slab.product.n -= method.tail;
    job->layout = fm_lay_out_workspace(&job->plan, &job->slab.product);
    job->shared = NULL, job->stealable = NULL, job->profiler = call->profiler;
}

/* One thread, and blocks of one outer tile, as deep as fits on the stack. */
FM_NOINLINE FM_COLD static void run_without_memory(fm_job *job, const fm_call *call) {
    alignas(FM_CACHE_LINE) char spare[SPARE_BYTES];
    fm_make_frugal_plan(call, &job->plan);
    for (set_up(job, call); job->layout.bytes > SPARE_BYTES; set_up(job, call))
        job->plan.summation.kc =
            fm_align(job->plan.summation.kc / 2, call->kernel->family->k_granule);
    job->workspaces = spare;
    fm_run_job(job, &(fm_team){.threads = 1});
    job->workspaces = NULL;
}

/* Chunks and slabs take the products of a batch one at a time. */
static void run_by_products(fm_job *job, const fm_team *team, char *common) {
    const int64_t count = job->batch.count;
    fm_part item = job->slab;
    job->batch.count = 1;
    for (int64_t i = 0; i < count; i++) {
        if (i) item.product = fm_batch_item(&item.product, &job->batch, 1);
        (job->plan.summation.k_chunks > 1 ? run_chunks : run_slabs)(job, &item, team, common);
    }
}

static void plan_and_run(const fm_call *call) {
    fm_meter *meter = fm_meter_of(call->profiler, 0);
    fm_resume(meter);
    const int64_t start = fm_start(meter);
    fm_job job;
    const fm_plan *plan = &job.plan;
    const fm_product *body = &job.slab.product;
    fm_make_plan(call, &job.plan);
    set_up(&job, call);
    fm_team team = call->team;
    team.threads = plan->split.threads, team.is_brief = plan->split.is_brief;
    if (call->profiler) fm_enlist_threads(call->profiler, team.threads);

    /* A page between the threads' workspaces keeps each one's prefetchers out of the next. */
    if (team.threads > 1 && job.layout.bytes)
        job.layout.bytes = fm_align(job.layout.bytes, PAGE) + PAGE;
    const int64_t chunks = plan->summation.k_chunks;
    job.chunk_c = body->m * fm_rows_layout(body->c.type, body->n + plan->summation.method.tail).row;
    const int64_t own_bytes = fm_align(team.threads * job.layout.bytes, FM_CACHE_LINE);
    const int64_t common_bytes = chunks > 1 ? chunks * job.chunk_c : fm_shared_bytes(plan);
    const int64_t ranges_at = fm_align(own_bytes + common_bytes, FM_CACHE_LINE);
    const int64_t bytes =
        ranges_at + (plan->split.steals ? team.threads * (int64_t)sizeof(fm_task_range) : 0);
    char *memory = job.workspaces = bytes ? fm_take_workspace(bytes) : NULL;
    if (memory && plan->split.steals) job.stealable = (fm_task_range *)(memory + ranges_at);
    if (meter) fm_add_span(meter, FULMEN_PART_PLAN, start, 0, 0);
    fm_idle(meter);

    if (!memory && (own_bytes || common_bytes)) {
        /* No tile of a whole block, or of all of k, fits on the stack. */
        if (fm_is_quantized(body->b.type) || plan->kernel->family->keeps_shape)
            fm_reference_gemm(call);
        else
            run_without_memory(&job, call);
    } else {
        /* Helpers get a copy. They still hold its cache lines from the last call, and planning in
         * place would wait for those one at a time. */
        fm_job copy, *running = team.threads > 1 ? memcpy(&copy, &job, sizeof job) : &job;
        if (common_bytes || fm_has_slabs(plan, body))
            run_by_products(running, &team, memory ? memory + own_bytes : NULL);
        else
            fm_run_job(running, &team);
    }
    if (memory) fm_return_workspace(memory);
}

/* C = beta·C, and the epilogue, as a product of no steps that has nothing to read. */
FM_NOINLINE static void scale(const fm_call *call) {
    if (call->product.beta == 1 && !fm_has_epilogue(&call->epilogue)) return;
    fm_call empty = *call;
    fm_product *p = &empty.product;
    const ptrdiff_t size = fm_size_of(p->c.type);
    p->k = 0;
    p->a = p->b = (fm_operand){p->c.data, size, size, p->c.type, 0};
    p->alpha = p->beta == 0 ? 1 : -1; /* adding -0 changes nothing, not even the sign of a zero */
    empty.batch.a = empty.batch.b = 0;
    empty.kernel = call->kernel->unit->kernel, empty.is_gemv = false;
    plan_and_run(&empty);
}

/* Adding X·Xᵀ to a C that is not symmetric takes the whole product. */
FM_NOINLINE static void run_restated(const fm_call *call) {
    fm_call restated = *call;
    const bool mirrors =
        fm_call_is_mirrored(call) && (call->product.beta == 0 || fm_has_symmetric_c(call));
    if (mirrors) fm_keep_triangle(&restated);
    const fm_operand c = restated.product.c;
    fm_run_forwards(&restated);
    plan_and_run(&restated);
    if (!mirrors) return;
    fm_meter *meter = fm_meter_of(call->profiler, 0);
    fm_resume(meter);
    const int64_t start = fm_start(meter), n = call->product.n;
    restated.product.c = c;
    fm_mirror(&restated, call);
    fm_stop_copy(meter, FULMEN_PART_COPY_C, start, &c, call->batch.count * n, n / 2);
    fm_idle(meter);
}

void fm_gemm(const fm_call *call) {
    if (fm_is_structured(call))
        fm_structured_gemm(call);
    else if (!fm_has_sums(call))
        scale(call);
    else if (fm_may_run_backwards(&call->product) || fm_call_is_mirrored(call))
        run_restated(call);
    else
        plan_and_run(call);
}
