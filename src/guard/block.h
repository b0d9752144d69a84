/* Brings blocks of any operand to the checksum unit. */
#ifndef FM_GUARD_BLOCK_H
#define FM_GUARD_BLOCK_H

#include "guard/inspection.h"

/* A whole operand. */
typedef struct fm_source {
    fm_operand x;
    int64_t rows, cols;
    bool needs_unpacking; /* it is a prepacked or quantized B */
} fm_source;

/* A block in the form that the checksum unit reads: f32 or f64, with dense rows. If the source has
 * dense columns instead, `x`, `rows` and `cols` describe the block's transpose. */
typedef struct fm_dense_block {
    fm_operand x;
    int64_t rows, cols;
    bool is_transposed;
} fm_dense_block;

fm_source fm_source_of_b(const fm_inspection *in);

/* Whether the source's type or strides make it necessary to copy (stage) each block before it is
 * read. If so, the blocks' sides are at most FM_STAGED_SIDE, and they start at multiples of it. */
bool fm_is_staged(const fm_source *source);

/* The square block at (i, j), cut short at the source's edges. A staged block is valid until the
 * same thread reads another. */
fm_dense_block fm_read_block(const fm_inspection *in, int thread, const fm_source *source,
                             int64_t i, int64_t j, int64_t side);

/* Adds the block's weighted row sums and column sums to the totals of those that have any. The sums
 * are in f32 if there is scratch for that, and else in double. */
void fm_weigh_block(const fm_inspection *in, const fm_dense_block *block,
                    const fm_weighing *of_rows, const fm_weighing *of_cols,
                    fm_rough_scratch *rough);

#endif
