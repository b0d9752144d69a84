/* round_block of body/int8.h, for any CPU with AVX2. */
#ifndef FM_KERNEL_X86_ROUND_AVX2_H
#define FM_KERNEL_X86_ROUND_AVX2_H

#include "format/interleaved.h"

#include <immintrin.h>

FM_INLINE void round_block(fm_int8_block *to, const float *from, int16_t (*sums)[2]) {
    __m256 x[4];
    __m256i largest = _mm256_setzero_si256(), codes[4];
    FM_UNROLL for (ptrdiff_t i = 0; i < 4; i++) {
        x[i] = _mm256_loadu_ps(from + 8 * i);
        largest = _mm256_max_epi32(largest, (__m256i)x[i] & _mm256_set1_epi32(INT32_MAX));
    }
    __m128i top =
        _mm_max_epi32(_mm256_castsi256_si128(largest), _mm256_extracti128_si256(largest, 1));
    top = _mm_max_epi32(top, _mm_shuffle_epi32(top, 0x4e));
    top = _mm_max_epi32(top, _mm_shuffle_epi32(top, 0xb1));
    const float factor = fm_scale_block(to, (uint32_t)_mm_cvtsi128_si32(top));
    FM_UNROLL for (int i = 0; i < 4; i++) {
        codes[i] = _mm256_cvtps_epi32(_mm256_round_ps(x[i] * factor, _MM_FROUND_NO_EXC));
    }
    /* Packing works within halves, and so leaves the quads out of order. */
    const __m256i mixed = _mm256_packs_epi16(_mm256_packs_epi32(codes[0], codes[1]),
                                             _mm256_packs_epi32(codes[2], codes[3]));
    const __m256i bytes =
        _mm256_permutevar8x32_epi32(mixed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    _mm256_storeu_si256((__m256i *)to->codes, bytes);
    __m256i pairs = _mm256_maddubs_epi16(_mm256_set1_epi8(1), bytes);
    pairs = _mm256_add_epi16(pairs, _mm256_shuffle_epi32(pairs, 0x4e));
    pairs = _mm256_add_epi16(pairs, _mm256_shuffle_epi32(pairs, 0xb1));
    const int32_t halves[2] = {_mm256_extract_epi32(pairs, 0), _mm256_extract_epi32(pairs, 4)};
    memcpy(sums, halves, sizeof halves);
}

#endif
