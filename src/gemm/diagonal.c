#include "gemm/diagonal.h"

#include "gemm/cover.h"

#include <stdalign.h>

enum { TILE_ROW_BYTES = 256 }; /* of the widest tile */

typedef struct cover {
    const fm_tiling *tiling;
    fm_merge_fn *merge;
    const fm_product *product;
    fm_product buffered; /* the same, into a buffer of one tile */
    fm_triangle triangle;
    int64_t step; /* tiles narrow by this many columns at a time */
} cover;

/* Rows from i up to `end` of `cols` columns from j on, whose part of B is at b. */
static void run_tiles(const cover *s, int64_t i, int64_t end, int64_t j, int cols, const char *b) {
    const fm_product *p = s->product;
    const bool is_lower = s->triangle.half == FM_LOWER;
    const int tallest = fm_tallest_tile(s->tiling, p, cols);
    fm_tile_fn *const *tiles = fm_tiles_of_width(s->tiling, cols);
    for (int rows = 0; i < end; i += rows) {
        rows = fm_next_rows(end - i, tallest);
        const fm_triangle t = fm_triangle_from(s->triangle, i, j);
        const char *a = fm_element(&p->a, i, 0);
        const fm_operand c = fm_from(&p->c, i, j);
        if (is_lower ? fm_diagonal_col(t, 1) >= cols : fm_diagonal_col(t, rows - 1) <= 0) {
            tiles[rows - 1](p, a, b, c.data, cols, NULL);
        } else {
            tiles[rows - 1](&s->buffered, a, b, s->buffered.c.data, cols, NULL);
            s->merge(&c, &s->buffered.c, rows, cols,
                     is_lower ? -2 * (int64_t)rows : fm_diagonal_col(t, 0),
                     is_lower ? fm_diagonal_col(t, 1) : cols, t.shift + 1, p->beta);
        }
    }
}

/* A staircase: each step is as narrow as its rows allow, and so has taller tiles. */
static void cover_panel(const cover *s, int64_t j, int cols) {
    const fm_product *p = s->product;
    const char *b = fm_element(&p->b, 0, j);
    const int shift = s->triangle.shift;
    const int64_t top =
        (j >> shift) - s->triangle.diagonal; /* the row in which the diagonal enters */
    for (int64_t left = 0; left < cols; left += s->step) {
        const int64_t right = fm_min(left + s->step, cols);
        const int64_t first = fm_clamp(top + (left >> shift), 0, p->m);
        const int64_t end = fm_clamp(top + (right >> shift), 0, p->m);
        if (s->triangle.half == FM_LOWER)
            run_tiles(s, first, right == cols ? p->m : end, j, (int)right, b);
        else
            run_tiles(s, left ? first : 0, end, j + left, (int)(cols - left),
                      b + left * fm_size_of(p->b.type));
    }
}

void fm_cover_triangle(const fm_kernel *kernel, fm_tile_form form, const fm_product *p,
                       fm_triangle triangle) {
    alignas(FM_CACHE_LINE) char buffer[FM_MAX_TILE_ROWS * TILE_ROW_BYTES];
    const fm_tiling *tiling = kernel->tilings[form][p->b.type];
    const int64_t step = form == FM_DOT ? tiling->nr : kernel->unit->lanes << triangle.shift;
    cover s = {tiling, kernel->unit->merge, p, *p, triangle, step};
    s.buffered.c.data = buffer, s.buffered.c.row = TILE_ROW_BYTES, s.buffered.beta = 0;
    for (int64_t j = 0; j < p->n; j += tiling->nr)
        cover_panel(&s, j, (int)fm_min(p->n - j, tiling->nr));
}
