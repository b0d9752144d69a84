#define ELEM_BITS 32
#include "kernel/x86/avx2.h"
#include "kernel/x86/round_avx2.h"

#define VECTOR_UNIT fm_avx2_f32_unit
#define MEASURED_ON "Zen 3"
#define KERNEL fm_int8_avx2
#define KERNEL_NAME "16x8_int8_avx2"
#define INT8_FEATURES CPU_FEATURES
#define INT8_VECTORS 1
#define INT8_ROW_GROUP 1
#define SIGNED_OFFSET 0

typedef int32_t ints __attribute__((vector_size(32)));

/* 255·127 twice would saturate 16 bits, so the signs of B move over to A. */
FM_INLINE ints ints_from_signed(ints x) {
    return (ints)_mm256_abs_epi8((__m256i)x);
}

FM_INLINE void ints_add_dots(ints (*dots)[INT8_VECTORS], const ints (*quads)[FM_QUADS],
                             const char *planes, int bits, const char *a, ptrdiff_t a_row, int rows,
                             int first, int count) {
    (void)a_row, (void)rows;
    /* As many quads as 16 bits can hold the sum of: 2·127·(2^bits - 1) each. */
    const int run = bits == 8 ? 1 : 128 >> bits;
    FM_OPAQUE(planes); /* the signs are read again for each row, as no register is left for them */
    __m256i narrow = _mm256_setzero_si256();
    FM_UNROLL for (int q = first; q < first + count; q++) {
        __m256i codes = _mm256_set1_epi32(fm_quad_at(a, q));
        if (bits == 8)
            codes = _mm256_sign_epi8(codes, _mm256_loadu_si256((const __m256i *)planes + q));
        const __m256i pairs = _mm256_maddubs_epi16((__m256i)quads[0][q], codes);
        narrow = q % run ? (__m256i)vec_in_register((vec)_mm256_add_epi16(narrow, pairs)) : pairs;
        if (q % run == run - 1) {
            dots[0][0] += (ints)_mm256_madd_epi16(narrow, _mm256_set1_epi16(1));
            dots[0][0] = (ints)vec_in_register((vec)dots[0][0]);
        }
    }
}

#include "kernel/body/int8.h"
