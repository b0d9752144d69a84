/* What body/int8_weights.h needs of the two int8 kernels on AVX-512's vectors. */
#ifndef FM_KERNEL_X86_INT8_512_H
#define FM_KERNEL_X86_INT8_512_H

#define ELEM_BITS 32
#include "kernel/x86/round_avx2.h"

#include "kernel/x86/avx512.h"

#define VECTOR_UNIT fm_avx512_f32_unit
#define INT8_VECTORS 2
#define INT_OP(name) _mm512_##name

typedef __m512i lanes;
typedef int32_t ints __attribute__((vector_size(64)));

FM_INLINE ints ints_from_bytes(const char *from) {
    return (ints)_mm512_cvtepi8_epi32(_mm_loadu_si128((const __m128i *)from));
}

FM_INLINE ints ints_look_up(const int8_t *table, ints codes) {
    const __m512i repeated = _mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i *)table));
    return (ints)_mm512_shuffle_epi8(repeated, (__m512i)codes);
}

#endif
