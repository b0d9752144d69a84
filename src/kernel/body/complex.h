/* Complex numbers in vectors, where each takes two neighbouring lanes; and the complex packers. */
#ifndef FM_KERNEL_BODY_COMPLEX_H
#define FM_KERNEL_BODY_COMPLEX_H

#include "kernel/body/number.h"

enum { COMPLEX = 2 * ELEM };

FM_INLINE vec swap_parts(vec x) {
    vec swapped = x;
    FM_UNROLL for (int lane = 0; lane < LANES; lane++) swapped[lane] = x[lane ^ 1];
    return swapped;
}

FM_INLINE vec splat_parts(elem re, elem im) {
    vec x = {0};
    FM_UNROLL for (int lane = 0; lane < LANES; lane++) x[lane] = lane % 2 ? im : re;
    return x;
}

/* A product with these conjugates a vector, if asked. */
FM_INLINE vec conjugating_signs(bool conjugates) {
    if (conjugates) return splat_parts(1, -1);
    return vec_splat(1);
}

/* A factor times x, or times its conjugate, is straight·x + swap_parts(crossed·x). */
typedef struct complex_factor {
    vec straight, crossed;
} complex_factor;

FM_INLINE complex_factor factor_of(number factor, bool conjugates) {
    return (complex_factor){vec_splat(factor.re) * conjugating_signs(conjugates),
                            vec_splat(factor.im) * conjugating_signs(!conjugates)};
}

FM_INLINE vec complex_times(complex_factor factor, vec x) {
    return vec_fma(factor.straight, x, swap_parts(factor.crossed * x));
}

FM_INLINE void copy_dense_row(char *to, const char *from, int64_t reals, vec signs) {
    for (; reals >= LANES; reals -= LANES, to += VECTOR, from += VECTOR)
        vec_store(to, vec_load(from) * signs);
    const part rest = part_of((int)reals);
    if (reals) vec_store_part(to, vec_load_part(from, rest) * signs, rest);
}

typedef elem pair __attribute__((vector_size(COMPLEX)));
enum { BAND = FM_CACHE_LINE / COMPLEX };

FM_INLINE void copy_band(fm_operand to, fm_operand from, int64_t rows, int64_t width, pair signs) {
    for (int64_t i = 0; i < rows; i++, from.data += from.row, to.data += to.row) {
        /* Where the columns are dense, this asks for each line of a later band once. */
        fm_prefetch_far(from.data, (2 * (ptrdiff_t)BAND + (i & (BAND - 1))) * from.col);
        FM_UNROLL for (int j = 0; j < BAND; j++) {
            if (j >= width) break;
            pair x;
            memcpy(&x, from.data + j * from.col, sizeof x);
            x *= signs;
            memcpy(to.data + j * to.col, &x, sizeof x);
        }
    }
}

/* It takes a few columns at a time, so that a transposing copy uses whole lines on both sides. */
FM_INLINE void copy_elements(fm_operand to, fm_operand from, int64_t rows, int64_t cols,
                             elem sign) {
    const pair signs = {1, sign};
    int64_t j = 0;
    for (; to.col == COMPLEX && j + BAND <= cols; j += BAND)
        copy_band((fm_operand){.data = fm_element(&to, 0, j), to.row, COMPLEX},
                  fm_placed(from, fm_element(&from, 0, j)), rows, BAND, signs);
    for (; j < cols; j += BAND)
        copy_band(fm_placed(to, fm_element(&to, 0, j)), fm_placed(from, fm_element(&from, 0, j)),
                  rows, cols - j, signs);
}

static void copy_complex(const fm_operand *given_to, const fm_operand *given_from, int64_t rows,
                         int64_t cols, bool conjugates) {
    fm_operand to = *given_to, from = *given_from;
    if (fm_abs(to.row) < fm_abs(to.col) && rows > 1) {
        const int64_t old_rows = rows;
        to = fm_transposed(&to), from = fm_transposed(&from), rows = cols, cols = old_rows;
    }
    const elem sign = conjugates ? -1 : 1;
    if (to.col != COMPLEX || from.col != COMPLEX) {
        copy_elements(to, from, rows, cols, sign);
        return;
    }
    for (int64_t i = 0; i < rows; i++)
        copy_dense_row(fm_element(&to, i, 0), fm_element(&from, i, 0), 2 * cols,
                       conjugating_signs(conjugates));
}

typedef struct expander {
    complex_factor factor;
    vec turn; /* the signs of the second row */
    ptrdiff_t row;
} expander;

FM_INLINE void expand_vector(const expander *e, char *to, const char *from, bool is_real_factor,
                             bool is_part, part lanes) {
    vec x = is_part ? vec_mute(vec_load_part(from, lanes), lanes) : vec_load(from);
    if (is_real_factor)
        x *= e->factor.straight;
    else
        x = complex_times(e->factor, x);
    store(to, x, is_part, lanes);
    store(to + e->row, swap_parts(x) * e->turn, is_part, lanes);
}

FM_INLINE void expand_rows(const expander *e, char *to, fm_operand from, int64_t rows, int64_t cols,
                           bool is_real_factor) {
    enum { ROWS_AHEAD = 16 };
    const int64_t whole = (2 * cols & -LANES) * ELEM, rest = 2 * cols % LANES;
    const part lanes = part_of((int)rest);
    for (; rows > 0; rows--, to += 2 * e->row, from.data += from.row) {
        FM_NO_UNROLL for (int64_t at = 0; at < whole; at += VECTOR) {
            fm_prefetch_far(from.data + at, ROWS_AHEAD * from.row);
            expand_vector(e, to + at, from.data + at, is_real_factor, false, lanes);
        }
        if (rest) expand_vector(e, to + whole, from.data + whole, is_real_factor, true, lanes);
    }
}

/* A real factor is not given the complex product, whose zeros would turn infinities into NaNs. */
static void expand(const fm_operand *to, const fm_operand *from, int64_t rows, int64_t cols,
                   const fm_expansion *how) {
    const vec turn = splat_parts(1, -1) * vec_splat(how->conjugates_a ? 1 : -1);
    const expander e = {factor_of(number_of(how->factor), how->conjugates_b), turn, to->row};
    if (how->factor.im == 0)
        expand_rows(&e, to->data, *from, rows, cols, true);
    else
        expand_rows(&e, to->data, *from, rows, cols, false);
}

#endif
