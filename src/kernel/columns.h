/* The matrices of BLAS's level 2, and the passes that a unit makes down their columns. A row-major
 * matrix is taken as the column-major one of its transpose. */
#ifndef FM_KERNEL_COLUMNS_H
#define FM_KERNEL_COLUMNS_H

#include "base/arith.h"
#include "kernel/structure.h"

/* A number of any of the four types. Loops round it to theirs, and the real ones ignore `im`. */
typedef struct fm_scalar {
    double re, im;
} fm_scalar;

/* Element i is at data + i·step bytes. A vector that is written has a step other than 0. */
typedef struct fm_vector {
    char *data;
    ptrdiff_t step;
} fm_vector;

FM_INLINE char *fm_vector_at(fm_vector x, int64_t i) {
    return x.data + i * x.step;
}

FM_INLINE fm_vector fm_vector_from(fm_vector x, int64_t i) {
    return (fm_vector){fm_vector_at(x, i), x.step};
}

FM_INLINE fm_vector fm_row_of(const fm_operand *x, int64_t i, int64_t first_col) {
    return (fm_vector){fm_element(x, i, first_col), x->col};
}

FM_INLINE fm_vector fm_column_of(const fm_operand *x, int64_t first_row, int64_t j) {
    return (fm_vector){fm_element(x, first_row, j), x->row};
}

/* One formula finds element (i, j) of a full, a banded and a packed matrix:
 *     origin + i·size + j·ld + curve·j(j - 1)/2,  in bytes.
 * Only `below` diagonals below the main one are stored, and `above` above it. */
typedef struct fm_columns {
    char *origin;
    ptrdiff_t ld, curve;
    int64_t rows, cols, below, above;
    bool is_full; /* neither banded nor packed */
} fm_columns;

/* For an operand with dense columns. */
FM_INLINE fm_columns fm_columns_of(const fm_operand *a, int64_t rows, int64_t cols, fm_half half) {
    return (fm_columns){.origin = a->data,
                        .ld = a->col,
                        .rows = rows,
                        .cols = cols,
                        .below = half == FM_UPPER ? 0 : rows,
                        .above = half == FM_LOWER ? 0 : cols,
                        .is_full = true};
}

/* Passes take so many columns at a time, if the matrix is full and the vectors are dense. A
 * range of columns that starts at a multiple of it has the bits that it has within any other. */
enum { FM_SWEPT_COLUMNS = 4 };

/* y += alpha·op(A)·x */
typedef struct fm_matrix_vector {
    fm_columns a;
    fm_vector x, y;
    fm_scalar alpha;
    bool conjugates; /* A */
    bool is_lower;   /* which half is stored, if A is symmetric */
} fm_matrix_vector;

/* y = op(T)⁻¹·x or op(T)·x. They are one vector, unless threads share a product; then x is a copy
 * of y, and each takes a range of y that leaves the groups of columns whole. Those are counted from
 * the longest column. */
typedef struct fm_triangular_vector {
    fm_columns t;
    bool solves, is_lower, transposes, conjugates, is_unit;
    fm_vector x, y;
} fm_triangular_vector;

/* A += alpha·down·acrossᵀ, for each of one or two terms. */
typedef struct fm_rank_update {
    fm_columns a;
    int rank;
    struct {
        fm_scalar alpha;
        fm_vector down, across;
    } terms[2];
    bool conjugates_down, conjugates_across;
    bool is_hermitian; /* so the diagonal becomes real */
} fm_rank_update;

#endif
