/* What follows the tiles on a block of C: the bias and activations, and merging a buffered tile. */
#ifndef FM_KERNEL_BODY_FINISH_H
#define FM_KERNEL_BODY_FINISH_H

#include "kernel/body/activations.h"

FM_INLINE void finish_vector(char *c, const char *bias, bool bias_varies,
                             fulmen_activation activation, bool is_part, part lanes) {
    vec x = load(c, ELEM_TYPE, is_part, lanes);
    if (bias)
        x += bias_varies ? load(bias, ELEM_TYPE, is_part, lanes) : vec_splat(*(const elem *)bias);
    if (activation == FULMEN_RELU) x = relu(x);
    if (activation == FULMEN_GELU) x = gelu(x);
    if (activation == FULMEN_SILU) x = silu(x);
    store(c, x, is_part, lanes);
}

FM_INLINE void finish_with(fm_operand c, fm_operand bias, int64_t rows, int64_t cols,
                           fulmen_activation activation) {
    const int64_t whole = cols & -LANES;
    const part tail = part_of((int)(cols - whole));
    for (int64_t i = 0; i < rows; i++, c.data += c.row) {
        for (int64_t j = 0; j < whole; j += LANES)
            finish_vector(c.data + j * ELEM, bias.data ? fm_element(&bias, i, j) : NULL,
                          bias.col != 0, activation, false, tail);
        if (whole < cols)
            finish_vector(c.data + whole * ELEM, bias.data ? fm_element(&bias, i, whole) : NULL,
                          bias.col != 0, activation, true, tail);
    }
}

static void finish(const fm_operand *c, const fm_epilogue *e, int64_t rows, int64_t cols) {
    switch (e->activation) {
    case FULMEN_IDENTITY: finish_with(*c, e->bias, rows, cols, FULMEN_IDENTITY); break;
    case FULMEN_RELU: finish_with(*c, e->bias, rows, cols, FULMEN_RELU); break;
    case FULMEN_GELU: finish_with(*c, e->bias, rows, cols, FULMEN_GELU); break;
    case FULMEN_SILU: finish_with(*c, e->bias, rows, cols, FULMEN_SILU); break;
    }
}

static void merge(const fm_operand *c, const fm_operand *tile, int rows, int cols, int64_t first,
                  int64_t end, int64_t slope, double beta) {
    const fm_operand to = *c, from = *tile;
    for (int i = 0; i < rows; i++) {
        const int64_t start = fm_max(first + slope * i, 0);
        char *y = to.data + i * to.row + start * ELEM;
        const char *x = from.data + i * from.row + start * ELEM;
        int64_t left = fm_min(end + slope * i, cols) - start;
        for (; left >= LANES; left -= LANES, x += VECTOR, y += VECTOR)
            put_vector(y, vec_load(x), beta != 0, (elem)beta, false, part_of(LANES));
        if (left <= 0) continue;
        const part lanes = part_of((int)left);
        put_vector(y, vec_mute(vec_load_part(x, lanes), lanes), beta != 0, (elem)beta, true, lanes);
    }
}

#endif
