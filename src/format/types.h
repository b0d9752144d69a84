/* The element types, and their scalar decoders. */
#ifndef FM_FORMAT_TYPES_H
#define FM_FORMAT_TYPES_H

#include "base/compiler.h"

#include <fulmen/matrix.h>

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

enum { FM_TYPE_COUNT = FULMEN_CF64 + 1 };

typedef struct fm_type_info {
    char name[7];
    uint8_t bytes;       /* of a block */
    uint8_t summed_as;   /* a fulmen_type */
    uint8_t block_shift; /* a block has 2^block_shift elements; just one, unless it is quantized */
} fm_type_info;

/* In the header, so that a constant type folds to constants. */
static const fm_type_info fm_types[FM_TYPE_COUNT] = {
    [FULMEN_F32] = {"f32", 4, FULMEN_F32, 0},
    [FULMEN_F64] = {"f64", 8, FULMEN_F64, 0},
    [FULMEN_F16] = {"f16", 2, FULMEN_F32, 0},
    [FULMEN_BF16] = {"bf16", 2, FULMEN_F32, 0},
    [FULMEN_Q4_0] = {"q4_0", 18, FULMEN_F32, 5},
    [FULMEN_Q4_1] = {"q4_1", 20, FULMEN_F32, 5},
    [FULMEN_Q5_0] = {"q5_0", 22, FULMEN_F32, 5},
    [FULMEN_Q5_1] = {"q5_1", 24, FULMEN_F32, 5},
    [FULMEN_Q8_0] = {"q8_0", 34, FULMEN_F32, 5},
    [FULMEN_Q2_K] = {"q2_k", 84, FULMEN_F32, 8},
    [FULMEN_Q3_K] = {"q3_k", 110, FULMEN_F32, 8},
    [FULMEN_Q4_K] = {"q4_k", 144, FULMEN_F32, 8},
    [FULMEN_Q5_K] = {"q5_k", 176, FULMEN_F32, 8},
    [FULMEN_Q6_K] = {"q6_k", 210, FULMEN_F32, 8},
    [FULMEN_IQ4_NL] = {"iq4_nl", 18, FULMEN_F32, 5},
    [FULMEN_IQ4_XS] = {"iq4_xs", 136, FULMEN_F32, 8},
    [FULMEN_MXFP4] = {"mxfp4", 17, FULMEN_F32, 5},
    [FULMEN_U8] = {"u8", 1, FULMEN_S32, 0},
    [FULMEN_S8] = {"s8", 1, FULMEN_S32, 0},
    [FULMEN_S32] = {"s32", 4, FULMEN_S32, 0},
    [FULMEN_CF32] = {"cf32", 8, FULMEN_CF32, 0},
    [FULMEN_CF64] = {"cf64", 16, FULMEN_CF64, 0},
};

FM_INLINE bool fm_is_type(fulmen_type type) {
    return (unsigned)type < FM_TYPE_COUNT;
}

FM_INLINE ptrdiff_t fm_size_of(fulmen_type type) {
    return fm_types[type].bytes;
}

FM_INLINE int64_t fm_block_length(fulmen_type type) {
    return INT64_C(1) << fm_types[type].block_shift;
}

FM_INLINE double fm_bytes_in(fulmen_type type, int64_t rows, int64_t cols) {
    return (double)(rows >> fm_types[type].block_shift) * (double)cols * (double)fm_size_of(type);
}

FM_INLINE fulmen_type fm_summed_as(fulmen_type type) {
    return (fulmen_type)fm_types[type].summed_as;
}

FM_INLINE bool fm_is_complex(fulmen_type type) {
    return type == FULMEN_CF32 || type == FULMEN_CF64;
}

/* The type of a complex type's parts. Any other type is its own. */
FM_INLINE fulmen_type fm_real_type(fulmen_type type) {
    return type == FULMEN_CF32 ? FULMEN_F32 : type == FULMEN_CF64 ? FULMEN_F64 : type;
}

FM_INLINE float fm_float_from_bits(uint32_t bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

FM_INLINE float fm_decode_bf16(uint16_t code) {
    return fm_float_from_bits((uint32_t)code << 16);
}

/* Exact under flush-to-zero too: no f16 is subnormal as an f32. */
FM_INLINE float fm_decode_f16(uint16_t code) {
    uint32_t sign = (code & 0x8000U) << 16, rest = code & 0x7fffU;
    if (rest < 0x400) return (sign ? -0x1p-24F : 0x1p-24F) * (float)rest;
    uint32_t rebias = rest < 0x7c00 ? 127 - 15 : 255 - 31;
    return fm_float_from_bits(sign | ((rest << 13) + (rebias << 23)));
}

#endif
