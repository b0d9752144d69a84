/* y = alpha·op(A)·x + beta·y. A full real A makes a product of one row, yᵀ = xᵀ·op(A)ᵀ, for which
 * the engine has tiles. The others are swept. */
#include "blas/level2.h"

enum { ROW_GRANULE = 32 }; /* so that threads seldom share a cache line of y */

static void add_to_rows(const void *job, int64_t first, int64_t end, int thread) {
    (void)thread;
    fm_add_columns(job, first, end);
}

/* For the transpose: each element of y takes the dot product of a column with x. */
static void add_dots(const void *job, int64_t first, int64_t end, int thread) {
    (void)thread;
    const fm_column_sum *sum = job;
    const fulmen_type type = sum->engine->type;
    const fm_columns *a = &sum->a;
    fm_sweep s;
    for (int64_t j = first; j < end; j += s.count) {
        start_sweep(&s, columns_to_sweep(a, end - j), false, sum->conjugates_a);
        sweep_rows(sum->engine, &s, a, top_of(a, j), bottom_of(a, j), j, NULL, &sum->x);
        for (int c = 0; c < s.count; c++) {
            char *y = element_of(sum->y, j + c);
            put(type, y, plus(get(type, y), times(type, sum->alpha, s.dots[c])));
        }
    }
}

FM_NOINLINE static void run_by_sweeps(fulmen_type type, const fm_columns *a, int layout, int trans,
                                      fm_scalar alpha, fm_given_vector x, fm_scalar beta,
                                      fm_given_vector y) {
    const fm_engine e = engine_for(type);
    const bool takes_dots = has_dense_rows(layout, trans);
    const int64_t outputs = takes_dots ? a->cols : a->rows, inputs = takes_dots ? a->rows : a->cols;
    fm_column_sum sum = {
        &e,   *a, vector(x, type, inputs), vector(y, type, outputs), alpha, conjugates(type, trans),
        false};
    fm_apply_beta(e.loops, sum.y, outputs, beta, type);
    if (equals(alpha, 0)) return;
    fm_vector *along = takes_dots ? &sum.x : &sum.y;
    const fm_dense_vector dense = take_dense(type, *along, a->rows);
    *along = dense.view;
    const double height = (double)fm_min(a->rows, a->below + a->above + 1);
    const fm_team team = team_for(&e, cycles_to_read(&e, height * (double)a->cols));
    if (takes_dots)
        fm_share(team, outputs, FM_SWEPT_COLUMNS, 1, add_dots, &sum);
    else
        fm_share(team, outputs, ROW_GRANULE, 1, add_to_rows, &sum);
    return_dense(&dense, !takes_dots);
}

FM_INLINE bool starts_validly(fm_routine routine, int layout, int trans, int64_t m, int64_t n) {
    return check_layout(routine, layout) && check_trans(routine, 2, "trans", trans) &&
           check_least(routine, 3, "m", m, 0) && check_least(routine, 4, "n", n, 0);
}

FM_INLINE fm_operand row_vector(fm_given_vector given, fulmen_type type, int64_t length) {
    const fm_vector x = vector(given, type, length);
    return (fm_operand){x.data, length * fm_size_of(type), x.step, type, 0};
}

/* Unlike gemm, these two leave y unscaled if A is empty. */
void fm_blas_gemv(fm_routine routine, int layout, int trans, int64_t m, int64_t n, fm_scalar alpha,
                  fm_given_matrix a, fm_given_vector x, fm_scalar beta, fm_given_vector y) {
    if (!starts_validly(routine, layout, trans, m, n) ||
        !check_ld(routine, 7, "lda", a, layout, NO_TRANS, m, n) ||
        !check_increment(routine, 9, "incx", x) || !check_increment(routine, 12, "incy", y) || !m ||
        !n)
        return;
    const fulmen_type type = routine.type;
    if (fm_is_complex(type)) {
        const fm_operand stored = operand(a, type, COL_MAJOR, NO_TRANS);
        const fm_columns columns = layout == COL_MAJOR ? columns_of(&stored, m, n, FM_BOTH_HALVES)
                                                       : columns_of(&stored, n, m, FM_BOTH_HALVES);
        run_by_sweeps(type, &columns, layout, trans, alpha, x, beta, y);
        return;
    }
    const int64_t outputs = transposes(trans) ? n : m, inputs = transposes(trans) ? m : n;
    const fm_operand matrix = operand(a, type, layout, trans);
    fulmen_private_gemv(&(fm_product){1, outputs, inputs, row_vector(x, type, inputs),
                                      fm_transposed(&matrix), row_vector(y, type, outputs),
                                      alpha.re, beta.re});
}

void fm_blas_gbmv(fm_routine routine, int layout, int trans, int64_t m, int64_t n,
                  fm_given_band band, fm_scalar alpha, fm_given_matrix a, fm_given_vector x,
                  fm_scalar beta, fm_given_vector y) {
    if (!starts_validly(routine, layout, trans, m, n) ||
        !check_least(routine, 5, "kl", band.below, 0) ||
        !check_least(routine, 6, "ku", band.above, 0) ||
        !check_least(routine, 9, "lda", a.ld, band.below + band.above + 1) ||
        !check_increment(routine, 11, "incx", x) || !check_increment(routine, 14, "incy", y) ||
        !m || !n)
        return;
    const fm_given_band turned = {band.above, band.below};
    const fm_columns columns = layout == COL_MAJOR ? columns_of_band(routine.type, a, m, n, band)
                                                   : columns_of_band(routine.type, a, n, m, turned);
    run_by_sweeps(routine.type, &columns, layout, trans, alpha, x, beta, y);
}
