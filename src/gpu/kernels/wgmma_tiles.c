/* f16 and bf16 on Hopper, with f32 sums. Two tensor maps follow the usual parameters, and A and B
 * are read only through those, so there is no batch, and k is at least 1.
 *
 * A block stays on its multiprocessor and takes tile after tile. Its last warp is the producer,
 * which has the copy engine (TMA) fill a ring of stages with squares of 64×64, and that engine
 * writes zeros past the edges. Each group of four warps before it multiplies 64 rows with wgmma,
 * straight from the ring. The blocks of a cluster take different rows and the same columns, so
 * each loads a share of B into the rings of all.
 *
 * Each stage has two barriers: `full` completes when its bytes have arrived, and `empty` when every
 * multiplying warp of the cluster is done with it. */
#include "base/text.h"
#include "gpu/kernels/families.h"

enum {
    GROUP = 128, /* threads of a warpgroup */
    STEP = 16,   /* of k, in one wgmma */
    LINE_BYTES = FM_GPU_BOX * 2,
    BOX_BYTES = FM_GPU_BOX * LINE_BYTES,
    SWIZZLE_BYTES = 8 * LINE_BYTES, /* after which the pattern repeats; a box is aligned to it */
    BARRIER_BYTES = 8,
    MAX_SUMS = 128,
    STORED = 8 /* of a row's sums at a time; more would spill */
};

typedef struct kernel {
    const fm_gpu_frame *whole;
    const fm_gpu_shape *shape;
    fulmen_ptx *p;
    int boxes[2]; /* of A and B in a stage */
    int stage_bytes;
    value maps[2];
    value ring, full, empty; /* shared addresses, as U32 */
    value rank;              /* of the block in its cluster */
} kernel;

/* A place in the ring. The phase flips with each lap. */
typedef struct cursor {
    value stage, phase;
} cursor;

static int shared_bytes(const fm_gpu_kernel *variant, int sm) {
    (void)sm;
    const fm_gpu_shape *shape = variant->shape;
    const int stage_bytes = (shape->rows / shape->cluster + shape->cols) * LINE_BYTES;
    return SWIZZLE_BYTES + shape->stages * (stage_bytes + 2 * BARRIER_BYTES);
}

static cursor start_of_ring(fulmen_ptx *p, int phase) {
    const value stage = zero_variable(p, FULMEN_PTX_U32);
    return (cursor){stage, variable(p, u32(p, phase))};
}

static void move_on(const kernel *g, cursor at) {
    fulmen_ptx *p = g->p;
    fulmen_ptx_assign(p, at.stage, next_stage(p, at.stage, 1, g->shape->stages));
    const value flipped = apply_by(p, FULMEN_PTX_XOR, at.phase, 1);
    fulmen_ptx_when(p, apply_by(p, FULMEN_PTX_EQ, at.stage, 0));
    fulmen_ptx_assign(p, at.phase, flipped);
}

static void await_phase(fulmen_ptx *p, value barriers, cursor at) {
    value values[] = {
        {.type = FULMEN_PTX_PRED}, mad_by(p, at.stage, BARRIER_BYTES, barriers), at.phase};
    fulmen_ptx_loop(p);
    fm_ptx_verbatim(p, "mbarrier.try_wait.parity.shared::cta.b64 #, [#], #", values, 3);
    fulmen_ptx_while(p, fulmen_ptx_op1(p, FULMEN_PTX_NOT, values[0]));
    fulmen_ptx_end(p);
}

static void meet_cluster(const kernel *g) {
    if (g->shape->cluster == 1) {
        barrier(g->p);
        return;
    }
    fm_ptx_verbatim(g->p, "barrier.cluster.arrive.relaxed", NULL, 0);
    fm_ptx_verbatim(g->p, "barrier.cluster.wait", NULL, 0);
}

static void set_up_barriers(const kernel *g) {
    fulmen_ptx *p = g->p;
    static const char init[] = "mbarrier.init.shared::cta.b64 [#+#], #";
    const int64_t warps = (int64_t)g->shape->cluster * g->boxes[0] * GROUP / 32;
    fulmen_ptx_if(p, apply_by(p, FULMEN_PTX_EQ, g->whole->thread, 0));
    for (int i = 0; i < 2; i++)
        fm_ptx_verbatim(p, "prefetch.tensormap [#]", (value[]){g->maps[i]}, 1);
    for (int64_t i = 0; i < g->shape->stages; i++) {
        fm_ptx_verbatim(p, init, (value[]){g->full, u32(p, i * BARRIER_BYTES), u32(p, 1)}, 3);
        fm_ptx_verbatim(p, init, (value[]){g->empty, u32(p, i * BARRIER_BYTES), u32(p, warps)}, 3);
    }
    fm_ptx_verbatim(p, "fence.mbarrier_init.release.cluster", NULL, 0);
    fulmen_ptx_end(p);
    meet_cluster(g);
}

/* Opens a loop over the cluster's tiles, which end_tile closes. */
static value begin_tile(const kernel *g) {
    fulmen_ptx *p = g->p;
    const value tiles = fm_gpu_count_tiles(g->whole);
    const value first = divide_by(p, fulmen_ptx_op0(p, FULMEN_PTX_BLOCK_X), g->shape->cluster);
    const value tile = variable(p, first);
    fulmen_ptx_loop(p);
    fulmen_ptx_while(p, below(p, tile, tiles));
    return tile;
}

static void end_tile(const kernel *g, value tile) {
    fulmen_ptx *p = g->p;
    const value blocks = fulmen_ptx_op0(p, FULMEN_PTX_GRID_SIZE_X);
    fulmen_ptx_assign(p, tile, add(p, tile, divide_by(p, blocks, g->shape->cluster)));
    fulmen_ptx_end(p);
}

#define COPY_BOX "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"

/* A map's first coordinate runs along the operand's lines. */
static void copy_box(const kernel *g, int index, value to, value outer, value k, value full) {
    const bool along_k = g->whole->sides[index].along_k;
    const value all = fulmen_ptx_int(g->p, FULMEN_PTX_U16, (1 << g->shape->cluster) - 1);
    value values[] = {to, g->maps[index], along_k ? k : outer, along_k ? outer : k, full, all};
    if (index == 1 && g->shape->cluster > 1)
        fm_ptx_verbatim(g->p, COPY_BOX ".multicast::cluster [#], [#, {#, #}], [#], #", values, 6);
    else
        fm_ptx_verbatim(g->p, COPY_BOX " [#], [#, {#, #}], [#]", values, 5);
}

static void produce(const kernel *g) {
    fulmen_ptx *p = g->p;
    const int shares[2] = {g->boxes[0], g->boxes[1] / g->shape->cluster};
    const cursor at = start_of_ring(p, 1); /* so that the first lap need not wait */
    const value tile = begin_tile(g);
    const fm_gpu_frame frame = fm_gpu_at_tile(g->whole, tile);
    const value row = mad_by(p, g->rank, (int64_t)shares[0] * FM_GPU_BOX, frame.row);
    const value col = mad_by(p, g->rank, (int64_t)shares[1] * FM_GPU_BOX, frame.col);
    const value k = variable(p, frame.first_k), end = add(p, frame.first_k, frame.k);

    fulmen_ptx_loop(p);
    await_phase(p, g->empty, at);
    const value full = mad_by(p, at.stage, BARRIER_BYTES, g->full);
    fm_ptx_verbatim(p, "mbarrier.arrive.expect_tx.shared::cta.b64 _, [#], #",
                    (value[]){full, u32(p, g->stage_bytes)}, 2);
    const value stage = mad_by(p, at.stage, g->stage_bytes, g->ring);
    const value share_of_b = mad_by(p, g->rank, (int64_t)shares[1] * BOX_BYTES, stage);
    for (int s = 0; s < 2; s++) {
        for (int64_t i = 0; i < shares[s]; i++) {
            const value to =
                add_by(p, s ? share_of_b : stage, ((s ? g->boxes[0] : 0) + i) * BOX_BYTES);
            copy_box(g, s, to, add_by(p, s ? col : row, i * FM_GPU_BOX), k, full);
        }
    }
    move_on(g, at);
    increase(p, k, FM_GPU_BOX);
    fulmen_ptx_while(p, below(p, k, end));
    fulmen_ptx_end(p);
    end_tile(g, tile);
}

/* Tells wgmma how a step of an operand lies, in units of 16 bytes: where it starts, how far apart
 * its boxes are, how far apart each eight lines are, and that they are swizzled over 128 bytes. */
static value describe(const kernel *g, int index, value first_box, int step) {
    fulmen_ptx *p = g->p;
    const int offset = step * STEP * (g->whole->sides[index].along_k ? 2 : LINE_BYTES);
    const value low =
        add_by(p, digit(p, first_box, 16, 1 << 14), offset / 16 + (BOX_BYTES / 16 << 16));
    return fulmen_ptx_op2(p, FULMEN_PTX_PACK, low, u32(p, SWIZZLE_BYTES / 16 | 1 << 30));
}

static void wgmma(const kernel *g, const value *sums, value a, value b) {
    const int count = g->shape->cols / 2;
    const char *type = g->whole->kernel->type == FULMEN_F16 ? "f16" : "bf16";
    value values[MAX_SUMS + 2];
    fm_text text = {0};
    fm_text_printf(&text, "wgmma.mma_async.sync.aligned.m64n%dk16.f32.%s.%s {", g->shape->cols,
                   type, type);
    for (int i = 0; i < count; i++) {
        values[i] = sums[i];
        fm_text_add(&text, i ? ", #" : "#");
    }
    values[count] = a, values[count + 1] = b;
    fm_text_printf(&text, "}, #, #, 1, 1, 1, %d, %d", !g->whole->sides[0].along_k,
                   !g->whole->sides[1].along_k);
    fm_ptx_verbatim(g->p, text.failed ? NULL : text.data, values, count + 2);
    fm_text_free(&text);
}

/* One lane of the warp tells each block of the cluster. */
static void release(const kernel *g, value stage, value is_messenger) {
    fulmen_ptx *p = g->p;
    value empty = mad_by(p, stage, BARRIER_BYTES, g->empty);
    if (g->shape->cluster > 1) {
        value values[] = {
            {.type = FULMEN_PTX_U32}, empty, digit(p, g->whole->thread, 1, g->shape->cluster)};
        fm_ptx_verbatim(p, "mapa.shared::cluster.u32 #, #, #", values, 3);
        empty = values[0];
    }
    fulmen_ptx_when(p, is_messenger);
    fm_ptx_verbatim(p,
                    g->shape->cluster > 1 ? "mbarrier.arrive.shared::cluster.b64 _, [#]"
                                          : "mbarrier.arrive.shared::cta.b64 _, [#]",
                    &empty, 1);
}

/* A slab's stage is released while the next slab is being multiplied. */
static void sweep(const kernel *g, cursor at, value group, const value *sums) {
    fulmen_ptx *p = g->p;
    const value is_messenger =
        apply_by(p, FULMEN_PTX_LT, digit(p, g->whole->thread, 1, 32), g->shape->cluster);
    const value k = zero_variable(p, FULMEN_PTX_U32), previous = variable(p, at.stage);
    fulmen_ptx_loop(p);
    await_phase(p, g->full, at);
    const value stage = mad_by(p, at.stage, g->stage_bytes, g->ring);
    const value a = mad_by(p, group, BOX_BYTES, stage);
    const value b = add_by(p, stage, (int64_t)g->boxes[0] * BOX_BYTES);
    fm_ptx_verbatim(p, "wgmma.fence.sync.aligned", NULL, 0);
    for (int step = 0; step < FM_GPU_BOX / STEP; step++) {
        const value of_a = describe(g, 0, a, step);
        wgmma(g, sums, of_a, describe(g, 1, b, step));
    }
    fm_ptx_verbatim(p, "wgmma.commit_group.sync.aligned", NULL, 0);
    fm_ptx_verbatim(p, "wgmma.wait_group.sync.aligned 1", NULL, 0);
    release(g, previous, both(p, is_messenger, below(p, u32(p, 0), k)));
    fulmen_ptx_assign(p, previous, at.stage);
    move_on(g, at);
    increase(p, k, FM_GPU_BOX);
    fulmen_ptx_while(p, below(p, k, g->whole->k));
    fulmen_ptx_end(p);
    fm_ptx_verbatim(p, "wgmma.wait_group.sync.aligned 0", NULL, 0);
    release(g, previous, is_messenger);
}

/* A warp has 16 rows. Of each 8×8 of those, a lane has two neighbours in row lane / 4. */
static void store_tile(const kernel *g, const fm_gpu_frame *frame, const value *sums) {
    fulmen_ptx *p = g->p;
    const value thread = frame->thread;
    const value in_block = mad_by(p, shift_right(p, thread, 5), 16, digit(p, thread, 4, 8));
    const value row = mad_by(p, g->rank, (int64_t)g->boxes[0] * FM_GPU_BOX, in_block);
    const value col = mul_by(p, digit(p, thread, 1, 4), 2);
    for (int first = 0; first < g->shape->cols; first += 4 * STORED) {
        value part[2 * STORED];
        for (int i = 0; i < 2 * STORED; i++)
            part[i / 2 % 2 * STORED + i / 4 * 2 + i % 2] = sums[first / 2 + i];
        /* Moving the frame, and not the lane's columns, leaves ptxas less to keep between tiles. */
        fm_gpu_frame rest = *frame;
        const value width = frame->sides[1].extent;
        rest.col = add_by(p, frame->col, first);
        rest.sides[1].extent = sub(p, width, least(p, width, u32(p, first)));
        fm_gpu_store_sums(&rest, part, (fm_gpu_runs){row, 2, 1, 8},
                          (fm_gpu_runs){col, STORED, 2, 8});
    }
}

static void consume(const kernel *g, value group) {
    const cursor at = start_of_ring(g->p, 0);
    const value tile = begin_tile(g);
    value sums[MAX_SUMS] = {0};
    for (int i = 0; i < g->shape->cols / 2; i++)
        sums[i] = zero_variable(g->p, FULMEN_PTX_F32);
    sweep(g, at, group, sums);
    const fm_gpu_frame frame = fm_gpu_at_tile(g->whole, tile);
    store_tile(g, &frame, sums);
    end_tile(g, tile);
}

static void write_kernel(const fm_gpu_frame *whole) {
    fulmen_ptx *p = whole->p;
    const fm_gpu_shape *shape = whole->shape;
    kernel g = {.whole = whole,
                .shape = shape,
                .p = p,
                .boxes = {shape->rows / shape->cluster / FM_GPU_BOX, shape->cols / FM_GPU_BOX}};
    g.stage_bytes = (g.boxes[0] + g.boxes[1]) * BOX_BYTES;
    g.maps[0] = fm_ptx_tensor_map_param(p, "a_map");
    g.maps[1] = fm_ptx_tensor_map_param(p, "b_map");
    fulmen_ptx_bounds(p, shape->threads, shape->resident);
    fm_ptx_cluster(p, shape->cluster);
    const value shared = fulmen_ptx_shared(p, shared_bytes(whole->kernel, whole->sm));
    g.ring =
        mul_by(p, count_pieces(p, fulmen_ptx_convert(p, FULMEN_PTX_U32, shared), SWIZZLE_BYTES),
               SWIZZLE_BYTES);
    g.full = add_by(p, g.ring, (int64_t)shape->stages * g.stage_bytes);
    g.empty = add_by(p, g.full, (int64_t)shape->stages * BARRIER_BYTES);
    g.rank = digit(p, fulmen_ptx_op0(p, FULMEN_PTX_BLOCK_X), 1, shape->cluster);
    set_up_barriers(&g);
    fm_gpu_await_earlier_kernels(whole);

    /* The shuffle shows ptxas that a warp agrees on its group, so it can use uniform registers. */
    const value group =
        fulmen_ptx_op2(p, FULMEN_PTX_SHUFFLE_INDEX, digit(p, whole->thread, GROUP, 4), u32(p, 0));
    fulmen_ptx_if(p, apply_by(p, FULMEN_PTX_LT, group, g.boxes[0]));
    consume(&g, group);
    fulmen_ptx_else(p);
    fulmen_ptx_if(p, is_multiple(p, whole->thread, GROUP));
    produce(&g);
    fulmen_ptx_end(p);
    fulmen_ptx_end(p);
    /* A block's shared memory must outlast the other blocks' messages to it. */
    if (shape->cluster > 1) meet_cluster(&g);
}

const fm_gpu_family fm_gpu_wgmma_tiles = {write_kernel, shared_bytes};
