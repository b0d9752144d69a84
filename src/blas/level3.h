/* The routines on matrices. Each checks its arguments. */
#ifndef FM_BLAS_LEVEL3_H
#define FM_BLAS_LEVEL3_H

#include "blas/arguments.h"
#include "blas/engine.h"

/* C = alpha·op(A)·op(B) + beta·C */
typedef struct fm_given_product {
    int layout, trans_a, trans_b;
    int64_t m, n, k;
    fm_scalar alpha;
    fm_given_matrix a, b;
    fm_scalar beta;
    fm_given_matrix c;
} fm_given_product;

/* Checks the arguments up to lda, which every kind of gemm has in the same positions. */
FM_INLINE bool starts_gemm_validly(fm_routine routine, const fm_given_product *x) {
    return check_layout(routine, x->layout) && check_trans(routine, 2, "transa", x->trans_a) &&
           check_trans(routine, 3, "transb", x->trans_b) && check_least(routine, 4, "m", x->m, 0) &&
           check_least(routine, 5, "n", x->n, 0) && check_least(routine, 6, "k", x->k, 0) &&
           check_ld(routine, 9, "lda", x->a, x->layout, x->trans_a, x->m, x->k);
}

FM_INLINE bool is_valid_gemm(fm_routine routine, const fm_given_product *x) {
    return starts_gemm_validly(routine, x) &&
           check_ld(routine, 11, "ldb", x->b, x->layout, x->trans_b, x->k, x->n) &&
           check_ld(routine, 14, "ldc", x->c, x->layout, NO_TRANS, x->m, x->n);
}

/* `inputs` is the type of A and B. */
FM_INLINE fm_product product_of(fulmen_type inputs, fulmen_type type, const fm_given_product *x) {
    return (fm_product){x->m,
                        x->n,
                        x->k,
                        operand(x->a, inputs, x->layout, x->trans_a),
                        operand(x->b, inputs, x->layout, x->trans_b),
                        operand(x->c, type, x->layout, NO_TRANS),
                        x->alpha.re,
                        x->beta.re};
}

/* Runs a checked complex gemm. */
void fm_run_complex_gemm(fulmen_type type, const fm_given_product *x);

FM_INLINE void fm_blas_gemm(fm_routine routine, const fm_given_product *x) {
    if (!is_valid_gemm(routine, x)) return;
    if (fm_is_complex(routine.type)) {
        fm_run_complex_gemm(routine.type, x);
        return;
    }
    const fm_product p = product_of(routine.type, routine.type, x);
    fulmen_private_gemm(&p);
}

/* A and B have a type of 16 bits. */
void fm_blas_mixed_gemm(fm_routine routine, fulmen_type inputs, const fm_given_product *x);

/* One triangle of a gemm whose m is n. */
void fm_blas_gemmt(fm_routine routine, int uplo, const fm_given_product *x);

typedef struct fm_given_strides {
    int64_t a, b, c, count;
} fm_given_strides;

void fm_blas_gemm_batch_strided(fm_routine routine, const fm_given_product *x, fm_given_strides s);

/* A group of a batch: `count` products that differ only in their pointers. */
typedef struct fm_given_group {
    fm_given_product product; /* with no pointers */
    int64_t count;
} fm_given_group;

typedef fm_given_group fm_group_reader(const void *arrays, int64_t index);

/* a, b and c list the pointers of all groups in turn. */
void fm_blas_gemm_batch(fm_routine routine, int layout, int64_t groups, fm_group_reader *read,
                        const void *arrays, const void *const *a, const void *const *b,
                        void *const *c);

/* The remaining routines are given as the gemm that has the same m, n and scalars. symm has no
 * transposes and no k. */
void fm_blas_symm(fm_routine routine, bool is_hermitian, int side, int uplo,
                  const fm_given_product *x);

/* syrk and herk have a rank of 1 and no B; syr2k and her2k have a rank of 2. Their trans is
 * trans_a, and they have no m. */
void fm_blas_syrk(fm_routine routine, bool is_hermitian, int rank, int uplo,
                  const fm_given_product *x);

/* trsm if it solves, else trmm. They have only trans_a, m, n, alpha, A and B. */
void fm_blas_trsm(fm_routine routine, bool solves, int side, int uplo, int diag,
                  const fm_given_product *x);

/* X = alpha·T⁻¹·X or alpha·T·X. T is n × n, and X is n × cols. Each has a unit stride. */
typedef struct fm_triangular {
    int64_t n, cols;
    fm_operand t, x;
    bool solves, is_lower, conjugates, is_unit;
} fm_triangular;

void fm_run_triangular(const fm_engine *e, const fm_triangular *job, double alpha);

#endif
