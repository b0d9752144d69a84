/* Each decoder first spreads a block's bit fields into one byte an element, then scales those.
 * The loops have constant counts and shifts, and write to memory that nothing else can reach, which
 * is what a compiler needs to vectorise them at -O2. */
#include "format/blocks.h"

static uint16_t load_u16(const uint8_t *bytes) {
    return (uint16_t)(bytes[0] | bytes[1] << 8);
}

FM_INLINE float load_f16(const uint8_t *bytes) {
    return fm_decode_f16(load_u16(bytes));
}

/* Field `index` of a byte that is cut into fields of `bits` bits, counted from the low end. */
FM_INLINE int field(uint8_t byte, int bits, int index) {
    return byte >> (bits * index) & ((1 << bits) - 1);
}

/* The layout of nearly every bit plane: in a run of `count` bytes, field f of byte j belongs to
 * element f·count + j. This adds the fields to their elements, at bit `position`. */
FM_INLINE void add_plane(const uint8_t *restrict bytes, ptrdiff_t count, int bits, int position,
                         int8_t *restrict codes) {
    int fields = 8 / bits;
    FM_UNROLL
    for (int f = 0; f < fields; f++) {
        for (ptrdiff_t j = 0; j < count; j++) {
            int8_t *code = &codes[f * count + j];
            *code = (int8_t)(*code + (field(bytes[j], bits, f) << position));
        }
    }
}

/* Q5_0 and Q5_1 keep the fifth bit of element j in bit j of a 32-bit word. */
FM_INLINE void add_fifth_bits(const uint8_t *restrict word, int8_t *restrict codes) {
    static const uint16_t bit[16] = {1,   2,   4,    8,    16,   32,   64,    128,
                                     256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    uint16_t low = load_u16(word), high = load_u16(word + 2);
    for (int j = 0; j < 16; j++) {
        codes[j] = (int8_t)(codes[j] + (low & bit[j] ? 16 : 0));
        codes[j + 16] = (int8_t)(codes[j + 16] + (high & bit[j] ? 16 : 0));
    }
}

FM_INLINE void scale(const int8_t *restrict codes, int count, int zero, float step,
                     float *restrict values) {
    for (int j = 0; j < count; j++) {
        values[j] = step * (float)(int8_t)(codes[j] - zero);
    }
}

FM_INLINE void scale_from(const int8_t *restrict codes, int count, float origin, float step,
                          float *restrict values) {
    for (int j = 0; j < count; j++) {
        values[j] = step * (float)codes[j] + origin;
    }
}

/* f16 step, 16 bytes of nibbles */
static void decode_q4_0(const uint8_t *block, float *values) {
    int8_t codes[32] = {0};
    add_plane(block + 2, 16, 4, 0, codes);
    scale(codes, 32, 8, load_f16(block), values);
}

/* f16 step, f16 origin, 16 bytes of nibbles */
static void decode_q4_1(const uint8_t *block, float *values) {
    int8_t codes[32] = {0};
    add_plane(block + 4, 16, 4, 0, codes);
    scale_from(codes, 32, load_f16(block + 2), load_f16(block), values);
}

/* f16 step, 4 bytes of fifth bits, 16 of nibbles */
static void decode_q5_0(const uint8_t *block, float *values) {
    int8_t codes[32] = {0};
    add_plane(block + 6, 16, 4, 0, codes);
    add_fifth_bits(block + 2, codes);
    scale(codes, 32, 16, load_f16(block), values);
}

/* f16 step, f16 origin, 4 bytes of fifth bits, 16 of nibbles */
static void decode_q5_1(const uint8_t *block, float *values) {
    int8_t codes[32] = {0};
    add_plane(block + 8, 16, 4, 0, codes);
    add_fifth_bits(block + 4, codes);
    scale_from(codes, 32, load_f16(block + 2), load_f16(block), values);
}

/* f16 step, 32 signed bytes */
static void decode_q8_0(const uint8_t *block, float *values) {
    int8_t codes[32];
    memcpy(codes, block + 2, sizeof codes);
    scale(codes, 32, 0, load_f16(block), values);
}

/* The K types cut a block into groups of 16 or 32. A group's step, and its origin if it has one,
 * are small whole multiples of the block's units. */

/* 16 bytes of 4-bit steps and origins, 64 of 2-bit codes, f16 units of step and of origin */
static void decode_q2_k(const uint8_t *block, float *values) {
    int8_t codes[256] = {0};
    for (ptrdiff_t half = 0; half < 2; half++) {
        add_plane(block + 16 + 32 * half, 32, 2, 0, codes + 128 * half);
    }
    float step_unit = load_f16(block + 80), origin_unit = -load_f16(block + 82);
    for (ptrdiff_t g = 0; g < 16; g++) {
        scale_from(codes + 16 * g, 16, origin_unit * (float)field(block[g], 4, 1),
                   step_unit * (float)field(block[g], 4, 0), values + 16 * g);
    }
}

/* 32 bytes of third bits, 64 of 2-bit codes, 8 + 4 of 6-bit steps, f16 unit */
static void decode_q3_k(const uint8_t *block, float *values) {
    int8_t codes[256] = {0}, steps[16] = {0};
    for (ptrdiff_t half = 0; half < 2; half++) {
        add_plane(block + 32 + 32 * half, 32, 2, 0, codes + 128 * half);
    }
    add_plane(block, 32, 1, 2, codes);
    add_plane(block + 96, 8, 4, 0, steps);
    add_plane(block + 104, 4, 2, 4, steps);
    float unit = load_f16(block + 108);
    for (ptrdiff_t g = 0; g < 16; g++) {
        scale(codes + 16 * g, 16, 4, unit * (float)(steps[g] - 32), values + 16 * g);
    }
}

/* Q4_K and Q5_K start with f16 units of step and of origin, and 12 bytes of 6-bit multiples. Those
 * of groups 0 to 3 are the low bits of bytes 0 to 3 (steps) and 4 to 7 (origins). Those of groups
 * 4 to 7 have their top two bits in what is left of these, and the rest in bytes 8 to 11. */
static void scale_groups_of_32(const uint8_t *block, const int8_t *codes, float *values) {
    float step_unit = load_f16(block), origin_unit = -load_f16(block + 2);
    const uint8_t *six = block + 4;
    for (ptrdiff_t g = 0; g < 8; g++) {
        int step = g < 4 ? six[g] & 63 : field(six[g - 4], 2, 3) << 4 | field(six[g + 4], 4, 0);
        int origin = g < 4 ? six[g + 4] & 63 : field(six[g], 2, 3) << 4 | field(six[g + 4], 4, 1);
        scale_from(codes + 32 * g, 32, origin_unit * (float)origin, step_unit * (float)step,
                   values + 32 * g);
    }
}

/* those 16 bytes, 128 of nibbles */
static void decode_q4_k(const uint8_t *block, float *values) {
    int8_t codes[256] = {0};
    for (ptrdiff_t quarter = 0; quarter < 4; quarter++) {
        add_plane(block + 16 + 32 * quarter, 32, 4, 0, codes + 64 * quarter);
    }
    scale_groups_of_32(block, codes, values);
}

/* those 16 bytes, 32 of fifth bits, 128 of nibbles */
static void decode_q5_k(const uint8_t *block, float *values) {
    int8_t codes[256] = {0};
    for (ptrdiff_t quarter = 0; quarter < 4; quarter++) {
        add_plane(block + 48 + 32 * quarter, 32, 4, 0, codes + 64 * quarter);
    }
    add_plane(block + 16, 32, 1, 4, codes);
    scale_groups_of_32(block, codes, values);
}

/* 128 bytes of nibbles, 64 of the two bits above, 16 signed steps, f16 unit */
static void decode_q6_k(const uint8_t *block, float *values) {
    int8_t codes[256] = {0};
    for (ptrdiff_t half = 0; half < 2; half++) {
        add_plane(block + 64 * half, 64, 4, 0, codes + 128 * half);
        add_plane(block + 128 + 32 * half, 32, 2, 4, codes + 128 * half);
    }
    float unit = load_f16(block + 208);
    for (ptrdiff_t g = 0; g < 16; g++) {
        scale(codes + 16 * g, 16, 32, unit * (float)(int8_t)block[192 + g], values + 16 * g);
    }
}

static void scale_levels(const uint8_t *restrict nibbles, const int8_t *levels, float step,
                         float *restrict values) {
    for (int j = 0; j < 16; j++) {
        values[j] = step * (float)levels[field(nibbles[j], 4, 0)];
        values[j + 16] = step * (float)levels[field(nibbles[j], 4, 1)];
    }
}

/* f16 step, 16 bytes of nibbles */
static void decode_iq4_nl(const uint8_t *block, float *values) {
    scale_levels(block + 2, fm_iq4_levels, load_f16(block), values);
}

/* f16 unit, 2 + 4 bytes of 6-bit steps in the groups' order, 128 of nibbles */
static void decode_iq4_xs(const uint8_t *block, float *values) {
    float unit = load_f16(block);
    for (int g = 0; g < 8; g++) {
        int step = field(block[2 + g / 4], 2, g % 4) << 4 | field(block[4 + g / 2], 4, g % 2);
        scale_levels(block + 8 + (ptrdiff_t)16 * g, fm_iq4_levels, unit * (float)(step - 32),
                     values + (ptrdiff_t)32 * g);
    }
}

/* a byte of exponent, 16 bytes of nibbles */
static void decode_mxfp4(const uint8_t *block, float *values) {
    scale_levels(block + 1, fm_fp4_levels, fm_decode_fp4_step(block[0]), values);
}

const fm_block_info *fm_block_info_of(fulmen_type type) {
    static const fm_block_info blocks[] = {
        [FULMEN_Q4_0] = {"q4_0", 32, 18, decode_q4_0},
        [FULMEN_Q4_1] = {"q4_1", 32, 20, decode_q4_1},
        [FULMEN_Q5_0] = {"q5_0", 32, 22, decode_q5_0},
        [FULMEN_Q5_1] = {"q5_1", 32, 24, decode_q5_1},
        [FULMEN_Q8_0] = {"q8_0", 32, 34, decode_q8_0},
        [FULMEN_Q2_K] = {"q2_k", 256, 84, decode_q2_k},
        [FULMEN_Q3_K] = {"q3_k", 256, 110, decode_q3_k},
        [FULMEN_Q4_K] = {"q4_k", 256, 144, decode_q4_k},
        [FULMEN_Q5_K] = {"q5_k", 256, 176, decode_q5_k},
        [FULMEN_Q6_K] = {"q6_k", 256, 210, decode_q6_k},
        [FULMEN_IQ4_NL] = {"iq4_nl", 32, 18, decode_iq4_nl},
        [FULMEN_IQ4_XS] = {"iq4_xs", 256, 136, decode_iq4_xs},
        [FULMEN_MXFP4] = {"mxfp4", 32, 17, decode_mxfp4},
    };
    return &blocks[type];
}
