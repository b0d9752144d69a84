/* Chooses the blocks of the blocked route, what to pack and what to prefetch. */
#include "plan/plan.h"

enum {
    NEAR_BLOCK = 48 << 10, /* bytes of B that few rows read soon after they are packed */
    SURELY_IN_L2 = 256 << 10,
    WIDEST_BLOCK = 8192, /* of a B that is read once; idle threads steal whole blocks */
    L1_WAYS = 6          /* that one operand may take */
};

/* What every rule below reads. */
typedef struct setting {
    const fm_call *call;
    const fm_kernel *kernel;
    const fm_tuning *tuning;
    const fm_product *p; /* with one thread's rows, and all the columns */
    fm_tile_form form;
    int64_t kc, depth; /* the latter is at most k */
    int64_t mr, nr;
    int64_t all_rows, col_parts;
    bool steals; /* idle threads take whole blocks, so there should be several */
    double l2, l3;
} setting;

static double bytes_of(const fm_operand *x, int64_t rows, int64_t cols) {
    return fm_bytes_in(x->type, rows, cols);
}

void fm_default_blocks(const fm_kernel *kernel, const fm_cpu *cpu, int64_t kc, int64_t *mc,
                       int64_t *nc) {
    const fm_tiling *t = fm_main_tiling(kernel);
    /* B's block takes half of L2. A's, and the next one that is on its way, take a fifth. */
    const int64_t lines = fm_l2_bytes(cpu) / (kc * fm_size_of(kernel->unit->type));
    const int64_t strips = fm_clamp(lines / (40 * (int64_t)t->mr), 1, 2);
    *mc = 4 * strips * t->mr;
    *nc = fm_clamp(lines / (2 * (int64_t)t->nr) * t->nr, t->nr, 4096);
    if (kernel->tuning->has_fixed_blocks) *mc = kernel->tuning->mc, *nc = kernel->tuning->nc;
}

static fm_access access_to_a(const setting *s) {
    const fm_product *p = s->p;
    if (!fm_reads_a(s->kernel, s->form, p)) return FM_PACKED;
    if (s->form == FM_DOT) { /* its vectors should not straddle lines at each use */
        const uintptr_t rows_at = (uintptr_t)p->a.data | (uintptr_t)(p->m > 1 ? p->a.row : 0);
        return rows_at % FM_CACHE_LINE == 0 || p->n < 32 ? FM_IN_PLACE : FM_PACKED;
    }
    if (fm_has_dense_rows(&p->a, p->k) || p->a.col == 0 || s->form == FM_PAIRED ||
        p->k <= FM_MAX_SHALLOW_STEPS)
        return FM_IN_PLACE;
    /* A tile uses a third of each line of a transposed A; the next tiles must find the rest. */
    const bool is_near = bytes_of(&p->a, p->m, s->depth) <= s->l2 / 4;
    const bool is_followed = p->k <= s->tuning->followed_rows && p->n <= 2 * s->nr;
    const bool stays = fm_has_dense_cols(&p->a, p->m) && (is_near || is_followed) &&
                       !fm_is_crowded(p->a.col, p->m * p->a.row, s->depth, L1_WAYS);
    return stays && p->n <= (s->depth > 128 ? 128 : 256) ? FM_IN_PLACE : FM_PACKED;
}

/* Tiles convert a B of 16 bits at each use, which only few rows can afford. */
static bool may_convert_in_tiles(const setting *s) {
    return s->p->b.type == s->p->c.type || s->p->m <= s->tuning->converted_rows;
}

/* For outer tiles that can read B. Strides and loads across lines cost a little at each use, and
 * the copy costs about four rows. */
static bool repays_packing_b(const setting *s) {
    const fm_product *p = s->p;
    const int64_t size = fm_size_of(p->b.type), few = s->tuning->few_rows;
    if (!may_convert_in_tiles(s)) return true;
    if (p->b.panel || p->m <= 2 * s->mr || p->k <= FM_MAX_SHALLOW_STEPS) return false;
    if (fm_is_crowded(p->b.row, (p->n <= few ? p->n : s->nr) * size, s->depth, L1_WAYS))
        return true;
    const bool straddles =
        ((uintptr_t)p->b.data | (uintptr_t)p->b.row) % (s->kernel->unit->lanes * size);
    const bool is_in_order = p->m <= few && p->n <= few; /* each tile reads most of a row of B */
    if (straddles && !is_in_order && p->n >= s->nr && s->depth > s->tuning->followed_rows)
        return true;
    const bool is_near = bytes_of(&p->b, s->depth, p->n) <= s->l2 / 8;
    return p->m > (is_near ? 4 : 1) * few;
}

static fm_access access_to_b(const setting *s) {
    if (!fm_reads_b(s->kernel, s->form, s->p)) return FM_PACKED;
    if (s->form == FM_DOT) return may_convert_in_tiles(s) ? FM_IN_PLACE : FM_PACKED;
    if (!repays_packing_b(s)) return FM_IN_PLACE;
    /* No strip of a triangle meets every panel, and with a short k whole strips run faster. */
    const bool has_packing_tile = s->kernel->tilings[s->form][s->p->b.type]->packing;
    return has_packing_tile && !s->call->half && s->p->k > s->tuning->short_k ? FM_PACKED_ON_USE
                                                                              : FM_PACKED;
}

/* A panel takes a few lines from each row of B, and the hardware does not fetch from one page to
 * the next. Loads that straddle two lines also wait for their misses one at a time. So tiles fetch
 * some rows down, by the ends of their vectors. They fetch to the right instead if the panel is
 * shallow, or if those rows would push each other out of L1. */
static ptrdiff_t distance_ahead(const setting *s) {
    const fm_product *p = s->p;
    const ptrdiff_t size = fm_size_of(p->b.type), panel = s->nr * size, end = FM_CACHE_LINE - 1;
    const ptrdiff_t down = s->tuning->prefetched_rows * p->b.row;
    if (s->kc <= s->tuning->followed_rows) return fm_max(panel, 256) + end;
    if (panel > FM_CACHE_LINE) return down + end;
    /* A narrow tile's steps are short, so it has to look further, and more so into memory. */
    if (p->b.row % (FM_L1_WAY / 4))
        return (bytes_of(&p->b, p->k, p->n) > s->l3 / 2 ? 4 : 2) * down + end;
    const bool goes_right = p->n * size > FM_L1_WAY / 2 && p->m <= 4 * s->mr;
    return (goes_right ? 2 * panel : 2 * down) + end;
}

/* The widest panel that one tile covers from top to bottom, or 0 for nr. */
static int one_pass_width(const fm_tiling *t, int64_t m) {
    for (int vectors = t->nr >> t->width_shift; vectors > 1; vectors--)
        if (m <= t->tallest[vectors - 1]) return m <= t->mr ? 0 : vectors << t->width_shift;
    return 0;
}

/* An unknown L1 counts as a large one. */
static bool has_l1_of(const setting *s, int64_t bytes) {
    return bytes != INT64_MAX && (!s->call->cpu->l1_bytes || s->call->cpu->l1_bytes >= bytes);
}

/* Operands that lie beyond L2 are prefetched a block ahead. */
static void choose_prefetching(const setting *s, fm_blocking *b) {
    const fm_product *p = s->p;
    const fm_tuning *tuning = s->tuning;
    const double items = s->call->batch.a ? (double)s->call->batch.count : 1;
    const double a_bytes = bytes_of(&p->a, p->m, p->k) * items;
    const double b_bytes = bytes_of(&p->b, p->k, p->n) / (double)s->col_parts;
    const double c_bytes = bytes_of(&p->c, p->m, p->n) / (double)s->col_parts;
    /* Operands that are this narrow are read in order, which the hardware follows from L3. */
    const bool is_narrow = p->n <= tuning->few_rows && fm_min(p->m, p->k) <= tuning->few_rows;
    const double near = is_narrow ? s->l3 : 3 * s->l2;
    if (p->k <= tuning->short_k || a_bytes + b_bytes + c_bytes <= near) return;
    b->fetches_a = a_bytes > s->l2 / 2;
    b->fetches_b = b_bytes > s->l2 / 2 && !fm_is_quantized(p->b.type);
    b->fetches_c = c_bytes > s->l2 / 4 && s->form != FM_DOT;
    /* The hardware follows long rows of A, even from memory. A block of B that many rows will use
     * is cheap to wait for, and would crowd L2 if it came early. */
    const bool reads_a_fast =
        s->form == FM_OUTER && p->n <= (a_bytes > 2 * s->l3 ? 32 : s->kernel->unit->lanes);
    if (bytes_of(&p->c, s->kc, 1) >= 2048 && (p->n > 128 || reads_a_fast))
        b->fetches_a &= has_l1_of(s, tuning->l1_for_long_rows);
    if (b->b != FM_IN_PLACE && p->m > 4 * (int64_t)tuning->few_rows)
        b->fetches_b &= has_l1_of(s, tuning->l1_for_reused_b);
}

/* Many rows: a block of B stays in L2, while the strips of A pass by it. */
static void hold_b(const setting *s, fm_blocking *b) {
    const fm_product *p = s->p;
    fm_default_blocks(s->kernel, s->call->cpu, s->kc, &b->mc, &b->nc);
    if (!b->fetches_a && b->a == FM_IN_PLACE && !b->buffers_c && !s->steals) b->mc *= 4;
    if (b->buffers_c) b->mc = 48, b->nc = fm_min(b->nc, 512);
    /* A transposing copy reads whole lines of 48 rows. */
    if (b->a == FM_PACKED && !fm_has_dense_rows(&p->a, p->k)) b->mc = 48;
}

/* A large A comes from far away, once for each block of B. A block that is too wide for L2 then
 * saves more than it costs, if every thread's stays in L3. */
static void hold_b_in_l3(const setting *s, const fm_plan *plan, fm_blocking *b) {
    const fm_product *p = s->p;
    const double block = (double)s->tuning->l3_block_bytes, threads = plan->split.threads;
    const int64_t most = (int64_t)(block / bytes_of(&p->c, s->kc, 1));
    const int64_t n = fm_ceil_div(p->n, s->col_parts);
    if (most <= b->nc || n <= 4 * b->nc || b->b == FM_IN_PLACE || b->buffers_c || s->call->half ||
        threads >= FM_MANY_THREADS || threads * block > s->l3 ||
        bytes_of(&p->c, s->all_rows, s->depth) <= s->l3 / 3)
        return;
    b->nc = fm_ceil_div(n, fm_ceil_div(n, most));
    b->b = FM_PACKED, b->fetches_a = b->fetches_b = false;
}

/* A B that is small enough to stay in L2 is better held there, so that C is written in order. */
static bool repays_streaming_b(const setting *s) {
    const fm_product *p = s->p;
    const int64_t few = s->tuning->few_rows;
    if (p->m > few || p->n <= (p->m > s->mr ? few : s->nr) || s->call->mc || s->call->half)
        return false;
    return p->m <= 2 * s->mr || bytes_of(&p->c, p->k, p->n) > SURELY_IN_L2;
}

/* Few rows read B once, a panel at a time. Prefetching the whole of the next panel pays only where
 * it comes from memory, and several tiles share that work. */
static void stream_b(const setting *s, fm_blocking *b) {
    const fm_product *p = s->p;
    b->by_panels = true;
    b->mc = p->m;
    b->fetches_a = b->fetches_a && p->m > 2 * s->mr;
    b->fetches_c = false;
    if (b->b == FM_PACKED) {
        b->nc = s->form == FM_DOT ? 4 * s->nr : s->nr;
        if (p->k <= s->tuning->short_k)
            b->nc = (int64_t)(NEAR_BLOCK / bytes_of(&p->c, p->k + 1, 1)), b->by_panels = false;
        return;
    }
    b->nc = fm_clamp((int64_t)(s->l2 / 4 / bytes_of(&p->c, p->m, 1)), 512, 4096);
    /* Narrower blocks would pack A more often, or shorten the rows that the hardware follows. */
    const bool packs_a_once = b->a == FM_IN_PLACE || p->k <= s->kc;
    if (s->steals && packs_a_once && s->kc > s->tuning->followed_rows) {
        const int64_t least = !p->b.panel || p->m <= s->tuning->few_rows / 2 ? 256 : s->nr;
        b->nc = fm_min(b->nc, fm_max(p->n / s->col_parts / 4, least));
    }
    /* Weights are prefetched from a smaller size on, since other layers evict them. */
    const fm_tiling *t = s->kernel->tilings[s->form][p->b.type];
    const double bytes = bytes_of(&p->b, p->k, p->n);
    const bool is_wide = p->m <= FM_MAX_WIDE_ROWS && t->wide[p->m - 1];
    const bool waits_little = is_wide || (p->m <= 2 * s->mr && p->b.type == p->c.type);
    if (p->b.panel && !waits_little)
        b->fetches_b = bytes > s->l2;
    else if (p->m <= 4 * s->mr)
        b->fetches_b = bytes > s->l3 && p->m > 2;
    if (s->form == FM_DOT) b->fetches_b &= has_l1_of(s, s->tuning->l1_for_dots);
    if (p->b.panel || s->form == FM_DOT || p->b.type != p->c.type) return;
    if ((p->m <= FM_ONE_PASS_ROWS || s->kc <= s->tuning->followed_rows)) b->fetches_b = false;
    if (!is_wide) b->b_ahead = distance_ahead(s);
    if (b->b == FM_IN_PLACE) b->panel_width = one_pass_width(t, p->m);
    if (b->panel_width && fm_tallest_tile(t, p, b->panel_width) < p->m) b->a = FM_PACKED;
}

/* A block of packed A stays in L2, while the panels of B pass by it. */
static void hold_a(const setting *s, const fm_plan *plan, fm_blocking *b) {
    const fm_product *p = s->p;
    b->a = FM_PACKED;
    const bool may_read_b = p->b.panel || p->m <= s->tuning->converted_rows;
    b->b = may_read_b && fm_reads_b(s->kernel, s->form, p) ? FM_IN_PLACE : FM_PACKED;
    b->by_panels = true;
    if (s->tuning->has_fixed_blocks) { /* a block so wide belongs in L3, where one copy serves all
                                          threads */
        b->mc = s->tuning->mc, b->nc = s->tuning->nc;
        if (b->b == FM_PACKED) b->b = FM_SHARED;
        return;
    }
    const int64_t row = fm_a_layout(plan, 1, s->kc).row;
    const int64_t most_rows = fm_max((int64_t)s->l2 / 2 / row / s->mr, 1) * s->mr;
    b->mc = fm_ceil_div(p->m, fm_ceil_div(p->m, most_rows));
    /* A block of B is read for each block of A. One that is packed here should stay in L2. */
    const bool is_read_once =
        b->b == FM_IN_PLACE && (p->m > most_rows || p->k > s->kc || p->m == 1);
    b->nc = is_read_once ? WIDEST_BLOCK : (int64_t)(s->l2 / 3 / bytes_of(&p->b, s->kc, 1)) + 1;
    /* One strip of A reads the block only once, so it pays more to pack long runs of B's rows. */
    if (b->b == FM_PACKED && p->m <= s->mr && fm_has_dense_rows(&p->b, p->n))
        b->nc = fm_max(b->nc, fm_min((int64_t)(2 * FM_MIB / bytes_of(&p->b, s->kc, 1)), 512));
    if (b->buffers_c) b->mc = fm_min(b->mc, 96), b->nc = fm_min(b->nc, 512);
}

static void choose_blocks(const fm_call *call, const fm_product *whole, fm_plan *plan) {
    fm_product part = *whole;
    part.m = fm_ceil_div(plan->slab.m, plan->split.row_parts);
    const fm_tuning *tuning = plan->kernel->tuning;
    const int64_t kc = plan->summation.kc;
    const setting s = {call,
                       plan->kernel,
                       tuning,
                       &part,
                       plan->summation.method.form,
                       kc,
                       fm_min(part.k, kc),
                       plan->mr,
                       plan->nr,
                       whole->m,
                       plan->split.col_parts,
                       plan->split.steals,
                       (double)fm_l2_bytes(call->cpu),
                       (double)fm_l3_bytes(call->cpu, 1)};
    fm_blocking *b = &plan->blocking;
    *b = (fm_blocking){.buffers_c = !fm_writes_c(s.form, &part)};
    if (tuning->holds_a) {
        hold_a(&s, plan, b);
    } else {
        b->a = access_to_a(&s), b->b = access_to_b(&s);
        choose_prefetching(&s, b);
        hold_b(&s, b);
        hold_b_in_l3(&s, plan, b);
        if (repays_streaming_b(&s)) stream_b(&s, b);
        if (b->b == FM_PACKED_ON_USE && !b->b_ahead) b->b_ahead = distance_ahead(&s);
    }
    /* Only its packer knows where such an operand lies. */
    b->fetches_a &= plan->kernel->family->a[s.form]->in_place != FM_PACKED_ONLY;
    b->fetches_b &= plan->kernel->family->b[s.form]->in_place != FM_PACKED_ONLY;
    if (call->mc) b->mc = call->mc;
    if (call->nc) b->nc = call->nc;
    b->mc = fm_round_up(fm_min(b->mc, whole->m), s.mr);
    b->nc = fm_round_up(fm_min(b->nc, whole->n), s.nr);
    if (b->by_panels && b->b == FM_PACKED_ON_USE) b->mc += s.mr; /* parts round up to whole tiles */

    /* An A that would be packed again, for another block of B or by another thread, is shared. A
     * few rows are not worth the wait, and chunks and batches already keep the threads apart. */
    const bool is_one_block = part.m <= b->mc && part.k <= kc;
    const bool is_packed_again = (whole->n > b->nc && !is_one_block) || plan->split.col_parts > 1;
    if (b->a == FM_PACKED && !tuning->has_fixed_blocks && is_packed_again &&
        whole->m > tuning->few_rows && plan->summation.k_chunks * plan->split.batch_parts == 1)
        b->a = FM_SHARED;
}

/* A slab changes the best grid, and with it each thread's blocks. */
void fm_choose_blocking(const fm_call *call, const fm_product *p, fm_plan *plan) {
    choose_blocks(call, p, plan);
    fm_choose_slab(call, p, plan);
    const int64_t parts = plan->split.row_parts * plan->split.col_parts;
    const fm_access a = plan->blocking.a;
    if (parts == 1 || (!fm_has_slabs(plan, p) && a != FM_SHARED && plan->blocking.b != FM_SHARED))
        return;
    fm_choose_grid(p, plan->split.threads, plan);
    choose_blocks(call, p, plan);
    plan->blocking.a = a; /* which the slab was sized for */
}
