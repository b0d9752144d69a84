/* Turns the arguments of fulmen_matmul into a checked call. */
#ifndef FM_API_ARGUMENTS_H
#define FM_API_ARGUMENTS_H

#include "plan/call.h"

/* `options` come from fm_read_options. The call's C may be empty, and must then not be run. */
fulmen_status fm_check_call(double alpha, const fulmen_matrix *a, const fulmen_matrix *b,
                            double beta, const fulmen_matrix *c, const fulmen_options *options,
                            fm_call *call);

FM_INLINE bool fm_can_multiply(fulmen_type a, fulmen_type b, fulmen_type c) {
    if (b == FULMEN_S8)
        return (a == FULMEN_U8 || a == FULMEN_S8) && (c == FULMEN_S32 || c == FULMEN_F32);
    return fm_summed_as(a) == c && fm_summed_as(b) == c && c != FULMEN_S32;
}

/* The type of the kernels that options.kernel may name for this B. For integers, an f32 kernel
 * stands for its instruction set. */
FM_INLINE fulmen_type fm_named_type(fulmen_type b_type) {
    return fm_real_type(b_type) == FULMEN_F64 ? FULMEN_F64 : FULMEN_F32;
}

/* The kernel that runs when the caller names `named`. NULL, which is the reference, stays so. */
const fm_kernel *fm_running_kernel(const fm_kernel *named, fulmen_type b_type,
                                   fulmen_precision precision);

#endif
