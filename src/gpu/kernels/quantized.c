/* f32 times quantized weights, which are decoded in registers. A's rows are dense and aligned to
 * 16 bytes, and B lies in the panels of gpu/panels.h.
 *
 * Each of four warps takes one panel. For each slab, each also copies one group of A to shared
 * memory, in sheets of 8 rows, for all four to read.
 *
 * From sm_80, tensor cores multiply, and yet nothing is rounded on the way: levels are exact in
 * bf16, A is the exact sum of three bf16, and steps are applied to each group's sum in f32. The
 * weights are mma's tall operand, so 8 rows fill it, and they come through a ring of cp.async
 * stages. Earlier GPUs read them from global memory, and use the FMA units. */
#include "gpu/kernels/dequantize.h"
#include "gpu/kernels/families.h"

enum {
    SHEET_ROWS = 8,
    MAX_SHEETS = 4,
    TERMS = 3,                        /* bf16 that add up to an f32 */
    ROUND_BYTES = 32 * FM_CHUNK_BYTES /* what a warp moves with one instruction */
};

typedef struct kernel {
    const fm_gpu_frame *frame;
    fulmen_ptx *p;
    fulmen_type type;
    fm_code_format format;
    fm_panel_layout layout;
    bool has_tensor_cores;
    int sheets, sheet_bytes, window_bytes;
    value lane, warp;
    value sheets_of_a, ring, panel;
    value a_sources[MAX_SHEETS], a_chunks[MAX_SHEETS][8];
    /* On tensor cores a lane sums 2 rows of each sheet. Otherwise it has a share of all 8. */
    value sums[MAX_SHEETS * SHEET_ROWS][FM_LANE_COLS];
} kernel;

/* On tensor cores, the total of each row follows the terms. */
static int sheet_bytes_on(int sm) {
    return sm >= 80 ? TERMS * ROUND_BYTES + SHEET_ROWS * (int)sizeof(float) : 2 * ROUND_BYTES;
}

static int buffer_bytes_of(const fm_gpu_shape *shape, int sm) {
    return FM_SLAB_GROUPS * shape->rows / SHEET_ROWS * sheet_bytes_on(sm);
}

static int shared_bytes(const fm_gpu_kernel *variant, int sm) {
    const fm_gpu_shape *shape = variant->shape;
    const fm_panel_layout layout = fm_panel_layout_of(variant->type);
    const int ring = shape->stages * FM_SLAB_GROUPS * (layout.slab_bytes + layout.unit_bytes);
    return 2 * buffer_bytes_of(shape, sm) + (sm >= 80 ? ring : 0);
}

/* ---- A ---- */

/* A lane reads the elements that match its share of B, from row lane / 4 of each sheet. */
static void find_a(kernel *g) {
    fulmen_ptx *p = g->p;
    const value k = mad_by(p, g->warp, FM_INT8_BLOCK, mul_by(p, digit(p, g->lane, 1, 4), 4));
    for (int64_t s = 0; s < g->sheets; s++) {
        const value row = add_by(p, shift_right(p, g->lane, 2), s * SHEET_ROWS);
        g->a_sources[s] = fm_gpu_clamped_address(p, &g->frame->sides[0], row, k, 1);
        for (int i = 0; i < 8; i++)
            g->a_chunks[s][i] = zero_variable(p, FULMEN_PTX_F32);
    }
}

/* Past the end of k, the zeros of the panel meet zeros here too, and never an infinity. */
static void fetch_a(kernel *g, value depth) {
    fulmen_ptx *p = g->p;
    const value exists = below(p, mad_by(p, g->warp, FM_INT8_BLOCK, depth), g->frame->k);
    for (int s = 0; s < g->sheets; s++) {
        for (int i = 0; i < 8; i++)
            fulmen_ptx_assign(p, g->a_chunks[s][i], f32(p, 0));
        for (int i = 0; i < 8; i += 4) {
            fulmen_ptx_when(p, exists);
            load(p, FULMEN_PTX_F32, &g->a_chunks[s][i], 4, g->a_sources[s],
                 i * 4 * (int)sizeof(float));
        }
        advance(p, g->a_sources[s], u32(p, FM_SLAB_DEPTH), sizeof(float));
    }
}

/* Each term takes the top eight significant bits that are left. */
static void deposit_terms(const kernel *g, const value chunks[8], value address) {
    fulmen_ptx *p = g->p;
    value left[8];
    for (int term = 0; term < TERMS; term++) {
        value bits[8], pairs[4];
        for (int i = 0; i < 8; i++)
            bits[i] = bit_cast(p, FULMEN_PTX_U32, term ? left[i] : chunks[i]);
        for (int i = 0; i < 8; i += 2)
            pairs[i / 2] = pick_bytes(p, FULMEN_PTX_U32, bits[i], bits[i + 1], 0x7632);
        store(p, address, term * ROUND_BYTES, pairs, 4);
        for (int i = 0; term + 1 < TERMS && i < 8; i++) {
            const value top =
                bit_cast(p, FULMEN_PTX_F32, apply_by(p, FULMEN_PTX_AND, bits[i], 0xffff0000));
            left[i] = sub(p, term ? left[i] : chunks[i], top);
        }
    }
}

/* Adds across the four lanes that share a row of A, or the columns of B. */
static value add_across_quad(fulmen_ptx *p, value x) {
    for (int distance = 1; distance < 4; distance *= 2)
        x = add(p, x, fulmen_ptx_op2(p, FULMEN_PTX_SHUFFLE_XOR, x, u32(p, distance)));
    return x;
}

static void deposit_total(const kernel *g, const value chunks[8], value sheet) {
    fulmen_ptx *p = g->p;
    value total = chunks[0];
    for (int i = 1; i < 8; i++)
        total = add(p, total, chunks[i]);
    total = add_across_quad(p, total);
    const value address = fulmen_ptx_index(p, sheet, g->lane, 1);
    fulmen_ptx_when(p, is_multiple(p, g->lane, 4));
    store(p, address, TERMS * ROUND_BYTES, &total, 1);
}

static value sheet_at(const kernel *g, value buffer, value group, int sheet) {
    const value index = mad_by(g->p, group, g->sheets, u32(g->p, sheet));
    return fulmen_ptx_index(g->p, buffer, index, g->sheet_bytes);
}

/* Gives the buffer that it filled. Slabs take turns at two, so one barrier a slab is enough. */
static value deposit_a(const kernel *g, value depth) {
    const value buffer =
        fulmen_ptx_index(g->p, g->sheets_of_a, digit(g->p, depth, FM_SLAB_DEPTH, 2),
                         buffer_bytes_of(g->frame->shape, g->frame->sm));
    for (int s = 0; s < g->sheets; s++) {
        const value sheet = sheet_at(g, buffer, g->warp, s);
        const value address = fulmen_ptx_index(g->p, sheet, g->lane, FM_CHUNK_BYTES);
        if (g->has_tensor_cores) {
            deposit_terms(g, g->a_chunks[s], address);
            if (g->format.has_minimums) deposit_total(g, g->a_chunks[s], sheet);
        } else {
            store(g->p, address, 0, g->a_chunks[s], 4);
            store(g->p, address, ROUND_BYTES, g->a_chunks[s] + 4, 4);
        }
    }
    return buffer;
}

/* ---- B ---- */

/* Where, in the panel, the slab at `depth` lies together with its units. */
static value window_at(const kernel *g, value depth) {
    fulmen_ptx *p = g->p;
    const value slab = divide_by(p, add(p, g->frame->first_k, depth), FM_SLAB_DEPTH);
    const value start = fulmen_ptx_index(p, g->panel, slab, g->layout.slab_bytes);
    return fulmen_ptx_index(p, start, shift_right(p, slab, 1), g->layout.unit_bytes);
}

static void start_copy(const kernel *g, value depth, value stage) {
    fulmen_ptx *p = g->p;
    const value offset = mul_by(p, g->lane, FM_CHUNK_BYTES);
    const value from = fulmen_ptx_index(p, window_at(g, depth), offset, 1);
    const value to = fulmen_ptx_index(p, g->ring, add(p, stage, offset), 1);
    const value exists = below(p, depth, g->frame->k);
    for (int at = 0; at < g->window_bytes; at += ROUND_BYTES) {
        const value operands[] = {to, u32(p, at), from, u32(p, at), u32(p, FM_CHUNK_BYTES)};
        const int left = g->window_bytes - at;
        fulmen_ptx_when(p, left >= ROUND_BYTES ? exists
                                               : both(p, exists, below(p, offset, u32(p, left))));
        fulmen_ptx_emit(p, FULMEN_PTX_CP_ASYNC, NULL, 0, operands, 5);
    }
    commit_copies(p);
}

/* ---- Multiplying ---- */

/* Adds half a group to the sums of two columns. The small terms go first, to lose least. */
static void mma_half(fulmen_ptx *p, value (*levels)[FM_LANE_PAIRS], value (*terms)[4], int half,
                     value c[4]) {
    const int at = 2 * half;
    for (int term = TERMS - 1; term >= 0; term--) {
        const value operands[] = {levels[0][at],
                                  levels[1][at],
                                  levels[0][at + 1],
                                  levels[1][at + 1],
                                  terms[term][at],
                                  terms[term][at + 1],
                                  c[0],
                                  c[1],
                                  c[2],
                                  c[3]};
        fulmen_ptx_emit(p, FULMEN_PTX_MMA, c, 4, operands, 10);
    }
}

static void multiply_sheet(const kernel *g, const fm_gpu_group *b, value (*levels)[FM_LANE_PAIRS],
                           value sheet, int first_row) {
    fulmen_ptx *p = g->p;
    const value reader = fulmen_ptx_index(p, sheet, g->lane, FM_CHUNK_BYTES);
    value terms[TERMS][4] = {0}, totals[2] = {0};
    for (int term = 0; term < TERMS; term++)
        load(p, FULMEN_PTX_BF16X2, terms[term], 4, reader, term * ROUND_BYTES);
    for (int col = 0; col < FM_LANE_COLS; col += 2) {
        for (int part = 0; part < g->format.parts; part++) {
            value c[4];
            for (int i = 0; i < 4; i++)
                c[i] = zero_variable(p, FULMEN_PTX_F32);
            for (int half = part; half < 2; half += g->format.parts)
                mma_half(p, &levels[col], terms, half, c);
            for (int i = 0; i < 4; i++)
                accumulate(p, g->sums[first_row + i % 2][col + i / 2], b->steps[part][col + i / 2],
                           c[i]);
        }
    }
    if (!g->format.has_minimums) return;
    load(p, FULMEN_PTX_F32, totals, 2, fulmen_ptx_index(p, sheet, digit(p, g->lane, 1, 4), 8),
         TERMS * ROUND_BYTES);
    for (int i = 0; i < 2 * FM_LANE_COLS; i++)
        accumulate(p, g->sums[first_row + i % 2][i / 2], b->origins[i / 2], totals[i % 2]);
}

static void multiply_on_tensor_cores(const kernel *g, const fm_gpu_group *b, value first_sheet) {
    value levels[FM_LANE_COLS][FM_LANE_PAIRS];
    for (int col = 0; col < FM_LANE_COLS; col++)
        for (int pair = 0; pair < FM_LANE_PAIRS; pair++)
            levels[col][pair] = fm_gpu_level_pair(g->p, b, col, pair);
    for (int s = 0; s < g->sheets; s++)
        multiply_sheet(g, b, levels,
                       fulmen_ptx_index(g->p, first_sheet, u32(g->p, s), g->sheet_bytes), 2 * s);
}

static void multiply_row(const kernel *g, value (*weights)[8], value reader, int row) {
    fulmen_ptx *p = g->p;
    value a[8] = {0};
    for (int i = 0; i < 8; i += 4)
        load(p, FULMEN_PTX_F32, &a[i], 4, reader,
             row / SHEET_ROWS * g->sheet_bytes + i / 4 * ROUND_BYTES +
                 row % SHEET_ROWS * 4 * FM_CHUNK_BYTES);
    for (int i = 0; i < 8; i++)
        for (int col = 0; col < FM_LANE_COLS; col++)
            accumulate(p, g->sums[row][col], a[i], weights[col][i]);
}

/* Rows are taken in four bands, and a band past the end of m is skipped. */
static void multiply_on_fma_units(const kernel *g, const fm_gpu_group *b, value first_sheet) {
    fulmen_ptx *p = g->p;
    const int rows = g->frame->shape->rows, band = rows / 4;
    value weights[FM_LANE_COLS][8];
    for (int col = 0; col < FM_LANE_COLS; col++)
        for (int i = 0; i < 8; i += 2)
            fm_gpu_decode_pair(p, b, col, i / 2, &weights[col][i]);
    const value reader = fulmen_ptx_index(p, first_sheet, digit(p, g->lane, 1, 4), FM_CHUNK_BYTES);
    for (int first = 0; first < rows; first += band) {
        fulmen_ptx_if(p, below(p, u32(p, first), g->frame->sides[0].extent));
        for (int row = first; row < first + band; row++)
            multiply_row(g, weights, reader, row);
        fulmen_ptx_end(p);
    }
}

/* The units follow the first slab of a block, and precede the second. */
static void multiply_slab(const kernel *g, value depth, value window, value buffer) {
    fulmen_ptx *p = g->p;
    const value second = digit(p, add(p, g->frame->first_k, depth), FM_SLAB_DEPTH, 2);
    const value units_at =
        fulmen_ptx_index(p, window, sub(p, u32(p, 1), second), g->layout.slab_bytes);
    const fm_gpu_units units = fm_gpu_read_units(p, g->type, units_at, g->lane);
    const value groups = fulmen_ptx_index(p, window, second, g->layout.unit_bytes);

    /* One sheet alone has too few independent mma to hide their latency, so two groups go together.
     */
    const int together = g->has_tensor_cores && g->sheets == 1 ? 2 : 1;
    const value first = zero_variable(p, FULMEN_PTX_U32);
    fulmen_ptx_loop(p);
    fm_ptx_verbatim(p, ".pragma \"nounroll\"", NULL, 0);
    for (int i = 0; i < together; i++) {
        const value index = add_by(p, first, i);
        const value address = fulmen_ptx_index(p, groups, index, g->layout.group_bytes);
        const fm_gpu_group b = fm_gpu_read_group(p, g->type, address, g->lane, &units);
        (g->has_tensor_cores ? multiply_on_tensor_cores
                             : multiply_on_fma_units)(g, &b, sheet_at(g, buffer, index, 0));
    }
    increase(p, first, together);
    fulmen_ptx_while(p, below(p, first, u32(p, FM_SLAB_GROUPS)));
    fulmen_ptx_end(p);
}

/* B runs some slabs ahead through the ring, and A one slab ahead through registers. */
static void sweep_pipelined(kernel *g) {
    fulmen_ptx *p = g->p;
    const int stages = g->frame->shape->stages;
    const int64_t ahead = stages - 1;
    for (int64_t i = 0; i < ahead; i++)
        start_copy(g, u32(p, i * FM_SLAB_DEPTH), u32(p, i * g->window_bytes));
    const value depth = zero_variable(p, FULMEN_PTX_U32);
    const value reading = zero_variable(p, FULMEN_PTX_U32);
    const value writing = variable(p, u32(p, ahead * g->window_bytes));
    fetch_a(g, depth);

    fulmen_ptx_loop(p);
    fulmen_ptx_while(p, below(p, depth, g->frame->k));
    const value buffer = deposit_a(g, depth);
    fetch_a(g, add_by(p, depth, FM_SLAB_DEPTH));
    await_copies(p, stages - 2);
    barrier(p);
    start_copy(g, add_by(p, depth, ahead * FM_SLAB_DEPTH), writing);
    multiply_slab(g, depth, fulmen_ptx_index(p, g->ring, reading, 1), buffer);
    fulmen_ptx_assign(p, writing, reading);
    fulmen_ptx_assign(p, reading, next_stage(p, reading, g->window_bytes, stages));
    increase(p, depth, FM_SLAB_DEPTH);
    fulmen_ptx_end(p);
}

static void sweep_directly(kernel *g) {
    fulmen_ptx *p = g->p;
    const value depth = zero_variable(p, FULMEN_PTX_U32);
    fulmen_ptx_loop(p);
    fulmen_ptx_while(p, below(p, depth, g->frame->k));
    fetch_a(g, depth);
    const value buffer = deposit_a(g, depth);
    barrier(p);
    multiply_slab(g, depth, window_at(g, depth), buffer);
    increase(p, depth, FM_SLAB_DEPTH);
    fulmen_ptx_end(p);
}

/* Leaves each lane with the sums that the tensor cores would have left it. */
static void add_shares(kernel *g) {
    fulmen_ptx *p = g->p;
    const value quarter = digit(p, g->lane, 1, 4);
    for (int row = 0; row < g->frame->shape->rows; row++) {
        const int owner = row % SHEET_ROWS / 2;
        const value is_own = apply_by(p, FULMEN_PTX_EQ, quarter, owner);
        for (int col = 0; col < FM_LANE_COLS; col++) {
            const value total = add_across_quad(p, g->sums[row][col]);
            value *kept = &g->sums[row / SHEET_ROWS * 2 + row % 2][col];
            *kept = owner ? choose(p, is_own, total, *kept) : total;
        }
    }
}

static void write_kernel(const fm_gpu_frame *whole) {
    const fm_gpu_frame frame = fm_gpu_at_own_tile(whole);
    const fm_gpu_shape *shape = frame.shape;
    fulmen_ptx *p = frame.p;
    kernel g = {.frame = &frame,
                .p = p,
                .type = frame.kernel->type,
                .format = fm_code_format_of(frame.kernel->type),
                .layout = fm_panel_layout_of(frame.kernel->type),
                .has_tensor_cores = frame.sm >= 80,
                .sheets = shape->rows / SHEET_ROWS,
                .sheet_bytes = sheet_bytes_on(frame.sm)};
    g.window_bytes = g.layout.slab_bytes + g.layout.unit_bytes;
    fulmen_ptx_bounds(p, shape->threads, g.has_tensor_cores ? shape->resident : 1);
    g.lane = digit(p, frame.thread, 1, 32);
    g.warp = digit(p, frame.thread, 32, FM_SLAB_GROUPS);
    g.sheets_of_a = fulmen_ptx_shared(p, shared_bytes(frame.kernel, frame.sm));
    const value ring = mad_by(p, g.warp, (int64_t)shape->stages * g.window_bytes,
                              u32(p, INT64_C(2) * buffer_bytes_of(shape, frame.sm)));
    g.ring = fulmen_ptx_index(p, g.sheets_of_a, ring, 1);

    /* A warp past the end of n reads the first panel again, and stores nothing. */
    const value first_col = mul_by(p, g.warp, FM_PANEL_COLS);
    const value read = choose(p, below(p, first_col, frame.sides[1].extent), first_col, u32(p, 0));
    g.panel = step(p, frame.sides[1].origin, read, frame.sides[1].outer_stride);
    find_a(&g);
    for (int i = 0; i < (g.has_tensor_cores ? 2 * g.sheets : shape->rows) * FM_LANE_COLS; i++)
        g.sums[i / FM_LANE_COLS][i % FM_LANE_COLS] = zero_variable(p, FULMEN_PTX_F32);

    if (g.has_tensor_cores) {
        sweep_pipelined(&g);
    } else {
        sweep_directly(&g);
        add_shares(&g);
    }
    const value row = mul_by(p, digit(p, g.lane, 1, 4), 2);
    const value col = mad_by(p, shift_right(p, g.lane, 2), FM_LANE_COLS, first_col);
    fm_gpu_store_sums(&frame, (const value *)g.sums,
                      (fm_gpu_runs){row, 2 * g.sheets, 2, SHEET_ROWS},
                      (fm_gpu_runs){col, FM_LANE_COLS, FM_LANE_COLS, 0});
}

const fm_gpu_family fm_gpu_quantized = {write_kernel, shared_bytes};
