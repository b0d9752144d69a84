#include "gemm/shared.h"

#include "os/thread.h"

#include <assert.h>

enum { UNPACKED, PACKING, PACKED };
enum { PIECE_ROWS = 48, PIECE_COLS = 192 }; /* whole cache lines of a transposed source */

static fm_operand layout_of(const fm_shared *s, int64_t k) {
    return s->is_a ? fm_a_layout(s->plan, s->lines, k) : fm_b_layout(s->plan, k, s->lines);
}

static fm_shared lay_out(const fm_plan *plan, int64_t m, int64_t n, int64_t k) {
    const bool is_a = plan->blocking.a == FM_SHARED;
    fm_shared s = {.plan = plan, .is_a = is_a, .lines = is_a ? m : n, .k = k};
    s.piece_lines = is_a ? fm_round_up(PIECE_ROWS, plan->mr) : fm_round_up(PIECE_COLS, plan->nr);
    s.pieces = fm_ceil_div(s.lines, s.piece_lines);
    const fm_operand block = layout_of(&s, fm_min(plan->summation.kc, k));
    const int64_t bytes = is_a ? fm_packed_bytes_of_a(&block, m) : fm_packed_bytes_of_b(&block, n);
    s.block_bytes = fm_align(bytes, FM_CACHE_LINE);
    return s;
}

static int64_t blocks_in(const fm_shared *s) {
    return fm_ceil_div(s->k, s->plan->summation.kc);
}

int64_t fm_shared_bytes(const fm_plan *plan) {
    if (plan->blocking.a != FM_SHARED && plan->blocking.b != FM_SHARED) return 0;
    const fm_shared s = lay_out(plan, plan->slab.m, plan->slab.n, plan->slab.k);
    return blocks_in(&s) * (s.block_bytes + s.pieces);
}

fm_shared fm_share(const fm_plan *plan, const fm_product *slab, char *memory) {
    fm_shared s = lay_out(plan, slab->m, slab->n, slab->k);
    s.source = s.is_a ? slab->a : slab->b;
    s.blocks = memory;
    s.states = (atomic_uchar *)(memory + blocks_in(&s) * s.block_bytes);
    for (int64_t i = 0, count = blocks_in(&s) * s.pieces; i < count; i++)
        atomic_init(&s.states[i], UNPACKED);
    return s;
}

/* A matrix of A's or B's shape from a line and a step on. */
static fm_operand from_line(const fm_shared *s, const fm_operand *x, int64_t line, int64_t step) {
    return s->is_a ? fm_from(x, line, step) : fm_from(x, step, line);
}

fm_operand fm_shared_from(const fm_shared *s, int64_t line, int64_t depth) {
    const int64_t kc = s->plan->summation.kc;
    const fm_operand block =
        fm_placed(layout_of(s, fm_min(kc, s->k - depth)), s->blocks + depth / kc * s->block_bytes);
    return from_line(s, &block, line, 0);
}

static atomic_uchar *state_of(const fm_shared *s, int64_t piece, int64_t depth) {
    return &s->states[depth / s->plan->summation.kc * s->pieces + piece];
}

/* Does nothing if another thread has claimed the piece. */
static void pack_piece(const fm_shared *s, int64_t piece, int64_t depth, fm_meter *meter) {
    atomic_uchar *state = state_of(s, piece, depth);
    unsigned char unpacked = UNPACKED;
    if (*state != UNPACKED || !atomic_compare_exchange_strong(state, &unpacked, PACKING)) return;
    const fm_plan *plan = s->plan;
    const int64_t start = fm_start(meter), first = piece * s->piece_lines;
    const int64_t lines = fm_min(s->piece_lines, s->lines - first);
    const int64_t k = fm_min(plan->summation.kc, s->k - depth);
    const int64_t rows = s->is_a ? lines : k, cols = s->is_a ? k : lines;
    const fm_operand to = fm_shared_from(s, first, depth),
                     from = from_line(s, &s->source, first, depth);
    const fm_family *family = plan->kernel->family;
    const fm_packer *packer = (s->is_a ? family->a : family->b)[plan->summation.method.form];
    packer->pack(plan->kernel, plan->b_type, &to, &from, rows, cols);
    atomic_store_explicit(state, PACKED, memory_order_release);
    fm_stop_copy(meter, s->is_a ? FULMEN_PART_PACK_A : FULMEN_PART_PACK_B, start, &from, rows,
                 cols);
}

fm_operand fm_use_shared(const fm_shared *s, fm_range lines, int64_t depth, fm_meter *meter) {
    assert(lines.count > 0 && lines.first + lines.count <= s->lines);
    assert(depth % s->plan->summation.kc == 0 && depth < s->k);
    const int64_t last = (lines.first + lines.count - 1) / s->piece_lines;
    for (int64_t piece = lines.first / s->piece_lines; piece <= last; piece++) {
        /* While another thread packs this piece, this one packs those that come next. */
        int64_t next = piece;
        for (unsigned turn = 1; *state_of(s, piece, depth) != PACKED; turn++) {
            if (next < s->pieces)
                pack_piece(s, next++, depth, meter);
            else
                fm_spin(turn);
        }
    }
    return fm_shared_from(s, lines.first, depth);
}
