/* x = op(T)⁻¹·x and x = op(T)·x for a triangular T. They go through T a few columns at a time. A
 * sweep takes the rectangle of those columns, and scalar code the small triangle beside it. */
#include "blas/level2.h"

FM_INLINE fm_scalar entry(const fm_triangular_vector *job, fulmen_type type, int64_t i, int64_t j) {
    return conjugate_if(job->conjugates, get(type, column_from(&job->t, i, j).data));
}

FM_INLINE fm_scalar apply_diagonal(const fm_triangular_vector *job, fulmen_type type, int64_t j,
                                   fm_scalar x) {
    if (job->is_unit) return x;
    const fm_scalar diagonal = entry(job, type, j, j);
    return job->solves ? divided(type, x, diagonal) : times(type, x, diagonal);
}

/* Works on the elements of x from j on that match the sweep's columns. For a transpose it takes the
 * sweep's dot products; otherwise it gives the sweep its weights. */
FM_INLINE void run_corner(const fm_triangular_vector *job, fulmen_type type, fm_sweep *s, int count,
                          int64_t j, fm_vector x) {
    /* These go in the order of a solve, in which each depends on those before it. */
    const bool ascends = job->is_lower != job->transposes;
    fm_scalar inputs[FM_SWEPT_COLUMNS];
    FM_UNROLL for (int step = 0; step < count; step++) {
        const int c = ascends ? step : count - 1 - step;
        const fm_scalar old = get(type, element_of(x, j + c));
        fm_scalar sum = job->transposes ? s->dots[c] : real(0);
        FM_UNROLL for (int before = 0; before < step; before++) {
            const int64_t other = j + (ascends ? before : count - 1 - before);
            const fm_scalar t =
                job->transposes ? entry(job, type, other, j + c) : entry(job, type, j + c, other);
            sum = plus(sum, times(type, t, inputs[before]));
        }
        const fm_scalar result = job->solves
                                     ? apply_diagonal(job, type, j + c, plus(old, negated(sum)))
                                     : plus(apply_diagonal(job, type, j + c, old), sum);
        put(type, element_of(x, j + c), result);
        inputs[step] = job->solves ? get(type, element_of(x, j + c)) : old;
        s->weights[c] = job->solves ? negated(inputs[step]) : old;
    }
}

FM_INLINE void run(const fm_engine *e, const fm_triangular_vector *job, fulmen_type type,
                   fm_vector x) {
    const fm_columns *t = &job->t;
    /* A product goes the other way from a solve, so that it reads each element before it changes.
     */
    const bool ascends = (job->is_lower != job->transposes) == job->solves;
    fm_sweep s;
    for (int64_t left = t->cols; left > 0; left -= s.count) {
        start_sweep(&s, left >= t->most_swept ? t->most_swept : 1, job->conjugates,
                    job->conjugates);
        const int64_t j = ascends ? t->cols - left : left - s.count;
        const int64_t top = job->is_lower ? j + s.count : top_of(t, j);
        const int64_t bottom = job->is_lower ? bottom_of(t, j) : j;
        if (job->transposes) sweep_rows(e, &s, t, top, bottom, j, NULL, &x);
        if (s.count == 1)
            run_corner(job, type, &s, 1, j, x);
        else
            run_corner(job, type, &s, FM_SWEPT_COLUMNS, j, x);
        if (!job->transposes) sweep_rows(e, &s, t, top, bottom, j, &x, NULL);
    }
}

void fm_run_triangular_vector(const fm_engine *e, const fm_triangular_vector *job, fm_vector x) {
    const fm_dense_vector dense = take_dense(e->type, x, job->t.cols);
    if (e->type == FULMEN_F64)
        run(e, job, FULMEN_F64, dense.view);
    else if (e->type == FULMEN_F32)
        run(e, job, FULMEN_F32, dense.view);
    else
        run(e, job, e->type, dense.view);
    return_dense(&dense, true);
}

void fm_blas_trsv(fm_routine routine, bool solves, const fm_given_triangle *a, int trans, int diag,
                  fm_given_vector x) {
    if (!check_layout(routine, a->layout) || !check_uplo(routine, 2, a->uplo) ||
        !check_trans(routine, 3, "trans", trans) || !check_diag(routine, 4, diag) ||
        !check_triangle_sizes(routine, 5, a) || !check_triangle_ld(routine, 7, a) ||
        !check_increment(routine, 9 + a->storage, "incx", x) || !a->n)
        return;
    const fm_engine e = engine_for(routine.type);
    const fm_triangular_vector job = {.t = columns_of_triangle(e.type, a),
                                      .solves = solves,
                                      .is_lower = stores_lower_columns(a),
                                      .transposes = has_dense_rows(a->layout, trans),
                                      .conjugates = conjugates(e.type, trans),
                                      .is_unit = diag == UNIT};
    fm_run_triangular_vector(&e, &job, vector(x, e.type, a->n));
}
