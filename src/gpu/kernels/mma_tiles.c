/* f16 and bf16 on tensor cores, with f32 sums. A warp owns up to 64×64 of C.
 *
 * A slab of an operand lies in shared memory as it does in global memory, in lines of chunks, and
 * ldmatrix transposes where it must. From sm_80, cp.async keeps all the stages of a ring but one in
 * flight. On sm_75 one slab travels through registers, and the ring has two. */
#include "base/arith.h"
#include "gpu/kernels/families.h"

enum {
    STEP = 16,       /* of k, and the side of the squares that ldmatrix reads */
    MAX_SQUARES = 4, /* along a warp's side */
    MAX_READERS = 16,
    MAX_ROUNDS = 16, /* in a round, each thread copies one chunk */
    CHUNK = 8
};

/* One thread's dealings with one operand. Shared addresses are in the first stage. */
typedef struct feed {
    const fm_gpu_side *side;
    int squares, line_chunks, rounds;
    value line, chunk; /* what it copies in the first round */
    value writer;
    value warp_first;           /* the warp's first row or column */
    value readers[MAX_READERS]; /* one for each 16 elements along a line that the warp reads */
    value inside;               /* across k: how many elements of its chunks lie within m or n */
    value sources[MAX_ROUNDS], staged[MAX_ROUNDS][4];
} feed;

typedef struct kernel {
    const fm_gpu_frame *frame;
    fulmen_ptx *p;
    fulmen_ptx_type pair;
    bool is_ampere; /* or later: it has cp.async and m16n8k16 */
    int depth, threads, stages, stage_bytes;
    int rows, cols; /* of a thread's sums */
    feed feeds[2];
    value sums[2 * MAX_SQUARES * 4 * MAX_SQUARES];
} kernel;

typedef struct fragments {
    value of[2][MAX_SQUARES][4];
} fragments;

static int count_stages(const fm_gpu_shape *shape, int sm) {
    return sm >= 80 ? shape->stages : 2;
}

static int shared_bytes(const fm_gpu_kernel *variant, int sm) {
    const fm_gpu_shape *shape = variant->shape;
    return count_stages(shape, sm) * (shape->rows + shape->cols) * shape->depth * 2;
}

/* The XOR spreads one chunk of eight consecutive lines, as ldmatrix reads them, over all banks. */
static value swizzled(fulmen_ptx *p, const feed *f, value slab, value line, value chunk) {
    const value key = f->line_chunks < 8 ? digit(p, line, 2, 4) : digit(p, line, 1, 8);
    const value index =
        mad_by(p, line, f->line_chunks, fulmen_ptx_op2(p, FULMEN_PTX_XOR, chunk, key));
    return fulmen_ptx_index(p, slab, index, FM_CHUNK_BYTES);
}

/* A round must cover a multiple of eight lines, so that the key is the same in each. */
static feed plan_feed(const kernel *g, int index, value slab) {
    fulmen_ptx *p = g->p;
    const fm_gpu_shape *shape = g->frame->shape;
    const value thread = g->frame->thread;
    const bool along_k = g->frame->sides[index].along_k;
    const int tile = index == 0 ? shape->rows : shape->cols;
    feed f = {.side = &g->frame->sides[index],
              .squares = index == 0 ? g->rows / 2 : g->cols / 4,
              .line_chunks = (along_k ? g->depth : tile) / CHUNK,
              .rounds = tile * g->depth / CHUNK / g->threads};
    f.line = digit(p, thread, f.line_chunks, g->threads / f.line_chunks);
    f.chunk = digit(p, thread, 1, f.line_chunks);
    f.writer = swizzled(p, &f, slab, f.line, f.chunk);

    /* Each eight lanes address one 8×8 quarter of a square. In the order of mma's registers, A's
     * quarters go along m first, and B's along k first. */
    const int warps = tile / STEP / f.squares;
    const value warp = digit(p, thread, index == 0 ? g->threads / warps : 32, warps);
    f.warp_first = mul_by(p, warp, (int64_t)f.squares * STEP);
    const value outer = mad_by(p, digit(p, thread, index == 0 ? 8 : 16, 2), 8, f.warp_first);
    const value k = mul_by(p, digit(p, thread, index == 0 ? 16 : 8, 2), 8);
    const value line = add(p, along_k ? outer : k, digit(p, thread, 1, 8));
    const value chunk = digit(p, along_k ? k : outer, CHUNK, f.line_chunks);
    for (int i = 0; i < (along_k ? g->depth / STEP : f.squares); i++)
        f.readers[i] = swizzled(p, &f, slab, line, add_by(p, chunk, INT64_C(2) * i));
    return f;
}

/* Where, in a slab, the thread's chunk of a round begins. */
static void locate_chunk(const kernel *g, const feed *f, value round, value *outer, value *k) {
    *(f->side->along_k ? outer : k) = mad_by(g->p, round, g->threads / f->line_chunks, f->line);
    *(f->side->along_k ? k : outer) = mul_by(g->p, f->chunk, CHUNK);
}

static void read_fragments(const kernel *g, value stage, int step, fragments *into,
                           const value *condition) {
    for (int s = 0; s < 2; s++) {
        const feed *f = &g->feeds[s];
        const bool along_k = f->side->along_k;
        for (int i = 0; i < f->squares; i++) {
            const value address = fulmen_ptx_index(g->p, f->readers[along_k ? step : i], stage, 1);
            only_if(g->p, condition);
            load_with(g->p, along_k ? FULMEN_PTX_LDMATRIX : FULMEN_PTX_LDMATRIX_TRANS, g->pair,
                      into->of[s][i], 4, address,
                      (along_k ? i : step) * STEP * f->line_chunks * FM_CHUNK_BYTES);
        }
    }
}

/* Adds 16 of k to 16×8 of C. `top` is the first of the thread's 2×2 sums there. */
static void mma(const kernel *g, const value *top, const value a[4], const value b[2]) {
    value c[4] = {top[0], top[1], top[g->cols], top[g->cols + 1]};
    if (g->is_ampere) {
        const value operands[] = {a[0], a[1], a[2], a[3], b[0], b[1], c[0], c[1], c[2], c[3]};
        fulmen_ptx_emit(g->p, FULMEN_PTX_MMA, c, 4, operands, 10);
        return;
    }
    for (int i = 0; i < 4; i += 2) {
        const value operands[] = {a[i], a[i + 1], b[i / 2], c[0], c[1], c[2], c[3]};
        fulmen_ptx_emit(g->p, FULMEN_PTX_MMA, c, 4, operands, 7);
    }
}

static void multiply(const kernel *g, const fragments *x) {
    for (int row = 0; row < g->rows; row += 2)
        for (int col = 0; col < g->cols; col += 2)
            mma(g, &g->sums[row * g->cols + col], x->of[0][row / 2], &x->of[1][col / 4][col % 4]);
}

/* Chunks that lie past the edge of m or n are read from within it, or not at all. Across k, the
 * rounds' chunks are evenly spaced, so only the first has its address kept. */
static void find_sources(const kernel *g, feed *f) {
    fulmen_ptx *p = g->p;
    value outer, k;
    for (int i = 0; f->side->along_k && i < f->rounds; i++) {
        locate_chunk(g, f, u32(p, i), &outer, &k);
        f->sources[i] = fm_gpu_clamped_address(p, f->side, outer, k, 1);
    }
    if (f->side->along_k) return;
    locate_chunk(g, f, u32(p, 0), &outer, &k);
    const value left = sub(p, f->side->extent, least(p, outer, f->side->extent));
    f->inside = least(p, left, u32(p, CHUNK));
    const value start = choose(p, below(p, outer, f->side->extent), outer, u32(p, 0));
    f->sources[0] = fm_gpu_address(p, f->side, start, k);
}

/* Where the chunk of a round comes from, given where that of the round before did. */
static value source_of(const kernel *g, const feed *f, int round, value before) {
    if (f->side->along_k || round == 0) return f->sources[round];
    return fulmen_ptx_index(g->p, before, f->side->k_stride, g->threads / f->line_chunks);
}

static void copy_asynchronously(const kernel *g, const feed *f, value stage,
                                const value *condition) {
    fulmen_ptx *p = g->p;
    const value to = fulmen_ptx_index(p, f->writer, stage, 1);
    const value bytes = f->side->along_k ? u32(p, 0) : mul_by(p, f->inside, 2);
    value from = {0};
    for (int i = 0; i < f->rounds; i++) {
        from = source_of(g, f, i, from);
        const value operands[] = {to,
                                  u32(p, (int64_t)i * g->threads * FM_CHUNK_BYTES),
                                  from,
                                  u32(p, 0),
                                  u32(p, FM_CHUNK_BYTES),
                                  bytes};
        only_if(p, condition);
        fulmen_ptx_emit(p, FULMEN_PTX_CP_ASYNC, NULL, 0, operands, f->side->along_k ? 5 : 6);
    }
}

/* Fills a register with those of two elements that exist, given that the chunk has `first` before
 * them. One that does not exist only reaches sums that are never stored. */
static void gather_pair(fulmen_ptx *p, const feed *f, value word, value chunk, int first) {
    fulmen_ptx_when(p, apply_by(p, FULMEN_PTX_GT, f->inside, first + 1));
    load(p, FULMEN_PTX_U32, &word, 1, chunk, 2 * first);
    fulmen_ptx_when(p, apply_by(p, FULMEN_PTX_EQ, f->inside, first + 1));
    fm_ptx_verbatim(p, "ld.global.u16 #, [#+#]", (value[]){word, chunk, u32(p, INT64_C(2) * first)},
                    3);
}

/* A thread whose chunks are not whole reads them in pairs, while the others load vectors. */
static void copy_to_registers(const kernel *g, feed *f, const value *condition) {
    fulmen_ptx *p = g->p;
    value from[MAX_ROUNDS] = {0};
    if (condition) fulmen_ptx_if(p, *condition);
    for (int i = 0; i < f->rounds; i++)
        from[i] = source_of(g, f, i, from[i ? i - 1 : 0]);
    if (!f->side->along_k) fulmen_ptx_if(p, apply_by(p, FULMEN_PTX_EQ, f->inside, CHUNK));
    for (int i = 0; i < f->rounds; i++)
        load(p, FULMEN_PTX_U32, f->staged[i], 4, from[i], 0);
    if (!f->side->along_k) {
        fulmen_ptx_else(p);
        for (int first = 0; first < CHUNK; first += 2)
            for (int i = 0; i < f->rounds; i++)
                gather_pair(p, f, f->staged[i][first / 2], from[i], first);
        fulmen_ptx_end(p);
    }
    if (condition) fulmen_ptx_end(p);
}

/* Sends the next slab on its way to `stage`. */
static void start_copy(kernel *g, value stage, const value *condition) {
    for (feed *f = g->feeds; f < g->feeds + 2; f++) {
        if (g->is_ampere)
            copy_asynchronously(g, f, stage, condition);
        else
            copy_to_registers(g, f, condition);
        for (int i = 0; i < (f->side->along_k ? f->rounds : 1); i++)
            advance(g->p, f->sources[i], f->side->k_stride, g->depth);
    }
    if (g->is_ampere) commit_copies(g->p);
}

/* Waits until the whole block can read the oldest slab in flight, which is bound for `stage`. */
static void finish_copy(const kernel *g, value stage) {
    fulmen_ptx *p = g->p;
    if (g->is_ampere) await_copies(p, g->stages - 2);
    for (const feed *f = g->feeds; !g->is_ampere && f < g->feeds + 2; f++) {
        const value address = fulmen_ptx_index(p, f->writer, stage, 1);
        for (int i = 0; i < f->rounds; i++)
            store(p, address, i * g->threads * FM_CHUNK_BYTES, f->staged[i], 4);
    }
    barrier(p);
}

static void fill_ring(kernel *g, value depth) {
    fulmen_ptx *p = g->p;
    for (feed *f = g->feeds; f < g->feeds + 2; f++) {
        find_sources(g, f);
        for (int i = 0; !g->is_ampere && i < 4 * f->rounds; i++)
            f->staged[i / 4][i % 4] = zero_variable(p, FULMEN_PTX_U32);
    }
    start_copy(g, u32(p, 0), NULL);
    for (int64_t i = 1; i < g->stages - 1; i++) {
        const value exists = below(p, u32(p, i * g->depth), depth);
        start_copy(g, u32(p, i * g->stage_bytes), &exists);
    }
    finish_copy(g, u32(p, 0));
}

static void sweep_vectors(kernel *g, value depth) {
    fulmen_ptx *p = g->p;
    const int64_t ahead = g->stages - 1;
    const int steps = g->depth / STEP;
    fulmen_ptx_if(p, below(p, u32(p, 0), depth));
    fill_ring(g, depth);
    const value left = variable(p, depth);
    const value reading = zero_variable(p, FULMEN_PTX_U32);
    const value writing = variable(p, u32(p, ahead * g->stage_bytes));
    fragments held[2] = {0};
    read_fragments(g, reading, 0, &held[0], NULL);

    fulmen_ptx_loop(p);
    const value exists = below(p, u32(p, ahead * g->depth), left);
    for (int step = 0; step < steps - 1; step++) {
        read_fragments(g, reading, step + 1, &held[(step + 1) % 2], NULL);
        if (step == 0) start_copy(g, writing, &exists);
        multiply(g, &held[step % 2]);
    }

    /* The rest of this slab is now in registers, so after the barrier its stage is free to fill. */
    fulmen_ptx_assign(p, writing, reading);
    fulmen_ptx_assign(p, reading, next_stage(p, reading, g->stage_bytes, g->stages));
    finish_copy(g, reading);
    fulmen_ptx_assign(p, left, sub(p, left, u32(p, g->depth)));
    const value more = below(p, u32(p, 0), left);
    read_fragments(g, reading, 0, &held[0], &more);
    multiply(g, &held[1]);
    fulmen_ptx_while(p, more);
    fulmen_ptx_end(p);
    fulmen_ptx_end(p);
}

static void gather_slab(const kernel *g, const feed *f, value depth) {
    fulmen_ptx *p = g->p;
    const value round = zero_variable(p, FULMEN_PTX_U32);
    fulmen_ptx_loop(p);
    value outer, k, words[4];
    locate_chunk(g, f, round, &outer, &k);
    k = add(p, k, depth);
    fm_gpu_gather(g->frame, f->side, fm_gpu_address(p, f->side, outer, k), outer, k, words);
    store(p, fulmen_ptx_index(p, f->writer, round, (int64_t)g->threads * FM_CHUNK_BYTES), 0, words,
          4);
    increase(p, round, 1);
    fulmen_ptx_while(p, below(p, round, u32(p, f->rounds)));
    fulmen_ptx_end(p);
}

static void sweep_elements(const kernel *g, value from) {
    fulmen_ptx *p = g->p;
    const value depth = variable(p, from);
    fulmen_ptx_loop(p);
    fulmen_ptx_while(p, below(p, depth, g->frame->k));
    for (int s = 0; s < 2; s++)
        gather_slab(g, &g->feeds[s], depth);
    barrier(p);
    for (int step = 0; step < g->depth / STEP; step++) {
        fragments held = {0};
        read_fragments(g, u32(p, 0), step, &held, NULL);
        multiply(g, &held);
    }
    barrier(p);
    increase(p, depth, g->depth);
    fulmen_ptx_end(p);
}

static void write_kernel(const fm_gpu_frame *whole) {
    const fm_gpu_frame frame = fm_gpu_at_own_tile(whole);
    const fm_gpu_shape *shape = frame.shape;
    fulmen_ptx *p = frame.p;
    kernel g = {.frame = &frame,
                .p = p,
                .pair = frame.kernel->type == FULMEN_F16 ? FULMEN_PTX_F16X2 : FULMEN_PTX_BF16X2,
                .is_ampere = frame.sm >= 80,
                .depth = shape->depth,
                .threads = shape->threads,
                .stages = count_stages(shape, frame.sm),
                .rows = 2 * (int)fm_min(shape->rows / STEP, MAX_SQUARES)};
    g.cols = shape->rows * shape->cols / g.threads / g.rows;
    g.stage_bytes = shared_bytes(frame.kernel, frame.sm) / g.stages;
    fulmen_ptx_bounds(p, g.threads, shape->resident);
    const value shared = fulmen_ptx_shared(p, (int64_t)g.stages * g.stage_bytes);
    g.feeds[0] = plan_feed(&g, 0, shared);
    g.feeds[1] =
        plan_feed(&g, 1, fulmen_ptx_index(p, shared, u32(p, shape->rows), INT64_C(2) * g.depth));
    for (int i = 0; i < g.rows * g.cols; i++)
        g.sums[i] = zero_variable(p, FULMEN_PTX_F32);

    /* The end of k comes first, so that nothing it needs takes a register in the main loop. */
    const value vector_depth = fm_gpu_vector_depth(&frame, g.depth, false);
    sweep_elements(&g, vector_depth);
    sweep_vectors(&g, vector_depth);

    /* Of each 8×8 of C, a lane has two neighbours in row lane / 4. */
    const value row = add(p, digit(p, frame.thread, 4, 8), g.feeds[0].warp_first);
    const value col = mad_by(p, digit(p, frame.thread, 1, 4), 2, g.feeds[1].warp_first);
    fm_gpu_store_sums(&frame, g.sums, (fm_gpu_runs){row, g.rows, 1, 8},
                      (fm_gpu_runs){col, g.cols, 2, 8});
}

const fm_gpu_family fm_gpu_mma_tiles = {write_kernel, shared_bytes};
