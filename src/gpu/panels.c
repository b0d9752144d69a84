#include "gpu/panels.h"

static void put_word(char *to, uint32_t word) {
    memcpy(to, &word, sizeof word);
}

/* Turns the bytes of four elements into two pairs, whose places in a half are `bits` apart. */
static uint32_t paired(uint32_t quad, int bits) {
    const uint32_t first = (quad & 0xff) | (quad & 0xff00) << 8;
    const uint32_t second = (quad >> 16 & 0xff) | (quad >> 8 & 0xff0000);
    return first | second << bits;
}

static void write_codes(char *group, int bits, ptrdiff_t col, const uint32_t quads[FM_QUADS]) {
    const uint32_t nibbles = 0x0f0f0f0f, crumbs = 0x03030303;
    char *codes = group + FM_PANEL_HEAD_BYTES, *more = codes + FM_PANEL_PLANE_BYTES;
    for (ptrdiff_t t = 0; t < 4; t++) {
        const ptrdiff_t lane = col / 4 * 4 + t, at = 16 * lane + 4 * (col % 4);
        const uint32_t early = quads[t], late = quads[t + 4];
        if (bits == 8) {
            put_word(codes + at, paired(early, 8));
            put_word(more + at, paired(late, 8));
            continue;
        }
        put_word(codes + at, paired(early & nibbles, 4) | paired(late & nibbles, 4) << 8);
        if (bits == 4) continue;
        const uint32_t high = paired(early >> 4 & crumbs, 2) | paired(late >> 4 & crumbs, 2) << 4;
        char *word = more + 8 * lane + col % 4 / 2 * 4;
        word[col % 2] = (char)high, word[2 + col % 2] = (char)(high >> 16);
    }
}

/* The block of that number in a column. */
static void write_block(char *panel, fulmen_type type, int64_t index, ptrdiff_t col,
                        const fm_block_fields *block) {
    const fm_code_format f = fm_code_format_of(type);
    const fm_panel_layout layout = fm_panel_layout_of(type);
    const ptrdiff_t groups = fm_block_length(type) / FM_INT8_BLOCK;
    char *start = panel + index * (groups * layout.group_bytes + layout.unit_bytes);
    char *units = start + (f.factor_bytes ? layout.slab_bytes : 0);
    for (ptrdiff_t i = 0; i < (f.has_minimums ? 2 : 1); i++)
        memcpy(units + i * FM_PANEL_HEAD_BYTES + 2 * col, block->units[i], 2);
    for (ptrdiff_t g = 0; g < groups; g++) {
        char *group = start + g * layout.group_bytes + g / FM_SLAB_GROUPS * layout.unit_bytes;
        for (ptrdiff_t i = 0; i < f.factor_bytes; i++)
            group[col / 4 * 8 + 4 * i + col % 4] =
                (char)(block->factors[g][i] ^ FM_PANEL_FACTOR_BIAS);
        write_codes(group, f.bits, col, block->quads[g]);
    }
}

void fm_fill_panel(char *panel, const fm_operand *b, int64_t first_row, int64_t first_col,
                   int64_t rows, int64_t cols) {
    if (cols < FM_PANEL_COLS || rows % FM_SLAB_DEPTH)
        memset(panel, 0, (size_t)fm_panel_bytes(b->type, rows));
    for (int64_t col = 0; col < cols; col++) {
        const int in_panel = b->panel ? (int)((first_col + col) % b->panel) : 0;
        const char *from = fm_from(b, first_row, first_col + col - in_panel).data;
        for (int64_t index = 0; index < rows / fm_block_length(b->type); index++) {
            fm_block_fields block;
            fm_read_fields(b->type, from + index * b->row, b->panel, in_panel, &block);
            write_block(panel, b->type, index, col, &block);
        }
    }
}
