/* What a tile does on the side of its arithmetic. */
#ifndef FM_KERNEL_ERRAND_H
#define FM_KERNEL_ERRAND_H

#include "base/arith.h"

#include <stddef.h>

/* A walk over memory in pieces of a few cache lines, as legs of evenly spaced pieces. The memory is
 * only prefetched, so it need not be mapped. */
typedef struct fm_fetch {
    int64_t due; /* pieces to fetch now */
    uintptr_t leg_start;
    int64_t leg_done, leg_length;
    ptrdiff_t piece_stride, leg_stride;
} fm_fetch;

enum { FM_FETCH_C, FM_FETCH_A, FM_FETCH_B, FM_FETCHES };

typedef struct fm_errand {
    fm_fetch fetches[FM_FETCHES];
    int64_t gap;       /* steps between pieces, a power of two: a burst would stall the tile */
    ptrdiff_t b_ahead; /* or 0. After the pieces, each step fetches this far beyond its row of B */
    char *b_copy;      /* for the copying tile alone: where to put the packed panel */
} fm_errand;

/* Pieces that a tile fetches from its registers, with `gap` steps after each. */
typedef struct fm_leg {
    uintptr_t next;
    ptrdiff_t stride;
    int64_t pieces, gap;
} fm_leg;

/* Takes as much of the next leg that is due as fits in *steps, and takes its steps out of those.
 * False if there is none. */
FM_INLINE bool fm_take_leg(fm_errand *errand, int64_t gap, int64_t *steps, fm_leg *leg) {
    fm_fetch *f = errand->fetches;
    while (!f->due)
        if (++f == errand->fetches + FM_FETCHES) return false;
    const int64_t room = *steps >> __builtin_ctzll((uint64_t)gap);
    leg->pieces = fm_min(fm_min(f->due, f->leg_length - f->leg_done), room);
    leg->gap = gap;
    leg->stride = f->piece_stride;
    leg->next = f->leg_start + (uintptr_t)(f->leg_done * f->piece_stride);
    *steps -= leg->pieces * leg->gap;
    f->due -= leg->pieces;
    f->leg_done += leg->pieces;
    if (f->leg_done == f->leg_length) f->leg_done = 0, f->leg_start += (uintptr_t)f->leg_stride;
    return leg->pieces > 0;
}

/* Into L1, and into L2. The line need not be mapped. */
FM_INLINE void fm_prefetch_near(const char *from, ptrdiff_t offset) {
    __builtin_prefetch((const void *)((uintptr_t)from + (uintptr_t)offset), 0, 3);
}

FM_INLINE void fm_prefetch_far(const char *from, ptrdiff_t offset) {
    __builtin_prefetch((const void *)((uintptr_t)from + (uintptr_t)offset), 0, 2);
}

FM_INLINE void fm_fetch_piece(fm_leg *leg, int bytes) {
    FM_UNROLL for (int line = 0; line < bytes; line += FM_CACHE_LINE) {
        __builtin_prefetch((const void *)(leg->next + (uintptr_t)line), 0, 3);
    }
    leg->next += (uintptr_t)leg->stride;
}

#endif
