/* Instantiates the tiles of kernel/tiny.h as TINY_TILES, up to TINY_VECTORS (1 or 2) wide. */
#ifndef FM_KERNEL_BODY_TINY_TILES_H
#define FM_KERNEL_BODY_TINY_TILES_H

#include "kernel/body/outer.h"
#include "kernel/body/repeat.h"

FM_INLINE void tiny_tile(const char *a, const char *b, char *c, fm_strides of_a,
                         fm_strides of_b_and_c, fm_sides sides, double beta, outer_shape shape) {
    fm_product p = {.k = fm_side_k(sides),
                    .a = {.row = fm_first(of_a), .col = fm_second(of_a)},
                    .b.row = fm_first(of_b_and_c),
                    .c.row = fm_second(of_b_and_c),
                    .alpha = 1,
                    .beta = beta};
    /* Where the tile takes every vector register, beta must wait in memory. */
    if (TILE_SUMS <= 12 && shape.vectors == 2 && shape.rows == TILE_ROWS)
        __asm__("" : "+m"(p.beta));
    if (p.k <= 0) __builtin_unreachable();
    outer_tile(&p, a, b, c, fm_side_n(sides), NULL, shape);
}

#define LIST_TINY(rows, vectors) tile_tiny_##rows##x##vectors,
#define DEFINE_TINY(rows, vectors)                                                                 \
    static void tile_tiny_##rows##x##vectors(const char *a, const char *b, char *c,                \
                                             fm_strides of_a, fm_strides of_b_and_c,               \
                                             fm_sides sides, double beta) {                        \
        tiny_tile(a, b, c, of_a, of_b_and_c, sides, beta,                                          \
                  (outer_shape){rows, vectors, ELEM_TYPE, true, false});                           \
    }

FOR_ROWS(TALLEST_1, DEFINE_TINY, 1)
#if TINY_VECTORS == 2
FOR_ROWS(TALLEST_2, DEFINE_TINY, 2)
#endif

static void tiny_turning(const char *a, const char *b, char *c, fm_strides of_a,
                         fm_strides of_b_and_c, fm_sides sides, double beta) {
    enum { ROW = FM_TINY_SIDE * ELEM };
    vec turned[FM_TINY_SIDE][FM_TINY_SIDE / LANES];
    const int n = fm_side_n(sides), k = fm_side_k(sides);
    const ptrdiff_t b_col = fm_first(of_b_and_c);
    for (int j = 0; j < n; j += LANES) {
        for (int i = 0; i < k; i += LANES) {
            const part of_column = part_of((int)fm_min(k - i, LANES));
            const char *column = b + j * b_col + (ptrdiff_t)i * ELEM;
            vec square[LANES];
            FM_UNROLL for (int v = 0; v < LANES; v++) {
                square[v] = v < n - j ? vec_load_part(column, of_column) : vec_splat(0);
                column += b_col;
                FM_OPAQUE(column);
            }
            vec_transpose(square);
            FM_UNROLL for (int v = 0; v < LANES; v++) turned[i + v][j / LANES] = square[v];
        }
    }
    fm_tiny_entry(ELEM_TYPE, false, fm_side_m(sides), n)(a, (const char *)turned, c, of_a,
                                                         of_b_and_c - b_col + ROW, sides, beta);
}

const fm_tiny_tiles TINY_TILES = {
    .lanes = LANES,
    .tiles[0] = {FOR_ROWS(TALLEST_1, LIST_TINY, 1)},
#if TINY_VECTORS == 2
    .tiles[1] = {FOR_ROWS(TALLEST_2, LIST_TINY, 2)},
#endif
    .turning = tiny_turning,
};

#endif
