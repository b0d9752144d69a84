#include "gpu/tiling.h"

#include "plan/cost.h"

/* Holds 8192×8192 in f32. Larger tiles save little, and would stay allocated after the call. */
#define LARGEST_BUFFER (256 * FM_MIB)

static int64_t bytes_of(int64_t rows, int64_t cols) {
    return fm_max(rows * fm_align(cols, FM_GPU_PAD), cols * fm_align(rows, FM_GPU_PAD)) *
           (int64_t)sizeof(float);
}

/* The length of the fewest pieces, about equal, that are within the limit. */
static int64_t piece_of(int64_t length, int64_t limit) {
    limit = fm_min(limit, LARGEST_BUFFER); /* so that bytes_of cannot overflow */
    if (length <= limit) return length;
    int64_t pieces = fm_ceil_div(length, limit / FM_GPU_GRAIN * FM_GPU_GRAIN);
    return fm_align(fm_ceil_div(length, pieces), FM_GPU_GRAIN);
}

void fm_gpu_cut_into_bands(fm_gpu_tile *tile) {
    const int64_t bands = fm_count_gpu_bands(tile->m, tile->n, tile->k);
    if (bands > 1) tile->m = fm_align(fm_ceil_div(tile->m, bands), FM_GPU_GRAIN);
}

bool fm_gpu_shrink(bool keeps_b, fm_gpu_tile *tile) {
    int64_t *longest = tile->n > tile->k ? &tile->n : &tile->k;
    if (keeps_b || tile->m >= *longest) longest = &tile->m;
    if (*longest <= FM_GPU_GRAIN) return false;
    *longest = fm_align(fm_ceil_div(*longest, 2), FM_GPU_GRAIN);
    return true;
}

void fm_gpu_cut(const fm_gpu_device *device, bool keeps_b, fm_gpu_tile *tile) {
    const fm_gpu_limits *limits = &device->limits;
    int64_t budget = fm_min(limits->buffer_bytes, LARGEST_BUFFER);
    if (device->memory_bytes) budget = fm_min(budget, device->memory_bytes / 4);
    tile->m = piece_of(tile->m, limits->m);
    if (!keeps_b) tile->n = piece_of(tile->n, limits->n), tile->k = piece_of(tile->k, limits->k);
    while (bytes_of(tile->m, fm_max(tile->n, tile->k)) > budget ||
           (!keeps_b && bytes_of(tile->k, tile->n) > budget))
        if (!fm_gpu_shrink(keeps_b, tile)) return;
}
