/* The quantized types: their sizes, and their scalar decoders. */
#ifndef FM_FORMAT_BLOCKS_H
#define FM_FORMAT_BLOCKS_H

#include "format/types.h"

enum { FM_LARGEST_BLOCK = 256 };

typedef struct fm_block_info {
    const char *name;
    int elements, bytes;
    /* Decodes one block, which needs no alignment. */
    void (*decode)(const uint8_t *block, float *values);
} fm_block_info;

FM_INLINE bool fm_is_quantized(fulmen_type type) {
    return type >= FULMEN_Q4_0 && type <= FULMEN_MXFP4;
}

/* What the address of a matrix must be a multiple of. Blocks of an odd size can start anywhere. */
FM_INLINE ptrdiff_t fm_alignment_of(fulmen_type type) {
    return fm_is_quantized(type) ? 2 - fm_size_of(type) % 2 : fm_size_of(fm_real_type(type));
}

/* For code that is compiled once for each quantized type. */
// clang-format off
#define FM_FOR_QUANTIZED(make)                                                                     \
    make(Q4_0) make(Q4_1) make(Q5_0) make(Q5_1) make(Q8_0) make(Q2_K) make(Q3_K) make(Q4_K)        \
    make(Q5_K) make(Q6_K) make(IQ4_NL) make(IQ4_XS) make(MXFP4)
// clang-format on

/* In the IQ4 types and in MXFP4, a nibble picks one of 16 uneven levels. MXFP4's are E2M1 floats,
 * which are doubled here to make them whole. */
static const int8_t fm_iq4_levels[16] = {-127, -104, -83, -65, -49, -35, -22, -10,
                                         1,    13,   25,  38,  53,  69,  89,  113};
static const int8_t fm_fp4_levels[16] = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};

/* The step of those doubled levels, 2^(exponent - 128). The lowest two are subnormal. As in ggml,
 * an exponent of 255 is a number like any other. */
FM_INLINE float fm_decode_fp4_step(uint32_t exponent) {
    return fm_float_from_bits(exponent < 2 ? (exponent + 1) << 21 : (exponent - 1) << 23);
}

/* `type` is quantized. */
const fm_block_info *fm_block_info_of(fulmen_type type);

#endif
