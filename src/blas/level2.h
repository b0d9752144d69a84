/* The routines on a matrix and vectors. Each checks its arguments, and serves a whole family: with
 * a complex type, the symmetric ones are the Hermitian ones. */
#ifndef FM_BLAS_LEVEL2_H
#define FM_BLAS_LEVEL2_H

#include "blas/arguments.h"
#include "blas/engine.h"
#include "blas/vectors.h"

typedef struct fm_given_band {
    int64_t below, above;
} fm_given_band;

void fm_blas_gemv(fm_routine routine, int layout, int trans, int64_t m, int64_t n, fm_scalar alpha,
                  fm_given_matrix a, fm_given_vector x, fm_scalar beta, fm_given_vector y);
void fm_blas_gbmv(fm_routine routine, int layout, int trans, int64_t m, int64_t n,
                  fm_given_band band, fm_scalar alpha, fm_given_matrix a, fm_given_vector x,
                  fm_scalar beta, fm_given_vector y);
void fm_blas_ger(fm_routine routine, bool conjugates_y, int layout, int64_t m, int64_t n,
                 fm_scalar alpha, fm_given_vector x, fm_given_vector y, fm_given_matrix a);

/* Its value is how many more arguments a routine has than the one for a full matrix. */
typedef enum fm_storage { FM_PACKED = -1, FM_FULL = 0, FM_BANDED = 1 } fm_storage;

/* One half of a square matrix. */
typedef struct fm_given_triangle {
    fm_storage storage;
    int layout, uplo;
    int64_t n, k; /* k counts a band's diagonals beside the main one */
    fm_given_matrix a;
} fm_given_triangle;

void fm_blas_symv(fm_routine routine, const fm_given_triangle *a, fm_scalar alpha,
                  fm_given_vector x, fm_scalar beta, fm_given_vector y);
/* trsv and its kin if it solves, else trmv and its kin. */
void fm_blas_trsv(fm_routine routine, bool solves, const fm_given_triangle *a, int trans, int diag,
                  fm_given_vector x);
/* syr2 and its kin, or without y, syr and its kin. */
void fm_blas_syr2(fm_routine routine, const fm_given_triangle *a, fm_scalar alpha,
                  fm_given_vector x, const fm_given_vector *y);

/* Checks n, and k if it follows. */
FM_INLINE bool check_triangle_sizes(fm_routine routine, int position, const fm_given_triangle *t) {
    return check_least(routine, position, "n", t->n, 0) &&
           (t->storage != FM_BANDED || check_least(routine, position + 1, "k", t->k, 0));
}

/* `position` is that in the routine for a full matrix. */
FM_INLINE bool check_triangle_ld(fm_routine routine, int position, const fm_given_triangle *t) {
    return t->storage == FM_PACKED || check_least(routine, position + t->storage, "lda", t->a.ld,
                                                  t->storage == FM_BANDED ? t->k + 1 : t->n);
}

FM_INLINE fm_columns columns_of_band(fulmen_type type, fm_given_matrix a, int64_t rows,
                                     int64_t cols, fm_given_band band) {
    const ptrdiff_t size = fm_size_of(type);
    char *origin = (char *)a.data + band.above * size;
    return (fm_columns){origin, (a.ld - 1) * size, 0, rows, cols, band.below, band.above, false};
}

/* Whether its columns hold the lower half. */
FM_INLINE bool stores_lower_columns(const fm_given_triangle *t) {
    return (t->uplo == LOWER) == (t->layout == COL_MAJOR);
}

FM_INLINE fm_columns columns_of_triangle(fulmen_type type, const fm_given_triangle *t) {
    const bool is_lower = stores_lower_columns(t);
    if (t->storage == FM_BANDED)
        return columns_of_band(type, t->a, t->n, t->n,
                               (fm_given_band){is_lower ? t->k : 0, is_lower ? 0 : t->k});
    const fm_operand a = operand(t->a, type, COL_MAJOR, NO_TRANS);
    fm_columns columns = fm_columns_of(&a, t->n, t->n, is_lower ? FM_LOWER : FM_UPPER);
    if (t->storage == FM_PACKED) {
        columns.ld = is_lower ? (t->n - 1) * a.row : a.row;
        columns.is_full = false;
        columns.curve = is_lower ? -a.row : a.row;
    }
    return columns;
}

/* In place on x; it sets the job's own vectors. */
void fm_run_triangular_vector(const fm_engine *e, fm_triangular_vector *job, fm_vector x);

#endif
