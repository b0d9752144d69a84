/* Tiny tiles on 128-bit vectors. A row that fills one needs no second load or store, and the upper
 * halves of the registers need no clearing afterwards. */
#ifndef FM_KERNEL_X86_AVX2_NARROW_H
#define FM_KERNEL_X86_AVX2_NARROW_H

#include "kernel/body/vector128.h"

#include <immintrin.h>

#define TILE_VECTORS 2
#define TILE_SUMS 12
#define TALLEST_1 8
#define TINY_IS_NARROW

#if ELEM_BITS == 32
FM_INLINE vec vec_fma(vec a, vec b, vec c) {
    return _mm_fmadd_ps(a, b, c);
}

FM_INLINE vec vec_from_f16(halves x) {
    return _mm_cvtph_ps(_mm_loadl_epi64((const __m128i *)&x));
}
#else
FM_INLINE vec vec_fma(vec a, vec b, vec c) {
    return _mm_fmadd_pd(a, b, c);
}
#endif

#endif
