#include "gemm/gemm.h"

#include "gemm/gemv.h"
#include "gemm/pack.h"
#include "gemm/share.h"
#include "gemm/workspace.h"
#include "guard/reference.h"

#include <stdalign.h>

enum {
    SPARE_BYTES = 20 << 10, /* of stack, for when there is no memory */
    LARGEST_GEMV = 1 << 18, /* elements of B; beyond, threads should level their load */
    PAGE = 4096
};

static fm_call swapped_call(const fm_call *call) {
    fm_call swapped = *call;
    swapped.product = fm_swapped(&call->product);
    swapped.epilogue.bias = fm_transposed(&call->epilogue.bias);
    swapped.batch.a = call->batch.b, swapped.batch.b = call->batch.a;
    return swapped;
}

/* One thread, and blocks of one tile, as deep as fits on the stack. */
FM_NOINLINE FM_COLD static void run_without_memory(fm_job *job) {
    alignas(FM_CACHE_LINE) char spare[SPARE_BYTES];
    fm_plan *plan = &job->walk.plan;
    fm_blocking *b = &plan->blocking;
    plan->arithmetic.uses_row_loop = false; /* it would need too much more of the stack */
    b->buffers_c = !fm_has_dense_rows(&job->product.c, job->product.n);
    if (b->b == FM_SHARED) b->b = FM_PACKED;
    bool is_readable = job->walk.b_is_packed && fm_tiling_for(plan, job->product.b.type);
    if (b->b == FM_PACKED_ON_USE || is_readable) b->b = FM_IN_PLACE;
    const fm_tiling *t = fm_swept_tiling(plan, job->product.b.type);
    b->mc = t->mr, b->nc = t->nr;
    plan->split = (fm_split){.threads = 1, .batch_parts = 1, .row_parts = 1, .col_parts = 1};
    plan->arithmetic.k_chunks = 1, plan->arithmetic.chunk_k = job->product.k;
    while ((job->walk.seat = fm_lay_out_seat(plan)).bytes > SPARE_BYTES)
        plan->arithmetic.kc /= 2;
    job->team.threads = 1;
    job->seats = spare;
    fm_run_job(job);
    job->seats = NULL;
}

static ptrdiff_t chunk_bytes(const fm_product *p) {
    return p->m * fm_rows_layout(NULL, p->c.type, p->n).row;
}

/* Each chunk of k gets a C of its own. Adding them is a batch of products too: for each row of C,
 * a row of ones times that row of every chunk. */
static void run_in_chunks(const fm_job *job, char *partials) {
    const fm_product *p = &job->product;
    fm_job chunks = *job;
    chunks.product.c = fm_rows_layout(partials, p->c.type, p->n);
    chunks.product.alpha = 1, chunks.product.beta = 0;
    chunks.epilogue = (fm_epilogue){0};
    chunks.chunk_c = chunk_bytes(p);
    chunks.walk.plan.blocking.buffers_c = false;
    fm_run_job(&chunks);

    fm_walk walk = job->walk;
    fm_plan *plan = &walk.plan;
    int64_t count = plan->arithmetic.k_chunks;
    plan->arithmetic = (fm_arithmetic){.kc = count};
    plan->blocking =
        (fm_blocking){.mc = 1, .nc = plan->blocking.nc, .buffers_c = plan->blocking.buffers_c};
    fm_meter *meter = fm_meter_of(job->profiler, 0);
    fm_resume(meter);
    const int64_t start = fm_start(meter);
    for (int64_t i = 0; i < p->m; i++) {
        const fm_range cols = fm_wanted_cols((fm_triangle){job->half, 0}, (fm_range){i, 1}, p->n);
        fm_operand rows = fm_from(&chunks.product.c, i, cols.first);
        rows.row = chunks.chunk_c;
        fm_part sum = {.product = {1, cols.count, count, fm_ones(p->c.type), rows,
                                   fm_from(&p->c, i, cols.first), p->alpha, p->beta},
                       .epilogue = fm_epilogue_from(&job->epilogue, i, cols.first)};
        fm_run_blocks(&walk, &sum, job->seats, NULL);
    }
    fm_stop_copy(meter, FULMEN_PART_COPY_C, start, &p->c, count * p->m, p->n);
    fm_idle(meter);
}

static int64_t start_planning(fm_meter *meter) {
    fm_resume(meter);
    return fm_start(meter);
}

static void stop_planning(fm_meter *meter, int64_t start) {
    if (meter) fm_add_span(meter, FULMEN_PART_PLAN, start, 0, 0);
    fm_idle(meter);
}

/* `call` is oriented as the plan says, and has no columns to peel. */
static void run_oriented(const fm_call *call, const fm_plan *plan) {
    fm_job job = {{*plan, fm_lay_out_seat(plan), call->b_panel != 0, NULL},
                  call->product,
                  call->epilogue,
                  call->batch,
                  call->team,
                  NULL,
                  0,
                  call->profiler,
                  call->half};
    if (call->profiler) fm_enlist_threads(call->profiler, plan->split.threads);
    job.team.threads = plan->split.threads, job.team.is_brief = plan->split.is_brief;
    bool shares = plan->blocking.b == FM_SHARED;
    int64_t chunks = plan->arithmetic.k_chunks;
    int64_t common_bytes = shares       ? fm_slab_bytes(&job)
                           : chunks > 1 ? chunks * chunk_bytes(&job.product)
                                        : 0;
    if (!job.walk.seat.bytes && !common_bytes) {
        fm_run_job(&job);
        return;
    }
    if (job.team.threads > 1) job.walk.seat.bytes = fm_align(job.walk.seat.bytes, PAGE) + PAGE;
    int64_t seats_bytes = job.team.threads * job.walk.seat.bytes;
    fm_meter *meter = fm_meter_of(call->profiler, 0);
    const int64_t start = start_planning(meter);
    job.seats = fm_take_workspace(seats_bytes + common_bytes);
    stop_planning(meter, start);
    if (!job.seats) {
        if (fm_is_quantized(call->product.b.type)) /* no tile of a whole block fits on the stack */
            fm_reference_gemm(call);
        else
            run_without_memory(&job);
        return;
    }
    if (!common_bytes) fm_run_job(&job);
    job.batch.count = 1;
    for (int64_t i = 0; common_bytes && i < call->batch.count; i++) {
        job.product = fm_batch_item(&call->product, &call->batch, i);
        if (shares)
            fm_run_sharing(&job, job.seats + seats_bytes);
        else
            run_in_chunks(&job, job.seats + seats_bytes);
    }
    fm_return_workspace(job.seats);
}

static void run_plan(const fm_call *call, const fm_plan *plan) {
    if (!plan->arithmetic.is_swapped && !plan->arithmetic.peeled) {
        run_oriented(call, plan);
        return;
    }
    fm_call part = plan->arithmetic.is_swapped ? swapped_call(call) : *call;
    fm_product *p = &part.product;
    p->n -= plan->arithmetic.peeled;
    run_oriented(&part, plan);
    if (!plan->arithmetic.peeled) return;
    p->b = fm_from(&p->b, 0, p->n), p->c = fm_from(&p->c, 0, p->n);
    part.epilogue = fm_epilogue_from(&part.epilogue, 0, p->n);
    p->n = plan->arithmetic.peeled;
    fm_gemm(&part);
}

static void plan_and_run(const fm_call *call) {
    fm_meter *meter = fm_meter_of(call->profiler, 0);
    const int64_t start = start_planning(meter);
    fm_plan plan;
    fm_make_plan(call, &plan);
    stop_planning(meter, start);
    run_plan(call, &plan);
}

/* C = beta·C, and the epilogue, as a product of no steps that has nothing to read. */
static void scale(const fm_call *call) {
    if (call->product.beta == 1 && !fm_has_epilogue(&call->epilogue)) return;
    fm_call empty = *call;
    fm_product *p = &empty.product;
    p->k = 0;
    p->a = p->b = (fm_operand){p->c.data, 0, 0, p->c.type};
    p->alpha = p->beta == 0 ? 1 : -1; /* adding -0 changes nothing, not even the sign of a zero */
    empty.batch.a = empty.batch.b = empty.b_panel = 0;
    empty.int8 = NULL;
    plan_and_run(&empty);
}

/* Walking blocks would be a fifth of the time of one row against a B that fits in L2. Gemv has the
 * same loops and chunks, so where nothing needs a copy or a meter, it gives the same bits. */
static bool try_as_gemv(const fm_call *call) {
    const fm_product *given = &call->product;
    if ((given->m > 1 && given->n > 1) || given->a.type != given->b.type || call->batch.count > 1 ||
        call->profiler || call->team.host_for || fm_has_epilogue(&call->epilogue) ||
        (float)(given->m * given->n) * (float)given->k > LARGEST_GEMV)
        return false;
    fm_arithmetic a;
    fm_choose_arithmetic(call, &a);
    if (!a.uses_row_loop || a.direct || a.kc < a.chunk_k) return false;
    const fm_product p = a.is_swapped ? fm_swapped(given) : *given;
    const ptrdiff_t size = fm_size_of(p.c.type);
    if (p.c.col != size || (a.uses_dot && p.a.col != size)) return false;
    fm_gemv(fm_blas_unit_of(call->kernel), &p, call->team.threads);
    return true;
}

void fm_gemm(const fm_call *call) {
    if (call->product.k == 0 || call->product.alpha == 0)
        scale(call);
    else if (call->is_gemv)
        fm_gemv(fm_blas_unit_of(call->kernel), &call->product, call->team.threads);
    else if (!try_as_gemv(call))
        plan_and_run(call);
}
