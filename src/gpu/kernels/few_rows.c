/* For few rows, where reading B is all the work and large tiles would leave most of the GPU idle.
 *
 * A block owns 4 rows and 4 groups of columns, and 64 threads share out k for each group. B goes
 * straight to registers. Shuffles and then shared memory add the partial sums, in a fixed order. */
#include "gpu/kernels/families.h"

enum {
    ROWS = 4,
    GROUPS = 4,
    THREADS = 256,
    WARPS = THREADS / 32,
    SHARERS = THREADS / GROUPS,
    MAX_CHUNK = 8 /* elements; also the most columns in a group */
};

typedef struct kernel {
    const fm_gpu_frame *frame;
    fulmen_ptx *p;
    fulmen_type type;
    int cols;       /* in a group */
    int group_unit; /* how far apart the lanes of different groups are */
    value col;      /* the thread's first */
    value sharer;   /* its rank among those with the same columns */
    value sums[ROWS][MAX_CHUNK];
} kernel;

static value read_element(const kernel *g, value address) {
    if (g->type == FULMEN_F32) return fulmen_ptx_load(g->p, FULMEN_PTX_F32, address);
    const fulmen_ptx_type type = g->type == FULMEN_F16 ? FULMEN_PTX_F16 : FULMEN_PTX_BF16;
    return fulmen_ptx_convert(g->p, FULMEN_PTX_F32, fulmen_ptx_load(g->p, type, address));
}

/* Gives F32 elements. */
static void read_chunk(const kernel *g, value address, value *elements) {
    if (g->type == FULMEN_F32) {
        load(g->p, FULMEN_PTX_F32, elements, 4, address, 0);
        return;
    }
    value pairs[4] = {0};
    load(g->p, g->type == FULMEN_F16 ? FULMEN_PTX_F16X2 : FULMEN_PTX_BF16X2, pairs, 4, address, 0);
    for (int i = 0; i < MAX_CHUNK; i += 2)
        fulmen_ptx_emit(g->p, FULMEN_PTX_UNPACK, &elements[i], 2, &pairs[i / 2], 1);
    for (int i = 0; i < MAX_CHUNK; i++)
        elements[i] = fulmen_ptx_convert(g->p, FULMEN_PTX_F32, elements[i]);
}

/* The thread takes `length` of k at a time, which is a whole chunk or one element. It reads a line
 * of that length from each row of A, and from B either the same or `length` lines across. */
static void sweep(const kernel *g, value from, value to, int length) {
    fulmen_ptx *p = g->p;
    const fm_gpu_side *sides = g->frame->sides;
    const bool across = length > 1 && !sides[1].along_k;
    const int lines[2] = {ROWS, across ? length : g->cols};
    const value k = mad_by(p, g->sharer, length, from);
    value sources[2][MAX_CHUNK];
    for (int i = 0; i < lines[0]; i++)
        sources[0][i] = fm_gpu_clamped_address(p, &sides[0], u32(p, i), k, 1);
    for (int i = 0; i < lines[1]; i++)
        sources[1][i] = across
                            ? fm_gpu_clamped_address(p, &sides[1], g->col, add_by(p, k, i), length)
                            : fm_gpu_clamped_address(p, &sides[1], add_by(p, g->col, i), k, 1);

    fulmen_ptx_loop(p);
    fulmen_ptx_while(p, below(p, k, to));
    value x[2][MAX_CHUNK][MAX_CHUNK] = {0};
    for (int s = 0; s < 2; s++) {
        for (int i = 0; i < lines[s]; i++) {
            if (length > 1)
                read_chunk(g, sources[s][i], x[s][i]);
            else
                x[s][i][0] = read_element(g, sources[s][i]);
            advance(p, sources[s][i], sides[s].k_stride, SHARERS * length);
        }
    }
    for (int d = 0; d < length; d++)
        for (int i = 0; i < ROWS; i++)
            for (int j = 0; j < g->cols; j++)
                accumulate(p, g->sums[i][j], x[0][i][d], across ? x[1][d][j] : x[1][j][d]);
    increase(p, k, SHARERS * length);
    fulmen_ptx_end(p);
}

static void add_within_warps(kernel *g) {
    for (int distance = 1; distance < 32; distance *= 2) {
        if (distance / g->group_unit % GROUPS) continue;
        for (int i = 0; i < ROWS; i++) {
            for (value *sum = g->sums[i]; sum < g->sums[i] + g->cols; sum++)
                *sum = add(g->p, *sum,
                           fulmen_ptx_op2(g->p, FULMEN_PTX_SHUFFLE_XOR, *sum, u32(g->p, distance)));
        }
    }
}

/* Each warp leaves its tile in shared memory, and one thread finishes each element. */
static void add_across_warps(const kernel *g) {
    fulmen_ptx *p = g->p;
    const value thread = g->frame->thread;
    const int width = GROUPS * g->cols;
    const int tile_bytes = ROWS * width * 4;
    const value shared = fulmen_ptx_shared(p, (int64_t)WARPS * tile_bytes);

    fulmen_ptx_if(p, is_multiple(p, g->sharer, SHARERS / WARPS));
    const value tile = fulmen_ptx_index(p, shared, digit(p, thread, 32, WARPS), tile_bytes);
    const value writer = fulmen_ptx_index(p, tile, g->col, 4);
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < g->cols; j += 4)
            store(p, writer, (i * width + j) * 4, &g->sums[i][j], 4);
    fulmen_ptx_end(p);
    barrier(p);

    fulmen_ptx_if(p, below(p, thread, u32(p, tile_bytes / 4)));
    const value reader = fulmen_ptx_index(p, shared, thread, 4);
    value total = fulmen_ptx_load(p, FULMEN_PTX_F32, reader);
    for (int warp = 1; warp < WARPS; warp++) {
        value part = {0};
        load(p, FULMEN_PTX_F32, &part, 1, reader, warp * tile_bytes);
        total = add(p, total, part);
    }
    const fm_gpu_runs row = {digit(p, thread, width, ROWS), 1, 1, 1};
    const fm_gpu_runs col = {digit(p, thread, 1, width), 1, 1, 1};
    fm_gpu_store_sums(g->frame, &total, row, col);
    fulmen_ptx_end(p);
}

static void write_kernel(const fm_gpu_frame *whole) {
    const fm_gpu_frame own = fm_gpu_at_own_tile(whole), *frame = &own;
    const fm_gpu_kernel *variant = frame->kernel;
    fulmen_ptx *p = frame->p;
    fulmen_ptx_bounds(p, THREADS, frame->shape->resident);
    const value thread = frame->thread;
    /* Neighbouring lanes read neighbouring chunks of B, whichever way those lie. */
    kernel g = {.frame = frame,
                .p = p,
                .type = variant->type,
                .cols = frame->shape->cols / GROUPS,
                .group_unit = variant->b_along_k ? 8 : 1};
    g.col = mul_by(p, digit(p, thread, g.group_unit, GROUPS), g.cols);
    const value in_warp = digit(p, thread, variant->b_along_k ? 1 : GROUPS, 8);
    g.sharer = mad_by(p, digit(p, thread, 32, WARPS), 8, in_warp);
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < g.cols; j++)
            g.sums[i][j] = zero_variable(p, FULMEN_PTX_F32);

    const int chunk = frame->sides[0].chunk_length;
    const value vector_depth = fm_gpu_vector_depth(frame, chunk, true);
    sweep(&g, u32(p, 0), vector_depth, chunk);
    sweep(&g, vector_depth, frame->k, 1);
    add_within_warps(&g);
    add_across_warps(&g);
}

const fm_gpu_family fm_gpu_few_rows = {write_kernel, NULL};
