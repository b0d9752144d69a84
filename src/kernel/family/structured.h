/* Complex and symmetric operands, which the packers turn into the plain real ones that tiles read.
 *
 * Complex products follow the 1m method. Rows of A and of C are read as reals, with the parts of
 * each element side by side, and B is expanded as fm_expansion says. So the driver sees a real
 * product with twice the n and twice the k. */
#ifndef FM_KERNEL_FAMILY_STRUCTURED_H
#define FM_KERNEL_FAMILY_STRUCTURED_H

#include "kernel/kernel.h"
#include "kernel/structure.h"

/* An operand as the caller gave it. */
typedef struct fm_source_matrix {
    fm_operand matrix;
    fm_reading reading;
} fm_source_matrix;

/* A kernel for one call: its packers know that call's operands. It must not be moved. */
typedef struct fm_structured_kernel {
    fm_kernel kernel;
    fm_family family;
    fm_source_matrix a, b;
    fm_expansion expansion;
} fm_structured_kernel;

/* Sets up `made` on the tiles of `base`, and returns the real product that it is to run. C has
 * dense rows. In a batch, neither operand may be symmetric. */
fm_product fm_make_structured_kernel(fm_structured_kernel *made, const fm_kernel *base,
                                     const fm_product *p, const fm_structure *structure);

/* Writes the block of `from` at (i, j) to `to`, mirrored where it is not stored. It leaves
 * reading.conjugates to the caller. */
void fm_fill_block(const fm_vector_unit *unit, const fm_operand *to, const fm_source_matrix *from,
                   int64_t i, int64_t j, int64_t rows, int64_t cols);

/* The same, expanded into a real `to` with dense rows. */
void fm_expand_block(const fm_vector_unit *unit, const fm_operand *to, const fm_source_matrix *from,
                     int64_t i, int64_t j, int64_t rows, int64_t cols, const fm_expansion *how);

/* Sets how B is expanded, and returns the real alpha that is left for the tiles. */
FM_INLINE double fm_choose_expansion(double alpha, const fm_structure *s, fm_expansion *how) {
    const bool is_real = s->alpha_im == 0;
    *how = (fm_expansion){{is_real ? 1 : alpha, s->alpha_im}, s->b.conjugates, s->a.conjugates};
    return is_real ? alpha : 1;
}

/* A complex matrix with dense rows, as a real one with twice the columns. */
FM_INLINE fm_operand fm_as_reals(const fm_operand *x) {
    const fulmen_type type = fm_real_type(x->type);
    return (fm_operand){x->data, x->row, fm_size_of(type), type, 0};
}

#endif
