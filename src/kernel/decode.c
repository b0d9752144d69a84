#include "kernel/decode.h"

#include "format/interleaved.h"

#include <stdalign.h>

enum { BUFFER_VALUES = 8 * FM_LARGEST_BLOCK }; /* which the unit transposes from L1 */

static void decode_run(const fm_operand *b, int64_t i, int64_t j, int64_t depth, float *values) {
    const fm_block_info *info = fm_block_info_of(b->type);
    const int in_panel = b->panel ? (int)(j % b->panel) : 0;
    const char *block = fm_from(b, i, j - in_panel).data;
    for (int64_t done = 0; done < depth; done += info->elements, block += b->row) {
        if (b->panel)
            fm_decode_interleaved(b->type, block, b->panel, in_panel, values + done);
        else
            info->decode((const uint8_t *)block, values + done);
    }
}

/* It is not inlined, so that only the calls that need its buffer have it on their stack. */
FM_NOINLINE static void decode_and_transpose(const fm_vector_unit *unit, const fm_operand *to,
                                             const fm_operand *b, int64_t first_row,
                                             int64_t first_col, int64_t rows, int64_t cols) {
    alignas(FM_CACHE_LINE) float values[BUFFER_VALUES];
    const int64_t deepest = fm_max(fm_block_length(b->type), BUFFER_VALUES / 16);
    const int64_t widest = BUFFER_VALUES / deepest;
    const ptrdiff_t size = sizeof *values;
    const fm_operand decoded = {(char *)values, size, deepest * size, FULMEN_F32, 0};
    for (int64_t j = 0; j < cols; j += widest) {
        for (int64_t i = 0; i < rows; i += deepest) {
            const int64_t depth = fm_min(rows - i, deepest), width = fm_min(cols - j, widest);
            for (int64_t col = 0; col < width; col++)
                decode_run(b, first_row + i, first_col + j + col, depth, values + col * deepest);
            const fm_operand part = fm_from(to, i, j);
            unit->copy(&part, &decoded, depth, width);
        }
    }
}

void fm_decode_columns(const fm_vector_unit *unit, const fm_operand *to, const fm_operand *b,
                       int64_t first_row, int64_t first_col, int64_t rows, int64_t cols) {
    if (!fm_is_quantized(b->type)) {
        for (int64_t j = 0, count = 0; j < cols; j += count) {
            const int64_t in_panel = b->panel ? (first_col + j) % b->panel : 0;
            const fm_operand panel = fm_plain_from(b, first_row, first_col + j - in_panel);
            const fm_operand from = fm_from(&panel, 0, in_panel), part = fm_from(to, 0, j);
            count = b->panel ? fm_min(cols - j, b->panel - in_panel) : cols;
            unit->copy(&part, &from, rows, count);
        }
    } else if (fm_has_dense_cols(to, rows)) {
        for (int64_t j = 0; j < cols; j++)
            decode_run(b, first_row, first_col + j, rows, (float *)fm_element(to, 0, j));
    } else {
        decode_and_transpose(unit, to, b, first_row, first_col, rows, cols);
    }
}
