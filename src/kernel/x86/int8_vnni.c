#define ELEM_BITS 32
#include "kernel/x86/round_avx2.h"

#include "kernel/x86/avx512.h"

#define VECTOR_UNIT fm_avx512_f32_unit
#define MEASURED_ON "Zen 5 and Zen 4"
#define KERNEL fm_int8_vnni
#define KERNEL_NAME "16x32_int8_vnni"
#if defined(FULMEN_EMULATE_AVX512)
#define INT8_FEATURES 0
#else
#define INT8_FEATURES (CPU_FEATURES | FM_CPU_VNNI)
#endif
#define INT8_VECTORS 2
#define INT8_ROW_GROUP 4
#define SIGNED_OFFSET 128

typedef int32_t ints __attribute__((vector_size(64)));

FM_INLINE ints ints_from_signed(ints x) {
    return x ^ (int32_t)0x80808080U;
}

FM_INLINE void ints_add_dots(ints (*dots)[INT8_VECTORS], const ints (*quads)[FM_QUADS],
                             const char *planes, int bits, const char *a, ptrdiff_t a_row, int rows,
                             int first, int count) {
    (void)planes, (void)bits;
    FM_UNROLL for (int q = first; q < first + count; q++) {
        FM_UNROLL for (int i = 0; i < rows; i++) {
            const __m512i codes = _mm512_set1_epi32(fm_quad_at(a + i * a_row, q));
            FM_UNROLL for (int v = 0; v < INT8_VECTORS; v++) {
                dots[i][v] =
                    (ints)_mm512_dpbusd_epi32((__m512i)dots[i][v], (__m512i)quads[v][q], codes);
            }
        }
    }
}

#include "kernel/body/int8.h"
