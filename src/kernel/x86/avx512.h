/* AVX-512 vector operations; see body/element.h. */
#ifndef FM_KERNEL_X86_AVX512_H
#define FM_KERNEL_X86_AVX512_H

#include "kernel/body/element.h"
#include "kernel/x86/avx512_intrinsics.h"

/* 6×4 needs the fewest loads for 24 sums, and leaves room in L1's sets for A's rows in place. */
#define TILE_ROWS 6
#define TILE_VECTORS 4
#define TILE_SUMS 24
#define TALLEST_1 16
#define TALLEST_2 12
#define TALLEST_3 8
#define DOT_ROWS 6
#define HAS_MASKS

#if defined(FULMEN_EMULATE_AVX512)
#define CPU_FEATURES 0
#else
#define CPU_FEATURES (FM_CPU_AVX2 | FM_CPU_AVX512)
#endif

#if ELEM_BITS == 32
#define LANES 16
#define OP(name) _mm512_##name##_ps
typedef __m512 vec;
typedef __mmask16 part;
#else
#define LANES 8
#define OP(name) _mm512_##name##_pd
typedef __m512d vec;
typedef __mmask8 part;
#endif

static const fm_tuning avx512_tuning = {
    .measured_on = "Zen 5, Zen 4 and Skylake",
    .ticks = FM_USUAL_PRICES(64),
    .kc = 4096 / sizeof(elem),
    FM_USUAL_LIMITS,
    .l1_for_long_rows = 48 << 10, /* all three paid on Zen 5, and lost on Skylake */
    .l1_for_reused_b = 48 << 10,
    .l1_for_dots = 48 << 10,
};

FM_INLINE part part_of(int count) {
    static const uint16_t masks[] = {0x0,   0x1,    0x3,    0x7,    0xf,   0x1f,
                                     0x3f,  0x7f,   0xff,   0x1ff,  0x3ff, 0x7ff,
                                     0xfff, 0x1fff, 0x3fff, 0x7fff, 0xffff};
    return (part)masks[count];
}

FM_INLINE vec vec_splat(elem x) {
    return OP(set1)(x);
}

FM_INLINE vec vec_fma(vec a, vec b, vec c) {
    return OP(fmadd)(a, b, c);
}

FM_INLINE vec vec_load(const char *from) {
    return OP(loadu)((const elem *)from);
}

FM_INLINE void vec_store(char *to, vec x) {
    OP(storeu)((elem *)to, x);
}

FM_INLINE vec vec_load_part(const char *from, part lanes) {
    return OP(maskz_loadu)(lanes, from);
}

FM_INLINE void vec_store_part(char *to, vec x, part lanes) {
    OP(mask_storeu)(to, lanes, x);
}

#define NAN_SUM_IS_QUIET 1

FM_INLINE vec vec_mute(vec x, part lanes) {
    return OP(mask_mov)((vec)_mm512_set1_epi32(-1), lanes, x);
}

FM_INLINE vec vec_in_register(vec x) {
#if !defined(FULMEN_EMULATE_AVX512)
    __asm__("" : "+v"(x));
#endif
    return x;
}

/* The even and the odd 128-bit quarters of x, then of y. */
FM_INLINE vec even_quarters(vec x, vec y) {
    return (vec)_mm512_shuffle_f32x4((__m512)x, (__m512)y, 0x88);
}

FM_INLINE vec odd_quarters(vec x, vec y) {
    return (vec)_mm512_shuffle_f32x4((__m512)x, (__m512)y, 0xdd);
}

FM_INLINE vec low_pairs(vec x, vec y) {
    return (vec)_mm512_unpacklo_pd((__m512d)x, (__m512d)y);
}

FM_INLINE vec high_pairs(vec x, vec y) {
    return (vec)_mm512_unpackhi_pd((__m512d)x, (__m512d)y);
}

/* Transposes the small squares within the quarters, then the quarters themselves. */
FM_INLINE void vec_transpose(vec *x) {
    enum { GROUP = LANES / 4 };
    vec y[LANES];
    FM_UNROLL for (int i = 0; i < LANES; i += GROUP) {
#if ELEM_BITS == 32
        vec low01 = OP(unpacklo)(x[i], x[i + 1]), low23 = OP(unpacklo)(x[i + 2], x[i + 3]);
        vec high01 = OP(unpackhi)(x[i], x[i + 1]), high23 = OP(unpackhi)(x[i + 2], x[i + 3]);
        y[i] = low_pairs(low01, low23), y[i + 1] = high_pairs(low01, low23);
        y[i + 2] = low_pairs(high01, high23), y[i + 3] = high_pairs(high01, high23);
#else
        y[i] = low_pairs(x[i], x[i + 1]), y[i + 1] = high_pairs(x[i], x[i + 1]);
#endif
    }
    FM_UNROLL for (int i = 0; i < GROUP; i++) {
        vec a = y[i], b = y[i + GROUP], c = y[i + 2 * GROUP], d = y[i + 3 * GROUP];
        x[i] = even_quarters(even_quarters(a, b), even_quarters(c, d));
        x[i + GROUP] = even_quarters(odd_quarters(a, b), odd_quarters(c, d));
        x[i + 2 * GROUP] = odd_quarters(even_quarters(a, b), even_quarters(c, d));
        x[i + 3 * GROUP] = odd_quarters(odd_quarters(a, b), odd_quarters(c, d));
    }
}

FM_INLINE void vec_sum_four(quad *sums, const vec *x) {
    vec ab = OP(unpacklo)(x[0], x[1]) + OP(unpackhi)(x[0], x[1]);
    vec cd = OP(unpacklo)(x[2], x[3]) + OP(unpackhi)(x[2], x[3]);
#if ELEM_BITS == 32
    vec four = low_pairs(ab, cd) + high_pairs(ab, cd);
    __m256 two = _mm512_castps512_ps256(four) + (__m256)_mm512_extractf64x4_pd((__m512d)four, 1);
    *sums = (quad)(_mm256_castps256_ps128(two) + _mm256_extractf128_ps(two, 1));
#else
    vec two = even_quarters(ab, cd) + odd_quarters(ab, cd);
    *sums = (quad)_mm512_castpd512_pd256(even_quarters(two, two) + odd_quarters(two, two));
#endif
}

#if ELEM_BITS == 32
typedef __m256i halves;

FM_INLINE halves halves_load(const char *from) {
    return _mm256_loadu_si256((const __m256i *)from);
}

FM_INLINE halves halves_load_part(const char *from, part lanes) {
    return _mm256_maskz_loadu_epi16(lanes, from);
}

FM_INLINE vec vec_from_f16(halves x) {
    return _mm512_cvtph_ps(x);
}

FM_INLINE vec vec_from_bf16(halves x) {
    return (vec)_mm512_slli_epi32(_mm512_cvtepu16_epi32(x), 16);
}
#endif

#endif
