#include "guard/kept.h"

#include "guard/block.h"
#include "guard/checksums.h"
#include "os/memory.h"

#include <math.h>
#include <stdatomic.h>

enum { GROUP = 4 * FM_STAGED_SIDE };

/* One allocation. The vectors have C's type, since they come from memory at each call, as B does.
 */
struct fm_kept_checksums {
    fm_operand weights; /* w: one row of n */
    fm_operand sums;    /* B·w, as a row of k for each group */
    fm_operand sizes; /* one row of k: the root mean square of that row of B, its columns scaled */
};

static int64_t groups_of(const fm_product *p) {
    return fm_ceil_div(p->n, GROUP);
}

static fm_operand carve_rows(fm_arena *arena, fulmen_type type, int64_t rows, int64_t cols) {
    const fm_operand layout = fm_rows_layout(type, cols);
    return fm_placed(layout, fm_carve(arena, rows, layout.row));
}

static fm_kept_checksums lay_out_kept(const fm_product *p, fm_arena *arena) {
    fm_kept_checksums kept;
    fm_carve(arena, 1, sizeof kept);
    kept.weights = carve_rows(arena, p->c.type, 1, p->n);
    kept.sums = carve_rows(arena, p->c.type, groups_of(p), p->k);
    kept.sizes = carve_rows(arena, p->c.type, 1, p->k);
    return kept;
}

/* Returns x as it was stored. */
static double store(const fm_operand *to, int64_t i, int64_t j, double x) {
    if (to->type == FULMEN_F32)
        *(float *)fm_element(to, i, j) = (float)x;
    else
        *(double *)fm_element(to, i, j) = x;
    return fm_value_at(to, i, j);
}

/* What it takes to make them. */
typedef struct making {
    const fm_inspection *in;
    fm_kept_checksums *kept;
    fm_tally ones;           /* k */
    fm_tally norms, weights; /* n each */
    fm_tally sums;           /* k for each group */
} making;

static void lay_out_making(making *job, fm_arena *arena) {
    const fm_product *p = &job->in->product;
    job->ones = fm_carve_tally(arena, p->k);
    job->norms = fm_carve_tally(arena, p->n);
    job->weights = fm_carve_tally(arena, p->n);
    job->sums = fm_carve_tally(arena, groups_of(p) * p->k);
}

/* One pass over the columns of B from `first` to `end`. */
static void weigh_columns(const fm_inspection *in, int thread, int64_t first, int64_t end,
                          fm_weighing of_rows, fm_weighing of_cols) {
    const fm_source b = fm_source_of_b(in);
    for (int64_t j = first; j < end; j += FM_STAGED_SIDE) {
        for (int64_t i = 0; i < b.rows; i += FM_STAGED_SIDE) {
            const fm_dense_block block = fm_read_block(in, thread, &b, i, j, FM_STAGED_SIDE);
            const fm_weighing across = fm_weighing_from(&of_rows, i, j);
            const fm_weighing down = fm_weighing_from(&of_cols, j, i);
            fm_weigh_block(in, &block, &across, &down, NULL);
        }
    }
}

/* A column of zeros counts as the smallest other one. A column whose norm is not finite gets a NaN
 * for its weight, so that no row ever matches. */
static void scale_weights(const making *job, int64_t first, int64_t end) {
    const double *squares = job->norms.squared;
    double least = INFINITY;
    for (int64_t j = first; j < end; j++)
        if (squares[j] > 0 && squares[j] < least) least = squares[j];
    for (int64_t j = first; j < end; j++) {
        const double square = squares[j] != 0 ? squares[j] : isfinite(least) ? least : 1;
        const double weight = isfinite(square) ? job->weights.linear[j] / sqrt(square) : NAN;
        job->weights.linear[j] = store(&job->kept->weights, 0, j, weight);
        job->weights.squared[j] = 1 / square;
    }
}

static void make_group(const void *argument, int64_t group, int thread) {
    const making *job = argument;
    const fm_product *p = &job->in->product;
    const int64_t first = group * GROUP, end = fm_min(first + GROUP, p->n);
    const fm_tally sums = fm_tally_from(job->sums, group * p->k);
    const fm_weighing nothing = {0};
    fm_clear_tally(fm_tally_from(job->norms, first), end - first);
    weigh_columns(job->in, thread, first, end, nothing, (fm_weighing){job->ones, job->norms});
    scale_weights(job, first, end);
    fm_clear_tally(sums, p->k);
    weigh_columns(job->in, thread, first, end, (fm_weighing){job->weights, sums}, nothing);
    for (int64_t s = 0; s < p->k; s++)
        store(&job->kept->sums, group, s, sums.linear[s]);
}

static void make(const making *job) {
    const fm_product *p = &job->in->product;
    for (int64_t s = 0; s < p->k; s++)
        job->ones.linear[s] = job->ones.squared[s] = 1;
    fm_draw_weights(job->weights, p->n, FM_SEED_OF_COLUMNS);
    fm_parallel_for(&job->in->team, groups_of(p), make_group, job);
    for (int64_t s = 0; s < p->k; s++) {
        double squares = 0;
        for (int64_t group = 0; group < groups_of(p); group++)
            squares += job->sums.squared[group * p->k + s];
        store(&job->kept->sizes, 0, s, sqrt(squares / (double)p->n));
    }
}

const fm_kept_checksums *fm_keep_checksums(const fm_inspection *in, fm_checksum_slot *slot) {
    making job = {.in = in};
    fm_arena lasting = {0}, passing = {0};
    lay_out_kept(&in->product, &lasting);
    lay_out_making(&job, &passing);
    job.kept = fm_allocate(lasting.bytes);
    char *scratch = job.kept ? fm_allocate(passing.bytes) : NULL;
    if (scratch) {
        *job.kept = lay_out_kept(&in->product, &(fm_arena){(char *)job.kept, 0});
        lay_out_making(&job, &(fm_arena){scratch, 0});
        make(&job);
        fm_free(scratch);
        fm_kept_checksums *empty = NULL;
        if (atomic_compare_exchange_strong(slot, &empty, job.kept)) return job.kept;
    }
    fm_free(job.kept);
    return *slot;
}

/* The dot product of row i of x, from column `first` up to `end`, with the same columns of `row`.
 */
static fm_dot dot_with(const fm_inspection *in, const fm_operand *x, int64_t i, int64_t first,
                       int64_t end, fm_operand row) {
    const fm_source source = {fm_from(x, i, 0), 1, end, false};
    const int64_t side = fm_is_staged(&source) ? FM_STAGED_SIDE : end;
    fm_dot total = {0, 0};
    for (int64_t j = first; j < end; j += side) {
        const fm_dense_block block = fm_read_block(in, 0, &source, 0, j, side);
        const fm_dot dot =
            in->unit->dot(block.x.data, fm_element(&row, 0, j), block.cols, row.type);
        total.sum += dot.sum, total.squares += dot.squares;
    }
    return total;
}

/* `size` is the root mean square of Q along the row, its columns scaled. The old C and the bias
 * have no part in the limit. Beside a small column of B they would raise it for all the others. */
static bool group_matches(const fm_inspection *in, const fm_kept_checksums *kept, int64_t i,
                          int64_t group, double size) {
    const fm_product *p = &in->product;
    const fm_operand *bias = &in->call->epilogue.bias;
    const int64_t first = group * GROUP, end = fm_min(first + GROUP, p->n);
    const fm_dot none = {0, 0}, c = dot_with(in, &p->c, i, first, end, kept->weights);
    const fm_dot old = p->beta != 0 ? dot_with(in, &in->old_c, i, first, end, kept->weights) : none;
    const fm_dot added = bias->data ? dot_with(in, bias, 0, first, end, kept->weights) : none;
    const fm_dot product = dot_with(in, &p->a, i, 0, p->k, fm_from(&kept->sums, group, 0));
    const double error = c.sum - (p->alpha * product.sum + p->beta * old.sum + added.sum);
    const double norm = sqrt(c.squares) - fabs(p->beta) * sqrt(old.squares) - sqrt(added.squares);
    return fm_is_usual_error(in, error, size, fmax(norm, 0));
}

bool fm_matches_kept(const fm_inspection *in, const fm_kept_checksums *kept) {
    const fm_product *p = &in->product;
    for (int64_t i = 0; i < p->m; i++) {
        const double size =
            fabs(p->alpha) * sqrt(dot_with(in, &p->a, i, 0, p->k, kept->sizes).squares);
        for (int64_t group = 0; group < groups_of(p); group++)
            if (!group_matches(in, kept, i, group, size)) return false;
    }
    return true;
}
