/* Makes the fm_additions of an instruction set and type. */
#ifndef FM_KERNEL_BODY_ADDITIONS_H
#define FM_KERNEL_BODY_ADDITIONS_H

#include "kernel/body/magnitudes.h"

/* Memory gives one core half as much again in several streams as in one. So the loops cut the rows
 * into so many bands, and take a cache line from each in turn. */
enum { STREAMS = 4, LINE_ELEMS = FM_CACHE_LINE / ELEM };

typedef struct addition {
    fm_operand to, x, y;
    elem factor;
} addition;

/* Rounded as a vector is. */
FM_INLINE void add_element(const addition *s, int64_t i, int64_t j) {
    *(elem *)fm_element(&s->to, i, j) =
        scalar_fma(s->factor, *(elem *)fm_element(&s->y, i, j), *(elem *)fm_element(&s->x, i, j));
}

/* Row i and those below it at intervals of `band`, over whole cache lines. */
FM_INLINE void add_rows(const addition *s, int64_t i, int64_t band, int streams, int64_t cols) {
    const vec factor = vec_splat(s->factor);
    for (int64_t j = 0; j < cols; j += LINE_ELEMS) {
        FM_UNROLL for (int stream = 0; stream < streams; stream++) {
            const int64_t row = i + stream * band;
            char *to = s->to.data + row * s->to.row + j * ELEM;
            const char *x = s->x.data + row * s->x.row + j * ELEM;
            const char *y = s->y.data + row * s->y.row + j * ELEM;
            vec sums[FM_CACHE_LINE / VECTOR];
            FM_UNROLL for (int at = 0; at < FM_CACHE_LINE; at += VECTOR) sums[at / VECTOR] =
                vec_fma(factor, vec_load(y + at), vec_load(x + at));
            FM_UNROLL for (int at = 0; at < FM_CACHE_LINE; at += VECTOR)
                vec_store(to + at, sums[at / VECTOR]);
        }
    }
}

/* The square of LANES at (i, j), by rows, or by columns if `turns`. */
FM_INLINE void load_square(vec *square, const fm_operand *x, int64_t i, int64_t j, bool turns) {
    const char *line = fm_element(x, i, j);
    FM_UNROLL for (int l = 0; l < LANES; l++) {
        square[l] = vec_load(line);
        line += turns ? x->col : x->row;
    }
}

/* Whole squares, where x or y has dense columns. It runs down those, a cache line of `to` wide. */
FM_INLINE void add_squares(const addition *s, int64_t rows, int64_t cols, bool turns_x,
                           bool turns_y) {
    const vec factor = vec_splat(s->factor);
    for (int64_t first = 0; first < cols; first += LINE_ELEMS) {
        for (int64_t i = 0; i < rows; i += LANES) {
            FM_UNROLL for (int l = 0; l < LANES; l++) /* the next turn's lines, if there are any */
                __builtin_prefetch(
                    (const char *)((uintptr_t)fm_element(&s->to, i + l, first) + FM_CACHE_LINE));
            FM_NO_UNROLL for (int64_t j = first; j < first + LINE_ELEMS; j += LANES) {
                vec x[LANES], y[LANES];
                if (turns_x && !turns_y) load_square(x, &s->x, i, j, true), vec_transpose(x);
                load_square(y, &s->y, i, j, turns_y);
                if (turns_y && !turns_x) vec_transpose(y);
                if (turns_y) load_square(x, &s->x, i, j, turns_x);
                FM_UNROLL for (int l = 0; l < LANES; l++) x[l] = vec_fma(factor, y[l], x[l]);
                if (turns_x && turns_y) vec_transpose(x);
                FM_UNROLL for (int l = 0; l < LANES; l++)
                    vec_store(fm_element(&s->to, i + l, j), x[l]);
            }
        }
    }
}

static void add_matrices(const fm_operand *to, const fm_operand *x, double factor,
                         const fm_operand *y, int64_t rows, int64_t cols) {
    const addition s = {*to, *x, *y, (elem)factor};
    const bool turns_x = x->col != ELEM, turns_y = y->col != ELEM;
    const int64_t whole_cols = cols & -LINE_ELEMS;
    const int64_t whole_rows = turns_x || turns_y ? rows & -LANES : rows;
    if (turns_x && turns_y) {
        add_squares(&s, whole_rows, whole_cols, true, true);
    } else if (turns_x) {
        add_squares(&s, whole_rows, whole_cols, true, false);
    } else if (turns_y) {
        add_squares(&s, whole_rows, whole_cols, false, true);
    } else {
        const int64_t band = rows / STREAMS;
        for (int64_t i = 0; i < band; i++)
            add_rows(&s, i, band, STREAMS, whole_cols);
        for (int64_t i = STREAMS * band; i < rows; i++)
            add_rows(&s, i, 0, 1, whole_cols);
    }
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = i < whole_rows ? whole_cols : 0; j < cols; j++)
            add_element(&s, i, j);
}

/* Negative in the lanes that are beyond the limit. */
FM_INLINE vec_bits margin_of(vec x, vec limit) {
    return (vec_bits)limit - magnitude_bits(x);
}

/* The last band may overlap the one before it. */
static bool is_within(const fm_operand *x, int64_t rows, int64_t cols, double limit) {
    const int64_t band = fm_ceil_div(rows, STREAMS), whole = cols & -LANES;
    const vec limits = vec_splat((elem)limit);
    const part rest = part_of((int)(cols - whole));
    vec_bits margins = {0};
    for (int64_t i = 0; i < band; i++) {
        const char *lines[STREAMS];
        FM_UNROLL for (int s = 0; s < STREAMS; s++) lines[s] =
            fm_element(x, fm_min(i + s * band, rows - 1), 0);
        for (int64_t j = 0; j < whole; j += LANES)
            FM_UNROLL for (int s = 0; s < STREAMS; s++) margins |=
                margin_of(vec_load(lines[s] + j * ELEM), limits);
        for (int s = 0; whole < cols && s < STREAMS; s++)
            margins |= margin_of(vec_load_part(lines[s] + whole * ELEM, rest), limits);
    }
    elem_bits any = 0;
    FM_UNROLL for (int lane = 0; lane < LANES; lane++) any |= margins[lane];
    return any >= 0;
}

#endif
