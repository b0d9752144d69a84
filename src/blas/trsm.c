/* X = alpha·T⁻¹·X and X = alpha·T·X. T is halved until it is small, which leaves most of the work
 * to gemm. A small T is copied in the one form that the tiles of kernel/body/triangular.h take, and
 * threads share the panels of X. The steps are not inlined, which keeps the recursion's frames
 * small. */
#include "blas/level2.h"
#include "blas/level3.h"

enum {
    PANEL_CACHE_BYTES = 32 << 10, /* a panel of X stays in L1 */
    LARGEST_LEAF = 256,
    NARROW_LEAF = 32, /* for an X that leaves most of a panel idle */
    MOST_BY_VECTORS = 2,
    ROWS_PER_COPY = 16,
    SPLIT_GRANULE = 16
};

FM_NOINLINE static void run_by_vectors(const fm_engine *e, const fm_triangular *job, double alpha) {
    const bool turns = job->t.row != fm_size_of(e->type);
    const fm_operand t = turns ? fm_transposed(&job->t) : job->t;
    const bool is_lower = job->is_lower != turns;
    fm_triangular_vector each = {fm_columns_of(&t, job->n, job->n, is_lower ? FM_LOWER : FM_UPPER),
                                 job->solves,
                                 is_lower,
                                 turns,
                                 job->conjugates,
                                 .is_unit = job->is_unit};
    for (int64_t j = 0; j < job->cols; j++) {
        const fm_vector x = fm_column_of(&job->x, 0, j);
        fm_apply_beta(e->loops, x, job->n, real(alpha), e->type);
        fm_run_triangular_vector(e, &each, x);
    }
}

typedef struct leaf {
    const fm_engine *engine;
    fm_triangular_panel panel; /* whose X is all of the columns */
    bool solves;
    char *scratch; /* two panels for each thread */
} leaf;

/* A panel that is ragged, or whose rows are not dense, goes through a copy. Its idle columns are
 * NaNs, which raise no flag. */
static void run_panels(const void *job, int64_t first, int64_t end, int thread) {
    const leaf *l = job;
    const fm_engine *e = l->engine;
    const ptrdiff_t size = fm_size_of(e->type), row = e->loops->panel_bytes;
    const int64_t n = l->panel.n, width = row / size;
    fm_triangular_panel panel = l->panel;
    panel.panel = l->scratch + 2 * n * row * thread;
    const fm_operand copy = {panel.panel + (l->solves ? 0 : n * row), row, size, e->type, 0};
    for (int64_t j = first; j < end; j += width) {
        const int64_t cols = fm_min(width, end - j);
        const fm_operand x = fm_from(&l->panel.x, 0, j);
        const bool copies = cols < width || x.col != size;
        if (cols < width) memset(copy.data, 0xff, (size_t)(n * row));
        if (copies) fm_copy(e->unit, &copy, &x, n, cols, false);
        panel.x = copies ? copy : x;
        (l->solves ? e->loops->solve_panel : e->loops->multiply_panel)(&panel);
        if (copies) fm_copy(e->unit, &x, &copy, n, cols, false);
    }
}

/* Returns false if a solve must divide by the diagonal, since a reciprocal would leave the range.
 */
static bool copy_lower_triangle(const fm_engine *e, const fm_triangular *job, const fm_operand *to,
                                const fm_operand *from) {
    for (int64_t i = 0; i < job->n; i += ROWS_PER_COPY) {
        const int64_t end = fm_min(i + ROWS_PER_COPY, job->n);
        const fm_operand to_rows = fm_from(to, i, 0), from_rows = fm_from(from, i, 0);
        fm_copy(e->unit, &to_rows, &from_rows, end - i, end, false);
    }
    for (int64_t i = 0; job->solves && !job->is_unit && i < job->n; i++) {
        const fm_scalar diagonal = get(e->type, fm_element(to, i, i));
        if (!has_safe_reciprocal(e->type, diagonal)) return false;
        put(e->type, fm_element(to, i, i), divided(e->type, real(1), diagonal));
    }
    return true;
}

/* Returns false, with X untouched, if the tiles cannot do it. */
FM_NOINLINE static bool try_tiles(const fm_engine *e, const fm_triangular *job, double alpha) {
    const int64_t n = job->n, panel_bytes = n * e->loops->panel_bytes;
    const double elements = (double)n * (double)job->cols;
    const fm_team team =
        team_for(e, cycles_to_multiply(e, elements * (double)n / 2) + cycles_to_read(e, elements));
    fm_operand t = job->t, x = job->x, copy = fm_rows_layout(e->type, n);
    if (!job->is_lower) { /* read backwards, an upper triangle is a lower one */
        t = (fm_operand){fm_element(&t, n - 1, n - 1), -t.row, -t.col, t.type, 0};
        x = (fm_operand){fm_element(&x, n - 1, 0), -x.row, x.col, x.type, 0};
    }
    copy.data = fulmen_private_take_workspace(n * copy.row + 2 * panel_bytes * team.threads);
    if (!copy.data) return false;
    const bool can_run = copy_lower_triangle(e, job, &copy, &t);
    const leaf l = {e,
                    {n, copy, job->conjugates, job->is_unit, alpha, x, NULL},
                    job->solves,
                    copy.data + n * copy.row};
    if (can_run)
        fm_share(team, job->cols, e->loops->panel_bytes / fm_size_of(e->type), 1, run_panels, &l);
    fulmen_private_return_workspace(copy.data);
    return can_run;
}

static int64_t largest_leaf(const fm_engine *e, int64_t cols) {
    const int row = e->loops->panel_bytes;
    if (cols < row / fm_size_of(e->type) / 2) return NARROW_LEAF;
    return fm_min(PANEL_CACHE_BYTES / row, LARGEST_LEAF);
}

static fm_triangular part_of(const fm_triangular *job, int64_t first, int64_t n) {
    fm_triangular part = *job;
    part.n = n, part.t = fm_from(&job->t, first, first), part.x = fm_from(&job->x, first, 0);
    return part;
}

/* The rows of the dependent half take a share from those of the independent one. */
FM_NOINLINE static void add_share(const fm_engine *e, const fm_triangular *job, int64_t cut,
                                  double alpha, double beta) {
    const int64_t to = job->is_lower ? cut : 0, from = job->is_lower ? 0 : cut;
    const int64_t rows = job->is_lower ? job->n - cut : cut;
    fm_blas_call call = {.product = {rows, job->cols, job->n - rows,
                                     .a = fm_from(&job->t, to, from),
                                     .b = fm_from(&job->x, from, 0), .c = fm_from(&job->x, to, 0)},
                         .structure.a.conjugates = job->conjugates};
    fm_multiply(e, &call, real(alpha), real(beta));
}

void fm_run_triangular(const fm_engine *e, const fm_triangular *job, double alpha) {
    if (!job->n || !job->cols) return;
    const bool is_leaf = job->n <= largest_leaf(e, job->cols);
    if (job->cols <= MOST_BY_VECTORS || is_leaf) {
        if (job->cols <= MOST_BY_VECTORS || !try_tiles(e, job, alpha))
            run_by_vectors(e, job, alpha);
        return;
    }
    const int64_t cut = fm_align(job->n / 2, SPLIT_GRANULE);
    const fm_triangular top = part_of(job, 0, cut), bottom = part_of(job, cut, job->n - cut);
    const fm_triangular *independent = job->is_lower ? &top : &bottom;
    const fm_triangular *dependent = job->is_lower ? &bottom : &top;
    if (job->solves) {
        fm_run_triangular(e, independent, alpha);
        add_share(e, job, cut, -1, alpha);
        fm_run_triangular(e, dependent, 1);
    } else {
        fm_run_triangular(e, dependent, alpha);
        add_share(e, job, cut, alpha, 1);
        fm_run_triangular(e, independent, alpha);
    }
}

void fm_blas_trsm(fm_routine routine, bool solves, int side, int uplo, int diag,
                  const fm_given_product *x) {
    const int64_t n = side == LEFT ? x->m : x->n;
    if (!check_layout(routine, x->layout) || !check_side(routine, 2, side) ||
        !check_uplo(routine, 3, uplo) || !check_trans(routine, 4, "transa", x->trans_a) ||
        !check_diag(routine, 5, diag) || !check_least(routine, 6, "m", x->m, 0) ||
        !check_least(routine, 7, "n", x->n, 0) || !check_least(routine, 10, "lda", x->a.ld, n) ||
        !check_ld(routine, 12, "ldb", x->b, x->layout, NO_TRANS, x->m, x->n) || !x->m || !x->n)
        return;
    const fm_engine e = engine_for(routine.type);
    /* From the right, it is the transpose of the same from the left. */
    const bool turns_t = transposes(x->trans_a) != (side == RIGHT);
    const fm_triangular job = {
        .n = n,
        .cols = side == LEFT ? x->n : x->m,
        .t = operand(x->a, e.type, x->layout, turns_t ? TRANS : NO_TRANS),
        .x = operand(x->b, e.type, x->layout, side == LEFT ? NO_TRANS : TRANS),
        .solves = solves,
        .is_lower = (uplo == LOWER) != turns_t,
        .conjugates = conjugates(e.type, x->trans_a),
        .is_unit = diag == UNIT};
    const bool scales_first = x->alpha.im != 0 || x->alpha.re == 0;
    if (scales_first) fm_scale_matrix(&e, &job.x, n, job.cols, FM_BOTH_HALVES, x->alpha);
    if (!equals(x->alpha, 0)) fm_run_triangular(&e, &job, scales_first ? 1 : x->alpha.re);
}
