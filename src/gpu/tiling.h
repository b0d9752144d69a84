/* Cutting a product into tiles that a device can hold. */
#ifndef FM_GPU_TILING_H
#define FM_GPU_TILING_H

#include "base/arith.h"
#include "gpu/device.h"

/* Cuts fall on multiples of this, so that none splits a block of a quantized type. */
enum { FM_GPU_GRAIN = 256 };

typedef struct fm_gpu_tile {
    int64_t m, n, k;
} fm_gpu_tile;

/* Cuts a product evenly, until it is within the device's limits and each operand, in f32 and
 * either way round, takes a modest part of its memory. With `keeps_b`, only m is cut. */
void fm_gpu_cut(const fm_gpu_device *device, bool keeps_b, fm_gpu_tile *tile);

/* Cuts m into a few bands, so that one can be copied while another is multiplied. */
void fm_gpu_cut_into_bands(fm_gpu_tile *tile);

/* Halves the longest side that may be cut; false if it is one grain or less. */
bool fm_gpu_shrink(bool keeps_b, fm_gpu_tile *tile);

#endif
