/* A float's magnitude, as an integer. Those are ordered as the magnitudes are, with NaNs above all,
 * and comparing them raises no flag. */
#ifndef FM_KERNEL_BODY_MAGNITUDES_H
#define FM_KERNEL_BODY_MAGNITUDES_H

#include "kernel/body/load.h"

#if ELEM_BITS == 32
typedef int32_t elem_bits;
#define MAGNITUDE_MASK INT32_MAX
#define INFINITY_BITS INT32_C(0x7f800000)
#else
typedef int64_t elem_bits;
#define MAGNITUDE_MASK INT64_MAX
#define INFINITY_BITS INT64_C(0x7ff0000000000000)
#endif

typedef elem_bits vec_bits __attribute__((vector_size(VECTOR)));

FM_INLINE vec_bits magnitude_bits(vec x) {
    return (vec_bits)x & MAGNITUDE_MASK;
}

#endif
