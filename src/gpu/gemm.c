/* A call on a GPU: tile by tile into sums on the host, and from those into C. */
#include "gemm/gemm.h"

#include "base/error.h"
#include "base/try.h"
#include "gemm/packed.h"
#include "gpu/commit.h"
#include "gpu/resident.h"
#include "gpu/stage.h"
#include "profile/profiler.h"

#include <stdio.h>

/* A or B on its way to the device. */
typedef struct feed {
    fm_form form;
    /* What its buffer holds, so that a block which is wanted again is not sent again. */
    const char *source;
    fm_window block;
    fm_gpu_matrix matrix;
} feed;

typedef struct run {
    fm_session *session;
    const fm_call *call;
    bool b_is_resident;
    fm_gpu_tile tile;
    feed feeds[2]; /* by role */
} run;

static bool lies_by_columns(const fm_operand *x, int64_t rows, int64_t cols) {
    if (rows == 1 || cols == 1) return rows >= FM_GPU_PAD; /* a vector is not worth padding */
    return fm_abs(x->row) < fm_abs(x->col);
}

/* Each operand keeps its type and orientation, where the device can read them. */
static void choose_forms(run *r) {
    const fm_gpu_device *device = &r->session->devices[0];
    const fm_product *p = &r->call->product;
    const bool is_pair = p->a.type == p->b.type && device->pair_types >> p->b.type & 1;
    const bool keeps_b = is_pair || device->b_types >> p->b.type & 1;
    const bool turns_a = device->reads_transposed && lies_by_columns(&p->a, p->m, p->k);
    const bool turns_b =
        device->reads_transposed && fm_has_plain_b(r->call) && lies_by_columns(&p->b, p->k, p->n);
    r->feeds[FM_ROLE_A] = (feed){.form = {is_pair ? p->a.type : FULMEN_F32, turns_a}};
    r->feeds[FM_ROLE_B] = (feed){.form = {keeps_b ? p->b.type : FULMEN_F32, turns_b}};
}

static fulmen_status send(run *r, fm_role role, const fm_operand *x, fm_window block,
                          fm_gpu_matrix *matrix) {
    feed *f = &r->feeds[role];
    if (role == FM_ROLE_B && r->b_is_resident)
        return fm_resident_block(r->session, r->call, f->form.type, block.first_row,
                                 block.first_col, matrix);
    if (f->source != x->data || memcmp(&f->block, &block, sizeof block) != 0) {
        fm_meter *meter = fm_meter_of(r->call->profiler, 0);
        const int64_t start = fm_start(meter);
        int64_t bytes = 0;
        f->source = x->data, f->block = block, f->matrix = fm_lay_out(f->form, &block, &bytes);
        FM_TRY(fm_session_scratch(r->session, role, bytes, &f->matrix.buffer));
        FM_TRY(fm_upload_block(r->session, r->call, role, x, &block, &f->matrix));
        fm_stop_copy(meter, role == FM_ROLE_A ? FULMEN_PART_PACK_A : FULMEN_PART_PACK_B, start, x,
                     block.rows, block.cols);
    }
    *matrix = f->matrix;
    return FULMEN_OK;
}

/* The tile of A·B that starts at (i, j), summed on the device over the pieces of k. */
static fulmen_status run_tile(run *r, const fm_product *p, int64_t i, int64_t j,
                              const fm_operand *sums) {
    fm_gpu_product part = {.m = fm_min(r->tile.m, p->m - i), .n = fm_min(r->tile.n, p->n - j)};
    fm_meter *meter = fm_meter_of(r->call->profiler, 0);
    int64_t bytes = 0;
    part.c = fm_lay_out((fm_form){FULMEN_F32, false}, &(fm_window){i, j, part.m, part.n}, &bytes);
    FM_TRY(fm_session_scratch(r->session, FM_ROLE_C, bytes, &part.c.buffer));
    for (int64_t step = 0; step < p->k; step += r->tile.k) {
        part.k = fm_min(r->tile.k, p->k - step), part.accumulates = step > 0;
        FM_TRY(send(r, FM_ROLE_A, &p->a, (fm_window){i, step, part.m, part.k}, &part.a));
        FM_TRY(send(r, FM_ROLE_B, &p->b, (fm_window){step, j, part.k, part.n}, &part.b));
        const int64_t start = fm_start(meter);
        FM_TRY(r->session->functions->multiply(&part));
        if (meter)
            fm_add_span(meter, FULMEN_PART_L2, start,
                        2.0 * (double)(part.m * part.n) * (double)part.k, 0);
    }
    const fm_operand corner = fm_from(sums, i, j);
    const int64_t start = fm_start(meter);
    FM_TRY(fm_download_tile(r->session, r->call, &corner, &part)); /* which waits for the kernels */
    fm_stop_copy(meter, FULMEN_PART_L2, start, &corner, part.m, part.n);
    return FULMEN_OK;
}

static fulmen_status run_tiles(run *r, float *sums) {
    choose_forms(r);
    for (int64_t item = 0; item < r->call->batch.count; item++) {
        const fm_product p = fm_batch_item(&r->call->product, &r->call->batch, item);
        const ptrdiff_t size = sizeof *sums;
        const fm_operand to = {(char *)&sums[item * p.m * p.n], p.n * size, size, FULMEN_F32, 0};
        for (int64_t i = 0; i < p.m; i += r->tile.m)
            for (int64_t j = 0; j < p.n; j += r->tile.n)
                FM_TRY(run_tile(r, &p, i, j, &to));
    }
    return FULMEN_OK;
}

/* Starts again with smaller tiles for as long as memory runs out. */
static fulmen_status run_within_memory(run *r, float *sums) {
    const fm_product *p = &r->call->product;
    r->tile = r->b_is_resident ? r->call->packed->resident->tile : (fm_gpu_tile){0, p->n, p->k};
    r->tile.m = p->m;
    fm_gpu_cut(&r->session->devices[0], r->b_is_resident, &r->tile);
    fulmen_status status = run_tiles(r, sums);
    for (bool has_shrunk = true; status == FULMEN_OUT_OF_MEMORY && has_shrunk;) {
        fm_session_free_scratch(
            r->session); /* which may be enough, if an earlier call's is large */
        has_shrunk = fm_gpu_shrink(r->b_is_resident, &r->tile);
        status = run_tiles(r, sums);
    }
    return status;
}

/* A batch that shares B, and whose rows of A follow on evenly, is one taller product. */
static fm_call stacked(const fm_call *call) {
    fm_call tall = *call;
    fm_product *p = &tall.product;
    if (p->m == 1) p->a.row = call->batch.a;
    if (call->batch.b != 0 || call->batch.a != p->m * p->a.row) return *call;
    p->m *= call->batch.count, tall.batch.count = 1;
    return tall;
}

static fulmen_status multiply(fulmen_backend backend, const fm_call *call, float *sums) {
    FM_TRY(fm_gpu_enter(backend, NULL));
    const fm_call tall = call->batch.count > 1 ? stacked(call) : *call;
    run r = {.session = fm_session_of(backend),
             .call = &tall,
             .b_is_resident = fm_gpu_home(call->packed) == backend};
    fm_meter *meter = fm_meter_of(call->profiler, 0);
    fm_resume(meter);
    const int64_t start = fm_start(meter);
    fulmen_status status = run_within_memory(&r, sums);
    if (status == FULMEN_OUT_OF_MEMORY && r.b_is_resident) {
        /* The weights leave no room to work in, but may still pass through in pieces. */
        fm_evict(r.session, call->packed->resident);
        r.b_is_resident = false;
        status = run_within_memory(&r, sums);
    }
    fm_stop_block(meter, FULMEN_PART_L3, start, &call->product, call->batch.count * call->product.m,
                  call->product.n);
    fm_idle(meter);
    return fm_gpu_leave(backend, status);
}

fulmen_status fm_gpu_check_sums(fulmen_backend backend, const fm_call *call) {
    if (fm_is_integer(call->product.b.type))
        return FM_FAIL(FULMEN_UNSUPPORTED,
                       "the %s back end sums in f32; u8 and s8 run on the CPU only",
                       fm_backend_name(backend));
    if (call->product.c.type == FULMEN_F32) return FULMEN_OK;
    return FM_FAIL(FULMEN_UNSUPPORTED, "the %s back end sums in f32; %s runs on the CPU only",
                   fm_backend_name(backend), fm_types[call->product.c.type].name);
}

static void commit(const fm_call *call, float *sums) {
    const fm_product *p = &call->product;
    fm_meter *meter = fm_meter_of(call->profiler, 0);
    fm_resume(meter);
    const int64_t start = fm_start(meter);
    fm_commit(call, sums);
    fm_stop_copy(meter, FULMEN_PART_COPY_C, start, &p->c, call->batch.count * p->m, p->n);
    fm_idle(meter);
}

static fulmen_status run_call(fulmen_backend backend, const fm_call *call) {
    const fm_product *p = &call->product;
    FM_TRY(fm_gpu_check_sums(backend, call));
    FM_TRY(fm_gpu_find(backend, NULL, NULL));
    if (p->k == 0 || p->alpha == 0) { /* only the host's part is left */
        fm_call rest = *call;
        rest.kernel = fm_best_kernel(FULMEN_F32, call->cpu->features);
        fm_gemm(&rest);
        return FULMEN_OK;
    }
    char *sums = NULL;
    FM_TRY(fm_borrow(call->batch.count * p->m * p->n * (int64_t)sizeof(float), &sums));
    fulmen_status status = multiply(backend, call, (float *)sums);
    if (status == FULMEN_OK) commit(call, (float *)sums);
    fm_give_back(sums);
    return status;
}

fulmen_status fm_gpu_gemm(fulmen_backend backend, const fm_call *call) {
    fulmen_profiler *profiler = call->profiler;
    if (!profiler) return run_call(backend, call);
    fm_begin_call(profiler);
    const fulmen_status status = run_call(backend, call);
    fm_end_call(profiler, call);
    (void)snprintf(profiler->plan, sizeof profiler->plan, "%s", fm_backend_name(backend));
    return status;
}
