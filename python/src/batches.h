/* Products over any number of batch axes, in few calls of the library. No GIL is needed. */
#ifndef FM_PYTHON_BATCHES_H
#define FM_PYTHON_BATCHES_H

#include <fulmen/gemm.h>

enum { MOST_AXES = 64 };

typedef struct batch_axis {
    int64_t count;
    int64_t a, b, c; /* strides, in elements */
} batch_axis;

typedef struct batches {
    fulmen_matrix a, b, c; /* the first product; prepacked weights leave b without data */
    double alpha, beta;
    int axis_count;
    batch_axis axes[MOST_AXES];
} batches;

/* Adds an axis inside those before it. Two axes become one where the strides allow. */
void add_axis(batches *work, batch_axis axis);

/* Runs products whose C is not empty. If the guard trips, *position is the faulty element's place
 * in the whole result, counted in row-major order. */
fulmen_status run_batches(batches *work, fulmen_options *options, int64_t *position);

#endif
