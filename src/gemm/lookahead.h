/* Deals out the prefetching of a block to the tiles that run before it is needed. */
#ifndef FM_GEMM_LOOKAHEAD_H
#define FM_GEMM_LOOKAHEAD_H

#include "kernel/kernel.h"

/* Runs of memory. All zeros is nothing. */
typedef struct fm_region {
    uintptr_t start;
    int64_t runs;
    ptrdiff_t width, stride;
} fm_region;

/* A block of a plain matrix; nothing unless it has a unit stride. */
FM_INLINE fm_region fm_block_region(const fm_operand *x, int64_t i, int64_t j, int64_t rows,
                                    int64_t cols) {
    ptrdiff_t size = fm_size_of(x->type);
    if (x->col == size && x->row != size)
        return (fm_region){(uintptr_t)fm_element(x, i, j), rows, cols * size, x->row};
    if (x->row == size)
        return (fm_region){(uintptr_t)fm_element(x, i, j), cols, rows * size, x->col};
    return (fm_region){0};
}

/* A block of B in panels of nr columns. */
FM_INLINE fm_region fm_panels_region(const fm_operand *b, int64_t nr, int64_t i, int64_t j,
                                     int64_t rows, int64_t cols) {
    return (fm_region){(uintptr_t)fm_element(b, i, j), fm_ceil_div(cols, nr), rows * b->row,
                       nr * b->col};
}

typedef struct fm_lookahead {
    fm_errand errand;
    int64_t left[FM_FETCHES], share[FM_FETCHES]; /* pieces: in all, and for each tile */
    int piece_shift;
} fm_lookahead;

/* A walk over a region, and its length in pieces. Short runs make legs that go across them. */
FM_INLINE int64_t fm_walk_region(fm_fetch *fetch, fm_region r, int piece_shift) {
    const int64_t across = ((r.width - 1) >> piece_shift) + 1, piece = INT64_C(1) << piece_shift;
    *fetch = across < 4 ? (fm_fetch){0, r.start, 0, r.runs, r.stride, piece}
                        : (fm_fetch){0, r.start, 0, across, piece, r.stride};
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

/* Replaces one of the fetches. No tile works on it until it has a share. */
FM_INLINE void fm_look_at(fm_lookahead *ahead, int which, fm_region r) {
    if (r.stride >= 0 && r.stride <= r.width && r.runs)
        r.width += (r.runs - 1) * r.stride, r.runs = 1;
    ahead->left[which] = fm_walk_region(&ahead->errand.fetches[which], r, ahead->piece_shift);
    ahead->share[which] = 0;
}

/* Spreads what is left of a fetch evenly over the next `tiles` tiles. */
FM_INLINE void fm_spread(fm_lookahead *ahead, int which, int64_t tiles) {
    ahead->share[which] = fm_ceil_div(ahead->left[which], tiles);
}

/* Spaces a tile's pieces out over its steps. Beyond a few steps, more distance gains nothing. */
FM_INLINE void fm_set_pace(fm_lookahead *ahead, int64_t steps) {
    int64_t pieces = ahead->share[FM_FETCH_C] + ahead->share[FM_FETCH_A] + ahead->share[FM_FETCH_B];
    ahead->errand.gap = 16;
    while (ahead->errand.gap > 1 && pieces * ahead->errand.gap > steps)
        ahead->errand.gap /= 2;
}

FM_INLINE void fm_deal(fm_lookahead *ahead, int which, int64_t tiles) {
    int64_t pieces = fm_min(ahead->left[which], ahead->share[which] * tiles);
    ahead->left[which] -= pieces;
    ahead->errand.fetches[which].due += pieces;
}

#endif
