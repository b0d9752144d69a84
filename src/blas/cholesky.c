/* A = L·Lᴴ, and solving with it. A is halved until it is small, which leaves most of the work to
 * herk and trsm (Gustavson, 1997). The upper half of A, transposed, is the lower half of its
 * conjugate, whose L is Uᵀ; so one algorithm serves both halves. */
#include "blas/columns.h"
#include "blas/lapack.h"

enum { LEAF_SIDE = 16 };

/* These three return the order of the first leading minor that is not positive, or else 0. */
static int64_t factor_dense_leaf(const fm_engine *e, const fm_operand *a, int64_t n) {
    for (int64_t j = 0; j < n; j++) {
        const fm_column_sum sum = {.engine = e,
                                   .a = columns_of(a, n, j, FM_BOTH_HALVES),
                                   .x = fm_row_of(a, j, 0),
                                   .y = fm_column_of(a, 0, j),
                                   .alpha = real(-1),
                                   .conjugates_x = true};
        fm_add_columns(&sum, j, n);
        char *diagonal = fm_element(a, j, j);
        const double square = get(e->type, diagonal).re;
        const bool is_positive = isgreater(square, 0);
        put(e->type, diagonal, real(is_positive ? sqrt(square) : square));
        if (!is_positive) return j + 1;
        e->loops->scale(fm_column_of(a, j + 1, j), n - j - 1, real(1 / get(e->type, diagonal).re));
    }
    return 0;
}

static void copy_lower_half(const fm_operand *to, const fm_operand *from, int64_t n) {
    for (int64_t j = 0; j < n; j++)
        fm_copy_vector(to->type, fm_column_of(to, j, j), fm_column_of(from, j, j), n - j);
}

FM_NOINLINE static int64_t factor_leaf(const fm_engine *e, const fm_operand *a, int64_t n) {
    if (fm_has_dense_cols(a, n)) return factor_dense_leaf(e, a, n);
    _Alignas(FM_CACHE_LINE) char memory[sizeof(fm_scalar) * LEAF_SIDE * LEAF_SIDE];
    const fm_operand copy = {memory, a->col, LEAF_SIDE * a->col, a->type, 0};
    copy_lower_half(&copy, a, n);
    const int64_t info = factor_dense_leaf(e, &copy, n);
    copy_lower_half(a, &copy, n);
    return info;
}

static int64_t factor(const fm_engine *e, const fm_operand *a, int64_t n) {
    if (n <= LEAF_SIDE) return factor_leaf(e, a, n);
    const int64_t top = fm_align(n / 2, LEAF_SIDE), rest = n - top;
    int64_t info = factor(e, a, top);
    if (info) return info;
    const bool is_complex = fm_is_complex(e->type);
    const fm_operand below = fm_from(a, top, 0), corner = fm_from(a, top, top);
    fm_run_triangular(e,
                      &(fm_triangular){top, rest, *a, fm_transposed(&below), .solves = true,
                                       .is_lower = true, .conjugates = is_complex},
                      1);
    fm_blas_call call = {.product = {rest, rest, top, below, fm_transposed(&below), corner},
                         .structure.b.conjugates = is_complex,
                         .half = FM_LOWER};
    fm_multiply(e, &call, real(-1), real(1));
    info = factor(e, &corner, rest);
    return info ? top + info : 0;
}

static fm_operand lower_half(fm_given_matrix a, fulmen_type type, int uplo) {
    return operand(a, type, COL_MAJOR, uplo == LOWER ? NO_TRANS : TRANS);
}

int64_t fm_lapack_potrf(fm_routine routine, int uplo, int64_t n, fm_given_matrix a) {
    const fm_bound bounds[] = {{2, "n", n, 0}, {4, "lda", a.ld, fm_max(n, 1)}};
    if (!check_uplo(routine, 2, uplo)) return -1;
    const int64_t info = check_bounds(routine, bounds, FM_COUNT(bounds));
    if (info) return info;
    const fm_engine e = engine_for(routine.type);
    const fm_operand l = lower_half(a, e.type, uplo);
    return factor(&e, &l, n);
}

int64_t fm_lapack_posv(fm_routine routine, bool factors, int uplo, int64_t n, int64_t rhs,
                       fm_given_matrix a, fm_given_matrix b) {
    const fm_bound bounds[] = {{2, "n", n, 0},
                               {3, "nrhs", rhs, 0},
                               {5, "lda", a.ld, fm_max(n, 1)},
                               {7, "ldb", b.ld, fm_max(n, 1)}};
    if (!check_uplo(routine, 2, uplo)) return -1;
    int64_t info = check_bounds(routine, bounds, FM_COUNT(bounds));
    const fm_engine e = engine_for(routine.type);
    const fm_operand l = lower_half(a, e.type, uplo);
    if (!info && factors) info = factor(&e, &l, n);
    if (info) return info;
    const bool is_complex = fm_is_complex(e.type);
    fm_triangular job = {n, rhs, l, lapack_operand(b, e.type), .solves = true};
    job.is_lower = true, job.conjugates = is_complex && uplo == UPPER;
    fm_run_triangular(&e, &job, 1);
    job.t = fm_transposed(&l), job.is_lower = false, job.conjugates = is_complex && uplo == LOWER;
    fm_run_triangular(&e, &job, 1);
    return 0;
}
