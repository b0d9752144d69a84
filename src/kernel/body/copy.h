/* The converting, transposing copy that every packer is built on. */
#ifndef FM_KERNEL_BODY_COPY_H
#define FM_KERNEL_BODY_COPY_H

#include "kernel/body/load.h"

enum {
    SMALL_COPY = 4096, /* elements; so few are likely in a cache */
    SHORT_RUN = 1024,  /* bytes; the hardware follows longer ones */
    FETCH_AHEAD = 16   /* runs: the hardware does not prefetch from one page to the next */
};

FM_INLINE void copy_rows(fm_operand to, fm_operand from, int64_t rows, int64_t cols,
                         fulmen_type type) {
    const ptrdiff_t size = fm_size_of(type);
    const int64_t whole = cols & -LANES;
    const part tail = part_of((int)(cols - whole));
    const bool fetches =
        rows * cols > SMALL_COPY && cols * size <= SHORT_RUN && fm_abs(from.row) >= SHORT_RUN / 2;
    for (int64_t i = 0; i < rows; i++, to.data += to.row, from.data += from.row) {
        for (int64_t line = 0; fetches && line < cols * size + FM_CACHE_LINE - size;
             line += FM_CACHE_LINE)
            fm_prefetch_far(from.data, FETCH_AHEAD * from.row + fm_min(line, (cols - 1) * size));
        FM_NO_UNROLL for (int64_t j = 0; j < whole; j += LANES) {
            vec_store(to.data + j * ELEM, vec_in_register(load_whole(from.data + j * size, type)));
        }
        if (whole < cols)
            vec_store_part(to.data + whole * ELEM, load_part(from.data + whole * size, type, tail),
                           tail);
    }
}

/* A square of at most LANES rows and columns, from dense columns to dense rows. */
FM_INLINE void transpose_square(char *to, ptrdiff_t to_row, const char *from, ptrdiff_t from_col,
                                int rows, int cols, fulmen_type type, bool is_ragged) {
    const part of_column = part_of(rows), of_row = part_of(cols);
    vec square[LANES];
    FM_UNROLL for (int j = 0; j < LANES; j++) {
        square[j] = j < cols ? load(from, type, is_ragged, of_column) : vec_splat(0);
        from += from_col;
        FM_OPAQUE(from);
    }
    vec_transpose(square);
    FM_UNROLL for (int i = 0; i < LANES; i++) {
        if (i < rows) store(to, square[i], is_ragged, of_row);
        to += to_row;
        FM_OPAQUE(to);
    }
}

FM_INLINE void copy_transposing(fm_operand to, fm_operand from, int64_t rows, int64_t cols,
                                fulmen_type type) {
    const bool fetches = rows * cols > SMALL_COPY && rows * fm_size_of(type) <= SHORT_RUN;
    for (int64_t j = 0; j < cols; j += LANES) {
        for (int64_t i = 0; i < rows; i += LANES) {
            char *corner = to.data + i * to.row + j * ELEM;
            const char *source = from.data + i * fm_size_of(type) + j * from.col;
            int height = (int)fm_min(rows - i, LANES), width = (int)fm_min(cols - j, LANES);
            if (fetches && i * fm_size_of(type) % FM_CACHE_LINE == 0) {
                const char *next = source;
                FM_UNROLL for (int v = 0; v < LANES; v++, next += from.col) {
                    fm_prefetch_far(next, FETCH_AHEAD * from.col + FM_CACHE_LINE - 1);
                    FM_OPAQUE(next);
                }
            }
            if (height == LANES && width == LANES)
                transpose_square(corner, to.row, source, from.col, LANES, LANES, type, false);
            else
                transpose_square(corner, to.row, source, from.col, height, width, type, true);
        }
    }
}

/* Each row of `from` runs backwards through memory. */
FM_INLINE void copy_reversing(fm_operand to, fm_operand from, int64_t rows, int64_t cols) {
    for (int64_t i = 0; i < rows; i++, to.data += to.row, from.data += from.row) {
        FM_NO_UNROLL for (int64_t j = 0; j < cols; j += LANES) {
            const int64_t first = fm_min(j, cols - LANES);
            const vec x = vec_in_register(vec_load(from.data - (first + LANES - 1) * ELEM));
            vec reversed;
            FM_UNROLL for (int v = 0; v < LANES; v++) reversed[v] = x[LANES - 1 - v];
            vec_store(to.data + first * ELEM, reversed);
        }
    }
}

FM_INLINE void copy_scalars(fm_operand to, fm_operand from, int64_t rows, int64_t cols,
                            fulmen_type type) {
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < cols; j++)
            *(elem *)fm_element(&to, i, j) = load_scalar(fm_element(&from, i, j), type);
}

FM_INLINE void copy_as(const fm_operand *to, const fm_operand *from, int64_t rows, int64_t cols,
                       fulmen_type type) {
    const ptrdiff_t size = fm_size_of(type);
    if (to->col == ELEM && from->col == size && cols > 1)
        copy_rows(*to, *from, rows, cols, type);
    else if (to->col == ELEM && from->row == size && rows > 1 && cols > LANES / 8)
        copy_transposing(*to, *from, rows, cols, type);
    else if (type == ELEM_TYPE && to->col == ELEM && from->col == -size && cols >= LANES)
        copy_reversing(*to, *from, rows, cols);
    else if (cols >= rows)
        copy_scalars(*to, *from, rows, cols, type);
    else
        copy_scalars(fm_transposed(to), fm_transposed(from), cols, rows, type);
}

/* Reverses a side of both operands where that gives the copy a unit stride to follow. */
FM_NOINLINE static void face_forwards(fm_operand *to, fm_operand *from, int64_t rows,
                                      int64_t cols) {
    const ptrdiff_t size = fm_size_of(from->type);
    const bool flips_rows = to->row == -ELEM || (to->row != ELEM && from->row == -size);
    const bool flips_cols = to->col == -ELEM || (to->col != ELEM && from->col == -size);
    fm_operand *const both[] = {to, from};
    for (int i = 0; i < 2; i++) {
        fm_operand *x = both[i];
        if (flips_rows) x->data += (rows - 1) * x->row, x->row = -x->row;
        if (flips_cols) x->data += (cols - 1) * x->col, x->col = -x->col;
    }
}

static void copy(const fm_operand *to, const fm_operand *from, int64_t rows, int64_t cols) {
    fm_operand forwards[2], turned[2];
    if (FM_UNLIKELY((to->row | to->col | from->row | from->col) < 0) && rows && cols) {
        forwards[0] = *to, forwards[1] = *from;
        face_forwards(&forwards[0], &forwards[1], rows, cols);
        to = &forwards[0], from = &forwards[1];
    }
    if (to->row == ELEM && (to->col != ELEM || cols == 1)) { /* fill dense columns as rows */
        turned[0] = fm_transposed(to), turned[1] = fm_transposed(from);
        to = &turned[0], from = &turned[1];
        int64_t old_rows = rows;
        rows = cols, cols = old_rows;
    }
#if ELEM_BITS == 32
    if (from->type == FULMEN_F16)
        copy_as(to, from, rows, cols, FULMEN_F16);
    else if (from->type == FULMEN_BF16)
        copy_as(to, from, rows, cols, FULMEN_BF16);
    else
#endif
        copy_as(to, from, rows, cols, ELEM_TYPE);
}

#endif
