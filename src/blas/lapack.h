/* LU and Cholesky. Each routine checks its arguments, and returns LAPACK's `info`. */
#ifndef FM_BLAS_LAPACK_H
#define FM_BLAS_LAPACK_H

#include "blas/level3.h"

/* Row i was exchanged with row data[i] - 1. They have the width of the interface's integers. */
typedef struct fm_pivots {
    void *data;
    bool is_wide;
} fm_pivots;

int64_t fm_lapack_getrf(fm_routine routine, int64_t m, int64_t n, fm_given_matrix a,
                        fm_pivots pivots);
int64_t fm_lapack_getrs(fm_routine routine, int trans, int64_t n, int64_t rhs, fm_given_matrix a,
                        fm_pivots pivots, fm_given_matrix b);
int64_t fm_lapack_gesv(fm_routine routine, int64_t n, int64_t rhs, fm_given_matrix a,
                       fm_pivots pivots, fm_given_matrix b);
int64_t fm_lapack_potrf(fm_routine routine, int uplo, int64_t n, fm_given_matrix a);

/* posv if it factors, else potrs. */
int64_t fm_lapack_posv(fm_routine routine, bool factors, int uplo, int64_t n, int64_t rhs,
                       fm_given_matrix a, fm_given_matrix b);

/* An argument with a least value. Its position is LAPACK's own. */
typedef struct fm_bound {
    int position;
    const char *name;
    int64_t value, least;
} fm_bound;

/* Reports the first that is too small, and returns the `info` for it; or else 0. */
FM_INLINE int64_t check_bounds(fm_routine routine, const fm_bound *bounds, size_t count) {
    for (const fm_bound *b = bounds; b < bounds + count; b++)
        if (!check_least(routine, b->position + 1, b->name, b->value, b->least))
            return -b->position;
    return 0;
}

FM_INLINE fm_operand lapack_operand(fm_given_matrix a, fulmen_type type) {
    return operand(a, type, COL_MAJOR, NO_TRANS);
}

#endif
