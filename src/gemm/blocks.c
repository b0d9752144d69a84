#include "gemm/blocks.h"

#include "gemm/direct.h"
#include "gemm/macro_kernel.h"

#include <assert.h>

fm_workspace_layout fm_lay_out_workspace(const fm_plan *plan, const fm_product *body) {
    const fm_blocking *b = &plan->blocking;
    const int64_t kc = fm_min(plan->summation.kc, body->k);
    int64_t a_bytes = 0, b_bytes = 0, direct_bytes = 0;
    if (b->a == FM_PACKED) {
        const fm_operand block = fm_a_layout(plan, b->mc, kc);
        a_bytes = fm_packed_bytes_of_a(&block, b->mc);
    }
    if (b->b == FM_PACKED || b->b == FM_PACKED_ON_USE) {
        const int64_t cols = b->b == FM_PACKED_ON_USE && b->by_panels ? plan->nr : b->nc;
        const fm_operand block = fm_b_layout(plan, kc, cols);
        b_bytes = fm_packed_bytes_of_b(&block, cols);
    }
    const int64_t c_bytes = b->buffers_c ? b->mc * fm_rows_layout(body->c.type, b->nc).row : 0;
    if (plan->route == FM_DIRECT) {
        fm_product block = *body;
        block.k = kc;
        direct_bytes = fm_direct_bytes(plan->direct, &block);
    }
    if (plan->summation.method.tail) {
        const fm_product tail = fm_tail_after(body, plan->summation.method.tail, plan->tail.form);
        direct_bytes = fm_max(direct_bytes, fm_direct_bytes(plan->tail, &tail));
    }
    fm_workspace_layout layout;
    layout.a_at = fm_align(b_bytes, FM_CACHE_LINE);
    layout.c_at = layout.a_at + fm_align(a_bytes, FM_CACHE_LINE);
    layout.direct_at = layout.c_at + c_bytes;
    layout.bytes = layout.direct_at + direct_bytes;
    return layout;
}

/* Where the loops stand, in BLIS's names: at row ic, column jc and step pc of the part. */
typedef struct loops {
    fm_worker *worker;
    const fm_part *part;
    int64_t ic, jc, pc;
} loops;

/* The rows of the part that the block of B at column jc meets. */
static fm_range rows_meeting(const loops *at, int64_t jc) {
    const fm_product *p = &at->part->product;
    return fm_wanted_rows(at->part->wanted, p->m,
                          fm_range_from(jc, at->worker->plan->blocking.nc, p->n));
}

/* Notes that the workspace gets this block, and returns whether it has it already. */
static bool holds(fm_held_block *held, const fm_operand *source, int64_t lines, int64_t k) {
    const bool is_there = held->source == source->data && held->lines == lines && held->k == k;
    *held = (fm_held_block){source->data, lines, k};
    return is_there;
}

static fm_region region_of_a(const loops *at, int64_t i, int64_t depth, int64_t rows, int64_t k) {
    const fm_worker *w = at->worker;
    if (w->plan->blocking.a != FM_SHARED)
        return fm_block_region(&at->part->product.a, i, depth, rows, k);
    const fm_operand packed = fm_shared_from(w->shared, at->part->first_row + i, depth);
    return fm_block_region(&packed, 0, 0, rows, k);
}

/* Sets what the block's tiles will prefetch: the blocks that the loops come to next. */
static void look_ahead(const loops *at, fm_block *block) {
    const fm_product *p = &at->part->product;
    const fm_plan *plan = at->worker->plan;
    const fm_blocking *b = &plan->blocking;
    const fm_range rows = rows_meeting(at, at->jc);
    const int64_t kc = plan->summation.kc;
    int64_t jc = at->jc, pc = at->pc + kc; /* of the next block of B */
    if (pc >= p->k) jc += b->nc, pc = 0;
    const int64_t k = jc < p->n ? fm_min(kc, p->k - pc) : 0;

    block->next_a = block->next_b = block->next_c = (fm_region){0};
    block->rows_to_go = rows.first + rows.count - at->ic;
    const bool goes_down = b->mc < block->rows_to_go;
    const int64_t i = goes_down ? at->ic + b->mc : k ? rows_meeting(at, jc).first : p->m;
    if (i < p->m) {
        const int64_t m = fm_min(b->mc, p->m - i);
        const int64_t j = goes_down ? at->jc : jc, depth = goes_down ? at->pc : pc;
        if (b->fetches_a) block->next_a = region_of_a(at, i, depth, m, fm_min(kc, p->k - depth));
        if (b->fetches_c && b->buffers_c)
            block->next_c = fm_block_region(&p->c, i, j, m, fm_min(b->nc, p->n - j));
    }
    if (b->fetches_b && k && at->ic == rows.first) {
        const int64_t n = fm_min(b->by_panels && b->b != FM_PACKED ? plan->nr : b->nc, p->n - jc);
        block->next_b = fm_block_region(&p->b, pc, jc, k, n);
    }
}

static fm_operand block_of_a(const loops *at, int64_t m, int64_t k) {
    fm_worker *w = at->worker;
    const fm_plan *plan = w->plan;
    const fm_operand source = fm_from(&at->part->product.a, at->ic, at->pc);
    if (plan->blocking.a == FM_IN_PLACE) return source;
    if (plan->blocking.a == FM_SHARED)
        return fm_use_shared(w->shared, (fm_range){at->part->first_row + at->ic, m}, at->pc,
                             w->meter);
    const fm_operand packed = fm_placed(fm_a_layout(plan, m, k), w->workspace + w->layout->a_at);
    if (holds(&w->held_a, &source, m, k)) return packed;
    const int64_t start = fm_start(w->meter);
    const fm_packer *packer = plan->kernel->family->a[plan->summation.method.form];
    packer->pack(plan->kernel, plan->b_type, &packed, &source, m, k);
    fm_stop_copy(w->meter, FULMEN_PART_PACK_A, start, &source, m, k);
    return packed;
}

/* Sets the block's B, and where its tiles are to pack it if they are. They have `rows` in all. */
static void bring_b(const loops *at, fm_block *block, int64_t rows) {
    fm_worker *w = at->worker;
    const fm_plan *plan = w->plan;
    const fm_blocking *b = &plan->blocking;
    fm_product *p = &block->product;
    const fm_operand source = p->b = fm_from(&at->part->product.b, at->pc, at->jc);
    block->b_copy.data = NULL;
    if (b->b == FM_SHARED)
        p->b = fm_use_shared(w->shared, (fm_range){at->part->first_col + at->jc, p->n}, at->pc,
                             w->meter);
    if (b->b == FM_SHARED || b->b == FM_IN_PLACE || (b->b == FM_PACKED_ON_USE && rows <= plan->mr))
        return;
    const fm_operand packed = fm_placed(fm_b_layout(plan, p->k, p->n), w->workspace);
    if (b->b == FM_PACKED_ON_USE && b->by_panels) {
        assert(rows <= b->mc);
        block->b_copy = packed, block->b_copy.col = 0; /* each panel replaces the last */
    } else if (holds(&w->held_b, &source, p->n, p->k)) {
        p->b = packed;
    } else if (b->b == FM_PACKED_ON_USE) {
        block->b_copy = packed;
    } else {
        const int64_t start = fm_start(w->meter);
        const fm_packer *packer = plan->kernel->family->b[plan->summation.method.form];
        packer->pack(plan->kernel, plan->b_type, &packed, &source, p->k, p->n);
        fm_stop_copy(w->meter, FULMEN_PART_PACK_B, start, &source, p->k, p->n);
        p->b = packed;
    }
}

static void copy_c(const fm_worker *w, const fm_operand *to, const fm_operand *from,
                   const fm_product *p) {
    const int64_t start = fm_start(w->meter);
    w->plan->kernel->unit->copy(to, from, p->m, p->n);
    fm_stop_copy(w->meter, FULMEN_PART_COPY_C, start, from, p->m, p->n);
}

/* The third loop's body: one block of A meets the block of B. */
static void run_block_of_a(const loops *at, fm_block *block) {
    fm_worker *w = at->worker;
    const fm_part *part = at->part;
    const bool buffers_c = w->plan->blocking.buffers_c;
    fm_product *p = &block->product;
    const fm_operand c = p->c = fm_from(&part->product.c, at->ic, at->jc);
    p->a = block_of_a(at, p->m, p->k);
    if (buffers_c) {
        p->c = fm_placed(fm_rows_layout(c.type, p->n), w->workspace + w->layout->c_at);
        if (p->beta != 0) copy_c(w, &p->c, &c, p);
    }
    const bool is_last = at->pc + p->k == part->product.k;
    block->epilogue =
        is_last ? fm_epilogue_from(&part->epilogue, at->ic, at->jc) : (fm_epilogue){0};
    block->wanted = fm_triangle_from(part->wanted, at->ic, at->jc);
    const int64_t start = fm_start(w->meter);
    if (w->ahead) look_ahead(at, block);
    fm_run_macro_kernel(w->plan, block, w->ahead, w->meter);
    fm_stop_block(w->meter, FULMEN_PART_L2, start, p, p->m, p->n);
    if (buffers_c) copy_c(w, &c, &p->c, p);
}

/* The fourth loop's body: one block of B, `cols` wide, meets all those rows of A. */
static void run_block_of_b(loops *at, fm_range rows, int64_t cols) {
    const fm_worker *w = at->worker;
    const fm_product *whole = &at->part->product;
    const int64_t start = fm_start(w->meter), end = rows.first + rows.count;
    fm_block block;
    fm_product *p = &block.product;
    p->n = cols, p->k = fm_min(w->plan->summation.kc, whole->k - at->pc);
    p->alpha = whole->alpha, p->beta = at->pc ? 1 : whole->beta;
    bring_b(at, &block, rows.count);
    for (at->ic = rows.first; at->ic < end; at->ic += p->m) {
        p->m = fm_min(w->plan->blocking.mc, end - at->ic);
        run_block_of_a(at, &block);
        if (block.b_copy.data) p->b = block.b_copy, block.b_copy.data = NULL;
    }
    fm_stop_block(w->meter, FULMEN_PART_L3, start, p, rows.count, p->n);
}

void fm_run_blocks(fm_worker *worker, const fm_part *part, fm_range rows, fm_range cols) {
    const fm_plan *plan = worker->plan;
    const int64_t nc = plan->blocking.nc, end = cols.first + cols.count;
    loops at = {worker, part, 0, 0, 0};
    for (at.jc = cols.first; at.jc < end; at.jc += nc) {
        const fm_range wanted = fm_overlap(rows, rows_meeting(&at, at.jc));
        if (!wanted.count) continue;
        at.pc = 0;
        do /* once even if k is 0, to scale C */
            run_block_of_b(&at, wanted, fm_min(nc, end - at.jc));
        while ((at.pc += plan->summation.kc) < part->product.k);
    }
}
