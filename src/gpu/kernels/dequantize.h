/* A lane's share of a group of quantized weights, from the layout of gpu/panels.h to numbers. The
 * share is four columns, and of each, 4 elements from each half of the group. */
#ifndef FM_GPU_KERNELS_DEQUANTIZE_H
#define FM_GPU_KERNELS_DEQUANTIZE_H

#include "gpu/kernels/notation.h"
#include "gpu/panels.h"

enum { FM_LANE_COLS = 4, FM_LANE_PAIRS = 4 };

/* What the factors of a K type's groups count, as F32: the unit of the step, and of the minimum. */
typedef struct fm_gpu_units {
    value of[2][FM_LANE_COLS];
} fm_gpu_units;

/* An element is steps[half]·level + origin. Only a type with minimums has origins. */
typedef struct fm_gpu_group {
    fm_code_format format;
    value codes[FM_LANE_COLS], more[FM_LANE_COLS];
    value steps[2][FM_LANE_COLS], origins[FM_LANE_COLS];
} fm_gpu_group;

/* The addresses are those of the units and of the group, in global or shared memory. A type that
 * has no units reads nothing. */
fm_gpu_units fm_gpu_read_units(fulmen_ptx *p, fulmen_type type, value address, value lane);
fm_gpu_group fm_gpu_read_group(fulmen_ptx *p, fulmen_type type, value address, value lane,
                               const fm_gpu_units *units);

/* Two neighbouring levels of a column, exactly, as a BF16X2. */
value fm_gpu_level_pair(fulmen_ptx *p, const fm_gpu_group *group, int col, int pair);

/* The same two elements' values, as F32. */
void fm_gpu_decode_pair(fulmen_ptx *p, const fm_gpu_group *group, int col, int pair, value out[2]);

#endif
