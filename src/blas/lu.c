/* P·A = L·U with partial pivoting, and solving with it. The columns are halved until they are few,
 * which leaves most of the work to gemm and trsm (Toledo, 1997). */
#include "blas/lapack.h"
#include "blas/level1.h"
#include "blas/vectors.h"

enum {
    LEAF_COLUMNS = 8,
    SCALAR_ROWS = 16, /* a corner with no more is one leaf, and too short for vector loops */
    LONGEST_SEARCH = 1 << 30
};

typedef struct factoring {
    fm_engine engine;
    fm_operand a;
    int64_t m;
    fm_pivots pivots;
    int64_t *info;
} factoring;

FM_INLINE int64_t pivot_row(fm_pivots pivots, int64_t i) {
    return (pivots.is_wide ? ((const int64_t *)pivots.data)[i] : ((const int *)pivots.data)[i]) - 1;
}

static void set_pivot_row(fm_pivots pivots, int64_t i, int64_t row) {
    if (pivots.is_wide)
        ((int64_t *)pivots.data)[i] = row + 1;
    else
        ((int *)pivots.data)[i] = (int)(row + 1);
}

/* The exchanges of `count` rows from `first` on, in steps of 1 or -1. */
typedef struct exchanges {
    fm_operand x; /* with dense columns */
    fm_pivots pivots;
    int64_t first, count, step;
} exchanges;

FM_INLINE void exchange_in_columns(const exchanges *given, int64_t j, int cols, ptrdiff_t size) {
    const exchanges x = *given;
    for (int64_t i = x.first, left = x.count; left > 0; left--, i += x.step) {
        char *row = x.x.data + i * size + j * x.x.col;
        const ptrdiff_t away = (pivot_row(x.pivots, i) - i) * size;
        FM_UNROLL for (int c = 0; c < cols; c++, row += x.x.col) {
            char own[2 * sizeof(double)], other[sizeof own];
            memcpy(own, row, (size_t)size), memcpy(other, row + away, (size_t)size);
            memcpy(row, other, (size_t)size), memcpy(row + away, own, (size_t)size);
        }
    }
}

FM_INLINE void exchange_elements(const exchanges *x, int64_t first, int64_t end, ptrdiff_t size) {
    enum { AT_ONCE = 4 };
    for (; first + AT_ONCE <= end; first += AT_ONCE)
        exchange_in_columns(x, first, AT_ONCE, size);
    for (; first < end; first++)
        exchange_in_columns(x, first, 1, size);
}

static void exchange_range(const void *job, int64_t first, int64_t end, int thread) {
    (void)thread;
    const exchanges *x = job;
    if (x->x.row == 8)
        exchange_elements(x, first, end, 8);
    else if (x->x.row == 4)
        exchange_elements(x, first, end, 4);
    else
        exchange_elements(x, first, end, 16);
}

static void exchange_rows(const fm_engine *e, const exchanges *x, int64_t cols) {
    fm_share(team_for(e, (double)x->count * (double)cols), cols, 4, 1, exchange_range, x);
}

/* Makes the exchanges of the rows [first, end) in so many columns of A from j on. */
FM_NOINLINE static void apply_pivots(const factoring *f, int64_t first, int64_t end, int64_t j,
                                     int64_t cols) {
    exchange_rows(&f->engine, &(exchanges){fm_from(&f->a, 0, j), f->pivots, first, end - first, 1},
                  cols);
}

/* Brings column j up to date with the factored ones from `first` on, just before its own turn. So
 * it is written once, and not once for each of them. */
FM_INLINE void update_column(const factoring *f, fulmen_type type, int64_t first, int64_t j,
                             bool is_short) {
    const fm_operand a = f->a;
    for (int64_t i = first + 1, end = is_short ? f->m : j; i < end; i++) {
        fm_scalar x = get(type, fm_element(&a, i, j));
        for (int64_t k = first; k < fm_min(i, j); k++)
            x = minus(
                x, times(type, get(type, fm_element(&a, i, k)), get(type, fm_element(&a, k, j))));
        put(type, fm_element(&a, i, j), x);
    }
    if (is_short) return;
    const fm_operand l = fm_from(&a, 0, first);
    const fm_matrix_vector sum = {fm_columns_of(&l, f->m, j - first, FM_BOTH_HALVES),
                                  fm_column_of(&a, first, j), fm_column_of(&a, 0, j),
                                  .alpha = real(-1)};
    f->engine.loops->add_columns(&sum, j, f->m);
}

FM_INLINE int64_t find_pivot(const factoring *f, fulmen_type type, fm_vector column, int64_t rows,
                             bool is_short) {
    if (rows > LONGEST_SEARCH)
        return fm_blas_iamax(type, rows, (fm_given_vector){column.data, 1}) - 1;
    if (!is_short) return f->engine.loops->find_largest(column, rows);
    int64_t best = 0;
    double largest = -1;
    for (int64_t i = 0; i < rows; i++) {
        const fm_scalar x = get(type, fm_vector_at(column, i));
        const double size = fabs(x.re) + fabs(x.im);
        if (isnan(size)) return i;
        best = size > largest ? i : best, largest = size > largest ? size : largest;
    }
    return best;
}

FM_INLINE void divide_by_pivot(const factoring *f, fulmen_type type, fm_scalar pivot, fm_vector x,
                               int64_t n, bool is_short) {
    const bool multiplies = has_safe_reciprocal(type, pivot);
    const fm_scalar reciprocal = multiplies ? divided(type, real(1), pivot) : pivot;
    if (multiplies && !is_short) {
        f->engine.loops->scale(x, n, reciprocal);
        return;
    }
    for (int64_t i = 0; i < n; i++) {
        const fm_scalar old = get(type, fm_vector_at(x, i));
        put(type, fm_vector_at(x, i),
            multiplies ? times(type, old, reciprocal) : divided(type, old, pivot));
    }
}

FM_INLINE void factor_leaf_as(const factoring *f, fulmen_type type, int64_t first, int64_t end) {
    const bool is_short = f->m - first <= SCALAR_ROWS;
    for (int64_t j = first; j < end; j++) {
        if (j > first) update_column(f, type, first, j, is_short);
        const fm_vector column = fm_column_of(&f->a, j, j);
        const int64_t row = j + find_pivot(f, type, column, f->m - j, is_short);
        set_pivot_row(f->pivots, j, row);
        if (row != j)
            fm_swap_vectors(type, fm_row_of(&f->a, j, first), fm_row_of(&f->a, row, first),
                            end - first);
        const fm_scalar pivot = get(type, column.data);
        if (!equals(pivot, 0))
            divide_by_pivot(f, type, pivot, fm_vector_from(column, 1), f->m - j - 1, is_short);
        else if (!*f->info)
            *f->info = j + 1;
    }
}

FM_NOINLINE static void factor_leaf(const factoring *f, int64_t first, int64_t end) {
    switch (f->a.type) {
    case FULMEN_F32: factor_leaf_as(f, FULMEN_F32, first, end); break;
    case FULMEN_F64: factor_leaf_as(f, FULMEN_F64, first, end); break;
    case FULMEN_CF32: factor_leaf_as(f, FULMEN_CF32, first, end); break;
    default: factor_leaf_as(f, FULMEN_CF64, first, end);
    }
}

/* Brings so many columns from j on up to date with the factored columns [first, end). */
FM_NOINLINE static void update_columns(const factoring *f, int64_t first, int64_t end, int64_t j,
                                       int64_t cols) {
    const fm_operand u = fm_from(&f->a, first, j);
    apply_pivots(f, first, end, j, cols);
    fm_run_triangular(&f->engine,
                      &(fm_triangular){end - first, cols, fm_from(&f->a, first, first), u,
                                       .solves = true, .is_lower = true, .is_unit = true},
                      1);
    fm_blas_call call = {.product = {f->m - end, cols, end - first, .a = fm_from(&f->a, end, first),
                                     .b = u, .c = fm_from(&f->a, end, j)}};
    fm_multiply(&f->engine, &call, real(-1), real(1));
}

/* Factors the columns [first, end), and exchanges rows only within them. */
static void factor_columns(const factoring *f, int64_t first, int64_t end) {
    if (end - first <= LEAF_COLUMNS || f->m - first <= SCALAR_ROWS) {
        factor_leaf(f, first, end);
        return;
    }
    const int64_t middle = first + fm_align((end - first) / 2, LEAF_COLUMNS);
    factor_columns(f, first, middle);
    update_columns(f, first, middle, middle, end - middle);
    factor_columns(f, middle, end);
    apply_pivots(f, middle, end, first, middle - first);
}

static int64_t factor(fulmen_type type, int64_t m, int64_t n, fm_given_matrix a, fm_pivots pivots) {
    int64_t info = 0;
    const factoring f = {engine_for(type), lapack_operand(a, type), m, pivots, &info};
    if (!m || !n) return 0;
    factor_columns(&f, 0, fm_min(m, n));
    if (n > m) update_columns(&f, 0, m, m, n - m);
    return info;
}

static void solve(fulmen_type type, int trans, int64_t n, int64_t rhs, fm_given_matrix a,
                  fm_pivots pivots, fm_given_matrix b) {
    if (!n || !rhs) return;
    const fm_engine e = engine_for(type);
    const bool turns = transposes(trans);
    fm_triangular job = {n,
                         rhs,
                         operand(a, type, COL_MAJOR, trans),
                         lapack_operand(b, type),
                         .solves = true,
                         .conjugates = conjugates(type, trans)};
    if (!turns) exchange_rows(&e, &(exchanges){job.x, pivots, 0, n, 1}, rhs);
    job.is_lower = true, job.is_unit = !turns;
    fm_run_triangular(&e, &job, 1);
    job.is_lower = false, job.is_unit = turns;
    fm_run_triangular(&e, &job, 1);
    if (turns) exchange_rows(&e, &(exchanges){job.x, pivots, n - 1, n, -1}, rhs);
}

int64_t fm_lapack_getrf(fm_routine routine, int64_t m, int64_t n, fm_given_matrix a,
                        fm_pivots pivots) {
    const fm_bound bounds[] = {{1, "m", m, 0}, {2, "n", n, 0}, {4, "lda", a.ld, fm_max(m, 1)}};
    const int64_t info = check_bounds(routine, bounds, FM_COUNT(bounds));
    return info ? info : factor(routine.type, m, n, a, pivots);
}

int64_t fm_lapack_getrs(fm_routine routine, int trans, int64_t n, int64_t rhs, fm_given_matrix a,
                        fm_pivots pivots, fm_given_matrix b) {
    const fm_bound bounds[] = {{2, "n", n, 0},
                               {3, "nrhs", rhs, 0},
                               {5, "lda", a.ld, fm_max(n, 1)},
                               {8, "ldb", b.ld, fm_max(n, 1)}};
    if (!check_trans(routine, 2, "trans", trans)) return -1;
    const int64_t info = check_bounds(routine, bounds, FM_COUNT(bounds));
    if (!info) solve(routine.type, trans, n, rhs, a, pivots, b);
    return info;
}

int64_t fm_lapack_gesv(fm_routine routine, int64_t n, int64_t rhs, fm_given_matrix a,
                       fm_pivots pivots, fm_given_matrix b) {
    const fm_bound bounds[] = {{1, "n", n, 0},
                               {2, "nrhs", rhs, 0},
                               {4, "lda", a.ld, fm_max(n, 1)},
                               {7, "ldb", b.ld, fm_max(n, 1)}};
    int64_t info = check_bounds(routine, bounds, FM_COUNT(bounds));
    if (!info) info = factor(routine.type, n, n, a, pivots);
    if (!info) solve(routine.type, NO_TRANS, n, rhs, a, pivots, b);
    return info;
}
