/* AVX2 vector operations; see body/element.h. */
#ifndef FM_KERNEL_X86_AVX2_H
#define FM_KERNEL_X86_AVX2_H

#include "kernel/body/element.h"

#include <immintrin.h>

#define TILE_ROWS 6
#define TILE_VECTORS 2
#define TILE_SUMS 12
#if defined(HAS_MASKS) /* AVX-512VL, which also doubles the registers */
#define TALLEST_1 16
#else
#define TALLEST_1 12
#endif
#define TALLEST_2 6
#define DOT_ROWS 3
#define CPU_FEATURES FM_CPU_AVX2

#if ELEM_BITS == 32
#define LANES 8
#define OP(name) _mm256_##name##_ps
typedef __m256 vec;
#else
#define LANES 4
#define OP(name) _mm256_##name##_pd
typedef __m256d vec;
#endif

static const fm_tuning avx2_tuning = {
    .measured_on = "Zen 3, Zen 4 and Skylake",
    .ticks = FM_USUAL_PRICES(32),
    .kc = 4096 / sizeof(elem),
    .turned_elements = (24 << 10) / sizeof(elem),
    .l3_block_bytes = 2 << 20,
    FM_USUAL_LIMITS,
    .l1_for_long_rows = INT64_MAX, /* it reads slowly enough for the hardware to keep up */
    .l1_for_reused_b = 48 << 10,
    .l1_for_dots = INT64_MAX,
};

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

typedef __m128i halves;

#define NAN_SUM_IS_QUIET 1

#if defined(HAS_MASKS) && !defined(FULMEN_EMULATE_AVX512)

typedef __mmask8 part;

FM_INLINE part part_of(int count) {
    static const part masks[] = {0x0, 0x1, 0x3, 0x7, 0xf, 0x1f, 0x3f, 0x7f, 0xff};
    return masks[count];
}

FM_INLINE vec vec_load_part(const char *from, part lanes) {
    return OP(maskz_loadu)(lanes, from);
}

FM_INLINE void vec_store_part(char *to, vec x, part lanes) {
    OP(mask_storeu)(to, lanes, x);
}

FM_INLINE vec vec_mute(vec x, part lanes) {
    return OP(mask_mov)((vec)_mm256_set1_epi32(-1), lanes, x);
}

FM_INLINE vec vec_in_register(vec x) {
    __asm__("" : "+v"(x));
    return x;
}

FM_INLINE halves halves_load_part(const char *from, part lanes) {
    return _mm_maskz_loadu_epi16(lanes, from);
}

#else

typedef struct part {
    __m256i mask;
    int bytes;
} part;

FM_INLINE part part_of(int count) {
    int bytes = count * (int)sizeof(elem);
    __m256i offsets = _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28);
    return (part){_mm256_cmpgt_epi32(_mm256_set1_epi32(bytes), offsets), bytes};
}

FM_INLINE vec vec_load_part(const char *from, part lanes) {
    return OP(maskload)((const elem *)from, lanes.mask);
}

/* In pieces, because a masked store is microcoded on AMD's cores. */
FM_INLINE void vec_store_part(char *to, vec x, part lanes) {
    if (lanes.bytes == sizeof x) {
        vec_store(to, x);
        return;
    }
    __m128 rest = _mm256_castps256_ps128((__m256)x);
    if (lanes.bytes & 16) {
        _mm_storeu_ps((float *)to, rest);
        rest = _mm256_extractf128_ps((__m256)x, 1), to += 16;
    }
    if (lanes.bytes & 8) {
        memcpy(to, &rest, 8);
        rest = _mm_movehl_ps(rest, rest);
    }
    if (ELEM_BITS == 32 && (lanes.bytes & 4)) _mm_store_ss((float *)(to + (lanes.bytes & 8)), rest);
}

FM_INLINE vec vec_mute(vec x, part lanes) {
    return (vec)((__m256i)x | ~lanes.mask);
}

FM_INLINE vec vec_in_register(vec x) {
    __asm__("" : "+x"(x));
    return x;
}

/* Whole pairs by a masked load, and the last element on its own in case it is the odd one out.
 * One register masks both: the load looks only at sign bits, and the element has none. */
FM_INLINE halves halves_load_part(const char *from, part lanes) {
    const int count = lanes.bytes / 4;
    if (!count) return _mm_setzero_si128();
    const __m128i counts = _mm_set1_epi32(count), odd = _mm_setr_epi32(1, 3, 5, 7);
    const __m128i mask = _mm_slli_epi32(_mm_cmpgt_epi32(counts, odd), 31) |
                         _mm_srli_epi32(_mm_cmpeq_epi32(counts, odd), 16);
    return _mm_maskload_epi32((const int *)from, mask) |
           (mask & _mm_set1_epi32(((const uint16_t *)from)[count - 1]));
}

#endif

/* Pieces are always half a vector, since shorter rows go to the tiles of avx2_narrow.h. */
FM_INLINE vec vec_load_pieces(const char *first, const char *second, int bytes) {
    (void)bytes;
    return (vec)_mm256_insertf128_ps(_mm256_castps128_ps256(_mm_loadu_ps((const float *)first)),
                                     _mm_loadu_ps((const float *)second), 1);
}

FM_INLINE void vec_store_pieces(char *first, char *second, vec x, int bytes) {
    (void)bytes;
    _mm_storeu_ps((float *)first, _mm256_castps256_ps128((__m256)x));
    _mm_storeu_ps((float *)second, _mm256_extractf128_ps((__m256)x, 1));
}

FM_INLINE vec low_halves(vec x, vec y) {
    return OP(permute2f128)(x, y, 0x20);
}

FM_INLINE vec high_halves(vec x, vec y) {
    return OP(permute2f128)(x, y, 0x31);
}

/* Transposes the small squares within the halves, then the halves themselves. */
FM_INLINE void vec_transpose(vec *x) {
    enum { GROUP = LANES / 2 };
    vec y[LANES];
    FM_UNROLL for (int i = 0; i < LANES; i += GROUP) {
#if ELEM_BITS == 32
        vec low01 = OP(unpacklo)(x[i], x[i + 1]), low23 = OP(unpacklo)(x[i + 2], x[i + 3]);
        vec high01 = OP(unpackhi)(x[i], x[i + 1]), high23 = OP(unpackhi)(x[i + 2], x[i + 3]);
        y[i] = OP(shuffle)(low01, low23, 0x44), y[i + 1] = OP(shuffle)(low01, low23, 0xee);
        y[i + 2] = OP(shuffle)(high01, high23, 0x44), y[i + 3] = OP(shuffle)(high01, high23, 0xee);
#else
        y[i] = OP(unpacklo)(x[i], x[i + 1]), y[i + 1] = OP(unpackhi)(x[i], x[i + 1]);
#endif
    }
    FM_UNROLL for (int i = 0; i < GROUP; i++) {
        x[i] = low_halves(y[i], y[i + GROUP]);
        x[i + GROUP] = high_halves(y[i], y[i + GROUP]);
    }
}

FM_INLINE void vec_sum_four(quad *sums, const vec *x) {
    vec ab = OP(unpacklo)(x[0], x[1]) + OP(unpackhi)(x[0], x[1]);
    vec cd = OP(unpacklo)(x[2], x[3]) + OP(unpackhi)(x[2], x[3]);
#if ELEM_BITS == 32
    vec two = OP(shuffle)(ab, cd, 0x44) + OP(shuffle)(ab, cd, 0xee);
    *sums = (quad)(_mm256_castps256_ps128(two) + _mm256_extractf128_ps(two, 1));
#else
    *sums = (quad)(low_halves(ab, cd) + high_halves(ab, cd));
#endif
}

#if ELEM_BITS == 32
FM_INLINE halves halves_load(const char *from) {
    return _mm_loadu_si128((const __m128i *)from);
}

FM_INLINE vec vec_from_f16(halves x) {
    return _mm256_cvtph_ps(x);
}

FM_INLINE vec vec_from_bf16(halves x) {
    return (vec)_mm256_slli_epi32(_mm256_cvtepu16_epi32(x), 16);
}
#endif

#endif
