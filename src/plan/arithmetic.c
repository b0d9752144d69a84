/* Chooses the tiles, the orientation and the order of summation, by a model in cycles of a core
 * that does two vector loads and two vector multiply-adds a cycle. */
#include "plan/gemv.h"
#include "plan/plan.h"

enum {
    FMA_LATENCY = 4,
    TILE_CYCLES = 24, /* to start and finish one */
    CALL_CYCLES = 900,
    L1_BYTES = 32 << 10,     /* constants, because the bits must not depend on the caches */
    NEAR_ELEMENTS = 1 << 17, /* an operand up to this size is taken to be in L2 */
    FAR_ELEMENTS = 1 << 21,  /* and one beyond this, in memory */
    MOST_CHUNKS = 16,
    INT8_DEPTH = 8192 /* most weights are then read from end to end, in order */
};

typedef struct choice {
    float cycles;
    bool is_swapped, uses_dot;
} choice;

static float vectors_in(const fm_kernel *kernel, int64_t count) {
    return (float)fm_align(count, kernel->unit->lanes) / (float)kernel->unit->lanes;
}

/* To give x dense rows. */
static float copy_cycles(const fm_kernel *kernel, const fm_operand *x, int64_t rows, int64_t cols) {
    int lanes = kernel->unit->lanes;
    if (fm_has_dense_rows(x, cols)) return 0;
    float elements = (float)rows * (float)cols, far = elements > NEAR_ELEMENTS ? 2 : 1;
    if (!fm_has_dense_cols(x, rows) || fm_min(rows, cols) <= 1) return 1.2F * elements;
    return 3.2F * far * (float)fm_align(rows, lanes) * vectors_in(kernel, cols);
}

/* Few rows stream a plain B, whose rows may crowd into few cache sets. From memory it comes twice
 * as fast in a few long rows at a time, which is worth passing over a small C more often. */
static int64_t depth_for_few_rows(const fm_product *p) {
    const float elements = (float)p->k * (float)p->n;
    const bool is_native = p->b.type == p->c.type;
    if (is_native && elements > 2 * FAR_ELEMENTS && p->n >= 512 && p->m <= 18)
        return p->m <= FM_ONE_PASS_ROWS ? FM_FOLLOWED_ROWS / 2 : FM_FOLLOWED_ROWS;
    if (p->m > FM_FEW_ROWS / 2) return 256;
    const bool is_far = elements > FAR_ELEMENTS && (p->m > FM_ONE_PASS_ROWS || !is_native);
    return is_far ? 128 : 256;
}

/* The depth of a block. The deeper it is, the less often C is read and written. */
static int64_t deepest_block(const fm_kernel *kernel, const fm_product *p, bool uses_dot) {
    const int64_t kc = 64 * (int64_t)kernel->unit->lanes, nr = fm_main_tiling(kernel)->nr;
    if (uses_dot) {
        bool is_in_place = fm_has_dense_rows(&p->a, p->k) && fm_has_dense_cols(&p->b, p->k);
        return (is_in_place && p->m <= 4 ? 16 : 4) * kc;
    }
    if (fm_wants_pairs(kernel, p)) return 4 * kc;
    if (p->m > 1 && p->m <= FM_FEW_ROWS && p->n > nr && fm_has_dense_rows(&p->b, p->n))
        return depth_for_few_rows(p);
    /* An A that needs packing is packed again for each block of B, so those are wide instead. */
    if (!fm_has_dense_rows(&p->a, p->k)) {
        if (p->n <= nr || (p->m <= 128 && p->n <= 128)) return 128;
        return fm_keeps_b_in_l3(kernel, p) ? kernel->kc / 2 : p->k <= 384 ? 384 : 256;
    }
    if (p->a.type != p->c.type && p->n > 128) return 256;
    if (p->n <= 32) return 4 * kc;
    if (p->n <= 64 || (p->n <= 128 && !fm_has_dense_rows(&p->c, p->n))) return 2 * kc;
    return p->n <= 256 ? kc : kernel->kc;
}

/* To read and write C through a buffer, once for each block of k. */
static float buffer_cycles(const fm_kernel *kernel, const fm_product *p, bool uses_dot) {
    float once = copy_cycles(kernel, &p->c, p->m, p->n);
    if (once == 0) return 0;
    const int64_t blocks = fm_ceil_div(p->k, deepest_block(kernel, p, uses_dot));
    return 1.5F * once * (float)(2 * blocks - (p->beta == 0));
}

/* One step of k over all the rows of a panel that is `vectors` wide. */
static float panel_cycles(const fm_tiling *t, float m, int vectors) {
    float tiles = 1 + (m - 1) / (float)t->tallest[vectors - 1];
    float loads = 1.2F * m + tiles * (float)vectors, sums = m * (float)vectors;
    float cycles = 0.5F * (loads > sums ? loads : sums);
    return cycles > FMA_LATENCY ? cycles : FMA_LATENCY;
}

static float outer_cycles(const fm_kernel *kernel, const fm_product *p) {
    const fm_tiling *t = fm_main_tiling(kernel);
    const float m = (float)p->m, k = (float)p->k;
    const int rest = (int)(p->n & (t->nr - 1));
    const float panels = (float)(p->n - rest) / (float)t->nr;
    float step = panels * panel_cycles(t, m, t->nr >> t->width_shift);
    if (rest) step += panel_cycles(t, m, ((rest - 1) >> t->width_shift) + 1);
    if (p->m == 1 || fm_wants_pairs(kernel, p)) step /= 2; /* other tiles hide the latency */
    float tiles = (1 + m / (float)t->mr) * (rest ? panels + 1 : panels);
    bool packs_a = m * k > NEAR_ELEMENTS || !fm_has_dense_cols(&p->a, p->m);
    return step * k + TILE_CYCLES * tiles + m * vectors_in(kernel, p->n) +
           (packs_a ? copy_cycles(kernel, &p->a, p->m, p->k) * (1 + (float)p->n / 512) : 0) +
           copy_cycles(kernel, &p->b, p->k, p->n) + buffer_cycles(kernel, p, false);
}

static float dot_cycles(const fm_kernel *kernel, const fm_product *p) {
    const fm_tiling *t = kernel->dot[kernel->unit->type];
    const fm_operand b = fm_transposed(&p->b);
    const float rows = (float)fm_min(p->m, t->mr), cols = (float)fm_min(p->n, t->nr);
    /* Loads often straddle lines. If even the smaller operand is beyond L1, they all go to L2. */
    const float size = (float)fm_size_of(p->c.type);
    const bool is_in_l1 = (float)fm_min(p->m, p->n) * (float)p->k * size <= L1_BYTES;
    const float load = is_in_l1 ? 0.75F : 0.3F + (float)kernel->unit->lanes * size / 36;
    float loads = load * (rows + cols), sums = 0.55F * rows * cols;
    float step = loads > sums ? loads : sums;
    if (step < FMA_LATENCY) step = FMA_LATENCY;
    float tile = step * vectors_in(kernel, p->k) + 6 * rows + TILE_CYCLES;
    /* The larger operand streams best as B: four columns at a time, each read to its end. */
    if (p->m > p->n) tile *= p->n <= 6 ? 1.4F : is_in_l1 ? 1 : 1.1F;
    return tile * (float)p->m * (float)p->n / (rows * cols) +
           copy_cycles(kernel, &p->a, p->m, p->k) + copy_cycles(kernel, &b, p->n, p->k) +
           buffer_cycles(kernel, p, true);
}

static void consider(choice *best, choice other) {
    if (other.cycles < best->cycles) *best = other;
}

static choice cheapest(const fm_kernel *kernel, const fm_product *p) {
    choice best = {outer_cycles(kernel, p), false, false};
    if (best.cycles < 1.08F * fm_peak_cycles(kernel, p)) return best;
    const fm_product swapped = fm_swapped(p);
    consider(&best, (choice){outer_cycles(kernel, &swapped), true, false});
    /* A tile converts B as it reads, but not A. */
    float a_cost = p->a.type == p->c.type ? 0 : (float)p->m * vectors_in(kernel, p->k);
    float b_cost = p->b.type == p->c.type ? 0 : (float)p->n * vectors_in(kernel, p->k);
    consider(&best, (choice){dot_cycles(kernel, p) + 2 * a_cost, false, true});
    consider(&best, (choice){dot_cycles(kernel, &swapped) + 2 * b_cost, true, true});
    return best;
}

/* A last vector that is mostly idle costs more than another plan for its few columns does. */
static int64_t columns_to_peel(const fm_kernel *kernel, const fm_product *p) {
    const int lanes = kernel->unit->lanes;
    const int64_t rest = p->n & (lanes - 1);
    if (!rest || rest > lanes / 2 || p->n < lanes || p->n > 32 * (int64_t)lanes) return 0;
    if (p->m < 2 * (int64_t)lanes) return 0;
    if ((float)p->m * (float)p->k > 4 * NEAR_ELEMENTS) return 0; /* A would be read twice */
    fm_product last = *p;
    last.n = rest;
    float in_place = 0.5F * (float)p->m * (float)p->k;
    return in_place > CALL_CYCLES && cheapest(kernel, &last).cycles + CALL_CYCLES < in_place ? rest
                                                                                             : 0;
}

static int64_t even_blocks(int64_t k, int64_t most) {
    return k <= most ? k : fm_align(fm_ceil_div(k, fm_ceil_div(k, most)), 16);
}

/* A small C gives threads too little to share, unless k is cut too. */
static int64_t chunks_of_k(const fm_product *p) {
    if (p->m > 16384 || p->n > 16384 || p->m * p->n > 16384) return 1;
    int64_t chunks = 1, least = fm_max(2 * fm_max(p->m, p->n), (1 << 16) / (p->m + p->n));
    while (chunks < MOST_CHUNKS && p->k >= 2 * chunks * fm_max(least, 768))
        chunks *= 2;
    return chunks;
}

static void cut_k(const fm_product *p, int64_t deepest, fm_arithmetic *a) {
    a->k_chunks = chunks_of_k(p);
    if (a->k_chunks > 1) {
        a->chunk_k = fm_align(fm_ceil_div(p->k, a->k_chunks), 16);
        a->k_chunks = fm_ceil_div(p->k, a->chunk_k);
    }
    a->kc = even_blocks(a->chunk_k, deepest);
}

/* The product is its own transpose, so there is no orientation to choose. */
static void choose_for_triangle(const fm_kernel *kernel, const fm_product *p, fm_arithmetic *a) {
    a->uses_dot = fm_triangle_wants_dots(kernel, p);
    if (fm_is_direct_triangle(kernel, p)) {
        a->direct = a->uses_dot ? FM_DIRECT_DOT : FM_DIRECT_OUTER, a->kc = p->k;
        return;
    }
    /* Few rows are read once for each tile, so a block of them should stay in L1. */
    const int64_t in_l1 = (int64_t)L1_BYTES / 4 * 3 / (p->n * p->c.col);
    if (a->uses_dot)
        cut_k(p, fm_max(in_l1, 64 * (int64_t)kernel->unit->lanes), a);
    else if (fm_keeps_b_in_l3(kernel, p))
        cut_k(p, kernel->kc / 2, a);
    else if (fm_is_b_ready(p))
        cut_k(p, fm_max(in_l1, p->n <= 256 ? 64 : 256), a);
    else
        cut_k(p, p->n <= 512 ? 32 * (int64_t)kernel->unit->lanes : kernel->kc, a);
}

/* One row or column, whose matrix has the kernel's type and a unit stride. The bits of narrow sums
 * depend on how the row is cut, so they serve only one panel, which never is. */
static bool choose_row_loop(const fm_kernel *kernel, const fm_product *given, fm_arithmetic *a) {
    const bool is_swapped = given->m > 1;
    const fm_product p = is_swapped ? fm_swapped(given) : *given;
    const ptrdiff_t size = fm_size_of(p.c.type);
    if (p.m > 1 || p.b.type != p.c.type || (p.b.row != size && p.b.col != size)) return false;
    const fm_row_loop loop = fm_choose_row_loop(kernel->unit, &p);
    if (loop == FM_NARROW_SUMS && p.n > fm_main_tiling(kernel)->nr) return false;
    a->is_swapped = is_swapped, a->uses_dot = loop <= FM_LONG_DOTS;
    a->uses_row_loop = true, a->row_loop = loop;
    const fm_gemv_plan cut = fm_plan_gemv(kernel->unit, &p, 1);
    const bool is_copied = a->uses_dot || p.a.type != p.c.type; /* the row of A may be */
    a->k_chunks = cut.k_chunks, a->chunk_k = cut.chunk_k;
    a->kc = is_copied ? even_blocks(cut.chunk_k, FM_DOTS_X_BYTES / size) : cut.chunk_k;
    return true;
}

void fm_choose_arithmetic(const fm_call *call, fm_arithmetic *a) {
    const fm_kernel *kernel = call->kernel;
    const fm_product *p = &call->product;
    *a = (fm_arithmetic){.kc = call->kc ? call->kc : kernel->kc, .k_chunks = 1, .chunk_k = p->k};
    if (fm_is_quantized(p->b.type)) {
        if (call->int8 && !call->kc) a->kc = even_blocks(p->k, INT8_DEPTH);
        a->kc = fm_align(a->kc, fm_block_length(p->b.type));
        return;
    }
    if (call->b_panel || !p->k) return;
    if (call->half) {
        choose_for_triangle(kernel, p, a);
        return;
    }
    if (kernel->needs_panels) {
        a->is_swapped = !fm_has_dense_rows(&p->c, p->n);
        return;
    }
    const fm_product direct = fm_is_direct_swapped(p) ? fm_swapped(p) : *p;
    if (!call->kc && (a->direct = fm_direct_route(kernel, &direct))) {
        a->is_swapped = fm_is_direct_swapped(p), a->kc = p->k;
        a->uses_row_loop = a->direct == FM_DIRECT_ROW;
        if (a->uses_row_loop) a->row_loop = fm_choose_row_loop(kernel->unit, &direct);
        a->uses_dot = a->uses_row_loop ? a->row_loop <= FM_LONG_DOTS : a->direct == FM_DIRECT_DOT;
        return;
    }
    if (!call->kc && choose_row_loop(kernel, p, a)) return;
    const choice best = cheapest(kernel, p);
    const fm_product oriented = best.is_swapped ? fm_swapped(p) : *p;
    a->is_swapped = best.is_swapped, a->uses_dot = best.uses_dot;
    a->uses_pairs = !a->uses_dot && fm_wants_pairs(kernel, &oriented);
    if (call->kc) return;
    if (!a->uses_dot) a->peeled = columns_to_peel(kernel, &oriented);
    cut_k(p, deepest_block(kernel, &oriented, a->uses_dot), a);
}
