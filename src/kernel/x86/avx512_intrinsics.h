/* The AVX-512 intrinsics: the compiler's own, or with FULMEN_EMULATE_AVX512, stand-ins that let
 * the tests run those kernels on any CPU with AVX2. Most stand-ins come from SIMDe. */
#ifndef FM_KERNEL_X86_AVX512_INTRINSICS_H
#define FM_KERNEL_X86_AVX512_INTRINSICS_H

#include <immintrin.h>

#ifdef FULMEN_EMULATE_AVX512
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#include <string.h>

/* SIMDe 0.7 gives this alias the arguments of the masked form. */
#undef _mm512_madd_epi16
#define _mm512_madd_epi16 simde_mm512_madd_epi16

/* What SIMDe 0.7 lacks follows. */

/* Like the masked instructions, this never touches a lane whose bit is clear. */
static __attribute__((noinline, unused)) void copy_lanes(void *to, const void *from, unsigned mask,
                                                         size_t lane_size) {
    for (size_t at = 0; mask; mask >>= 1, at += lane_size) {
        if (mask & 1) memcpy((char *)to + at, (const char *)from + at, lane_size);
    }
}

static inline __m512 emulated_maskz_loadu_ps(__mmask16 mask, const void *from) {
    __m512 x = _mm512_setzero_ps();
    copy_lanes(&x, from, mask, sizeof(float));
    return x;
}

static inline __m512d emulated_maskz_loadu_pd(__mmask8 mask, const void *from) {
    __m512d x = _mm512_setzero_pd();
    copy_lanes(&x, from, mask, sizeof(double));
    return x;
}

static inline __m256i emulated_maskz_loadu_epi16(__mmask16 mask, const void *from) {
    __m256i x = _mm256_setzero_si256();
    copy_lanes(&x, from, mask, sizeof(int16_t));
    return x;
}

static inline void emulated_mask_storeu_ps(void *to, __mmask16 mask, __m512 x) {
    copy_lanes(to, &x, mask, sizeof(float));
}

static inline void emulated_mask_storeu_pd(void *to, __mmask8 mask, __m512d x) {
    copy_lanes(to, &x, mask, sizeof(double));
}

static inline __m512 emulated_cvtph_ps(__m256i x) {
    const __m256 halves[2] = {_mm256_cvtph_ps(_mm256_castsi256_si128(x)),
                              _mm256_cvtph_ps(_mm256_extracti128_si256(x, 1))};
    return _mm512_loadu_ps(halves);
}

static inline __m512i emulated_cvtepu16_epi32(__m256i x) {
    const __m256i halves[2] = {_mm256_cvtepu16_epi32(_mm256_castsi256_si128(x)),
                               _mm256_cvtepu16_epi32(_mm256_extracti128_si256(x, 1))};
    return _mm512_loadu_si512(halves);
}

static inline __m512i emulated_cvtepi8_epi32(__m128i x) {
    const __m256i halves[2] = {_mm256_cvtepi8_epi32(x),
                               _mm256_cvtepi8_epi32(_mm_unpackhi_epi64(x, x))};
    return _mm512_loadu_si512(halves);
}

/* Two bits of `choice` pick each quarter: the lower two from x, the upper two from y. */
static inline __m512 emulated_shuffle_f32x4(__m512 x, __m512 y, int choice) {
    __m128 from[2][4], to[4];
    memcpy(from[0], &x, sizeof x);
    memcpy(from[1], &y, sizeof y);
    for (int i = 0; i < 4; i++)
        to[i] = from[i / 2][(choice >> 2 * i) & 3];
    return _mm512_loadu_ps(to);
}

static inline __m512i emulated_dpbusd_epi32(__m512i sums, __m512i x, __m512i y) {
    int32_t lanes[16];
    uint8_t unsigned_bytes[64];
    int8_t signed_bytes[64];
    memcpy(lanes, &sums, 64), memcpy(unsigned_bytes, &x, 64), memcpy(signed_bytes, &y, 64);
    for (int i = 0; i < 64; i++)
        lanes[i / 4] += unsigned_bytes[i] * signed_bytes[i];
    return _mm512_loadu_si512(lanes);
}

/* Later versions of SIMDe define some of these names, and so do compilers when not optimizing. */
#undef _mm512_maskz_loadu_ps
#define _mm512_maskz_loadu_ps emulated_maskz_loadu_ps
#undef _mm512_maskz_loadu_pd
#define _mm512_maskz_loadu_pd emulated_maskz_loadu_pd
#undef _mm256_maskz_loadu_epi16
#define _mm256_maskz_loadu_epi16 emulated_maskz_loadu_epi16
#undef _mm512_mask_storeu_ps
#define _mm512_mask_storeu_ps emulated_mask_storeu_ps
#undef _mm512_mask_storeu_pd
#define _mm512_mask_storeu_pd emulated_mask_storeu_pd
#undef _mm512_cvtph_ps
#define _mm512_cvtph_ps emulated_cvtph_ps
#undef _mm512_cvtepu16_epi32
#define _mm512_cvtepu16_epi32 emulated_cvtepu16_epi32
#undef _mm512_cvtepi8_epi32
#define _mm512_cvtepi8_epi32 emulated_cvtepi8_epi32
#undef _mm512_dpbusd_epi32
#define _mm512_dpbusd_epi32 emulated_dpbusd_epi32
#undef _mm512_shuffle_f32x4
#define _mm512_shuffle_f32x4 emulated_shuffle_f32x4
#endif

#endif
