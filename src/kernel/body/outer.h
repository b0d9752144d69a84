/* The outer-product tile: each step of k multiplies a column of A by a row of B. */
#ifndef FM_KERNEL_BODY_OUTER_H
#define FM_KERNEL_BODY_OUTER_H

#include "kernel/body/load.h"

enum {
    NR = TILE_VECTORS * LANES,
    MOST_SUMS = 24,
    MOST_VECTORS = 8,
    ROWS_PER_POINTER = 7 /* a pointer for each of 16 rows would not fit in the registers */
};

/* A tile's compile-time arguments. */
typedef struct outer_shape {
    int rows, vectors;
    fulmen_type b_type;
    int piece; /* see row_end */
    bool is_masked, packs_b;
} outer_shape;

/* A tile whose last vector may be partial. Without cheap masks, it overlaps the one before. */
FM_INLINE outer_shape ragged_shape(int rows, int vectors, fulmen_type b_type) {
#if !defined(HAS_MASKS)
    if (vectors > 1) return (outer_shape){rows, vectors, b_type, LANES, false, false};
#endif
    return (outer_shape){rows, vectors, b_type, 0, true, false};
}

FM_INLINE outer_shape whole_shape(int rows, int vectors, fulmen_type b_type, bool packs_b) {
    return (outer_shape){rows, vectors, b_type, 0, false, packs_b};
}

typedef struct outer_cursor {
    part last;
    const char *a[3], *b;
    char *b_copy;
    ptrdiff_t a_row, a_row3, a_row5; /* x86 scales an index by 1, 2 or 4 for the other rows */
    ptrdiff_t a_step, b_step, b_panel;
    ptrdiff_t back;
} outer_cursor;

/* The constants come from the shape each time. Kept in the cursor, they could be lost to the
 * optimizer, which would then leave all of it in memory. */
FM_INLINE row_end outer_end(const outer_cursor *at, outer_shape s) {
    return (row_end){at->last, s.is_masked, s.piece, at->back};
}

FM_INLINE vec outer_a(const outer_cursor *at, int i) {
    const int row = i % ROWS_PER_POINTER;
    const ptrdiff_t offset = row == 5       ? at->a_row5
                             : row % 3 == 0 ? row / 3 * at->a_row3
                                            : row * at->a_row;
    return vec_splat(*(const elem *)(at->a[i / ROWS_PER_POINTER] + offset));
}

FM_INLINE vec outer_b(const outer_cursor *at, int v, outer_shape s) {
    const bool is_wide = s.vectors > TILE_VECTORS && !s.piece; /* it spans several panels */
    const char *row = at->b + (is_wide ? v / TILE_VECTORS * at->b_panel : 0);
    /* Steps of half a line keep the hardware's prefetcher too close behind for memory. */
    if (is_wide && v % TILE_VECTORS == 0 && s.b_type != ELEM_TYPE)
        __builtin_prefetch((const void *)((uintptr_t)row + 768));
    vec b = load_in_row(row, is_wide ? v % TILE_VECTORS : v, s.vectors, s.b_type, outer_end(at, s));
    if (s.packs_b) vec_store(at->b_copy + (ptrdiff_t)v * VECTOR, b);
    return s.rows > 1 ? vec_in_register(b) : b;
}

/* It holds the shorter side in registers, and passes the other through one. */
FM_INLINE void outer_step(outer_cursor *at, vec *sums, outer_shape s) {
    vec held[MOST_VECTORS];
    if (s.vectors <= s.rows) {
        FM_UNROLL for (int v = 0; v < s.vectors; v++) held[v] = outer_b(at, v, s);
        FM_UNROLL for (int i = 0; i < s.rows; i++) {
            vec a = outer_a(at, i);
            FM_UNROLL for (int v = 0; v < s.vectors; v++) {
                sums[i * s.vectors + v] = vec_fma(a, held[v], sums[i * s.vectors + v]);
            }
        }
    } else {
        FM_UNROLL for (int i = 0; i < s.rows; i++) held[i] = outer_a(at, i);
        FM_UNROLL for (int v = 0; v < s.vectors; v++) {
            vec b = outer_b(at, v, s);
            FM_UNROLL for (int i = 0; i < s.rows; i++) {
                sums[i * s.vectors + v] = vec_fma(held[i], b, sums[i * s.vectors + v]);
            }
        }
    }
    FM_UNROLL for (int g = 0; g <= (s.rows - 1) / ROWS_PER_POINTER; g++) {
        at->a[g] += at->a_step;
        FM_OPAQUE(at->a[g]);
    }
    at->b += at->b_step;
    if (s.packs_b) at->b_copy += (ptrdiff_t)NR * ELEM;
}

FM_INLINE void prefetch_b(const outer_cursor *at, ptrdiff_t ahead, outer_shape s) {
    const ptrdiff_t bytes = fm_size_of(s.b_type) * s.vectors * LANES;
    FM_UNROLL for (int line = 0; line < bytes; line += FM_CACHE_LINE) {
        fm_prefetch_near(at->b + line, ahead);
    }
}

FM_INLINE outer_cursor outer_start(const fm_product *p, const char *a, const char *b, int cols,
                                   const fm_prefetch *prefetch, outer_shape s) {
    outer_cursor at = {
        .b = b,
        .b_copy = s.packs_b ? prefetch->b_copy : NULL,
        .a_row = p->a.row,
        .a_row3 = 3 * p->a.row,
        .a_row5 = 5 * p->a.row,
        .a_step = p->a.col,
        .b_step = p->b.row,
        .b_panel = p->b.col * NR,
        .last = part_of(s.is_masked ? cols - (s.vectors - 1) * LANES : LANES),
        .back = cols - s.piece,
    };
    FM_UNROLL for (int g = 0; g <= (s.rows - 1) / ROWS_PER_POINTER; g++) {
        at.a[g] = a + (ptrdiff_t)g * ROWS_PER_POINTER * at.a_row;
    }
    if (s.rows > 3) FM_OPAQUE(at.a_row3);
    if (s.rows > 5) FM_OPAQUE(at.a_row5);
    return at;
}

FM_INLINE void clear_outer_sums(vec *sums, part last, outer_shape s) {
    FM_UNROLL for (int i = 0; i < s.rows * s.vectors; i++) {
        sums[i] = empty_sum(s.is_masked && i % s.vectors == s.vectors - 1, last);
    }
}

FM_INLINE void outer_tile(const fm_product *p, const char *a, const char *b, char *c, int cols,
                          fm_prefetch *prefetch, outer_shape s) {
    outer_cursor at = outer_start(p, a, b, cols, prefetch, s);
    vec sums[MOST_SUMS];
    clear_outer_sums(sums, at.last, s);

    int64_t steps = p->k;
    for (fm_prefetch_run run;
         FM_UNLIKELY(prefetch) && fm_next_prefetch_run(prefetch, prefetch->gap, &steps, &run);) {
        FM_NO_UNROLL do {
            fm_prefetch_piece(&run, PIECE);
            int64_t gap = run.gap;
            FM_NO_UNROLL do outer_step(&at, sums, s);
            while (--gap)
                ;
        }
        while (--run.pieces)
            ;
    }
    if (prefetch && (s.packs_b || (prefetch->b_ahead && s.vectors > 1 && s.b_type == ELEM_TYPE))) {
        const ptrdiff_t ahead = prefetch->b_ahead;
        FM_NO_UNROLL for (; steps > 0; steps--) {
            prefetch_b(&at, ahead, s);
            outer_step(&at, sums, s);
        }
    } else {
        FM_NO_UNROLL for (; steps > 0; steps--) outer_step(&at, sums, s);
    }
    update_rows(p, c, sums, s.rows, s.vectors, outer_end(&at, s));
}

/* Whole tiles side by side: with a short k, a call for each would take as long as its sums. */
FM_INLINE void outer_strip(const fm_product *p, const char *a, const char *b, char *c, int cols,
                           fm_prefetch *prefetch, outer_shape s) {
    for (const char *end = c + (ptrdiff_t)cols * ELEM;; b += p->b.col * NR) {
        outer_tile(p, a, b, c, NR, prefetch, s);
        if ((c += (ptrdiff_t)NR * ELEM) == end) return;
    }
}

/* Sums the even and the odd steps apart: with so few sums, each step would wait for the last. */
FM_INLINE void paired_tile(const fm_product *p, const char *a, const char *b, char *c, int cols,
                           outer_shape s) {
    outer_cursor at = outer_start(p, a, b, cols, NULL, s);
    vec even[FM_PAIRED_SUMS], odd[FM_PAIRED_SUMS];
    clear_outer_sums(even, at.last, s), clear_outer_sums(odd, at.last, s);
    FM_NO_UNROLL for (int64_t pairs = p->k >> 1; pairs > 0; pairs--) {
        outer_step(&at, even, s);
        outer_step(&at, odd, s);
    }
    if (p->k & 1) outer_step(&at, even, s);
    FM_UNROLL for (int i = 0; i < s.rows * s.vectors; i++) even[i] += odd[i];
    update_rows(p, c, even, s.rows, s.vectors, outer_end(&at, s));
}

#endif
