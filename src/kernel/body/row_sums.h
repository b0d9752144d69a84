/* A row times a B with dense rows: y is a weighted sum of those. */
#ifndef FM_KERNEL_BODY_ROW_SUMS_H
#define FM_KERNEL_BODY_ROW_SUMS_H

#include "kernel/body/row_product.h"

enum {
    HELD_VECTORS = 8,          /* sums in registers */
    STREAMED_ROWS = 6,         /* of B, read side by side */
    STREAMED_BYTES = 16 << 10, /* of sums on the stack; a longer row is cut in pieces */
    SURELY_CACHED = 24 << 10,  /* bytes of B */
    LINE_VECTORS = FM_CACHE_LINE / VECTOR
};

/* Finishes `count` elements of y from j on, at any stride. */
FM_NOINLINE static void put_sums(const fm_product *p, int64_t j, const vec *sums, int count) {
    const row_product r = row_product_of(p, 0);
    char *y = r.y + j * r.y_step;
    if (r.y_step != ELEM) {
        const elem *values = (const elem *)sums;
        FM_NO_UNROLL for (int i = 0; i < count; i++, y += r.y_step)
            put_one(&r, y, values[i] * r.alpha);
        return;
    }
    FM_NO_UNROLL for (; count >= LANES; count -= LANES, y += VECTOR) {
        put_vector(y, *sums++ * r.alpha, r.reads_y, r.beta, false, part_of(LANES));
    }
    if (count) put_vector(y, *sums * r.alpha, r.reads_y, r.beta, true, part_of(count));
}

FM_INLINE void add_row(const char *x, const char *b, vec *sums, int vectors, part last) {
    const vec weight = vec_splat(*(const elem *)x);
    FM_UNROLL for (int v = 0; v < vectors; v++) {
        const vec row = load_columns(b + (ptrdiff_t)v * VECTOR, ELEM_TYPE, v == vectors - 1, last);
        sums[v] = vec_fma(weight, row, sums[v]);
    }
}

/* `cols` columns from j on, in registers. Rows take turns among `ways` sets of sums. */
FM_INLINE void hold_sums(const fm_product *p, int64_t j, int cols, int vectors, int ways) {
    const int rest = cols - (vectors - 1) * LANES;
    const part last = part_of(rest);
    const ptrdiff_t x_step = p->a.col, b_step = p->b.row;
    const char *x = p->a.data, *b = p->b.data + j * ELEM;
    vec sums[HELD_VECTORS];
    FM_UNROLL for (int v = 0; v < vectors * ways; v++) {
        sums[v] = empty_sum(v % vectors == vectors - 1, last);
    }
    int64_t left = p->k;
    FM_NO_UNROLL for (; left >= ways; left -= ways) {
        FM_UNROLL for (int w = 0; w < ways; w++, x += x_step, b += b_step) {
            add_row(x, b, sums + (ptrdiff_t)w * vectors, vectors, last);
        }
    }
    FM_NO_UNROLL for (; ways > 1 && left; left--, x += x_step, b += b_step) {
        add_row(x, b, sums, vectors, last);
    }
    FM_UNROLL for (int v = 0; v < vectors; v++) {
        if (ways == 4) sums[v] += sums[v + 2 * vectors], sums[v + vectors] += sums[v + 3 * vectors];
        if (ways > 1) sums[v] += sums[v + vectors];
    }
    if (FM_LIKELY(p->c.col == ELEM)) {
        update_tile(p, p->c.data + j * ELEM, sums, 1, vectors, true, last);
        return;
    }
    vec stored[HELD_VECTORS];
    FM_UNROLL for (int v = 0; v < vectors; v++) stored[v] = sums[v];
    put_sums(p, j, stored, cols);
}

/* So few sums would each wait for their last multiply-add. */
static void narrow_sums(const fm_product *p) {
    const int n = (int)p->n;
    switch ((n - 1) >> LANES_SHIFT) {
    case 0: hold_sums(p, 0, n, 1, 4); break;
    case 1: hold_sums(p, 0, n, 2, 4); break;
    case 2: hold_sums(p, 0, n, 3, 2); break;
    default: hold_sums(p, 0, n, 4, 2); break;
    }
}

static void held_sums(const fm_product *p, int64_t j, int cols) {
    switch ((cols - 1) >> LANES_SHIFT) {
    case 0: hold_sums(p, j, cols, 1, 1); break;
    case 1: hold_sums(p, j, cols, 2, 1); break;
    case 2: hold_sums(p, j, cols, 3, 1); break;
    case 3: hold_sums(p, j, cols, 4, 1); break;
    case 4: hold_sums(p, j, cols, 5, 1); break;
    case 5: hold_sums(p, j, cols, 6, 1); break;
    case 6: hold_sums(p, j, cols, 7, 1); break;
    default: hold_sums(p, j, cols, 8, 1); break;
    }
}

/* Columns that are cut into vectors where B's lines are: a head, whole ones, and a tail. */
typedef struct stretch {
    int64_t first;
    int head, whole, tail;
} stretch;

FM_INLINE void stream_vectors(vec *sums, int vectors, const vec *weights, const char *b,
                              ptrdiff_t b_row, int rows, bool is_part, part lanes) {
    vec x[LINE_VECTORS];
    FM_UNROLL for (int v = 0; v < vectors; v++) x[v] = sums[v];
    FM_UNROLL for (int i = 0; i < rows; i++) {
        FM_UNROLL for (int v = 0; v < vectors; v++) {
            const char *from = b + i * b_row + (ptrdiff_t)v * VECTOR;
            x[v] = vec_fma(weights[i], load_columns(from, ELEM_TYPE, is_part, lanes), x[v]);
        }
    }
    FM_UNROLL for (int v = 0; v < vectors; v++) sums[v] = x[v];
}

/* It takes each line of B at once, since rows that are 4 KiB apart push each other out of L1. */
FM_INLINE void stream_rows(const fm_product *p, stretch s, int64_t row, int64_t apart, int rows,
                           vec *sums) {
    const ptrdiff_t b_row = apart * p->b.row;
    const char *b = p->b.data + row * p->b.row + s.first * ELEM;
    vec weights[STREAMED_ROWS];
    FM_UNROLL for (int i = 0; i < rows; i++) {
        weights[i] = vec_splat(*(const elem *)(p->a.data + (row + i * apart) * p->a.col));
    }
    if (s.head) stream_vectors(sums++, 1, weights, b, b_row, rows, true, part_of(s.head));
    b += (ptrdiff_t)s.head * ELEM;
    for (const vec *end = sums + s.whole; sums < end; b += VECTOR) {
        if (LINE_VECTORS > 1 && rows == STREAMED_ROWS && (uintptr_t)b % FM_CACHE_LINE < VECTOR) {
            FM_NO_UNROLL for (; end - sums >= LINE_VECTORS;
                              sums += LINE_VECTORS, b += FM_CACHE_LINE) {
                FM_OPAQUE(b);
                stream_vectors(sums, LINE_VECTORS, weights, b, b_row, rows, false, part_of(LANES));
            }
            if (sums == end) break;
        }
        FM_OPAQUE(b);
        stream_vectors(sums++, 1, weights, b, b_row, rows, false, part_of(LANES));
    }
    if (s.tail) stream_vectors(sums, 1, weights, b, b_row, rows, true, part_of(s.tail));
}

/* The sums stay in the cache, so that B is read in the order of memory. Its first rows make
 * STREAMED_ROWS bands of `band` rows. */
static void streamed_sums(const fm_product *p, int64_t j, int cols, int64_t band) {
    const int misfit = (int)(-((uintptr_t)p->b.data + (uintptr_t)j * ELEM) % VECTOR / ELEM);
    const int head = p->b.row % VECTOR ? 0 : (int)fm_min(misfit, cols);
    const stretch s = {j, head, (cols - head) / LANES, (cols - head) % LANES};
    vec sums[STREAMED_BYTES / VECTOR + 2];
    for (int v = 0; v < s.whole + 2; v++)
        sums[v] = vec_in_register(vec_splat(0));
    if (s.head) sums[0] = empty_sum(true, part_of(s.head));
    if (s.tail) sums[(s.head != 0) + s.whole] = empty_sum(true, part_of(s.tail));
    int64_t row = 0;
    for (; row + STREAMED_ROWS <= p->k; row += STREAMED_ROWS) {
        const bool is_banded = row < band * STREAMED_ROWS;
        stream_rows(p, s, is_banded ? row / STREAMED_ROWS : row, is_banded ? band : 1,
                    STREAMED_ROWS, sums);
    }
    if (p->k - row >= 4) stream_rows(p, s, row, 1, 4, sums), row += 4;
    if (p->k - row >= 2) stream_rows(p, s, row, 1, 2, sums), row += 2;
    if (p->k - row >= 1) stream_rows(p, s, row, 1, 1, sums);
    if (head) put_sums(p, j, sums, head);
    put_sums(p, j + head, head ? sums + 1 : sums, cols - head);
}

FM_INLINE int next_columns(int64_t left, int64_t most) {
    return (int)(left <= most ? left : left < 2 * most ? fm_align(left / 2, LANES) : most);
}

static void banded_sums(const fm_product *p) {
    for (int64_t j = 0, cols = 0; j < p->n; j += cols) {
        cols = next_columns(p->n - j, STREAMED_BYTES / ELEM);
        streamed_sums(p, j, (int)cols, band_length(p->k, STREAMED_ROWS));
    }
}

/* Either way adds an element's products one by one, so the choice moves no bit. */
static void wide_sums(const fm_product *p) {
    const int64_t n = p->n, held = (int64_t)HELD_VECTORS * LANES;
    const bool straddles = (uintptr_t)p->b.data % VECTOR && p->b.row % VECTOR == 0;
    const bool is_cached = n * p->k * ELEM <= SURELY_CACHED;
    const bool holds = p->k <= 8 || is_cached || (n <= held && !straddles);
    const int64_t most = holds ? held : STREAMED_BYTES / ELEM;
    for (int64_t j = 0, cols = 0; j < n; j += cols) {
        cols = next_columns(n - j, most);
        if (holds)
            held_sums(p, j, (int)cols);
        else
            streamed_sums(p, j, (int)cols, 0);
    }
}

#endif
