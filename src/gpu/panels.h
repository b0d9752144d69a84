/* How quantized weights lie on a GPU: at their stored width, and so that the 32 lanes of a warp
 * each read 16 neighbouring bytes of codes, which they can decode without exchanging any.
 *
 * A panel has 32 columns and the whole of k, filled up with zeros to whole slabs of four groups.
 * A group is 32 elements of each column:
 *
 *   head    for each four columns, 8 bytes: their f16 steps, or in a K type their four first
 *           factors and then their four second ones, as in format/interleaved.h but plus 128
 *   codes   for lane 4q + t, a word for each of the columns 4q to 4q + 3
 *   more    Q8_0: as many words again. Q6_K: two words for each lane
 *
 * The lane has four pairs of each column: elements 4t and 4t + 1, then 4t + 2 and 4t + 3, and then
 * the same plus 16. A pair's two codes lie at the same place in the two halves of a word:
 *
 *   Q4_0, Q4_K   pair j at bit 4j
 *   Q6_K         the same for the low four bits. The high two of column c are in word c / 2 of
 *                `more`, at bit 8·(c % 2) + 2j
 *   Q8_0         pair j at bit 8·(j % 2), in `codes` for j < 2, and else in `more`
 *
 * A K type's block is two slabs. Its units lie between them, so that either slab and the units
 * are one run of bytes: an f16 for each column, and for Q4_K then another, for the minimums. */
#ifndef FM_GPU_PANELS_H
#define FM_GPU_PANELS_H

#include "base/arith.h"
#include "format/interleaved.h"
#include "kernel/product.h"

enum {
    FM_PANEL_COLS = 32,
    FM_PANEL_HEAD_BYTES = 2 * FM_PANEL_COLS,
    FM_PANEL_PLANE_BYTES = 16 * FM_PANEL_COLS, /* of a group's `codes` */
    FM_PANEL_FACTOR_BIAS = 128,
    FM_SLAB_GROUPS = 4,
    FM_SLAB_DEPTH = FM_SLAB_GROUPS * FM_INT8_BLOCK
};

typedef struct fm_panel_layout {
    int group_bytes, slab_bytes, unit_bytes;
} fm_panel_layout;

FM_INLINE fm_panel_layout fm_panel_layout_of(fulmen_type type) {
    const fm_code_format f = fm_code_format_of(type);
    const int group_bytes = FM_PANEL_HEAD_BYTES + f.bits * FM_PANEL_PLANE_BYTES / 4;
    return (fm_panel_layout){group_bytes, FM_SLAB_GROUPS * group_bytes,
                             f.factor_bytes ? FM_PANEL_COLS * (int)fm_unit_bytes(f) : 0};
}

FM_INLINE int64_t fm_panel_bytes(fulmen_type type, int64_t k) {
    const fm_panel_layout layout = fm_panel_layout_of(type);
    const int64_t slabs = fm_ceil_div(k, FM_SLAB_DEPTH);
    return slabs * layout.slab_bytes + slabs / 2 * layout.unit_bytes;
}

/* Fills a panel from so many rows and up to 32 columns of b, which lies as in a file or is packed
 * for the CPU. The rows are whole blocks. */
void fm_fill_panel(char *panel, const fm_operand *b, int64_t first_row, int64_t first_col,
                   int64_t rows, int64_t cols);

#endif
