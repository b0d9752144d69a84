/* Software prefetching. While a tile computes, it prefetches a share of what later tiles will read,
 * a few cache lines at a time. gemm/lookahead.h decides what. */
#ifndef FM_KERNEL_PREFETCH_H
#define FM_KERNEL_PREFETCH_H

#include "base/arith.h"

#include <stddef.h>

/* A cursor over a two-dimensional region, which it visits in pieces of a few cache lines: `length`
 * pieces make a row of it. The memory is only prefetched, so it need not be mapped. */
typedef struct fm_prefetch_stream {
    int64_t due; /* the pieces that the next tile should prefetch */
    uintptr_t row_start;
    int64_t done, length; /* in pieces, of the current row */
    ptrdiff_t piece_stride, row_stride;
} fm_prefetch_stream;

enum { FM_STREAM_C, FM_STREAM_A, FM_STREAM_B, FM_STREAMS };

/* What a tile is asked to prefetch. */
typedef struct fm_prefetch {
    fm_prefetch_stream streams[FM_STREAMS];
    int64_t gap; /* steps of k between pieces, a power of two: a burst would stall the tile */
    /* Once the streams are served, each step prefetches this far beyond its row of B; or 0. */
    ptrdiff_t b_ahead;
    char *b_copy; /* for the packing tile alone: where to put the panel */
} fm_prefetch;

/* Evenly spaced pieces, which a tile can prefetch from its registers. It does `gap` steps of k
 * after each. */
typedef struct fm_prefetch_run {
    uintptr_t next;
    ptrdiff_t stride;
    int64_t pieces, gap;
} fm_prefetch_run;

/* Fills *run from the first stream that has pieces due. The tile has *steps steps of k left, which
 * limits the run's length; the run's steps are subtracted from them. Returns false if nothing is
 * due, or if too few steps are left. */
FM_INLINE bool fm_next_prefetch_run(fm_prefetch *prefetch, int64_t gap, int64_t *steps,
                                    fm_prefetch_run *run) {
    fm_prefetch_stream *s = prefetch->streams;
    while (!s->due)
        if (++s == prefetch->streams + FM_STREAMS) return false;
    const int64_t room = *steps >> __builtin_ctzll((uint64_t)gap);
    run->pieces = fm_min(fm_min(s->due, s->length - s->done), room);
    run->gap = gap;
    run->stride = s->piece_stride;
    run->next = s->row_start + (uintptr_t)(s->done * s->piece_stride);
    *steps -= run->pieces * run->gap;
    s->due -= run->pieces;
    s->done += run->pieces;
    if (s->done == s->length) s->done = 0, s->row_start += (uintptr_t)s->row_stride;
    return run->pieces > 0;
}

/* Into L1, and into L2. The line need not be mapped. */
FM_INLINE void fm_prefetch_near(const char *from, ptrdiff_t offset) {
    __builtin_prefetch((const void *)((uintptr_t)from + (uintptr_t)offset), 0, 3);
}

FM_INLINE void fm_prefetch_far(const char *from, ptrdiff_t offset) {
    __builtin_prefetch((const void *)((uintptr_t)from + (uintptr_t)offset), 0, 2);
}

FM_INLINE void fm_prefetch_piece(fm_prefetch_run *run, int bytes) {
    FM_UNROLL for (int line = 0; line < bytes; line += FM_CACHE_LINE) {
        fm_prefetch_near((const char *)run->next, line);
    }
    run->next += (uintptr_t)run->stride;
}

#endif
