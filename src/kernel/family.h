/* An arithmetic family: what all kernels that compute alike share, whatever their instruction set.
 * It says what types they take, and how operands are packed for them. */
#ifndef FM_KERNEL_FAMILY_H
#define FM_KERNEL_FAMILY_H

#include "kernel/tiling.h"

typedef struct fm_kernel fm_kernel;

/* What tiles need of an operand to read it where it lies. They can always read its packed form. */
typedef enum fm_need { FM_ANY_STRIDES, FM_DENSE_ROWS, FM_DENSE_COLS, FM_PACKED_ONLY } fm_need;

/* Brings a rows × cols block of A or of B, of any type and layout that the family takes, to the
 * form that tiles read. `b_type` is the type of the B that the caller gave. */
typedef struct fm_packer {
    fm_need in_place;
    /* The block's type and strides, with no data. fm_packed_bytes_of_a and _b give its size. */
    fm_operand (*layout)(const fm_kernel *kernel, fulmen_type b_type, int64_t rows, int64_t cols);
    /* `to` is a part of such a layout that starts at a panel. */
    void (*pack)(const fm_kernel *kernel, fulmen_type b_type, const fm_operand *to,
                 const fm_operand *from, int64_t rows, int64_t cols);
} fm_packer;

typedef struct fm_family {
    fulmen_type sum_type;
    const void *one; /* a 1 of that type */
    int k_granule;   /* a block's depth is a multiple of it, and of the block length of B's type */
    /* Tiles take A and B as the caller gave them, never swapped, and all of k at once. */
    bool keeps_shape;
    const fm_packer *a[FM_FORMS], *b[FM_FORMS];
    const fm_packer *prepacker; /* for fulmen_pack: B as outer tiles read it, at its stored width */
    /* NULL unless packing A rounds it. Writes the values that tiles see in a row of k elements. */
    void (*round_a)(const fm_kernel *kernel, fulmen_type b_type, float *to, const fm_operand *row,
                    int64_t k);
} fm_family;

extern const fm_family fm_f32_family, fm_f64_family;
extern const fm_family fm_baseline_family; /* f32, with both operands always in padded panels */
extern const fm_family fm_int8_family;     /* quantized B, times A rounded to blocks of int8 */
extern const fm_family fm_integer_family;  /* u8 or s8 times s8, exactly */

FM_INLINE bool fm_is_integer(fulmen_type type) {
    return fm_summed_as(type) == FULMEN_S32;
}

FM_INLINE int64_t fm_packed_bytes_of_a(const fm_operand *layout, int64_t m) {
    return (layout->panel ? fm_round_up(m, layout->panel) : m) * layout->row;
}

FM_INLINE int64_t fm_packed_bytes_of_b(const fm_operand *layout, int64_t n) {
    return (layout->panel ? fm_round_up(n, layout->panel) : n) * layout->col;
}

/* Dense rows. The stride is an odd number of lines, so that rows fall in different cache sets. */
FM_INLINE fm_operand fm_rows_layout(fulmen_type type, int64_t cols) {
    const ptrdiff_t size = fm_size_of(type);
    return (fm_operand){NULL, fm_align(cols * size, FM_CACHE_LINE) | FM_CACHE_LINE, size, type, 0};
}

#endif
