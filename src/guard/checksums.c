#include "guard/checksums.h"

#include "guard/block.h"

#include <math.h>

enum {
    IN_PLACE_SIDE = 2 * FM_STAGED_SIDE, /* its weights and totals stay in L1 */
    ELEMENTS_PER_THREAD = 1 << 16,
    /* What rounding adds to a checksum stays below so many unit roundoffs of the line's norm,
     * unless the errors are biased. It decides only how much is recomputed. */
    USUAL_ROUNDING = 64
};

/* Sizes from 1 to 2, so that no element counts for little, and random signs, so that biased
 * rounding errors do not pile up. The generator is Knuth's MMIX. */
static void draw_weights(fm_tally weights, int64_t count, uint64_t state) {
    for (int64_t i = 0; i < count; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        const double x = (double)(int64_t)(state >> 32) * 0x1p-31 - 1;
        weights.linear[i] = x + copysign(1, x), weights.squared[i] = 1;
    }
}

static fm_lines prepare_lines(fm_arena *arena, int64_t count, int64_t steps, uint64_t seed) {
    fm_lines lines = {.count = count};
    lines.weights = fm_carve_tally(arena, count);
    lines.expected = fm_carve_tally(arena, count);
    lines.found = fm_carve_tally(arena, count);
    lines.inner = fm_carve_tally(arena, steps);
    lines.is_suspect = fm_carve(arena, count, sizeof(bool));
    if (lines.weights.linear && lines.weights.squared) draw_weights(lines.weights, count, seed);
    return lines;
}

/* The shorter side of an operand is at most the middle one of m, n and k. */
static int64_t partial_length(const fm_product *p) {
    return fm_align(fm_clamp(fm_steps_of(p), fm_min(p->m, p->n), fm_max(p->m, p->n)), 16);
}

fm_checksums fm_prepare_checksums(const fm_inspection *in, fm_arena *arena) {
    const fm_product *p = &in->product;
    fm_checksums sums;
    sums.rows = prepare_lines(arena, p->m, fm_steps_of(p), 0x243f6a8885a308d3U);
    sums.cols = prepare_lines(arena, p->n, fm_steps_of(p), 0x13198a2e03707344U);
    sums.partials = fm_carve_tally(arena, in->team.threads * partial_length(p));
    return sums;
}

/* One pass over an operand, cut into parts along its longer side. */
typedef struct pass {
    const fm_inspection *in;
    fm_source source;
    fm_weighing of_rows, of_cols;
    fm_tally partials;
    bool cuts_rows;
    int64_t part_length;
} pass;

static fm_tally partial_of(const pass *job, int64_t part) {
    return fm_tally_from(job->partials, part * partial_length(&job->in->product));
}

static fm_weighing weighing_from(const fm_weighing *w, int64_t total, int64_t weight) {
    return (fm_weighing){fm_tally_from(w->weights, weight), fm_tally_from(w->totals, total)};
}

static void weigh_part(const void *argument, int64_t part, int thread) {
    const pass *job = argument;
    fm_source source = job->source;
    fm_weighing of_rows = job->of_rows, of_cols = job->of_cols;
    fm_weighing *shared = job->cuts_rows ? &of_cols : &of_rows;
    if (part && shared->totals.linear) {
        shared->totals = partial_of(job, part);
        fm_clear_tally(shared->totals, job->cuts_rows ? source.cols : source.rows);
    }
    const int64_t side = fm_is_staged(&source) ? FM_STAGED_SIDE : IN_PLACE_SIDE;
    const int64_t first = part * job->part_length;
    int64_t *end = job->cuts_rows ? &source.rows : &source.cols;
    *end = fm_min(*end, first + job->part_length);
    for (int64_t i = job->cuts_rows ? first : 0; i < source.rows; i += side) {
        for (int64_t j = job->cuts_rows ? 0 : first; j < source.cols; j += side) {
            const fm_dense_block block = fm_read_block(job->in, thread, &source, i, j, side);
            const fm_weighing across = weighing_from(&of_rows, i, j);
            const fm_weighing down = weighing_from(&of_cols, j, i);
            fm_weigh_block(job->in, &block, &across, &down);
        }
    }
}

/* to += factor·x */
static void add_tally(fm_tally to, double factor, fm_tally x, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        to.linear[i] += factor * x.linear[i];
        to.squared[i] += factor * factor * x.squared[i];
    }
}

/* Sets the totals of `of_rows` and `of_cols` to the source's weighted row sums and column sums. */
static void weigh(const fm_inspection *in, const fm_checksums *sums, fm_source source,
                  fm_weighing of_rows, fm_weighing of_cols) {
    if (of_rows.totals.linear) fm_clear_tally(of_rows.totals, source.rows);
    if (of_cols.totals.linear) fm_clear_tally(of_cols.totals, source.cols);
    const int64_t longer = fm_max(source.rows, source.cols);
    const int64_t shorter = fm_min(source.rows, source.cols);
    const int64_t length =
        fm_max(fm_ceil_div(longer, in->team.threads), ELEMENTS_PER_THREAD / shorter);
    const pass job = {in,
                      source,
                      of_rows,
                      of_cols,
                      sums->partials,
                      source.rows == longer,
                      fm_align(length, FM_STAGED_SIDE)};
    const int64_t parts = fm_ceil_div(longer, job.part_length);
    fm_parallel_for(&in->team, parts, weigh_part, &job);
    const fm_tally shared = job.cuts_rows ? of_cols.totals : of_rows.totals;
    for (int64_t part = 1; shared.linear && part < parts; part++)
        add_tally(shared, 1, partial_of(&job, part), shorter);
}

/* Sets `found` to the checksums of an operand that has C's shape. */
static void weigh_like_c(const fm_inspection *in, const fm_checksums *sums, const fm_operand *x) {
    const fm_lines *rows = &sums->rows, *cols = &sums->cols;
    weigh(in, sums, (fm_source){*x, rows->count, cols->count, false},
          (fm_weighing){cols->weights, rows->found}, (fm_weighing){rows->weights, cols->found});
}

/* Sets `found` to the checksums of A·B. The squares come to Σ(a·b)² over each line's terms. */
static void weigh_product(const fm_inspection *in, const fm_checksums *sums) {
    const fm_lines *rows = &sums->rows, *cols = &sums->cols;
    const fm_source a = {in->product.a, in->product.m, in->product.k, false},
                    b = fm_source_of_b(in);
    const fm_weighing nothing = {0};
    weigh(in, sums, b, (fm_weighing){cols->weights, rows->inner}, nothing);
    weigh(in, sums, a, (fm_weighing){rows->inner, rows->found},
          (fm_weighing){rows->weights, cols->inner});
    weigh(in, sums, b, nothing, (fm_weighing){cols->inner, cols->found});
}

static void expect_found(const fm_checksums *sums, double factor) {
    add_tally(sums->rows.expected, factor, sums->rows.found, sums->rows.count);
    add_tally(sums->cols.expected, factor, sums->cols.found, sums->cols.count);
}

static bool mark_suspects(const fm_inspection *in, const fm_lines *lines, int64_t length) {
    const double rounding = FM_ROUNDING_WEIGHT * USUAL_ROUNDING * fm_roundoff_of(in);
    const double share = 0.5 / sqrt((double)length);
    bool has_any = false;
    for (int64_t i = 0; i < lines->count; i++) {
        const double limit = in->tolerance * (share * sqrt(lines->expected.squared[i]) +
                                              rounding * sqrt(lines->found.squared[i]));
        const double error = fabs(lines->found.linear[i] - lines->expected.linear[i]);
        lines->is_suspect[i] = !(error <= limit && isfinite(limit));
        has_any |= lines->is_suspect[i];
    }
    return has_any;
}

bool fm_find_suspects(const fm_inspection *in, const fm_checksums *sums) {
    const fm_product *p = &in->product;
    fm_clear_tally(sums->rows.expected, p->m);
    fm_clear_tally(sums->cols.expected, p->n);
    if (fm_steps_of(p)) {
        weigh_product(in, sums);
        expect_found(sums, p->alpha);
    }
    if (p->beta != 0) {
        weigh_like_c(in, sums, &in->old_c);
        expect_found(sums, p->beta);
    }
    if (in->call->epilogue.bias.data) {
        weigh_like_c(in, sums, &in->call->epilogue.bias);
        expect_found(sums, 1);
    }
    weigh_like_c(in, sums, &p->c);
    const bool has_rows = mark_suspects(in, &sums->rows, p->n);
    return mark_suspects(in, &sums->cols, p->m) || has_rows;
}
