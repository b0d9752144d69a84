/* For AVX-512 without VNNI. */
#define ELEM_BITS 32
#include "kernel/x86/round_avx2.h"

#include "kernel/x86/avx512.h"

#define VECTOR_UNIT fm_avx512_f32_unit
#define MEASURED_ON "none"
#define KERNEL fm_int8_avx512
#define KERNEL_NAME "16x32_int8_avx512"
#define INT8_FEATURES CPU_FEATURES
#define INT8_VECTORS 2
#define INT8_ROW_GROUP 2
#define SIGNED_OFFSET 0

typedef int32_t ints __attribute__((vector_size(64)));

/* 255·127 twice would saturate 16 bits, so the signs of B move over to A. */
FM_INLINE ints ints_from_signed(ints x) {
    return (ints)_mm512_abs_epi8((__m512i)x);
}

FM_INLINE void ints_add_dots(ints (*dots)[INT8_VECTORS], const ints (*quads)[FM_QUADS],
                             const char *planes, int bits, const char *a, ptrdiff_t a_row, int rows,
                             int first, int count) {
    /* As many quads as 16 bits can hold the sum of: 2·127·(2^bits - 1) each. */
    const int run = bits == 8 ? 1 : 128 >> bits;
    const __m512i zero = _mm512_setzero_si512();
    FM_OPAQUE(planes); /* the signs are read again, as there are too few mask registers */
    __m512i narrow[INT8_ROW_GROUP][INT8_VECTORS];
    FM_UNROLL for (int q = first; q < first + count; q++) {
        FM_UNROLL for (int i = 0; i < rows; i++) {
            const __m512i same = _mm512_set1_epi32(fm_quad_at(a + i * a_row, q));
            FM_UNROLL for (int v = 0; v < INT8_VECTORS; v++) {
                __m512i codes = same;
                if (bits == 8) {
                    const __m512i *plane = (const __m512i *)planes + (q * INT8_VECTORS + v);
                    const __mmask64 is_negative = _mm512_movepi8_mask(_mm512_loadu_si512(plane));
                    codes = _mm512_mask_sub_epi8(codes, is_negative, zero, codes);
                }
                __m512i sum = _mm512_maddubs_epi16((__m512i)quads[v][q], codes);
                if (q % run) sum = _mm512_add_epi16(narrow[i][v], sum);
                narrow[i][v] = (__m512i)vec_in_register((vec)sum);
                if (q % run < run - 1) continue;
                dots[i][v] += (ints)_mm512_madd_epi16(narrow[i][v], _mm512_set1_epi16(1));
                dots[i][v] = (ints)vec_in_register((vec)dots[i][v]);
            }
        }
    }
}

#include "kernel/body/int8.h"
