/* f32 on the FMA units. A thread owns 8 rows of C and 4, 8 or 16 columns, and the lanes of a warp
 * stand 4 down and 8 across.
 *
 * Both operands lie in shared memory as [k][outer], so a thread's values for one k are a few
 * 128-bit loads. There are two levels of double buffering: the next slab of k travels from global
 * memory while this one is multiplied, and the next k travels from shared memory likewise. */
#include "gpu/kernels/families.h"

enum {
    RUN = 4,
    ROWS = 2 * RUN, /* of a thread's sums */
    MAX_ROUNDS = 4  /* in a round, each thread copies one chunk */
};

/* One thread's dealings with one operand. */
typedef struct feed {
    const fm_gpu_side *side;
    int tile, line_bytes, rounds;
    value outer, k;       /* of its first chunk in a slab */
    value writer, reader; /* its addresses in the first buffer */
    fm_gpu_runs runs;
    value sources[MAX_ROUNDS], chunks[MAX_ROUNDS][RUN];
} feed;

typedef struct kernel {
    const fm_gpu_frame *frame;
    fulmen_ptx *p;
    int depth, cols, buffer_bytes;
    feed feeds[2];
    value sums[ROWS * FM_GPU_MAX_COLS];
} kernel;

/* The padding puts k and k + 4 sixteen banks apart, for the stores that transpose. */
static int line_bytes_of(int tile) {
    return (tile + 4) * (int)sizeof(float);
}

static int shared_bytes(const fm_gpu_kernel *variant, int sm) {
    (void)sm;
    const fm_gpu_shape *shape = variant->shape;
    return 2 * shape->depth * (line_bytes_of(shape->rows) + line_bytes_of(shape->cols));
}

typedef struct place {
    int outer, k;
} place;

/* Where the chunk of that number begins in a slab. Along k, two neighbours read one sector. */
static place place_of_chunk(const feed *f, int chunk) {
    if (f->side->along_k) return (place){chunk / 2 % f->tile, chunk / 2 / f->tile * 2 * RUN};
    return (place){chunk * RUN % f->tile, chunk * RUN / f->tile};
}

static feed plan_feed(const kernel *g, int index, value slab) {
    fulmen_ptx *p = g->p;
    const fm_gpu_shape *shape = g->frame->shape;
    const value thread = g->frame->thread;
    feed f = {.side = &g->frame->sides[index], .tile = index == 0 ? shape->rows : shape->cols};
    f.line_bytes = line_bytes_of(f.tile);
    f.rounds = f.tile * g->depth / RUN / shape->threads;
    if (f.side->along_k) {
        f.outer = digit(p, thread, 2, f.tile);
        const value half = mul_by(p, digit(p, thread, 1, 2), RUN);
        f.k = mad_by(p, digit(p, thread, 2 * f.tile, g->depth / 2 / RUN), INT64_C(2) * RUN, half);
    } else {
        f.outer = mul_by(p, digit(p, thread, 1, f.tile / RUN), RUN);
        f.k = digit(p, thread, f.tile / RUN, g->depth);
    }

    /* Eight lanes share a run of A, and cover 32 banks of B. */
    const int lanes = index == 0 ? 4 : 8, span = index == 0 ? ROWS : g->cols;
    const int warps_across = shape->cols / 8 / g->cols;
    const value lane = digit(p, thread, index == 0 ? 8 : 1, lanes);
    const value warp = digit(p, thread, index == 0 ? 32 * warps_across : 32, f.tile / lanes / span);
    const value first = mad_by(p, warp, (int64_t)lanes * span, mul_by(p, lane, RUN));
    f.runs = (fm_gpu_runs){first, span, RUN, lanes * RUN};

    f.writer = fulmen_ptx_index(p, fulmen_ptx_index(p, slab, f.k, f.line_bytes), f.outer, 4);
    f.reader = fulmen_ptx_index(p, slab, f.runs.first, 4);
    return f;
}

static void locate_chunk(const kernel *g, const feed *f, int round, value *outer, value *k) {
    const place offset = place_of_chunk(f, round * g->frame->shape->threads);
    *outer = add_by(g->p, f->outer, offset.outer);
    *k = add_by(g->p, f->k, offset.k);
}

static void find_sources(const kernel *g, feed *f, bool vectors, value from) {
    for (int i = 0; i < f->rounds; i++) {
        value outer, k;
        locate_chunk(g, f, i, &outer, &k);
        f->sources[i] =
            vectors ? fm_gpu_clamped_address(g->p, f->side, outer, k, f->side->along_k ? 1 : RUN)
                    : fm_gpu_address(g->p, f->side, outer, add(g->p, from, k));
    }
}

/* Starts reading the slab at `depth`. Gathering needs no condition: it stops at the end of k. */
static void fetch(const kernel *g, feed *f, bool vectors, value depth, const value *condition) {
    fulmen_ptx *p = g->p;
    for (int i = 0; i < f->rounds; i++) {
        if (vectors) {
            only_if(p, condition);
            load(p, FULMEN_PTX_F32, f->chunks[i], RUN, f->sources[i], 0);
        } else {
            value outer, k;
            locate_chunk(g, f, i, &outer, &k);
            fm_gpu_gather(g->frame, f->side, f->sources[i], outer, add(p, depth, k), f->chunks[i]);
        }
        advance(p, f->sources[i], f->side->k_stride, g->depth);
    }
}

static void deposit(const kernel *g, const feed feeds[2], value buffer) {
    for (const feed *f = feeds; f < feeds + 2; f++) {
        const value address = fulmen_ptx_index(g->p, f->writer, buffer, 1);
        const int length = f->side->along_k ? 1 : RUN;
        for (int round = 0; round < f->rounds; round++) {
            const place at = place_of_chunk(f, round * g->frame->shape->threads);
            for (int i = 0; i < RUN; i += length)
                store(g->p, address, (at.k + i) * f->line_bytes + at.outer * 4,
                      &f->chunks[round][i], length);
        }
    }
    barrier(g->p);
}

typedef struct fragments {
    value of[2][FM_GPU_MAX_COLS];
} fragments;

static void read_fragments(const kernel *g, value buffer, int k, fragments *into,
                           const value *condition) {
    for (int s = 0; s < 2; s++) {
        const feed *f = &g->feeds[s];
        const value address = fulmen_ptx_index(g->p, f->reader, buffer, 1);
        for (int i = 0; i < f->runs.count; i += RUN) {
            only_if(g->p, condition);
            load(g->p, FULMEN_PTX_F32, &into->of[s][i], RUN, address,
                 k * f->line_bytes + i / RUN * f->runs.pitch * 4);
        }
    }
}

/* The order snakes, so that each FMA shares an operand with the one before it. */
static void multiply(const kernel *g, const fragments *x) {
    for (int i = 0; i < ROWS; i++) {
        for (int along = 0; along < g->cols; along++) {
            const int j = i % 2 ? g->cols - 1 - along : along;
            accumulate(g->p, g->sums[i * g->cols + j], x->of[0][i], x->of[1][j]);
        }
    }
}

static void sweep(const kernel *g, value from, value to, bool vectors) {
    fulmen_ptx *p = g->p;
    fulmen_ptx_if(p, below(p, from, to));
    const value depth = variable(p, from);
    const value buffer = zero_variable(p, FULMEN_PTX_U32);
    feed feeds[2] = {g->feeds[0], g->feeds[1]};
    for (feed *f = feeds; f < feeds + 2; f++) {
        find_sources(g, f, vectors, from);
        fetch(g, f, vectors, depth, NULL);
    }
    deposit(g, feeds, buffer);
    fragments held[2] = {0};
    read_fragments(g, buffer, 0, &held[0], NULL);

    fulmen_ptx_loop(p);
    increase(p, depth, g->depth);
    const value more = below(p, depth, to);
    for (int s = 0; s < 2; s++)
        fetch(g, &feeds[s], vectors, depth, &more);
    for (int k = 0; k < g->depth - 1; k++) {
        read_fragments(g, buffer, k + 1, &held[(k + 1) % 2], NULL);
        multiply(g, &held[k % 2]);
    }
    /* The last k is already in registers, and its FMAs hide the first read of the next slab. */
    fulmen_ptx_assign(p, buffer, sub(p, u32(p, g->buffer_bytes), buffer));
    deposit(g, feeds, buffer);
    read_fragments(g, buffer, 0, &held[0], &more);
    multiply(g, &held[1]);
    fulmen_ptx_while(p, more);
    fulmen_ptx_end(p);
    fulmen_ptx_end(p);
}

static void write_kernel(const fm_gpu_frame *whole) {
    const fm_gpu_frame frame = fm_gpu_at_own_tile(whole);
    const fm_gpu_shape *shape = frame.shape;
    fulmen_ptx *p = frame.p;
    kernel g = {.frame = &frame,
                .p = p,
                .depth = shape->depth,
                .cols = shape->rows * shape->cols / shape->threads / ROWS,
                .buffer_bytes = shared_bytes(frame.kernel, frame.sm) / 2};
    /* Volta has no uniform registers, and would spill within those that more blocks leave. */
    fulmen_ptx_bounds(p, shape->threads, frame.sm >= 75 ? shape->resident : 1);
    const value shared = fulmen_ptx_shared(p, INT64_C(2) * g.buffer_bytes);
    g.feeds[0] = plan_feed(&g, 0, shared);
    g.feeds[1] =
        plan_feed(&g, 1, fulmen_ptx_index(p, shared, u32(p, g.depth), g.feeds[0].line_bytes));
    for (int i = 0; i < ROWS * g.cols; i++)
        g.sums[i] = zero_variable(p, FULMEN_PTX_F32);

    const value vector_depth = fm_gpu_vector_depth(&frame, g.depth, true);
    sweep(&g, u32(p, 0), vector_depth, true);
    sweep(&g, vector_depth, frame.k, false);
    fm_gpu_store_sums(&frame, g.sums, g.feeds[0].runs, g.feeds[1].runs);
}

const fm_gpu_family fm_gpu_fma_tiles = {write_kernel, shared_bytes};
