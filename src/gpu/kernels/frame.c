#include "gpu/kernels/frame.h"

#include "base/arith.h"
#include "format/blocks.h"

#include <stdio.h>

/* Consecutive tiles go down a band of this many, so that those in flight share both A and B in L2.
 */
enum { BAND = 8 };

typedef struct view {
    value address, row, col, batch; /* strides are in bytes */
} view;

static value stride_param(fulmen_ptx *p, const char *matrix, const char *what, int element_bytes) {
    char name[32];
    (void)snprintf(name, sizeof name, "%s_%s_stride", matrix, what);
    return mul_by(p, fulmen_ptx_param(p, name, FULMEN_PTX_S64), element_bytes);
}

/* The address is that of the block's product. */
static view view_params(fulmen_ptx *p, const char *matrix, int element_bytes) {
    view x = {.address = fulmen_ptx_param(p, matrix, FULMEN_PTX_GLOBAL)};
    x.row = stride_param(p, matrix, "row", element_bytes);
    x.col = stride_param(p, matrix, "col", element_bytes);
    x.batch = stride_param(p, matrix, "batch", element_bytes);
    x.address = step(p, x.address, fulmen_ptx_op0(p, FULMEN_PTX_BLOCK_Y), x.batch);
    return x;
}

/* The device's side of fm_gpu_split_length. */
static void take_part_of_k(fm_gpu_frame *frame, value c_batch_stride) {
    fulmen_ptx *p = frame->p;
    const int grain = (int)fm_max(frame->shape->depth, FM_GPU_SPLIT_GRAIN);
    const value parts = fulmen_ptx_op0(p, FULMEN_PTX_GRID_SIZE_Z);
    const value part = fulmen_ptx_op0(p, FULMEN_PTX_BLOCK_Z);
    const value rounded_up = add(p, frame->k, sub(p, parts, u32(p, 1)));
    const value share = fulmen_ptx_op2(p, FULMEN_PTX_DIV, rounded_up, parts);
    const value length = mul_by(p, count_pieces(p, share, grain), grain);
    frame->first_k = mul(p, part, length);
    frame->k = least(p, sub(p, frame->k, frame->first_k), length);
    for (fm_gpu_side *side = frame->sides; side < frame->sides + 2; side++)
        side->origin = step(p, side->origin, frame->first_k, side->k_stride);
    const value products = mul(p, part, fulmen_ptx_op0(p, FULMEN_PTX_GRID_SIZE_Y));
    frame->c = step(p, frame->c, products, c_batch_stride);
}

fm_gpu_frame fm_gpu_open_frame(fulmen_ptx *p, const fm_gpu_kernel *kernel, int sm) {
    const bool is_quantized = fm_is_quantized(kernel->type);
    const int a_bytes = (int)fm_size_of(is_quantized ? FULMEN_F32 : kernel->type);
    const int b_bytes = is_quantized ? 1 : a_bytes;
    fm_gpu_frame frame = {.p = p, .kernel = kernel, .shape = kernel->shape, .sm = sm};

    /* In the order of fm_gpu_arguments. */
    const view a = view_params(p, "a", a_bytes);
    const view b = view_params(p, "b", b_bytes);
    const view c = view_params(p, "c", sizeof(float));
    const value m = fulmen_ptx_param(p, "m", FULMEN_PTX_U32);
    const value n = fulmen_ptx_param(p, "n", FULMEN_PTX_U32);
    frame.k = fulmen_ptx_param(p, "k", FULMEN_PTX_U32);
    frame.alpha = fulmen_ptx_param(p, "alpha", FULMEN_PTX_F32);
    frame.beta = fulmen_ptx_param(p, "beta", FULMEN_PTX_F32);

    frame.thread = fulmen_ptx_op0(p, FULMEN_PTX_THREAD_X);
    frame.sides[0] = (fm_gpu_side){
        a.address, a.row, a.col, m, kernel->a_along_k, a_bytes, FM_CHUNK_BYTES / a_bytes};
    frame.sides[1] = (fm_gpu_side){
        b.address, b.col, b.row, n, kernel->b_along_k, b_bytes, FM_CHUNK_BYTES / b_bytes};
    frame.a_batch_stride = a.batch;
    frame.c = c.address, frame.c_row_stride = c.row, frame.c_col_stride = c.col;
    if (kernel->shape->depth) take_part_of_k(&frame, c.batch);
    return frame;
}

static void move_side(fulmen_ptx *p, fm_gpu_side *side, value first) {
    side->origin = step(p, side->origin, first, side->outer_stride);
    side->extent = sub(p, side->extent, first);
}

fm_gpu_frame fm_gpu_at_own_tile(const fm_gpu_frame *whole) {
    fulmen_ptx *p = whole->p;
    const value tile = fulmen_ptx_op0(p, FULMEN_PTX_BLOCK_X);
    const fm_gpu_shape *shape = whole->shape;
    const value band_size = mul_by(p, count_pieces(p, whole->sides[1].extent, shape->cols), BAND);
    const value band = fulmen_ptx_op2(p, FULMEN_PTX_DIV, tile, band_size);
    const value in_band = sub(p, tile, mul(p, band, band_size));
    const value top = mul_by(p, band, BAND);
    const value below_top = sub(p, count_pieces(p, whole->sides[0].extent, shape->rows), top);
    const value height = least(p, below_top, u32(p, BAND));
    const value across = fulmen_ptx_op2(p, FULMEN_PTX_DIV, in_band, height);
    const value down = sub(p, in_band, mul(p, across, height));

    fm_gpu_frame frame = *whole;
    frame.row = mul_by(p, add(p, top, down), shape->rows);
    frame.col = mul_by(p, across, shape->cols);
    move_side(p, &frame.sides[0], frame.row);
    move_side(p, &frame.sides[1], frame.col);
    return frame;
}

/* Whether vectors of `length` elements can be laid along every line of a matrix from `origin`. */
static value takes_vectors(fulmen_ptx *p, value origin, value along, value between,
                           int element_bytes, int length) {
    const value low_origin = fulmen_ptx_convert(p, FULMEN_PTX_U32, origin);
    const value low_between = fulmen_ptx_convert(p, FULMEN_PTX_U32, between);
    const value aligned = is_multiple(p, fulmen_ptx_op2(p, FULMEN_PTX_OR, low_origin, low_between),
                                      length * element_bytes);
    return both(p, aligned, apply_by(p, FULMEN_PTX_EQ, along, element_bytes));
}

/* Whether no vector straddles the edge of the matrix within this tile. */
static value ends_evenly(fulmen_ptx *p, value extent, int tile, int length) {
    return is_multiple(p, least(p, extent, u32(p, tile)), length);
}

static value side_has_vectors(fulmen_ptx *p, const fm_gpu_side *side, int tile,
                              bool needs_whole_chunks) {
    if (side->along_k)
        return takes_vectors(p, side->origin, side->k_stride, side->outer_stride,
                             side->element_bytes, side->chunk_length);
    const value aligned = takes_vectors(p, side->origin, side->outer_stride, side->k_stride,
                                        side->element_bytes, side->chunk_length);
    if (!needs_whole_chunks) return aligned;
    return both(p, aligned, ends_evenly(p, side->extent, tile, side->chunk_length));
}

value fm_gpu_vector_depth(const fm_gpu_frame *frame, int unit, bool needs_whole_chunks) {
    fulmen_ptx *p = frame->p;
    const value in_a =
        side_has_vectors(p, &frame->sides[0], frame->shape->rows, needs_whole_chunks);
    const value in_b =
        side_has_vectors(p, &frame->sides[1], frame->shape->cols, needs_whole_chunks);
    const value whole_units = sub(p, frame->k, digit(p, frame->k, 1, unit));
    return choose(p, both(p, in_a, in_b), whole_units, u32(p, 0));
}

value fm_gpu_address(fulmen_ptx *p, const fm_gpu_side *side, value outer, value k) {
    return step(p, step(p, side->origin, outer, side->outer_stride), k, side->k_stride);
}

value fm_gpu_clamped_address(fulmen_ptx *p, const fm_gpu_side *side, value outer, value k,
                             int length) {
    return fm_gpu_address(p, side, least(p, outer, sub(p, side->extent, u32(p, length))), k);
}

void fm_gpu_gather(const fm_gpu_frame *frame, const fm_gpu_side *side, value address, value outer,
                   value k, value words[4]) {
    fulmen_ptx *p = frame->p;
    const fulmen_ptx_type type = side->element_bytes == 4 ? FULMEN_PTX_F32 : FULMEN_PTX_U16;
    const value line_exists = side->along_k ? below(p, outer, side->extent) : below(p, k, frame->k);
    const value end = choose(p, line_exists, side->along_k ? frame->k : side->extent, u32(p, 0));
    value elements[8] = {0};
    for (int i = 0; i < side->chunk_length; i++) {
        if (i)
            address = fulmen_ptx_index(p, address,
                                       side->along_k ? side->k_stride : side->outer_stride, 1);
        elements[i] = zero_variable(p, type);
        fulmen_ptx_when(p, below(p, add_by(p, side->along_k ? k : outer, i), end));
        load(p, type, &elements[i], 1, address, 0);
    }
    for (ptrdiff_t i = 0; i < 4; i++)
        words[i] = type == FULMEN_PTX_F32
                       ? elements[i]
                       : fulmen_ptx_op2(p, FULMEN_PTX_PACK, elements[2 * i], elements[2 * i + 1]);
}

static int offset_of(fm_gpu_runs runs, int index) {
    return index / runs.run * runs.pitch + index % runs.run;
}

/* A thread's part of C, accessed `length` columns at a time. */
typedef struct patch {
    const value *sums;
    fm_gpu_runs rows, cols;
    value tile, col_stride;
    int length;
    bool is_ragged; /* some of its columns may lie past the end of n */
} patch;

/* All the row's loads come before its first store, so that they need not wait for each other; more
 * at once would not fit in the registers. */
static void update_row(const fm_gpu_frame *frame, const patch *c, const value *sums, value start) {
    fulmen_ptx *p = frame->p;
    const value zero = f32(p, 0);
    value addresses[FM_GPU_MAX_COLS], is_inside[FM_GPU_MAX_COLS], row[FM_GPU_MAX_COLS];
    for (int j = 0; j < c->cols.count; j++)
        row[j] = mul(p, frame->alpha, sums[j]);
    for (int j = 0, before = 0; j < c->cols.count; j += c->length) {
        /* Each follows from the last, or ptxas would keep every multiple of the stride at hand. */
        const int offset = offset_of(c->cols, j);
        addresses[j] = start = fulmen_ptx_index(p, start, c->col_stride, offset - before);
        if (c->is_ragged)
            is_inside[j] = below(p, add_by(p, c->cols.first, offset), frame->sides[1].extent);
        before = offset;
    }

    fulmen_ptx_if(p, fulmen_ptx_op2(p, FULMEN_PTX_NE, frame->beta, zero));
    value old[FM_GPU_MAX_COLS];
    for (int j = 0; j < c->cols.count; j++)
        old[j] = variable(p, zero);
    for (int j = 0; j < c->cols.count; j += c->length) {
        only_if(p, c->is_ragged ? &is_inside[j] : NULL);
        load(p, FULMEN_PTX_F32, &old[j], c->length, addresses[j], 0);
    }
    for (int j = 0; j < c->cols.count; j++)
        accumulate(p, row[j], frame->beta, old[j]);
    fulmen_ptx_end(p);

    for (int j = 0; j < c->cols.count; j += c->length) {
        only_if(p, c->is_ragged ? &is_inside[j] : NULL);
        store(p, addresses[j], 0, &row[j], c->length);
    }
}

static void update_patch(const fm_gpu_frame *frame, const patch *c) {
    fulmen_ptx *p = frame->p;
    const value left = step(p, c->tile, c->cols.first, c->col_stride);
    const value *sums = c->sums;
    for (int i = 0; i < c->rows.count; i++, sums += c->cols.count) {
        const value row = add_by(p, c->rows.first, offset_of(c->rows, i));
        fulmen_ptx_if(p, below(p, row, frame->sides[0].extent));
        update_row(frame, c, sums, step(p, left, row, frame->c_row_stride));
        fulmen_ptx_end(p);
    }
}

void fm_gpu_store_sums(const fm_gpu_frame *frame, const value *sums, fm_gpu_runs rows,
                       fm_gpu_runs cols) {
    fulmen_ptx *p = frame->p;
    const value top = step(p, frame->c, frame->row, frame->c_row_stride);
    const value tile = step(p, top, frame->col, frame->c_col_stride);
    const patch elements = {sums, rows, cols, tile, frame->c_col_stride, 1, true};
    if (cols.run == 1) {
        update_patch(frame, &elements);
        return;
    }
    const patch vectors = {
        sums, rows, cols, tile, fulmen_ptx_int(p, FULMEN_PTX_S64, sizeof(float)), cols.run, false};
    const value aligned =
        takes_vectors(p, tile, frame->c_col_stride, frame->c_row_stride, sizeof(float), cols.run);
    const value last = add_by(p, cols.first, offset_of(cols, cols.count - 1));
    fulmen_ptx_if(p, both(p, aligned, below(p, last, frame->sides[1].extent)));
    update_patch(frame, &vectors);
    fulmen_ptx_else(p);
    update_patch(frame, &elements);
    fulmen_ptx_end(p);
}
