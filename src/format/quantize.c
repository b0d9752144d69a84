#include "format/quantize.h"

#include <math.h>

enum { BLOCK = 32 };

/* Magnitudes order as their bits do, with the NaNs last. Comparing those raises no flag. */
FM_INLINE int32_t magnitude_bits(float x) {
    int32_t bits = 0;
    memcpy(&bits, &x, sizeof bits);
    return bits & INT32_MAX;
}

FM_INLINE int32_t largest_bits(const float *x) {
    int32_t largest = 0;
    for (int i = 0; i < BLOCK; i++)
        largest = magnitude_bits(x[i]) > largest ? magnitude_bits(x[i]) : largest;
    return largest;
}

/* 65,520 is the least value that rounds to an infinite f16. */
float fm_quantizer_limit(fulmen_type type) {
    return type == FULMEN_Q8_0 ? 65520.0F * 127 : 65520.0F * 8;
}

int64_t fm_first_unquantizable(int64_t n, const float *x, fulmen_type type) {
    const int32_t limit = magnitude_bits(fm_quantizer_limit(type));
    int64_t i = 0;
    while (i < n && largest_bits(x + i) < limit)
        i += BLOCK;
    while (i < n && magnitude_bits(x[i]) < limit)
        i++;
    return i;
}

/* Rounds to the nearest f16, and ties to the even one. The result is finite. */
static void put_f16(uint8_t *to, float x) {
    const uint32_t bits = (uint32_t)magnitude_bits(x), rebias = (127 - 15) << 23;
    /* The last bit of 0.5 is worth as much as that of a subnormal f16, so the addition rounds. */
    const uint32_t magnitude =
        fabsf(x) < 0x1p-14F ? (uint32_t)(magnitude_bits(fabsf(x) + 0.5F) - magnitude_bits(0.5F))
                            : (bits - rebias + 0xfff + (bits >> 13 & 1)) >> 13;
    to[0] = (uint8_t)magnitude;
    to[1] = (uint8_t)(magnitude >> 8 | (signbit(x) ? 0x80 : 0));
}

/* A scale too small to invert is zero as an f16, so its block decodes to zeros with any codes. */
static float inverse_of(float scale) {
    return fabsf(scale) > 0x1p-128F ? 1 / scale : 0;
}

static void encode_q8_0(const float *restrict x, uint8_t *restrict block) {
    const float scale = fm_float_from_bits((uint32_t)largest_bits(x)) / 127;
    const float inverse = inverse_of(scale);
    put_f16(block, scale);
    for (int i = 0; i < BLOCK; i++) {
        /* Halves round away from zero. Doubling is exact, unlike adding a half. */
        const float value = x[i] * inverse;
        block[2 + i] = (uint8_t)((int)(2 * value) - (int)value);
    }
}

/* The first value of the largest magnitude gets the code 0, which stands for -8. */
static void encode_q4_0(const float *restrict x, uint8_t *restrict block) {
    const int32_t largest = largest_bits(x);
    int extreme = 0;
    while (magnitude_bits(x[extreme]) != largest)
        extreme++;
    const float scale = (largest ? x[extreme] : 0) / -8, inverse = inverse_of(scale);
    put_f16(block, scale);
    uint8_t codes[BLOCK];
    for (int i = 0; i < BLOCK; i++) {
        const int code = (int)(x[i] * inverse + 8.5F);
        codes[i] = (uint8_t)(code < 15 ? code : 15);
    }
    for (int i = 0; i < BLOCK / 2; i++)
        block[2 + i] = (uint8_t)(codes[i] | codes[i + BLOCK / 2] << 4);
}

FM_NOINLINE void fm_quantize(int64_t n, const float *x, fulmen_type type, uint8_t *blocks) {
    for (int64_t i = 0; i < n; i += BLOCK, blocks += fm_size_of(type))
        (type == FULMEN_Q8_0 ? encode_q8_0 : encode_q4_0)(x + i, blocks);
}
