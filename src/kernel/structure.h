/* What BLAS can say of a product beyond its operands' strides. All zeros says nothing. */
#ifndef FM_KERNEL_STRUCTURE_H
#define FM_KERNEL_STRUCTURE_H

#include "kernel/product.h"

typedef enum fm_half { FM_BOTH_HALVES, FM_LOWER, FM_UPPER } fm_half;

FM_INLINE fm_half fm_other_half(fm_half half) {
    return half == FM_LOWER ? FM_UPPER : half ? FM_LOWER : half;
}

/* How the values of an operand follow from its memory. */
typedef struct fm_reading {
    fm_half stored;    /* of a symmetric matrix: the other half mirrors it, and is never read */
    bool is_hermitian; /* the mirror conjugates, and the diagonal counts as real */
    bool conjugates;   /* all of it, after that */
} fm_reading;

typedef struct fm_structure {
    fm_reading a, b;
    double alpha_im; /* the imaginary part of alpha; beta is always real */
} fm_structure;

/* For Cᵀ = Bᵀ·Aᵀ. */
FM_INLINE fm_structure fm_swapped_structure(fm_structure s) {
    s.a.stored = fm_other_half(s.a.stored), s.b.stored = fm_other_half(s.b.stored);
    return (fm_structure){s.b, s.a, s.alpha_im};
}

#endif
