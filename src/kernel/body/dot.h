/* The dot-product tile: vectors run along k, so no lane idles however few the rows or columns. */
#ifndef FM_KERNEL_BODY_DOT_H
#define FM_KERNEL_BODY_DOT_H

#include "kernel/body/load.h"

#include <math.h>

enum { DOT_COLS = 4 };

/* A tile's compile-time arguments. */
typedef struct dot_shape {
    int rows, cols;
    fulmen_type b_type;
} dot_shape;

typedef struct dot_cursor {
    const char *a, *b;
    ptrdiff_t a_row, b_col;
} dot_cursor;

FM_INLINE vec dot_load(const char *from, fulmen_type type, int uses, bool is_part, part lanes) {
    vec x = load(from, type, is_part, lanes);
    return uses > 1 ? vec_in_register(x) : x;
}

/* It holds the shorter side in registers, and passes the other through one. */
FM_INLINE void dot_step(dot_cursor *at, vec *sums, dot_shape s, bool is_part, part lanes) {
    vec held[DOT_COLS];
    if (s.cols <= s.rows) {
        FM_UNROLL for (int j = 0; j < s.cols; j++) {
            held[j] = dot_load(at->b + j * at->b_col, s.b_type, s.rows, is_part, lanes);
        }
        FM_UNROLL for (int i = 0; i < s.rows; i++) {
            vec a = dot_load(at->a + i * at->a_row, ELEM_TYPE, s.cols, is_part, lanes);
            FM_UNROLL for (int j = 0; j < s.cols; j++) {
                sums[i * DOT_COLS + j] = vec_fma(a, held[j], sums[i * DOT_COLS + j]);
            }
        }
    } else {
        FM_UNROLL for (int i = 0; i < s.rows; i++) {
            held[i] = dot_load(at->a + i * at->a_row, ELEM_TYPE, s.cols, is_part, lanes);
        }
        FM_UNROLL for (int j = 0; j < s.cols; j++) {
            vec b = dot_load(at->b + j * at->b_col, s.b_type, s.rows, is_part, lanes);
            FM_UNROLL for (int i = 0; i < s.rows; i++) {
                sums[i * DOT_COLS + j] = vec_fma(held[i], b, sums[i * DOT_COLS + j]);
            }
        }
    }
    at->a += VECTOR;
    at->b += LANES * fm_size_of(s.b_type);
    FM_OPAQUE(at->a);
    FM_OPAQUE(at->b);
}

/* It rounds as the outer tiles do, so that a tile may also reach C through a buffer. */
FM_INLINE void dot_update_row(char *c, const quad *sums, int cols, elem beta) {
    quad row = *sums;
    if (beta != 0 && cols < DOT_COLS) {
        /* One by one: clang would make these a vector, whose idle lanes could raise a flag. */
        FM_UNROLL for (int j = 0; j < cols; j++, c += ELEM) {
            FM_OPAQUE(c);
            *(elem *)c = scalar_fma(beta, *(const elem *)c, row[j]);
        }
        return;
    }
    if (beta != 0) {
        FM_UNROLL for (int j = 0; j < cols; j++) {
            row[j] = scalar_fma(beta, ((const elem *)c)[j], row[j]);
        }
    }
    memcpy(c, &row, (size_t)cols * ELEM);
}

FM_INLINE void dot_tile(const fm_product *p, const char *a, const char *b, char *c, int cols,
                        fm_prefetch *prefetch, dot_shape s) {
    (void)cols;
    dot_cursor at = {a, b, p->a.row, p->b.col};
    vec sums[DOT_ROWS * DOT_COLS];
    FM_UNROLL for (int i = 0; i < s.rows * DOT_COLS; i++) {
        sums[i] = vec_splat(i % DOT_COLS < s.cols ? 0 : NAN); /* see load_columns */
    }

    int64_t steps = (int64_t)((uint64_t)p->k / LANES);
    for (fm_prefetch_run run;
         FM_UNLIKELY(prefetch) && fm_next_prefetch_run(prefetch, prefetch->gap, &steps, &run);) {
        FM_NO_UNROLL do {
            fm_prefetch_piece(&run, PIECE);
            int64_t gap = run.gap;
            FM_NO_UNROLL do dot_step(&at, sums, s, false, part_of(LANES));
            while (--gap)
                ;
        }
        while (--run.pieces)
            ;
    }
    FM_NO_UNROLL for (; steps > 0; steps--) dot_step(&at, sums, s, false, part_of(LANES));
    int tail = (int)((uint64_t)p->k % LANES);
    if (tail) dot_step(&at, sums, s, true, part_of(tail));

    const elem alpha = (elem)p->alpha, beta = (elem)p->beta;
    const ptrdiff_t c_row = p->c.row;
    FM_UNROLL for (int i = 0; i < s.rows; i++) {
        quad row;
        vec_sum_four(&row, sums + (ptrdiff_t)i * DOT_COLS);
        row *= alpha;
        dot_update_row(c + i * c_row, &row, s.cols, beta);
    }
}

#endif
