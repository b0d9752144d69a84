/* What body/int8_weights.h needs of the two int8 kernels on AVX2's vectors. */
#ifndef FM_KERNEL_X86_INT8_256_H
#define FM_KERNEL_X86_INT8_256_H

#define ELEM_BITS 32
#include "kernel/x86/avx2.h"
#include "kernel/x86/round_avx2.h"

#define VECTOR_UNIT fm_avx2_f32_unit
#define INT8_VECTORS 2
#define INT8_ROW_GROUP 4
#define INT_OP(name) _mm256_##name

typedef __m256i lanes;
typedef int32_t ints __attribute__((vector_size(32)));

FM_INLINE ints ints_from_bytes(const char *from) {
    return (ints)_mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)from));
}

FM_INLINE ints ints_look_up(const int8_t *table, ints codes) {
    const __m256i twice = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table));
    return (ints)_mm256_shuffle_epi8(twice, (__m256i)codes);
}

/* Sixteen registers cannot hold the quads beside the sums, so each group of rows loads them. */
#define INT8_RELOADS_QUADS

#endif
