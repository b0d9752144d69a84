/* The integer family: u8 or s8 times s8, summed exactly in s32.
 *
 * A tile sums all of k at once, so no partial sum is ever rounded or stored. It multiplies the
 * codes as they are, and corrects for zero points with sums that the packers leave:
 *     Σ (a - za)·(b - zb) = Σ a·b - za·Σ b - zb·Σ (a - za)
 * These terms may wrap around. Their total fits in s32, so it is right all the same.
 *
 * Both packers pad k with zeros to whole chunks of FM_CHUNK_STEPS.
 *
 * A kernel may use Winograd's inner product, which trades half the multiplications for additions:
 *     a₀·b₀ + a₂·b₂ = (a₀ + b₂)·(a₂ + b₀) - a₀·a₂ - b₀·b₂
 * The last two terms need only one operand, so the packers add them up, as the `excess` of a row
 * and of a column.
 *
 * A panel of B has its steps in groups of 2 or 4: a group of the first column, then that group of
 * the next column, and so on. The operand's `row` leads from one group to the next. Each column's
 * sum follows the last group, and then each column's excess, in 32 bits.
 *
 * A panel of A has mr rows, and interleaves them chunk by chunk. Each row's first chunk holds an
 * fm_row_head in place of codes. */
#ifndef FM_KERNEL_FAMILY_INTEGER_H
#define FM_KERNEL_FAMILY_INTEGER_H

#include "kernel/kernel.h"

enum {
    FM_CHUNK_STEPS = 16,
    /* 255·128 so many times fits in s32, and 255·255 half as many times. */
    FM_MOST_INTEGER_STEPS = 1 << 16
};

typedef struct fm_row_head {
    int32_t sum;    /* of the row's elements, as the caller gave them */
    int32_t offset; /* added to each, to bring it into the range of the kernel's codes */
    uint32_t excess;
} fm_row_head;

/* What a kernel of this family gives its packers, as its `family_ops`. */
typedef struct fm_integer_ops {
    int code_bytes; /* of an element of A once it is packed */
    int group;      /* the steps of B that lie together */
    void (*pack_a)(const fm_operand *to, const fm_operand *from, int64_t m, int64_t k);
    void (*pack_b)(const fm_operand *to, const fm_operand *from, int64_t k, int64_t n);
} fm_integer_ops;

/* Word g of a chunk of A: two codes, or four. */
FM_INLINE uint32_t fm_word_at(const char *chunk, ptrdiff_t g) {
    uint32_t word = 0;
    memcpy(&word, chunk + g * sizeof word, sizeof word);
    return word;
}

/* The best kernel of this family for the instruction set of an f32 kernel. */
const fm_kernel *fm_integer_kernel(const fm_kernel *named, unsigned cpu_features);

/* The copy and the epilogue of a vector unit whose C is s32 or f32, on those of an f32 unit. */
void fm_copy_words(const fm_vector_unit *floats, const fm_operand *to, const fm_operand *from,
                   int64_t rows, int64_t cols);
void fm_finish_words(const fm_vector_unit *floats, const fm_operand *c, const fm_epilogue *e,
                     int64_t rows, int64_t cols);

/* Finds the elements of one column of an s8 B, packed or plain. */
typedef struct fm_integer_column {
    const int8_t *first;
    ptrdiff_t stride; /* from one group of steps to the next */
    int shift;        /* a group has 2^shift steps */
} fm_integer_column;

FM_INLINE fm_integer_column fm_integer_column_of(const fm_operand *b, int64_t j) {
    if (!b->panel) return (fm_integer_column){(const int8_t *)fm_element(b, 0, j), b->row, 0};
    const int shift = b->row == 2 * (ptrdiff_t)b->panel ? 1 : 2;
    const int64_t within = j & (b->panel - 1);
    const char *groups = fm_element(b, 0, j - within);
    return (fm_integer_column){(const int8_t *)groups + (within << shift), b->row, shift};
}

FM_INLINE int fm_integer_at(fm_integer_column column, int64_t step) {
    const int64_t group = step >> column.shift;
    return column.first[group * column.stride + (step - (group << column.shift))];
}

#endif
