/* Element types, and views of matrices in the caller's memory. */
#ifndef FULMEN_MATRIX_H
#define FULMEN_MATRIX_H

#include <stdint.h>

typedef enum fulmen_type {
    FULMEN_F32 = 0,
    FULMEN_F64 = 1,
    FULMEN_F16 = 2,  /* IEEE 754 binary16 */
    FULMEN_BF16 = 3, /* the upper half of an f32 */
    /* GGUF's quantized types, in blocks of 32 elements, or 256 for the K types and IQ4_XS. */
    FULMEN_Q4_0 = 4,
    FULMEN_Q4_1 = 5,
    FULMEN_Q5_0 = 6,
    FULMEN_Q5_1 = 7,
    FULMEN_Q8_0 = 8,
    FULMEN_Q2_K = 9,
    FULMEN_Q3_K = 10,
    FULMEN_Q4_K = 11,
    FULMEN_Q5_K = 12,
    FULMEN_Q6_K = 13,
    FULMEN_IQ4_NL = 14,
    FULMEN_IQ4_XS = 15,
    FULMEN_MXFP4 = 16,
    /* Plain integers, which multiply exactly; see fulmen_matmul(). */
    FULMEN_U8 = 17,
    FULMEN_S8 = 18,
    FULMEN_S32 = 19,
    /* Complex: the real part and then the imaginary one, each an f32 or an f64, and aligned so. */
    FULMEN_CF32 = 20,
    FULMEN_CF64 = 21
} fulmen_type;

/* Element (i, j) is data[i * row_stride + j * col_stride]. Strides count elements, and may be
 * negative; an input's may also be zero. `data` is aligned as its element type, and may be NULL
 * where no element is read or written. A view owns nothing, and inputs are never written.
 *
 * A quantized matrix has its blocks along the dimension whose stride is 1. That dimension and the
 * other stride are whole numbers of blocks, and `data` is aligned to 2 bytes, except that MXFP4
 * needs no alignment. */
typedef struct fulmen_matrix {
    void *data;
    fulmen_type type;
    int64_t rows, cols;
    int64_t row_stride, col_stride;
} fulmen_matrix;

/* A view of a dense row-major matrix. */
static inline fulmen_matrix fulmen_dense(const void *data, fulmen_type type, int64_t rows,
                                         int64_t cols) {
    fulmen_matrix view = {(void *)data, type, rows, cols, cols, 1};
    return view;
}

/* The transpose, as a view of the same memory. */
static inline fulmen_matrix fulmen_transpose(fulmen_matrix x) {
    fulmen_matrix view = {x.data, x.type, x.cols, x.rows, x.col_stride, x.row_stride};
    return view;
}

#endif
