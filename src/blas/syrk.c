/* One triangle of C = alpha·A·Aᵀ + beta·C, or of alpha·A·Bᵀ + alpha·B·Aᵀ + beta·C, and their
 * Hermitian forms. */
#include "blas/level3.h"

enum { MOST_JOINED_DEPTH = 128, LEAST_JOINED_SIDE = 48 };

/* A complex update is either symmetric or Hermitian, and takes only the transpose that fits. */
static bool check_update_trans(fm_routine routine, bool is_hermitian, int trans) {
    if (!fm_is_complex(routine.type)) return check_trans(routine, 3, "trans", trans);
    if (trans == NO_TRANS || trans == (is_hermitian ? CONJ_TRANS : TRANS)) return true;
    fm_refuse_flag(routine, 3, "trans", trans, is_hermitian ? "N or C" : "N or T",
                   is_hermitian ? "111 or 113" : "111 or 112");
    return false;
}

static bool is_valid(fm_routine routine, bool is_hermitian, int rank, int uplo,
                     const fm_given_product *x) {
    return check_layout(routine, x->layout) && check_uplo(routine, 2, uplo) &&
           check_update_trans(routine, is_hermitian, x->trans_a) &&
           check_least(routine, 4, "n", x->n, 0) && check_least(routine, 5, "k", x->k, 0) &&
           check_ld(routine, 8, "lda", x->a, x->layout, x->trans_a, x->n, x->k) &&
           (rank == 1 || check_ld(routine, 10, "ldb", x->b, x->layout, x->trans_a, x->n, x->k)) &&
           check_least(routine, rank == 1 ? 11 : 13, "ldc", x->c.ld, x->n);
}

/* A·Bᵀ + B·Aᵀ is [A B]·[B A]ᵀ. Where k is short, one pass over C repays copying them side by side,
 * as [A B A]. Returns whether it ran. */
static bool try_joined(const fm_engine *e, fm_blas_call call, const fm_given_product *x) {
    fm_product *p = &call.product;
    const int64_t n = p->n, k = p->k;
    if (fm_is_complex(e->type) || equals(x->alpha, 0) || !k || k > MOST_JOINED_DEPTH ||
        n < LEAST_JOINED_SIDE)
        return false;
    fm_operand joined = fm_rows_layout(e->type, n);
    joined.data = fulmen_private_take_workspace(3 * k * joined.row);
    if (!joined.data) return false;
    const fm_operand a = fm_transposed(&p->a);
    for (int part = 0; part < 3; part++) {
        const fm_operand to = fm_from(&joined, part * k, 0);
        e->unit->copy(&to, part == 1 ? &p->b : &a, k, n);
    }
    p->k = 2 * k, p->a = fm_transposed(&joined), p->b = fm_from(&joined, k, 0);
    fm_multiply(e, &call, x->alpha, x->beta);
    fulmen_private_return_workspace(joined.data);
    return true;
}

void fm_blas_syrk(fm_routine routine, bool is_hermitian, int rank, int uplo,
                  const fm_given_product *x) {
    if (!is_valid(routine, is_hermitian, rank, uplo, x) || !x->n ||
        ((equals(x->alpha, 0) || !x->k) && equals(x->beta, 1)))
        return;
    const fm_engine e = engine_for(routine.type);
    const fm_operand a = operand(x->a, e.type, x->layout, x->trans_a);
    const fm_operand b = rank == 2 ? operand(x->b, e.type, x->layout, x->trans_a) : a;
    const fm_operand c = operand(x->c, e.type, x->layout, NO_TRANS);
    fm_blas_call call = {.product = {x->n, x->n, x->k, .a = a, .b = fm_transposed(&b), .c = c},
                         .structure = {.a.conjugates = is_hermitian && x->trans_a != NO_TRANS,
                                       .b.conjugates = is_hermitian && x->trans_a == NO_TRANS},
                         .half = half_of(uplo)};
    if (rank == 2 && try_joined(&e, call, x)) return;
    fm_multiply(&e, &call, x->alpha, x->beta);
    if (rank == 2) {
        call.product.a = b, call.product.b = fm_transposed(&a);
        fm_multiply(&e, &call, conjugate_if(is_hermitian, x->alpha), real(1));
    }
    for (int64_t i = 0; is_hermitian && i < x->n; i++)
        put(e.type, fm_element(&c, i, i), real(get(e.type, fm_element(&c, i, i)).re));
}
