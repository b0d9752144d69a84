/* y = alpha·op(A)·x + beta·y. A full real A makes a product of one row, yᵀ = xᵀ·op(A)ᵀ, for which
 * the engine has tiles. The others are swept. */
#include "blas/level2.h"

enum { ROW_GRANULE = 32 }; /* so that threads seldom share a cache line of y */

typedef struct pass {
    void (*run)(const fm_matrix_vector *, int64_t, int64_t);
    fm_matrix_vector job;
} pass;

static void run_outputs(const void *job, int64_t first, int64_t end, int thread) {
    (void)thread;
    const pass *p = job;
    p->run(&p->job, first, end);
}

FM_NOINLINE static void run_by_sweeps(fulmen_type type, const fm_columns *a, int layout, int trans,
                                      fm_scalar alpha, fm_given_vector x, fm_scalar beta,
                                      fm_given_vector y) {
    const fm_engine e = engine_for(type);
    const bool takes_dots = has_dense_rows(layout, trans);
    const int64_t outputs = takes_dots ? a->cols : a->rows, inputs = takes_dots ? a->rows : a->cols;
    pass p = {takes_dots ? e.loops->add_dots : e.loops->add_columns,
              {*a, vector(x, type, inputs), vector(y, type, outputs), alpha,
               conjugates(type, trans), false}};
    fm_apply_beta(e.loops, p.job.y, outputs, beta, type);
    if (equals(alpha, 0)) return;
    fm_vector *along = takes_dots ? &p.job.x : &p.job.y;
    const fm_dense_vector dense = take_dense(type, *along, a->rows);
    *along = dense.view;
    const double height = (double)fm_min(a->rows, a->below + a->above + 1);
    const fm_team team = team_for(&e, cycles_to_read(&e, height * (double)a->cols));
    fm_share(team, outputs, takes_dots ? FM_SWEPT_COLUMNS : ROW_GRANULE, 1, run_outputs, &p);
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
        const fm_columns columns = layout == COL_MAJOR
                                       ? fm_columns_of(&stored, m, n, FM_BOTH_HALVES)
                                       : fm_columns_of(&stored, n, m, FM_BOTH_HALVES);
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
