/* The vector loops of BLAS, beside the tiles. A unit has one set for its real type, and one for the
 * complex type that is made of it. No result depends on an address. */
#ifndef FM_KERNEL_LOOPS_H
#define FM_KERNEL_LOOPS_H

#include "kernel/columns.h"

/* X = alpha·T⁻¹·X or alpha·T·X, for a lower triangular T and an X that is one register tile wide.
 * Each column of X is computed apart from the others. */
typedef struct fm_triangular_panel {
    int64_t n;
    fm_operand t; /* with dense rows; for a solve, its diagonal holds the reciprocals */
    bool conjugates, is_unit;
    double alpha;
    fm_operand x; /* with dense rows of `panel_bytes` */
    char *panel;  /* scratch for n such rows; a solve's X may lie there */
} fm_triangular_panel;

/* How the 1m method turns a complex B into a real one of twice the rows and columns. With
 * b = factor·B(i, j), conjugated first if asked, the four reals are  re b, im b  and below them
 * -im b, re b. A row of A, read as reals, times that is a row of the complex product. */
typedef struct fm_expansion {
    fm_scalar factor;
    bool conjugates_b;
    bool conjugates_a; /* which negates the second row */
} fm_expansion;

typedef struct fm_loops {
    /* y += weight·x, and the sum of x·y. Both conjugate x first if asked. */
    void (*add_multiple)(fm_vector y, fm_vector x, int64_t n, fm_scalar weight, bool conjugates);
    fm_scalar (*dot)(fm_vector x, fm_vector y, int64_t n, bool conjugates);
    void (*scale)(fm_vector x, int64_t n, fm_scalar factor);
    /* (x, y) = (h[0]·x + h[1]·y, h[2]·x + h[3]·y) */
    void (*rotate)(fm_vector x, fm_vector y, int64_t n, const double *h);
    /* Over the real and the imaginary parts alike. */
    double (*sum_magnitudes)(fm_vector x, int64_t n);
    double (*sum_squares)(fm_vector x, int64_t n, double scale);
    /* The first element with the largest |re| + |im|, or the first NaN; 0 < n <= 2^30. */
    int64_t (*find_largest)(fm_vector x, int64_t n);

    /* The first takes a range of A's rows, and the others one of its columns. add_dots is for Aᵀ.
     */
    void (*add_columns)(const fm_matrix_vector *job, int64_t first, int64_t end);
    void (*add_dots)(const fm_matrix_vector *job, int64_t first, int64_t end);
    void (*add_symmetric)(const fm_matrix_vector *job, int64_t first, int64_t end);
    void (*update_columns)(const fm_rank_update *job, int64_t first, int64_t end);
    void (*run_triangular_vector)(const fm_triangular_vector *job, int64_t first, int64_t end);

    int panel_bytes;
    void (*solve_panel)(const fm_triangular_panel *job);
    void (*multiply_panel)(const fm_triangular_panel *job);

    /* These two are for complex types only. Any strides work for the copy. */
    void (*copy)(const fm_operand *to, const fm_operand *from, int64_t rows, int64_t cols,
                 bool conjugates);
    /* Both have dense rows, and the sizes are those of `from`, which may be the even rows of `to`.
     */
    void (*expand)(const fm_operand *to, const fm_operand *from, int64_t rows, int64_t cols,
                   const fm_expansion *how);
} fm_loops;

/* y = beta·y. With a beta of 0 it does not read y, which may hold NaNs. */
FM_INLINE void fm_apply_beta(const fm_loops *loops, fm_vector y, int64_t n, fm_scalar beta,
                             fulmen_type type) {
    const ptrdiff_t size = fm_size_of(type);
    if (beta.im != 0 || (beta.re != 0 && beta.re != 1)) {
        loops->scale(y, n, beta);
    } else if (beta.re == 0) {
        const int64_t run = y.step == size ? n : 1;
        for (int64_t i = 0; i < n; i += run)
            // NOLINTNEXTLINE(clang-analyzer-core.NonNull*): it takes a nested initializer for zeros
            memset(y.data + i * y.step, 0, (size_t)(run * size));
    }
}

#endif
