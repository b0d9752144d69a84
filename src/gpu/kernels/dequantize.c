/* A GPU converts integers to floats slowly. So each integer is put into the mantissa of a power of
 * two, where it counts ones, and that power is then subtracted. */
#include "gpu/kernels/dequantize.h"

enum {
    BF16_PAIR_128 = 0x43004300, /* the low bits of each half count ones */
    F32_32768 = 0x47000000      /* its second byte counts ones */
};

/* 32768 plus that byte of the word. */
static value raised_byte(fulmen_ptx *p, value word, int byte) {
    return pick_bytes(p, FULMEN_PTX_F32, word, u32(p, F32_32768), 0x7604 | byte << 4);
}

static value head_of_lane(fulmen_ptx *p, value address, value lane) {
    return fulmen_ptx_index(p, address, shift_right(p, lane, 2), FM_PANEL_HEAD_BYTES / 8);
}

static void read_halves(fulmen_ptx *p, value address, int offset, value out[FM_LANE_COLS]) {
    value pairs[2] = {0}, halves[FM_LANE_COLS] = {0};
    load(p, FULMEN_PTX_F16X2, pairs, 2, address, offset);
    for (int col = 0; col < FM_LANE_COLS; col++) {
        if (col % 2 == 0)
            fulmen_ptx_emit(p, FULMEN_PTX_UNPACK, &halves[col], 2, &pairs[col / 2], 1);
        out[col] = fulmen_ptx_convert(p, FULMEN_PTX_F32, halves[col]);
    }
}

fm_gpu_units fm_gpu_read_units(fulmen_ptx *p, fulmen_type type, value address, value lane) {
    fm_gpu_units units = {0};
    for (int i = 0; i < fm_panel_layout_of(type).unit_bytes / FM_PANEL_HEAD_BYTES; i++)
        read_halves(p, head_of_lane(p, address, lane), i * FM_PANEL_HEAD_BYTES, units.of[i]);
    return units;
}

/* unit·factor. Both products are exact, so the one FMA also takes the 32768 away. */
static value scale_of(fulmen_ptx *p, value unit, value factors, int col) {
    const value excess = mul(p, unit, f32(p, -(32768 + FM_PANEL_FACTOR_BIAS)));
    return mad(p, raised_byte(p, factors, col), unit, excess);
}

static void read_scales(fulmen_ptx *p, fm_gpu_group *group, value head, const fm_gpu_units *units) {
    const fm_code_format f = group->format;
    value factors[2] = {0};
    if (f.factor_bytes)
        load(p, FULMEN_PTX_U32, factors, 2, head, 0);
    else
        read_halves(p, head, 0, group->steps[0]);
    for (int col = 0; col < FM_LANE_COLS; col++) {
        if (f.factor_bytes) group->steps[0][col] = scale_of(p, units->of[0][col], factors[0], col);
        group->steps[1][col] =
            f.parts == 2 ? scale_of(p, units->of[0][col], factors[1], col) : group->steps[0][col];
        if (f.has_minimums)
            group->origins[col] =
                fulmen_ptx_op1(p, FULMEN_PTX_NEG, scale_of(p, units->of[1][col], factors[1], col));
    }
}

fm_gpu_group fm_gpu_read_group(fulmen_ptx *p, fulmen_type type, value address, value lane,
                               const fm_gpu_units *units) {
    fm_gpu_group group = {.format = fm_code_format_of(type)};
    const int more_words = group.format.bits - 4;
    load(p, FULMEN_PTX_U32, group.codes, FM_LANE_COLS, fulmen_ptx_index(p, address, lane, 16),
         FM_PANEL_HEAD_BYTES);
    if (more_words)
        load(p, FULMEN_PTX_U32, group.more, more_words,
             fulmen_ptx_index(p, address, lane, INT64_C(4) * more_words),
             FM_PANEL_HEAD_BYTES + FM_PANEL_PLANE_BYTES);
    read_scales(p, &group, head_of_lane(p, address, lane), units);
    return group;
}

/* Of an 8-bit type: a word whose bytes 0 and 2 are the pair. */
static value bytes_of_pair(fulmen_ptx *p, const fm_gpu_group *group, int col, int pair) {
    return shift_right(p, pair < 2 ? group->codes[col] : group->more[col], 8 * (pair % 2));
}

/* Of a narrower type: the pair's codes, at the bottom of each half of `rest`. */
static value codes_of_pair(fulmen_ptx *p, fulmen_ptx_type type, const fm_gpu_group *group, int col,
                           int pair, value rest) {
    if (group->format.bits == 6) {
        const value high = shift_right(p, group->more[col / 2], 8 * (col % 2) + 2 * pair - 4);
        rest = splice(p, FULMEN_PTX_U32, high, 0x00300030, rest);
    }
    return splice(p, type, shift_right(p, group->codes[col], 4 * pair), 0x000f000f, rest);
}

static value bf16_pair(fulmen_ptx *p, uint32_t half) {
    return bit_cast(p, FULMEN_PTX_BF16X2, u32(p, half << 16 | half));
}

value fm_gpu_level_pair(fulmen_ptx *p, const fm_gpu_group *group, int col, int pair) {
    const value raised = u32(p, BF16_PAIR_128);
    if (group->format.bits == 8) {
        /* Only seven bits fit. The sign bit turns the 128 that is subtracted into 256. */
        const value bytes = bytes_of_pair(p, group, col, pair);
        const value low = splice(p, FULMEN_PTX_BF16X2, bytes, 0x007f007f, raised);
        const value sign = splice(p, FULMEN_PTX_BF16X2, bytes, 0x00800080, raised);
        return mad(p, sign, bf16_pair(p, 0xbf80), low);
    }
    const value codes = codes_of_pair(p, FULMEN_PTX_BF16X2, group, col, pair, raised);
    const value one = bf16_pair(p, 0x3f80);
    return mad(p, codes, one, bf16_pair(p, 0xc300 + (uint32_t)group->format.offset));
}

void fm_gpu_decode_pair(fulmen_ptx *p, const fm_gpu_group *group, int col, int pair, value out[2]) {
    const fm_code_format f = group->format;
    const value codes =
        f.bits == 8 ? apply_by(p, FULMEN_PTX_XOR, bytes_of_pair(p, group, col, pair), 0x80808080)
                    : codes_of_pair(p, FULMEN_PTX_U32, group, col, pair, u32(p, 0));
    const value zero = f32(p, 32768 + (f.bits == 8 ? 128 : f.offset));
    for (int i = 0; i < 2; i++) {
        const value level = sub(p, raised_byte(p, codes, 2 * i), zero);
        const value step = group->steps[pair / 2][col];
        out[i] = f.has_minimums ? mad(p, step, level, group->origins[col]) : mul(p, step, level);
    }
}
