/* The matrices of level 2, and the passes down their columns. A row-major matrix is taken as the
 * column-major one of its transpose. */
#ifndef FM_BLAS_COLUMNS_H
#define FM_BLAS_COLUMNS_H

#include "blas/engine.h"

/* One formula finds element (i, j) of a full, a banded and a packed matrix:
 *     origin + i·size + j·ld + curve·j(j - 1)/2,  in bytes.
 * Only `below` diagonals below the main one are stored, and `above` above it. */
typedef struct fm_columns {
    char *origin;
    ptrdiff_t size, ld, curve;
    int64_t rows, cols, below, above;
    int most_swept; /* columns at a time: 1 for a band, in which each has other rows */
} fm_columns;

FM_INLINE fm_vector column_from(const fm_columns *a, int64_t i, int64_t j) {
    return (fm_vector){a->origin + i * a->size + j * a->ld + a->curve * (j * (j - 1) >> 1),
                       a->size};
}

/* The stored rows of column j are those from its top up to its bottom, which is past the last. */
FM_INLINE int64_t top_of(const fm_columns *a, int64_t j) {
    return fm_max(j - a->above, 0);
}

FM_INLINE int64_t bottom_of(const fm_columns *a, int64_t j) {
    return fm_min(j + a->below + 1, a->rows);
}

/* For an operand with dense columns. */
FM_INLINE fm_columns columns_of(const fm_operand *a, int64_t rows, int64_t cols, fm_half half) {
    return (fm_columns){.origin = a->data,
                        .size = fm_size_of(a->type),
                        .ld = a->col,
                        .rows = rows,
                        .cols = cols,
                        .below = half == FM_UPPER ? 0 : rows,
                        .above = half == FM_LOWER ? 0 : cols,
                        .most_swept = FM_SWEPT_COLUMNS};
}

/* How many columns the next sweep takes, of so many that are left. */
FM_INLINE int columns_to_sweep(const fm_columns *a, int64_t left) {
    return left >= a->most_swept ? a->most_swept : left >= 2 ? 2 : 1;
}

/* Sets all but the rows, the columns and their weights. An initializer would clear those too, which
 * takes as long as a short sweep. */
FM_INLINE void start_sweep(fm_sweep *s, int count, bool conjugates_y, bool conjugates_x) {
    s->count = count, s->conjugates_y = conjugates_y, s->conjugates_x = conjugates_x;
    s->x = s->y = (fm_vector){NULL, 0};
}

/* Sweeps the rows [top, bottom) of the columns from j on. x and y may be NULL. */
FM_INLINE void sweep_rows(const fm_engine *e, fm_sweep *s, const fm_columns *a, int64_t top,
                          int64_t bottom, int64_t j, const fm_vector *y, const fm_vector *x) {
    if (bottom <= top) {
        for (int c = 0; c < s->count; c++)
            s->dots[c] = real(0);
        return;
    }
    s->rows = bottom - top;
    for (int c = 0; c < s->count; c++)
        s->columns[c] = column_from(a, top, j + c);
    if (y) s->y = fm_vector_from(*y, top);
    if (x) s->x = fm_vector_from(*x, top);
    e->loops->sweep(s);
}

/* y += weight·x */
FM_INLINE void add_multiple(const fm_engine *e, fm_vector y, fm_scalar weight, fm_vector x,
                            int64_t n) {
    fm_sweep s;
    start_sweep(&s, 1, false, false);
    s.rows = n, s.y = y, s.columns[0] = x, s.weights[0] = weight;
    e->loops->sweep(&s);
}

FM_INLINE fm_scalar dot_product(const fm_engine *e, fm_vector x, bool conjugates_x, fm_vector y,
                                int64_t n) {
    fm_sweep s;
    start_sweep(&s, 1, false, conjugates_x);
    s.rows = n, s.x = y, s.columns[0] = x;
    e->loops->sweep(&s);
    return s.dots[0];
}

/* What an update of y adds: alpha·A·x, with A or x conjugated if asked. */
typedef struct fm_column_sum {
    const fm_engine *engine;
    fm_columns a;
    fm_vector x, y;
    fm_scalar alpha;
    bool conjugates_a, conjugates_x;
} fm_column_sum;

/* Makes that update to the rows [first, end) of y, on this thread. */
void fm_add_columns(const fm_column_sum *sum, int64_t first, int64_t end);

void fm_copy_vector(fulmen_type type, fm_vector to, fm_vector from, int64_t n);
void fm_swap_vectors(fulmen_type type, fm_vector x, fm_vector y, int64_t n);

/* A sweep is many times faster along a dense vector, so a strided one is used through a copy. A
 * short one is not, nor any if memory cannot be had. */
typedef struct fm_dense_vector {
    fm_vector view, home;
    int64_t n;
    fulmen_type type;
} fm_dense_vector;

FM_INLINE fm_dense_vector take_dense(fulmen_type type, fm_vector x, int64_t n) {
    enum { SHORTEST = 4 };
    fm_dense_vector d = {x, x, n, type};
    const ptrdiff_t size = fm_size_of(type);
    char *copy = x.step != size && n >= SHORTEST ? fulmen_private_take_workspace(n * size) : NULL;
    if (copy) d.view = (fm_vector){copy, size}, fm_copy_vector(type, d.view, x, n);
    return d;
}

FM_INLINE void return_dense(const fm_dense_vector *d, bool is_changed) {
    if (d->view.data == d->home.data) return;
    if (is_changed) fm_copy_vector(d->type, d->home, d->view, d->n);
    fulmen_private_return_workspace(d->view.data);
}

#endif
