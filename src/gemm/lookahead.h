/* Shares out the prefetching of a block among the tiles that run before it is needed. */
#ifndef FM_GEMM_LOOKAHEAD_H
#define FM_GEMM_LOOKAHEAD_H

#include "kernel/kernel.h"

/* `runs` runs of `width` bytes, `stride` apart. All zeros is nothing. */
typedef struct fm_region {
    uintptr_t start;
    int64_t runs;
    ptrdiff_t width, stride;
} fm_region;

/* A block of a matrix; nothing unless it is a B in panels, or has a unit stride. */
FM_INLINE fm_region fm_block_region(const fm_operand *x, int64_t i, int64_t j, int64_t rows,
                                    int64_t cols) {
    const ptrdiff_t size = fm_size_of(x->type);
    const uintptr_t start = (uintptr_t)fm_element(x, i, j);
    if (x->panel)
        return (fm_region){start, fm_ceil_div(cols, x->panel), rows * x->row, x->panel * x->col};
    if (x->col == size && x->row != size) return (fm_region){start, rows, cols * size, x->row};
    if (x->row == size) return (fm_region){start, cols, rows * size, x->col};
    return (fm_region){0};
}

typedef struct fm_lookahead {
    fm_prefetch prefetch;
    int64_t left[FM_STREAMS], share[FM_STREAMS]; /* pieces: in all, and for each tile */
    int piece_shift;
} fm_lookahead;

/* Starts a stream over a region, and returns its length in pieces. The stream goes down a narrow
 * region and across a wide one, so that its rows are long. */
FM_INLINE int64_t fm_start_stream(fm_prefetch_stream *stream, fm_region r, int piece_shift) {
    const int64_t across = ((r.width - 1) >> piece_shift) + 1, piece = INT64_C(1) << piece_shift;
    *stream = across < 4 ? (fm_prefetch_stream){0, r.start, 0, r.runs, r.stride, piece}
                         : (fm_prefetch_stream){0, r.start, 0, across, piece, r.stride};
    return r.runs * across;
}

/* The region less the lines that it shares with its neighbour on the left, which came before. */
FM_INLINE fm_region fm_after_neighbour(fm_region r) {
    r.start += FM_CACHE_LINE - 1;
    return r;
}

/* The region with the whole of the lines that its runs end in. */
FM_INLINE fm_region fm_to_whole_lines(fm_region r) {
    if ((r.start | (uintptr_t)r.stride) % FM_CACHE_LINE) r.width += FM_CACHE_LINE - 1;
    return r;
}

/* Points one of the streams at a new region. No tile works on it until fm_spread. */
FM_INLINE void fm_aim_stream(fm_lookahead *ahead, int which, fm_region r) {
    if (r.stride >= 0 && r.stride <= r.width && r.runs)
        r.width += (r.runs - 1) * r.stride, r.runs = 1;
    ahead->left[which] = fm_start_stream(&ahead->prefetch.streams[which], r, ahead->piece_shift);
    ahead->share[which] = 0;
}

/* Spreads what is left of a stream evenly over the next `tiles` tiles. */
FM_INLINE void fm_spread(fm_lookahead *ahead, int which, int64_t tiles) {
    ahead->share[which] = fm_ceil_div(ahead->left[which], tiles);
}

/* Spaces a tile's pieces out over its steps. Beyond a few steps, more distance gains nothing. */
FM_INLINE void fm_set_pace(fm_lookahead *ahead, int64_t steps) {
    int64_t pieces =
        ahead->share[FM_STREAM_C] + ahead->share[FM_STREAM_A] + ahead->share[FM_STREAM_B];
    ahead->prefetch.gap = 16;
    while (ahead->prefetch.gap > 1 && pieces * ahead->prefetch.gap > steps)
        ahead->prefetch.gap /= 2;
}

/* Makes the shares of so many tiles due. */
FM_INLINE void fm_assign_share(fm_lookahead *ahead, int which, int64_t tiles) {
    int64_t pieces = fm_min(ahead->left[which], ahead->share[which] * tiles);
    ahead->left[which] -= pieces;
    ahead->prefetch.streams[which].due += pieces;
}

#endif
