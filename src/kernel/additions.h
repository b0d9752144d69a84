/* The vector loops of Strassen's algorithm. Their matrices have the unit's type. */
#ifndef FM_KERNEL_ADDITIONS_H
#define FM_KERNEL_ADDITIONS_H

#include "kernel/product.h"

typedef struct fm_additions {
    /* to = x + factor·y, where `to` may be x or y. It has dense rows, and each of the others has
     * dense rows or dense columns. */
    void (*add)(const fm_operand *to, const fm_operand *x, double factor, const fm_operand *y,
                int64_t rows, int64_t cols);
    /* Whether no element of x, which has dense rows, is a NaN or exceeds `limit` in magnitude. It
     * raises no flag. */
    bool (*is_within)(const fm_operand *x, int64_t rows, int64_t cols, double limit);
} fm_additions;

#endif
