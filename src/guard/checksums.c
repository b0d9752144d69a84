#include "guard/checksums.h"

#include "guard/block.h"

#include <math.h>

enum {
    ELEMENTS_PER_THREAD = 1 << 16,
    /* What rounding adds to a checksum stays below so many unit roundoffs of the line's norm,
     * unless the errors are biased. It decides only how much is recomputed. */
    USUAL_ROUNDING = 64,
    GROWTH_PER_LEVEL = 3 /* of that, in the worst quadrant of Strassen's algorithm */
};

/* The generator is Knuth's MMIX. */
void fm_draw_weights(fm_tally weights, int64_t count, uint64_t seed) {
    uint64_t state = seed;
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
    if (lines.weights.linear && lines.weights.squared) fm_draw_weights(lines.weights, count, seed);
    return lines;
}

/* The shorter side of an operand is at most the middle one of m, n and k. */
static int64_t partial_length(const fm_product *p) {
    return fm_align(fm_clamp(fm_steps_of(p), fm_min(p->m, p->n), fm_max(p->m, p->n)), 16);
}

fm_checksums fm_prepare_checksums(const fm_inspection *in, fm_arena *arena) {
    const fm_product *p = &in->product;
    fm_checksums sums = {0};
    sums.rows = prepare_lines(arena, p->m, fm_steps_of(p), FM_SEED_OF_ROWS);
    sums.cols = prepare_lines(arena, p->n, fm_steps_of(p), FM_SEED_OF_COLUMNS);
    sums.partials = fm_carve_tally(arena, in->team.threads * partial_length(p));
    if (p->c.type == FULMEN_F32) sums.rough = fm_carve(arena, in->team.threads, sizeof *sums.rough);
    return sums;
}

/* One pass over an operand, cut into parts along its longer side. */
typedef struct pass {
    const fm_inspection *in;
    fm_source source;
    fm_weighing of_rows, of_cols;
    const fm_checksums *sums;
    bool cuts_rows;
    int64_t part_length;
} pass;

static fm_tally partial_of(const pass *job, int64_t part) {
    return fm_tally_from(job->sums->partials, part * partial_length(&job->in->product));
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
    fm_rough_scratch *rough = job->sums->rough ? job->sums->rough + thread : NULL;
    /* A block's weights and totals stay in L1. */
    const int64_t side = fm_is_staged(&source) ? FM_STAGED_SIDE : FM_ROUGH_SIDE / (rough ? 1 : 2);
    const int64_t first = part * job->part_length;
    int64_t *end = job->cuts_rows ? &source.rows : &source.cols;
    *end = fm_min(*end, first + job->part_length);
    for (int64_t i = job->cuts_rows ? first : 0; i < source.rows; i += side) {
        for (int64_t j = job->cuts_rows ? 0 : first; j < source.cols; j += side) {
            const fm_dense_block block = fm_read_block(job->in, thread, &source, i, j, side);
            const fm_weighing across = fm_weighing_from(&of_rows, i, j);
            const fm_weighing down = fm_weighing_from(&of_cols, j, i);
            fm_weigh_block(job->in, &block, &across, &down, rough);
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
                      sums,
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
    const fm_weighing b_rows = {cols->weights, rows->inner}, b_cols = {cols->inner, cols->found};
    const fm_weighing a_rows = {rows->inner, rows->found}, a_cols = {rows->weights, cols->inner};
    /* The smaller operand is read twice. On a tie that is A, which the product read last. */
    if (rows->count <= cols->count) {
        weigh(in, sums, a, nothing, a_cols);
        weigh(in, sums, b, b_rows, b_cols);
        weigh(in, sums, a, a_rows, nothing);
    } else {
        weigh(in, sums, b, b_rows, nothing);
        weigh(in, sums, a, a_rows, a_cols);
        weigh(in, sums, b, nothing, b_cols);
    }
}

static void expect_found(const fm_checksums *sums, double factor) {
    add_tally(sums->rows.expected, factor, sums->rows.found, sums->rows.count);
    add_tally(sums->cols.expected, factor, sums->cols.found, sums->cols.count);
}

bool fm_is_usual_error(const fm_inspection *in, double error, double size, double norm) {
    double rounding = FM_ROUNDING_WEIGHT * USUAL_ROUNDING * fm_roundoff_of(in);
    for (int level = 0; level < in->author.levels; level++)
        rounding *= GROWTH_PER_LEVEL;
    const double limit = in->tolerance * (size / 2 + rounding * norm);
    return fabs(error) <= limit && isfinite(limit);
}

static bool mark_suspects(const fm_inspection *in, const fm_lines *lines, int64_t length) {
    const double share = 1 / sqrt((double)length);
    bool has_any = false;
    for (int64_t i = 0; i < lines->count; i++) {
        lines->is_suspect[i] = !fm_is_usual_error(
            in, lines->found.linear[i] - lines->expected.linear[i],
            share * sqrt(lines->expected.squared[i]), sqrt(lines->found.squared[i]));
        has_any |= lines->is_suspect[i];
    }
    return has_any;
}

static bool find_suspects(const fm_inspection *in, const fm_checksums *sums) {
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

/* Sums in f32 clear nearly every right result. Where they leave a suspect, which may only be that
 * their squares are out of range, sums in double have the last word. */
bool fm_find_suspects(const fm_inspection *in, const fm_checksums *sums) {
    if (sums->rough && !find_suspects(in, sums)) return false;
    fm_checksums in_double = *sums;
    in_double.rough = NULL;
    return find_suspects(in, &in_double);
}
