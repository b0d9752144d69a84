/* Instantiates the tiles of kernel/tiny.h as TINY_TILES; one vector wide if TINY_IS_NARROW. */
#ifndef FM_KERNEL_BODY_TINY_TILES_H
#define FM_KERNEL_BODY_TINY_TILES_H

#include "kernel/body/outer.h"
#include "kernel/body/repeat.h"

extern const fm_tiny_tiles TINY_TILES;

/* Runs the first s.rows of the m rows, and then jumps to the tile that comes next. `width` is an
 * index into TINY_TILES, and `tallest` the height of its tallest tile. */
FM_INLINE fulmen_status tiny_tile(const char *a, const char *b, char *c, fm_strides of_a,
                                  fm_strides of_b_and_c, fm_sides sides, double beta, outer_shape s,
                                  int width, int tallest) {
    fm_product p = {.a = {.row = fm_first(of_a), .col = fm_second(of_a)},
                    .b.row = fm_first(of_b_and_c),
                    .c.row = fm_second(of_b_and_c),
                    .alpha = 1};
    /* Where the tile takes every vector register, beta must wait in memory. */
    const bool is_full = s.rows * s.vectors > (TILE_SUMS <= 12 ? 10 : 22);
    volatile double waiting;
    if (is_full) waiting = beta;
    do {
        outer_cursor at = outer_start(&p, a, b, fm_side_n(sides), NULL, s);
        vec sums[MOST_SUMS];
        clear_outer_sums(sums, at.last, s);
        int steps = fm_side_k(sides);
        FM_NO_UNROLL do outer_step(&at, sums, s);
        while (--steps)
            ;
        p.beta = is_full ? waiting : beta;
        update_rows(&p, c, sums, s.rows, s.vectors, outer_end(&at, s));
        if (2 * s.rows <= tallest || fm_side_m(sides) == s.rows) return FULMEN_OK;
        sides -= fm_sides_of(s.rows, 0, 0);
        a += s.rows * p.a.row, c += s.rows * p.c.row;
    } while (s.rows == tallest && fm_next_rows(fm_side_m(sides), tallest) == tallest);
    return TINY_TILES.widths[width].tiles[fm_next_rows(fm_side_m(sides), tallest) - 1](
        a, b, c, of_a, of_b_and_c, sides, p.beta);
}

/* The tile for up to `cols` columns. */
FM_INLINE outer_shape tiny_shape(int rows, int cols) {
#if !defined(HAS_MASKS)
    if (cols <= LANES)
        return (outer_shape){rows, 1, ELEM_TYPE, cols < LANES ? (cols + 1) / 2 : 0, false, false};
#endif
    return ragged_shape(rows, cols / LANES, ELEM_TYPE);
}

/* The widths, as width(a name, the most columns, the most rows). Narrow tiles take those of up to
 * half a vector. */
#if defined(HAS_MASKS)
#define PART_WIDTHS(width)
#elif LANES == 8
#define PART_WIDTHS(width) width(c7, 7, 8)
#elif LANES == 4 && defined(NARROW_TINY_TILES)
#define PART_WIDTHS(width) width(c3, 3, 8)
#elif LANES == 4
#define PART_WIDTHS(width) width(c1, 1, 8) width(c3, 3, 8)
#else
#define PART_WIDTHS(width) width(c1, 1, 8)
#endif

#if defined(TINY_IS_NARROW)
#define BROAD_WIDTHS(width)
#elif LANES == 16 || TILE_SUMS < 12
#define BROAD_WIDTHS(width) width(v2, 2 * LANES, TALLEST_2)
#elif TILE_SUMS == 12
#define BROAD_WIDTHS(width)                                                                        \
    width(v2, 2 * LANES, TALLEST_2) width(v3, 3 * LANES, 4) width(v4, 4 * LANES, 3)
#else
#define BROAD_WIDTHS(width)                                                                        \
    width(v2, 2 * LANES, TALLEST_2) width(v3, 3 * LANES, TALLEST_3) width(v4, 4 * LANES, TILE_ROWS)
#endif

#define TINY_WIDTHS(width) PART_WIDTHS(width) width(v1, LANES, TALLEST_1) BROAD_WIDTHS(width)

#define INDEX_WIDTH(name, cols, rows) INDEX_##name,
#define MEASURE_WIDTH(name, cols, rows) COLS_##name = (cols), ROWS_##name = (rows),
enum { TINY_WIDTHS(INDEX_WIDTH) TINY_WIDTHS(MEASURE_WIDTH) };

#define DEFINE_TINY(rows, name)                                                                    \
    static fulmen_status tile_tiny_##rows##x##name(const char *a, const char *b, char *c,          \
                                                   fm_strides of_a, fm_strides of_b_and_c,         \
                                                   fm_sides sides, double beta) {                  \
        return tiny_tile(a, b, c, of_a, of_b_and_c, sides, beta, tiny_shape(rows, COLS_##name),    \
                         INDEX_##name, ROWS_##name);                                               \
    }
#define LIST_TINY(rows, name) tile_tiny_##rows##x##name,
#define DEFINE_WIDTH(name, cols, rows) FOR_ROWS(rows, DEFINE_TINY, name)
#define LIST_WIDTH(name, cols, rows) {rows, cols, {FOR_ROWS(rows, LIST_TINY, name)}},

TINY_WIDTHS(DEFINE_WIDTH)

static fulmen_status tiny_turning(const char *a, const char *b, char *c, fm_strides of_a,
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
    return fm_tiny_entry(ELEM_TYPE, false, fm_side_m(sides), n)(
        a, (const char *)turned, c, of_a, of_b_and_c - b_col + ROW, sides, beta);
}

const fm_tiny_tiles TINY_TILES = {{TINY_WIDTHS(LIST_WIDTH)}, tiny_turning};

#endif
