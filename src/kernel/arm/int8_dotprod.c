#define ELEM_BITS 32
#include "format/interleaved.h"
#include "kernel/arm/neon.h"

#define VECTOR_UNIT fm_neon_f32_unit
#define MEASURED_ON "none"
#define KERNEL fm_int8_dotprod
#define KERNEL_NAME "16x8_int8_dotprod"
#define INT8_FEATURES (CPU_FEATURES | FM_CPU_DOTPROD)
#define INT8_VECTORS 2
#define INT8_ROW_GROUP 2
#define SIGNED_OFFSET 0

typedef int32_t ints __attribute__((vector_size(16)));

FM_INLINE ints ints_from_signed(ints x) {
    return x;
}

/* The lane must be a literal, even without optimization. */
FM_INLINE int32x4_t dot_by_lane(int32x4_t sum, int8x16_t quad, int8x16_t codes, int lane) {
    return lane == 0   ? vdotq_laneq_s32(sum, quad, codes, 0)
           : lane == 1 ? vdotq_laneq_s32(sum, quad, codes, 1)
           : lane == 2 ? vdotq_laneq_s32(sum, quad, codes, 2)
                       : vdotq_laneq_s32(sum, quad, codes, 3);
}

FM_INLINE void ints_add_dots(ints (*dots)[INT8_VECTORS], const ints (*quads)[FM_QUADS],
                             const char *planes, int bits, const char *a, ptrdiff_t a_row, int rows,
                             int first, int count) {
    (void)planes, (void)bits;
    FM_UNROLL for (int q = first; q < first + count; q++) {
        FM_UNROLL for (int i = 0; i < rows; i++) {
            const int8x16_t codes = vld1q_s8((const int8_t *)a + i * a_row + (q < 4 ? 0 : 16));
            FM_UNROLL for (int v = 0; v < INT8_VECTORS; v++) {
                dots[i][v] =
                    (ints)dot_by_lane((int32x4_t)dots[i][v], (int8x16_t)quads[v][q], codes, q % 4);
            }
        }
    }
}

FM_INLINE void round_block(fm_int8_block *to, const float *from, int32_t *half_sums) {
    float32x4_t x[FM_QUADS];
    uint32x4_t largest = vdupq_n_u32(0);
    FM_UNROLL for (ptrdiff_t q = 0; q < FM_QUADS; q++) {
        x[q] = vld1q_f32(from + 4 * q);
        largest = vmaxq_u32(largest, vreinterpretq_u32_f32(vabsq_f32(x[q])));
    }
    const float factor = fm_scale_block(to, vmaxvq_u32(largest));
    FM_UNROLL for (ptrdiff_t half = 0; half < 2; half++) {
        int16x4_t quads[4];
        FM_UNROLL for (int q = 0; q < 4; q++) {
            quads[q] = vqmovn_s32(vcvtnq_s32_f32(vmulq_n_f32(x[4 * half + q], factor)));
        }
        const int8x16_t bytes = vcombine_s8(vqmovn_s16(vcombine_s16(quads[0], quads[1])),
                                            vqmovn_s16(vcombine_s16(quads[2], quads[3])));
        vst1q_s8(to->codes + 16 * half, bytes);
        half_sums[half] = vaddlvq_s8(bytes);
    }
}

#include "kernel/body/int8.h"
