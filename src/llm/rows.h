/* A matrix of activations, with a row for each token. */
#ifndef FM_LLM_ROWS_H
#define FM_LLM_ROWS_H

#include "base/arith.h"

typedef struct fm_rows {
    float *data;
    int64_t width, stride;
} fm_rows;

/* An odd number of cache lines, so that rows fall in different sets. */
FM_INLINE int64_t fm_stride_for(int64_t width) {
    const int64_t line = FM_CACHE_LINE / sizeof(float);
    return fm_align(width, line) | line;
}

FM_INLINE fm_rows fm_rows_at(float *data, int64_t width) {
    return (fm_rows){data, width, width ? fm_stride_for(width) : 0};
}

FM_INLINE fm_rows fm_columns_from(fm_rows rows, int64_t first) {
    return (fm_rows){rows.data + first, rows.width - first, rows.stride};
}

FM_INLINE float *fm_row(fm_rows rows, int64_t index) {
    return rows.data + index * rows.stride;
}

FM_INLINE fm_rows fm_rows_from(fm_rows rows, int64_t first) {
    return (fm_rows){fm_row(rows, first), rows.width, rows.stride};
}

#endif
