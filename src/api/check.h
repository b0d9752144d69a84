/* Checks of callers' arguments. Each failure records a message that names the argument. */
#ifndef FM_API_CHECK_H
#define FM_API_CHECK_H

#include "base/try.h"
#include "plan/call.h"

/* Copies a struct that starts with its size, and zeroes the fields that the caller's lacks.
 * Fields that we lack must be zero. `from` may be NULL. */
fulmen_status fm_read_struct(const char *name, void *to, size_t size, const void *from);

/* Fills such a struct, as far as both sides know it. */
fulmen_status fm_write_struct(const char *name, void *to, const void *from, size_t size);

/* Checks a view's type, sizes and strides, and its pointer if the call will follow it. */
fulmen_status fm_check_view(const char *name, const fulmen_matrix *x, bool is_accessed);

/* The view, which has passed that check, with each block as one element. */
FM_INLINE fulmen_matrix fm_in_blocks(const fulmen_matrix *view) {
    fulmen_matrix x = *view;
    if (fm_is_quantized(x.type))
        x.rows /= fm_block_length(x.type), x.col_stride /= fm_block_length(x.type);
    return x;
}

/* The same with strides in bytes. */
FM_INLINE fm_operand fm_operand_of(const fulmen_matrix *view) {
    const fulmen_matrix x = fm_in_blocks(view);
    const ptrdiff_t size = fm_size_of(x.type);
    return (fm_operand){x.data, x.rows > 1 ? x.row_stride * size : size,
                        x.cols > 1 ? x.col_stride * size : size, x.type, 0};
}

/* Checks that a batch of views is addressable, and gives its stride in bytes. */
fulmen_status fm_check_batch_stride(const char *name, const fulmen_matrix *view, int64_t count,
                                    int64_t stride, ptrdiff_t *bytes);

/* Refuses a C whose elements share addresses, within a product or across the batch. */
fulmen_status fm_check_output(const fulmen_matrix *c, int64_t batch, int64_t batch_stride);

/* Refuses an input that is seen to share memory with C. Neither is empty. */
fulmen_status fm_check_apart(const char *name, const fulmen_matrix *input, const fulmen_matrix *c);

fulmen_status fm_check_range(const char *name, int64_t value, int64_t most);

#endif
