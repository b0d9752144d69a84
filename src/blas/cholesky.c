/* A = L·Lᴴ, and solving with it. A is halved until it is small, which leaves most of the work to
 * herk and trsm (Gustavson, 1997). The upper half of A, transposed, is the lower half of its
 * conjugate, whose L is Uᵀ; so one algorithm serves both halves. */
#include "blas/lapack.h"

enum { LEAF_SIDE = 16 };

/* The functions that factor return the order of the first leading minor that is not positive, or
 * else 0. */
FM_INLINE int64_t factor_by_scalars(fulmen_type type, fm_operand a, int64_t n) {
    for (int64_t j = 0; j < n; j++) {
        double reciprocal = 0;
        for (int64_t i = j; i < n; i++) {
            fm_scalar x = get(type, fm_element(&a, i, j));
            for (int64_t k = 0; k < j; k++)
                x = minus(x, times(type, get(type, fm_element(&a, i, k)),
                                   conjugate_if(true, get(type, fm_element(&a, j, k)))));
            if (i > j) {
                put(type, fm_element(&a, i, j), (fm_scalar){x.re * reciprocal, x.im * reciprocal});
                continue;
            }
            const bool is_positive = isgreater(x.re, 0);
            put(type, fm_element(&a, j, j), real(is_positive ? sqrt(x.re) : x.re));
            if (!is_positive) return j + 1;
            reciprocal = 1 / sqrt(x.re);
        }
    }
    return 0;
}

static int64_t factor_leaf(const fm_operand *a, int64_t n) {
    switch (a->type) {
    case FULMEN_F32: return factor_by_scalars(FULMEN_F32, *a, n);
    case FULMEN_F64: return factor_by_scalars(FULMEN_F64, *a, n);
    case FULMEN_CF32: return factor_by_scalars(FULMEN_CF32, *a, n);
    default: return factor_by_scalars(FULMEN_CF64, *a, n);
    }
}

/* Solves for the rows below a factored corner of side `top`, and updates the rest with them. */
FM_NOINLINE static void eliminate(const fm_engine *e, const fm_operand *a, int64_t top,
                                  int64_t rest) {
    const bool is_complex = fm_is_complex(e->type);
    const fm_operand below = fm_from(a, top, 0);
    fm_run_triangular(e,
                      &(fm_triangular){top, rest, *a, fm_transposed(&below), .solves = true,
                                       .is_lower = true, .conjugates = is_complex},
                      1);
    fm_blas_call call = {.product = {rest, rest, top, .a = below, .b = fm_transposed(&below),
                                     .c = fm_from(a, top, top)},
                         .structure.b.conjugates = is_complex,
                         .half = FM_LOWER};
    fm_multiply(e, &call, real(-1), real(1));
}

static int64_t factor(const fm_engine *e, const fm_operand *a, int64_t n) {
    if (n <= LEAF_SIDE) return factor_leaf(a, n);
    const int64_t top = fm_align(n / 2, LEAF_SIDE);
    int64_t info = factor(e, a, top);
    if (info) return info;
    eliminate(e, a, top, n - top);
    const fm_operand corner = fm_from(a, top, top);
    info = factor(e, &corner, n - top);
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
