/* The guard's vector loops. They share no code with the kernels that they check. */
#ifndef FM_KERNEL_CHECKSUM_H
#define FM_KERNEL_CHECKSUM_H

#include "kernel/product.h"

/* Two vectors of one length: one goes with the elements of a matrix, and one with their squares. */
typedef struct fm_tally {
    double *linear, *squared;
} fm_tally;

/* For the rows of x: totals.linear[i] += Σj weights.linear[j]·x(i, j), and likewise for `squared`
 * with x(i, j)². For its columns, the same of the transpose. All NULL asks for nothing. */
typedef struct fm_weighing {
    fm_tally weights, totals;
} fm_weighing;

enum { FM_ROUGH_SIDE = 1024 };

/* Room for a block's weights and totals in f32. It is aligned to a cache line. */
typedef struct fm_rough_scratch {
    float weights[2 * FM_ROUGH_SIDE], totals[2 * FM_ROUGH_SIDE];
} fm_rough_scratch;

/* Σx·y and Σ(x·y)² */
typedef struct fm_dot {
    double sum, squares;
} fm_dot;

typedef struct fm_checksum_unit {
    /* One pass over x, which is f32 or f64 and has dense rows. The sums are in double. */
    void (*weigh)(const fm_operand *x, int64_t rows, int64_t cols, const fm_weighing *of_rows,
                  const fm_weighing *of_cols);
    /* The same with sums in f32, for a block of f32 whose sides are at most FM_ROUGH_SIDE. That is
     * twice as fast, but it rounds as a kernel does, and its squares may overflow or vanish. */
    void (*weigh_roughly)(const fm_operand *x, int64_t rows, int64_t cols,
                          const fm_weighing *of_rows, const fm_weighing *of_cols,
                          fm_rough_scratch *scratch);
    /* In double, of two dense vectors that are both f32 or both f64. */
    fm_dot (*dot)(const void *x, const void *y, int64_t count, fulmen_type type);
    /* Decodes f16 or bf16. */
    void (*widen)(float *to, const uint16_t *from, int64_t count, fulmen_type type);
} fm_checksum_unit;

const fm_checksum_unit *fm_best_checksum_unit(unsigned cpu_features);

FM_INLINE fm_tally fm_tally_from(fm_tally x, int64_t first) {
    return x.linear ? (fm_tally){x.linear + first, x.squared + first} : x;
}

FM_INLINE fm_weighing fm_weighing_from(const fm_weighing *w, int64_t total, int64_t weight) {
    return (fm_weighing){fm_tally_from(w->weights, weight), fm_tally_from(w->totals, total)};
}

#endif
