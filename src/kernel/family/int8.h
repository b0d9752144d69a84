/* What a kernel of the int8 family gives its packers, as its `family_ops`. An element's bits depend
 * on neither the kernel nor the number of rows. */
#ifndef FM_KERNEL_FAMILY_INT8_H
#define FM_KERNEL_FAMILY_INT8_H

#include "format/interleaved.h"

typedef struct fm_int8_ops {
    /* Rounds `count` values, a multiple of 32, for the tiles of `b_type`. */
    void (*round)(fm_int8_block *to, const float *from, int64_t count, fulmen_type b_type);
} fm_int8_ops;

#endif
