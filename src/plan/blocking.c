/* Chooses the blocks, what to pack and what to prefetch. */
#include "plan/plan.h"

enum {
    SHORT_K = 40, /* a tile this shallow has no time to prefetch; C, in order, needs none */
    LARGEST_BLOCK = 1700 << 10, /* bytes of B: with A's, a workspace is within 2 MiB */
    NEAR_BLOCK = 48 << 10,      /* bytes of B that few rows read soon after they are packed */
    LONGEST_ROW = 8192,  /* a block that is read once; threads level their load between blocks */
    ROWS_AHEAD = 6,      /* of B; more could push each other out of one set of L1 */
    CONVERT_IN_TILE = 24 /* the most rows for which converting B at each use beats a copy */
};

typedef struct caches {
    float l2, l3; /* in bytes; l3 is the part that one program can count on */
} caches;

static caches caches_of(const fm_cpu *cpu) {
    int64_t l2 = cpu->l2_bytes ? fm_clamp(cpu->l2_bytes, 256 * FM_KIB, 2 * FM_MIB) : 512 * FM_KIB;
    return (caches){(float)l2, (float)fm_clamp(cpu->l3_bytes / 3, 2 * l2, 16 * FM_MIB)};
}

/* A software prefetch holds one of L1's fill buffers until its line arrives, and the hardware's
 * prefetcher for L2 holds none. No CPU tells their number, but a small L1 goes with few. */
static bool has_few_fill_buffers(const fm_cpu *cpu) {
    return cpu->l1_bytes && cpu->l1_bytes <= 32 * FM_KIB;
}

static float bytes_of(const fm_operand *x, int64_t rows, int64_t cols) {
    return (float)fm_bytes_in(x->type, rows, cols);
}

/* Whether `count` runs that are `stride` apart crowd into too few of L1's sets to stay there. */
static bool is_crowded(ptrdiff_t stride, int64_t run_bytes, int64_t count) {
    int64_t period = fm_min(fm_abs(stride) & -fm_abs(stride), FM_L1_WAY);
    return period > 2 * run_bytes && count * period > 6 * (int64_t)FM_L1_WAY;
}

void fm_default_blocks(const fm_kernel *kernel, const fm_cpu *cpu, int64_t kc, int64_t *mc,
                       int64_t *nc) {
    const fm_tiling *t = fm_main_tiling(kernel);
    /* B's block takes half of L2. A's, and the next one that is on its way, take a fifth. */
    const float lines = caches_of(cpu).l2 / (float)(kc * fm_size_of(kernel->unit->type));
    const int64_t strips = fm_clamp((int64_t)(lines / (float)(40 * t->mr)), 1, 2);
    *mc = kernel->mc ? kernel->mc : 4 * strips * t->mr;
    *nc = kernel->nc ? kernel->nc
                     : fm_clamp((int64_t)(lines / (float)(2 * t->nr)) * t->nr, t->nr, 4096);
}

static fm_access access_to_a(const fm_plan *plan, const fm_product *p, const caches *cache) {
    if (plan->kernel->needs_panels || p->a.type != p->c.type) return FM_PACKED;
    if (plan->arithmetic.uses_row_loop && !plan->arithmetic.uses_dot) return FM_IN_PLACE;
    if (plan->arithmetic.uses_dot) { /* its vectors should not straddle lines at each use */
        bool is_aligned =
            ((uintptr_t)p->a.data | (uintptr_t)(p->m > 1 ? p->a.row : 0)) % FM_CACHE_LINE == 0;
        return fm_has_dense_rows(&p->a, p->k) && (is_aligned || p->n < 32) ? FM_IN_PLACE
                                                                           : FM_PACKED;
    }
    if (fm_has_dense_rows(&p->a, p->k) || p->a.col == 0 || plan->arithmetic.uses_pairs)
        return FM_IN_PLACE;
    if (fm_is_shallow(fm_main_tiling(plan->kernel), p)) return FM_IN_PLACE;
    /* A tile uses a third of each line of a transposed A; the next tiles must find the rest. */
    int64_t depth = fm_min(p->k, plan->arithmetic.kc);
    bool stays = fm_has_dense_cols(&p->a, p->m) && !is_crowded(p->a.col, p->m * p->a.row, depth);
    bool is_small = bytes_of(&p->a, p->m, depth) <= cache->l2 / 4;
    return stays && is_small && p->n <= (depth > 128 ? 128 : 256) ? FM_IN_PLACE : FM_PACKED;
}

static fm_access access_to_b(const fm_call *call, const fm_plan *plan, const fm_product *p,
                             const caches *cache) {
    const fm_tiling *t = fm_tiling_for(plan, p->b.type);
    const bool is_native = p->b.type == p->c.type;
    if (plan->kernel->needs_panels) return call->b_panel && t ? FM_IN_PLACE : FM_SHARED;
    if (!t) return FM_PACKED;
    if (plan->arithmetic.uses_row_loop) return FM_IN_PLACE;
    if (plan->arithmetic.uses_dot) {
        bool is_ready = fm_has_dense_cols(&p->b, p->k) && (is_native || p->m <= CONVERT_IN_TILE);
        return is_ready ? FM_IN_PLACE : FM_PACKED;
    }
    if (!call->b_panel && !fm_has_dense_rows(&p->b, p->n)) return FM_PACKED;
    if (!is_native && p->m > CONVERT_IN_TILE) return FM_PACKED_ON_USE;
    if (fm_is_shallow(t, p)) return FM_IN_PLACE;
    if (call->b_panel || p->m <= 2 * (int64_t)t->mr) return FM_IN_PLACE;
    const int64_t depth = fm_min(p->k, plan->arithmetic.kc), size = fm_size_of(p->b.type);
    if (is_crowded(p->b.row, (p->n <= FM_FEW_ROWS ? p->n : t->nr) * size, depth))
        return FM_PACKED_ON_USE;
    /* Strides and loads across lines cost a little at each use; the copy costs about four rows. */
    bool is_near = bytes_of(&p->b, depth, p->n) <= cache->l2 / 8;
    const bool straddles =
        ((uintptr_t)p->b.data | (uintptr_t)p->b.row) % (plan->kernel->unit->lanes * size);
    if (straddles && p->n >= t->nr && depth > FM_FOLLOWED_ROWS) return FM_PACKED_ON_USE;
    return p->m <= (is_near ? 4 : 1) * (int64_t)FM_FEW_ROWS ? FM_IN_PLACE : FM_PACKED_ON_USE;
}

/* A panel takes a few lines from each row of B, and the hardware does not fetch from one page to
 * the next. Loads that straddle two lines also wait for their misses one at a time. So tiles fetch
 * some rows down, or the next panel if this one is shallow, by the ends of their vectors. */
static ptrdiff_t distance_ahead(const fm_plan *plan, const fm_product *p) {
    const ptrdiff_t panel = fm_main_tiling(plan->kernel)->nr * fm_size_of(p->b.type);
    const bool is_followed = plan->arithmetic.kc <= FM_FOLLOWED_ROWS;
    const int64_t rows = panel > FM_CACHE_LINE ? ROWS_AHEAD : 2 * ROWS_AHEAD;
    return (is_followed ? fm_max(panel, 256) : rows * p->b.row) + FM_CACHE_LINE - 1;
}

/* The widest panel that one tile covers from top to bottom, or 0 for nr. */
static int one_pass_width(const fm_tiling *t, int64_t m) {
    for (int vectors = t->nr >> t->width_shift; vectors > 1; vectors--)
        if (m <= t->tallest[vectors - 1]) return m <= t->mr ? 0 : vectors << t->width_shift;
    return 0;
}

/* Few rows read B once, a panel at a time. Fetching the whole of the next panel pays only where it
 * comes from memory and several tiles share the errand. */
static void stream_b(const fm_call *call, const fm_plan *plan, const fm_product *p,
                     const caches *cache, fm_blocking *b) {
    const fm_tiling *t = fm_swept_tiling(plan, p->b.type);
    const float bytes = bytes_of(&p->b, p->k, p->n);
    b->holds_b_panel = true;
    b->mc = p->m;
    b->fetches_a = b->fetches_a && p->m > 2 * (int64_t)t->mr;
    b->fetches_c = false;
    if (b->b == FM_PACKED) {
        b->nc = plan->arithmetic.uses_dot ? 4 * (int64_t)t->nr : t->nr;
        return;
    }
    b->nc = fm_clamp((int64_t)(cache->l2 / 4 / bytes_of(&p->c, p->m, 1)), 512, 4096);
    /* Weights are fetched from a smaller size on, since other layers push them out of the caches.
     */
    const bool is_wide = p->m <= FM_MAX_WIDE_ROWS && t->wide[p->m - 1];
    const bool waits_little = is_wide || (p->m <= 2 * (int64_t)t->mr && p->b.type == p->c.type);
    if (call->b_panel && !waits_little)
        b->fetches_b = bytes > cache->l2;
    else if (call->b_panel && p->m > 4)
        b->fetches_b = bytes > 4 * cache->l2;
    else if (p->m <= 4 * (int64_t)t->mr)
        b->fetches_b = bytes > cache->l3 && p->m > 2;
    if (plan->arithmetic.uses_dot && has_few_fill_buffers(call->cpu) && !call->kernel->is_fed_by_l3)
        b->fetches_b = false;
    if (call->b_panel || plan->arithmetic.uses_dot || p->b.type != p->c.type) return;
    if (p->m <= FM_ONE_PASS_ROWS || plan->arithmetic.kc <= FM_FOLLOWED_ROWS) b->fetches_b = false;
    if (!is_wide) b->b_ahead = distance_ahead(plan, p);
    if (b->b == FM_IN_PLACE) b->panel_width = one_pass_width(t, p->m);
    if (b->panel_width && fm_tallest_tile(t, p, b->panel_width) < p->m) b->a = FM_PACKED;
}

/* Rounded A stays in L2 while B streams by, a panel at a time. The tiles do their own prefetching.
 */
static void block_for_int8(const fm_call *call, const fm_plan *plan, const fm_product *p,
                           const caches *cache, fm_blocking *b) {
    const int64_t kc = plan->arithmetic.kc, mr = fm_tiling_for(plan, p->b.type)->mr;
    const float a_row = (float)kc / FM_INT8_BLOCK * sizeof(fm_int8_block);
    const int64_t most_rows = fm_max((int64_t)(cache->l2 / 2 / a_row) / mr, 1) * mr;
    const int64_t in_l2 = (int64_t)(cache->l2 / 3 / bytes_of(&p->b, kc, 1)) + 1;
    b->a = FM_PACKED, b->b = call->b_panel ? FM_IN_PLACE : FM_PACKED;
    b->holds_b_panel = true;
    b->mc = fm_ceil_div(p->m, fm_ceil_div(p->m, most_rows));
    /* A is rounded again for each block of B, unless it is one block itself. */
    b->nc = call->b_panel && (p->m > most_rows || p->k > kc) ? 8192 : in_l2;
    if (call->b_panel && p->m == 1) b->nc = LONGEST_ROW;
    if (b->buffers_c) b->mc = fm_min(b->mc, 96), b->nc = fm_min(b->nc, 512);
}

/* The hardware follows long rows of A. A block of B that many rows will use is cheap to wait for,
 * and would crowd L2 if it came early. */
static void leave_to_hardware(const fm_call *call, const fm_plan *plan, const fm_product *p,
                              fm_blocking *b) {
    const bool is_costly = has_few_fill_buffers(call->cpu);
    const bool has_long_rows = bytes_of(&p->c, plan->arithmetic.kc, 1) >= 2048;
    if (b->a == FM_IN_PLACE && has_long_rows && p->n > 128)
        b->fetches_a &= !is_costly && !call->kernel->is_fed_by_l3;
    if (is_costly && b->b != FM_IN_PLACE && p->m > 4 * (int64_t)FM_FEW_ROWS) b->fetches_b = false;
}

/* The hardware follows the panels of a B that lies in L3. */
static void keep_b_in_l3(const fm_call *call, const fm_plan *plan, const fm_product *p,
                         const caches *cache, fm_blocking *b) {
    const float column = bytes_of(&p->c, plan->arithmetic.kc, 1);
    const float share = cache->l3 / (float)plan->split.threads;
    if (!fm_keeps_b_in_l3(call->kernel, p) || b->buffers_c || share < LARGEST_BLOCK) return;
    const int64_t n = fm_ceil_div(p->n, plan->split.col_parts);
    b->nc = fm_ceil_div(n, fm_ceil_div(n, (int64_t)(LARGEST_BLOCK / column) + 1));
    b->fetches_b = false;
    if (b->b == FM_PACKED_ON_USE) b->b = FM_PACKED;
}

/* The same width for all blocks: the widest then takes less of L2, and none reads A for little. */
static int64_t even_width(int64_t n, int64_t most, int64_t nr) {
    return n <= most ? most : fm_round_up(fm_ceil_div(n, fm_ceil_div(n, most)), nr);
}

void fm_choose_blocking(const fm_call *call, const fm_product *whole, fm_plan *plan) {
    fm_blocking *b = &plan->blocking;
    *b = (fm_blocking){.mc = 1, .nc = 1};
    if (plan->arithmetic.direct) return;
    const caches cache = caches_of(call->cpu);
    fm_product part = *whole; /* one thread's */
    const fm_product *p = &part;
    if (plan->split.row_parts > 1) part.m = fm_ceil_div(part.m, plan->split.row_parts);
    b->a = access_to_a(plan, p, &cache);
    b->b = access_to_b(call, plan, p, &cache);
    /* No strip of a triangle meets every panel, and with a short k whole strips run faster. */
    if (b->b == FM_PACKED_ON_USE &&
        (call->half || p->k <= SHORT_K || !fm_tiling_for(plan, p->b.type)->copying))
        b->b = FM_PACKED;
    b->buffers_c = !fm_has_dense_rows(&p->c, p->n);
    const fm_tiling *t = fm_swept_tiling(plan, p->b.type);
    fm_default_blocks(call->kernel, call->cpu, plan->arithmetic.kc, &b->mc, &b->nc);

    if (plan->int8) {
        block_for_int8(call, plan, p, &cache, b);
    } else if (plan->arithmetic.uses_row_loop) {
        b->nc = LONGEST_ROW;
        /* The loops take any stride, unlike the epilogue and the tiles that add up chunks. */
        b->buffers_c &= fm_has_epilogue(&call->epilogue) || plan->arithmetic.k_chunks > 1;
    } else if (call->kernel->needs_panels) {
        b->holds_b_panel = true;
    } else {
        const float batch = (float)call->batch.count;
        const float a_bytes = bytes_of(&p->a, p->m, p->k) * (call->batch.a ? batch : 1);
        const float b_bytes = bytes_of(&p->b, p->k, p->n) / (float)plan->split.col_parts;
        const float c_bytes = bytes_of(&p->c, p->m, p->n) / (float)plan->split.col_parts;
        /* Operands that are this narrow are read in order, which the hardware follows from L3. */
        const float near = p->m <= FM_FEW_ROWS && p->n <= FM_FEW_ROWS ? cache.l3 : 3 * cache.l2;
        if (p->k > SHORT_K && a_bytes + b_bytes + c_bytes > near) {
            b->fetches_a = a_bytes > cache.l2 / 2;
            b->fetches_b = b_bytes > cache.l2 / 2 && !fm_is_quantized(p->b.type);
            b->fetches_c = c_bytes > cache.l2 / 4 && !plan->arithmetic.uses_dot;
        }
        if (p->n <= t->nr / 2) b->mc = fm_max(b->mc, 48); /* whole tall tiles */
        if (!b->fetches_a && b->a == FM_IN_PLACE && !b->buffers_c) b->mc *= 4;
        if (b->buffers_c) b->mc = 48, b->nc = fm_min(b->nc, 512);
        if (b->a == FM_PACKED && !fm_has_dense_rows(&p->a, p->k)) b->mc = 48;
        b->nc = even_width(fm_ceil_div(p->n, plan->split.col_parts), b->nc, t->nr);
        leave_to_hardware(call, plan, p, b);
        keep_b_in_l3(call, plan, whole, &cache, b);
        const bool packs_little = b->b == FM_PACKED && p->k <= SHORT_K;
        if (packs_little && p->m <= FM_FEW_ROWS)
            b->nc = fm_min(b->nc, (int64_t)(NEAR_BLOCK / bytes_of(&p->c, p->k + 1, 1)));
        if (p->m <= FM_FEW_ROWS && p->n > (p->m > t->mr ? FM_FEW_ROWS : t->nr) && !call->mc &&
            !call->half && !packs_little)
            stream_b(call, plan, p, &cache, b);
    }
    if (b->b == FM_PACKED_ON_USE && !b->b_ahead) b->b_ahead = distance_ahead(plan, p);
    if (call->mc) b->mc = call->mc;
    if (call->nc) b->nc = call->nc;
    b->mc = fm_round_up(fm_min(b->mc, whole->m), t->mr);
    b->nc = fm_round_up(fm_min(b->nc, p->n), t->nr);
    if (b->holds_b_panel && b->b == FM_PACKED_ON_USE) b->mc += t->mr; /* parts round up */
}
