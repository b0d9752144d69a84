/* A call on a GPU: tile by tile into results on the host, and from those into C. */
#include "gemm/gemm.h"

#include "base/error.h"
#include "base/try.h"
#include "gemm/packed.h"
#include "gpu/commit.h"
#include "gpu/resident.h"
#include "gpu/stage.h"
#include "profile/profiler.h"

#include <stdio.h>

/* An input on its way to the device. */
typedef struct feed {
    fm_form form;
    /* What its buffer holds, so that a block which is wanted again is not sent again. */
    const char *source;
    fm_window block;
    fm_gpu_matrix matrix;
    int sent; /* blocks so far */
} feed;

typedef struct run {
    fm_session *session;
    const fm_call *call;
    bool b_is_resident;
    fm_gpu_tile tile;
    int turns;            /* 2 if a tile is downloaded only once the next is under way, else 1 */
    feed feeds[FM_ROLES]; /* C's only counts the tiles */
    /* The tile that is yet to be downloaded, if its m is not 0, and where it goes. */
    fm_gpu_product pending;
    fm_operand destination;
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
    r->feeds[FM_ROLE_C] = r->feeds[FM_ROLE_BIAS] = (feed){.form = {FULMEN_F32, false}};
}

static fulmen_status upload(const run *r, fm_role role, const fm_operand *x, const fm_window *block,
                            const fm_gpu_matrix *to) {
    fm_meter *meter = fm_meter_of(r->call->profiler, 0);
    const int64_t start = fm_start(meter);
    FM_TRY(fm_upload_block(r->session, r->call, role, x, block, to));
    const fulmen_part part = role == FM_ROLE_A   ? FULMEN_PART_PACK_A
                             : role == FM_ROLE_B ? FULMEN_PART_PACK_B
                                                 : FULMEN_PART_COPY_C;
    fm_stop_copy(meter, part, start, x, block->rows, block->cols);
    return FULMEN_OK;
}

/* Gives the role's next buffer to a block. */
static fulmen_status make_room(run *r, fm_role role, const fm_window *block,
                               fm_gpu_matrix *matrix) {
    feed *f = &r->feeds[role];
    int64_t bytes = 0;
    *matrix = fm_lay_out(f->form, block, &bytes);
    return fm_session_scratch(r->session, role, f->sent++ % r->turns, bytes, &matrix->buffer);
}

static fulmen_status send(run *r, fm_role role, const fm_operand *x, fm_window block,
                          fm_gpu_matrix *matrix) {
    feed *f = &r->feeds[role];
    if (role == FM_ROLE_B && r->b_is_resident)
        return fm_resident_block(r->session, r->call, f->form.type, block.first_row,
                                 block.first_col, matrix);
    if (f->source != x->data || memcmp(&f->block, &block, sizeof block) != 0) {
        f->source = x->data, f->block = block;
        FM_TRY(make_room(r, role, &block, &f->matrix));
        FM_TRY(upload(r, role, x, &block, &f->matrix));
    }
    *matrix = f->matrix;
    return FULMEN_OK;
}

static fulmen_status download_pending(run *r) {
    if (r->pending.m == 0) return FULMEN_OK;
    fm_meter *meter = fm_meter_of(r->call->profiler, 0);
    const int64_t start = fm_start(meter);
    FM_TRY(fm_download_tile(r->session, r->call, &r->destination, &r->pending));
    /* That included the wait for its kernels. */
    fm_stop_copy(meter, FULMEN_PART_L2, start, &r->destination, r->pending.m, r->pending.n);
    r->pending.m = 0;
    return FULMEN_OK;
}

static fulmen_status add_epilogue(run *r, const fm_window *tile, fm_gpu_product *part) {
    const fm_epilogue *epilogue = &r->call->epilogue;
    fm_gpu_matrix bias = {0};
    if (epilogue->bias.data)
        FM_TRY(send(r, FM_ROLE_BIAS, &epilogue->bias,
                    (fm_window){0, tile->first_col, 1, tile->cols}, &bias));
    part->bias = bias.buffer, part->activation = epilogue->activation;
    return FULMEN_OK;
}

/* Queues the tile of C that starts at (i, j), summed on the device over the pieces of k. */
static fulmen_status run_tile(run *r, const fm_product *p, int64_t i, int64_t j,
                              const fm_operand *results) {
    const fm_window tile = {i, j, fm_min(r->tile.m, p->m - i), fm_min(r->tile.n, p->n - j)};
    fm_gpu_product part = {.m = tile.rows, .n = tile.cols, .alpha = (float)p->alpha};
    fm_meter *meter = fm_meter_of(r->call->profiler, 0);
    if (r->turns == 1) FM_TRY(download_pending(r));
    FM_TRY(make_room(r, FM_ROLE_C, &tile, &part.c));
    if (p->beta != 0) FM_TRY(upload(r, FM_ROLE_C, &p->c, &tile, &part.c));
    for (int64_t step = 0; step < p->k; step += r->tile.k) {
        part.k = fm_min(r->tile.k, p->k - step), part.beta = step ? 1 : (float)p->beta;
        FM_TRY(send(r, FM_ROLE_A, &p->a, (fm_window){i, step, part.m, part.k}, &part.a));
        FM_TRY(send(r, FM_ROLE_B, &p->b, (fm_window){step, j, part.k, part.n}, &part.b));
        if (step + part.k == p->k) FM_TRY(add_epilogue(r, &tile, &part));
        const int64_t start = fm_start(meter);
        FM_TRY(r->session->functions->multiply(&part));
        if (meter)
            fm_add_span(meter, FULMEN_PART_L2, start,
                        2.0 * (double)(part.m * part.n) * (double)part.k, 0);
    }
    FM_TRY(download_pending(r));
    r->pending = part, r->destination = fm_from(results, i, j);
    return FULMEN_OK;
}

static fulmen_status run_tiles(run *r, float *results) {
    choose_forms(r);
    r->pending.m = 0;
    for (int64_t item = 0; item < r->call->batch.count; item++) {
        const fm_product p = fm_batch_item(&r->call->product, &r->call->batch, item);
        const ptrdiff_t size = sizeof *results;
        const fm_operand to = {(char *)&results[item * p.m * p.n], p.n * size, size, FULMEN_F32, 0};
        for (int64_t i = 0; i < p.m; i += r->tile.m)
            for (int64_t j = 0; j < p.n; j += r->tile.n)
                FM_TRY(run_tile(r, &p, i, j, &to));
    }
    return download_pending(r);
}

/* Starts again with fewer buffers and smaller tiles for as long as memory runs out. */
static fulmen_status run_within_memory(run *r, float *results) {
    const fm_product *p = &r->call->product;
    const fm_gpu_device *device = &r->session->devices[0];
    r->tile = r->b_is_resident ? r->call->packed->resident->tile : (fm_gpu_tile){0, p->n, p->k};
    r->tile.m = p->m, r->turns = device->overlaps_copies ? FM_TURNS : 1;
    fm_gpu_cut(device, r->b_is_resident, &r->tile);
    const bool sends_b_once = r->b_is_resident || (r->tile.n == p->n && r->tile.k == p->k);
    if (device->overlaps_copies && sends_b_once) fm_gpu_cut_into_bands(&r->tile);
    fulmen_status status = run_tiles(r, results);
    for (bool has_shrunk = true; status == FULMEN_OUT_OF_MEMORY && has_shrunk;) {
        /* That alone may be enough, if an earlier call's buffers are large. */
        fm_session_free_scratch(r->session);
        has_shrunk = fm_gpu_shrink(r->b_is_resident, &r->tile), r->turns = 1;
        status = run_tiles(r, results);
    }
    return status;
}

/* A batch that shares B, and whose rows follow on evenly where they are read, is one taller
 * product. */
static fm_call stacked(const fm_call *call) {
    fm_call tall = *call;
    fm_product *p = &tall.product;
    if (p->m == 1) p->a.row = call->batch.a, p->c.row = call->batch.c;
    if (call->batch.b != 0 || call->batch.a != p->m * p->a.row) return *call;
    if (p->beta != 0 && call->batch.c != p->m * p->c.row) return *call;
    p->m *= call->batch.count, tall.batch.count = 1;
    return tall;
}

static fulmen_status multiply(fulmen_backend backend, const fm_call *call, float *results) {
    FM_TRY(fm_gpu_enter(backend, NULL));
    const fm_call tall = call->batch.count > 1 ? stacked(call) : *call;
    run r = {.session = fm_session_of(backend),
             .call = &tall,
             .b_is_resident = fm_gpu_home(call->packed) == backend};
    fm_meter *meter = fm_meter_of(call->profiler, 0);
    fm_resume(meter);
    const int64_t start = fm_start(meter);
    fulmen_status status = run_within_memory(&r, results);
    if (status == FULMEN_OUT_OF_MEMORY && r.b_is_resident) {
        /* The weights leave no room to work in, but may still pass through in pieces. */
        fm_evict(r.session, call->packed->resident);
        r.b_is_resident = false;
        status = run_within_memory(&r, results);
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

static void commit(const fm_call *call, float *results) {
    const fm_product *p = &call->product;
    fm_meter *meter = fm_meter_of(call->profiler, 0);
    fm_resume(meter);
    const int64_t start = fm_start(meter);
    fm_commit(call, results);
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
    char *results = NULL;
    FM_TRY(fm_borrow(call->batch.count * p->m * p->n * (int64_t)sizeof(float), &results));
    fulmen_status status = multiply(backend, call, (float *)results);
    if (status == FULMEN_OK) commit(call, (float *)results);
    fm_give_back(results);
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
