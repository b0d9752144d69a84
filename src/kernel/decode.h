/* From a B in any form back to floats. */
#ifndef FM_KERNEL_DECODE_H
#define FM_KERNEL_DECODE_H

#include "kernel/kernel.h"

/* Copies a block of `b`, whatever its type and layout, to `to`, which has the unit's type and any
 * strides. A quantized B is read in whole blocks. */
void fm_decode_columns(const fm_vector_unit *unit, const fm_operand *to, const fm_operand *b,
                       int64_t first_row, int64_t first_col, int64_t rows, int64_t cols);

#endif
