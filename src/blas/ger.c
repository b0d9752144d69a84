/* Updates of rank one and two: ger, syr, syr2 and their kin. Each column of A takes a weighted sum
 * of one or two vectors. */
#include "blas/level2.h"

typedef struct update {
    const fm_loops *loops;
    const fm_rank_update *job;
} update;

static void update_columns(const void *job, int64_t first, int64_t end, int thread) {
    (void)thread;
    const update *u = job;
    u->loops->update_columns(u->job, first, end);
}

static void run(fulmen_type type, const fm_rank_update *job, bool is_triangle) {
    const fm_engine e = engine_for(type);
    const double elements = (double)job->a.rows * (double)job->a.cols / (is_triangle ? 2 : 1);
    fm_share(team_for(&e, cycles_to_read(&e, elements)), job->a.cols, 1, is_triangle ? 8 : 1,
             update_columns, &(update){e.loops, job});
}

void fm_blas_ger(fm_routine routine, bool conjugates_y, int layout, int64_t m, int64_t n,
                 fm_scalar alpha, fm_given_vector x, fm_given_vector y, fm_given_matrix a) {
    if (!check_layout(routine, layout) || !check_least(routine, 2, "m", m, 0) ||
        !check_least(routine, 3, "n", n, 0) || !check_increment(routine, 6, "incx", x) ||
        !check_increment(routine, 8, "incy", y) ||
        !check_ld(routine, 10, "lda", a, layout, NO_TRANS, m, n) || !m || !n || equals(alpha, 0))
        return;
    const fulmen_type type = routine.type;
    const bool turns = layout == ROW_MAJOR;
    const int64_t rows = turns ? n : m, cols = turns ? m : n;
    const fm_operand stored = operand(a, type, COL_MAJOR, NO_TRANS);
    const fm_dense_vector down = take_dense(type, vector(turns ? y : x, type, rows), rows);
    const fm_rank_update u = {.a = fm_columns_of(&stored, rows, cols, FM_BOTH_HALVES),
                              .rank = 1,
                              .terms = {{alpha, down.view, vector(turns ? x : y, type, cols)}},
                              .conjugates_down = conjugates_y && turns,
                              .conjugates_across = conjugates_y && !turns};
    run(type, &u, false);
    return_dense(&down, false);
}

void fm_blas_syr2(fm_routine routine, const fm_given_triangle *a, fm_scalar alpha,
                  fm_given_vector given_x, const fm_given_vector *given_y) {
    const int64_t n = a->n;
    if (!check_layout(routine, a->layout) || !check_uplo(routine, 2, a->uplo) ||
        !check_triangle_sizes(routine, 3, a) || !check_increment(routine, 6, "incx", given_x) ||
        (given_y && !check_increment(routine, 8, "incy", *given_y)) ||
        !check_triangle_ld(routine, given_y ? 10 : 8, a) || !n || equals(alpha, 0))
        return;
    const fulmen_type type = routine.type;
    const fm_dense_vector x = take_dense(type, vector(given_x, type, n), n);
    const fm_dense_vector y = given_y ? take_dense(type, vector(*given_y, type, n), n) : x;
    /* A row-major matrix is stored as Aᵀ, which is its conjugate, and takes the conjugate update.
     */
    const bool turns = a->layout == ROW_MAJOR;
    const fm_rank_update u = {.a = columns_of_triangle(type, a),
                              .rank = given_y ? 2 : 1,
                              .terms = {{conjugate_if(turns, alpha), x.view, y.view},
                                        {conjugate_if(!turns, alpha), y.view, x.view}},
                              .conjugates_down = turns,
                              .conjugates_across = !turns,
                              .is_hermitian = fm_is_complex(type)};
    run(type, &u, true);
    if (given_y) return_dense(&y, false);
    return_dense(&x, false);
}
