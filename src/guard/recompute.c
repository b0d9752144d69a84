#include "guard/recompute.h"

#include "guard/block.h"
#include "guard/judge.h"

#include <math.h>
#include <stdatomic.h>

enum { TILE_ROWS = 64, STREAMED_SIDE = 4 * FM_STAGED_SIDE };

typedef struct search {
    const fm_inspection *in;
    fm_selection selection;
    fm_tally memory;
    int64_t side; /* of a block of B, and so the width of a tile */
    _Atomic int64_t *first_fault;
} search;

typedef struct tile {
    int64_t rows[TILE_ROWS], row_count;
    int64_t first_col, cols;
    fm_tally factors; /* a stretch of one row of A */
    fm_tally sums;    /* Σa·b and Σ(a·b)², row after row */
} tile;

/* A block that many rows use must stay in L2. One that few use is best read in long lines. */
static int64_t side_of_blocks(const fm_inspection *in) {
    const fm_source b = fm_source_of_b(in);
    const bool streams = in->product.m <= FM_ROWS_WORTH_NO_CHECKSUMS && !fm_is_staged(&b);
    return streams ? STREAMED_SIDE : FM_STAGED_SIDE;
}

static int64_t length_per_thread(const fm_product *p, int64_t side) {
    return side + fm_align(fm_min(p->m, TILE_ROWS) * fm_min(p->n, side), 16);
}

fm_tally fm_prepare_recomputing(const fm_inspection *in, fm_arena *arena) {
    return fm_carve_tally(arena,
                          in->team.threads * length_per_thread(&in->product, side_of_blocks(in)));
}

static void select_rows(const search *job, tile *t, int64_t first_row) {
    const fm_selection *s = &job->selection;
    const bool has_col = !s->cols || memchr(s->cols + t->first_col, true, (size_t)t->cols);
    for (int64_t i = first_row; i < fm_min(first_row + TILE_ROWS, job->in->product.m); i++) {
        const bool is_row = !s->rows || s->rows[i];
        if (s->needs_both ? is_row && has_col : is_row || has_col) t->rows[t->row_count++] = i;
    }
}

/* A row of A·B is the checksums of B's columns, with that row of A for weights. */
static void multiply(const search *job, const tile *t, int thread) {
    const fm_product *p = &job->in->product;
    const fm_source b = fm_source_of_b(job->in);
    const fm_weighing nothing = {0};
    fm_clear_tally(t->sums, t->row_count * t->cols);
    for (int64_t first = 0; first < fm_steps_of(p); first += job->side) {
        const fm_dense_block block =
            fm_read_block(job->in, thread, &b, first, t->first_col, job->side);
        const int64_t steps = fm_min(job->side, p->k - first);
        for (int64_t r = 0; r < t->row_count; r++) {
            for (int64_t s = 0; s < steps; s++) {
                const double a = fm_value_at(&p->a, t->rows[r], first + s);
                t->factors.linear[s] = a, t->factors.squared[s] = a * a;
            }
            const fm_weighing of_cols = {t->factors, fm_tally_from(t->sums, r * t->cols)};
            fm_weigh_block(job->in, &block, &nothing, &of_cols, NULL);
        }
    }
}

/* Whether an element is surely right. `tolerance` is the call's, less the most that recomputing in
 * double can itself be off by. */
static bool is_clear(const fm_inspection *in, int64_t i, int64_t j, fm_tally dot,
                     double tolerance) {
    const fm_product *p = &in->product;
    const double alpha = p->k ? p->alpha : 0;
    const double old = p->beta != 0 ? p->beta * fm_value_at(&in->old_c, i, j) : 0;
    const double bias = fm_bias_at(in, j);
    const double expected = alpha * *dot.linear + old + bias;
    const double norm = sqrt(alpha * alpha * *dot.squared + old * old + bias * bias);
    return isfinite(norm) && fabs(fm_value_at(&p->c, i, j) - expected) <= tolerance * norm;
}

static void search_tile(const void *argument, int64_t index, int thread) {
    const search *job = argument;
    const fm_product *p = &job->in->product;
    const int64_t across = fm_ceil_div(p->n, job->side), first_row = index / across * TILE_ROWS;
    tile t = {.first_col = index % across * job->side};
    if (*job->first_fault < first_row * p->n + t.first_col) return;
    t.cols = fm_min(job->side, p->n - t.first_col);
    t.factors = fm_tally_from(job->memory, thread * length_per_thread(p, job->side));
    t.sums = fm_tally_from(t.factors, job->side);
    select_rows(job, &t, first_row);
    if (!t.row_count) return;
    multiply(job, &t, thread);

    /* A sum of n terms errs by at most n·u·Σ|term|, and Σ|term| is at most √n times their norm. */
    const double terms = (double)p->k + 4;
    const double tolerance = job->in->tolerance - terms * sqrt(terms) * 0x1p-53;
    for (int64_t r = 0; r < t.row_count; r++) {
        for (int64_t c = 0; c < t.cols; c++) {
            const int64_t i = t.rows[r], j = t.first_col + c;
            if (is_clear(job->in, i, j, fm_tally_from(t.sums, r * t.cols + c), tolerance)) continue;
            int64_t known = *job->first_fault, place = i * p->n + j;
            if (known > place && !fm_judge(job->in, i, j).fault) continue;
            while (known > place && !atomic_compare_exchange_weak(job->first_fault, &known, place))
                continue;
            return;
        }
    }
}

int64_t fm_first_fault(const fm_inspection *in, fm_tally memory, fm_selection selection) {
    _Atomic int64_t first_fault = INT64_MAX;
    const search job = {in, selection, memory, side_of_blocks(in), &first_fault};
    const fm_product *p = &in->product;
    fm_parallel_for(&in->team, fm_ceil_div(p->m, TILE_ROWS) * fm_ceil_div(p->n, job.side),
                    search_tile, &job);
    return first_fault == INT64_MAX ? -1 : first_fault;
}
