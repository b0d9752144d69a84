/* C = alpha·A·B + beta·C or alpha·B·A + beta·C, where one half of A is stored. The packers mirror
 * it. */
#include "blas/level3.h"

void fm_blas_symm(fm_routine routine, bool is_hermitian, int side, int uplo,
                  const fm_given_product *x) {
    const int64_t k = side == LEFT ? x->m : x->n;
    if (!check_layout(routine, x->layout) || !check_side(routine, 2, side) ||
        !check_uplo(routine, 3, uplo) || !check_least(routine, 4, "m", x->m, 0) ||
        !check_least(routine, 5, "n", x->n, 0) || !check_least(routine, 8, "lda", x->a.ld, k) ||
        !check_ld(routine, 10, "ldb", x->b, x->layout, NO_TRANS, x->m, x->n) ||
        !check_ld(routine, 13, "ldc", x->c, x->layout, NO_TRANS, x->m, x->n))
        return;
    const fm_engine e = engine_for(routine.type);
    const fm_operand a = operand(x->a, e.type, x->layout, NO_TRANS);
    const fm_operand b = operand(x->b, e.type, x->layout, NO_TRANS);
    fm_blas_call call = {.product = {x->m, x->n, k, .a = side == LEFT ? a : b,
                                     .b = side == LEFT ? b : a,
                                     .c = operand(x->c, e.type, x->layout, NO_TRANS)}};
    fm_reading *symmetric = side == LEFT ? &call.structure.a : &call.structure.b;
    *symmetric = (fm_reading){.stored = half_of(uplo), .is_hermitian = is_hermitian};
    fm_multiply(&e, &call, x->alpha, x->beta);
}
