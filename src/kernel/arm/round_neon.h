/* round_block of body/int8.h, for any CPU with NEON. */
#ifndef FM_KERNEL_ARM_ROUND_NEON_H
#define FM_KERNEL_ARM_ROUND_NEON_H

#include "format/interleaved.h"

#include <arm_neon.h>

FM_INLINE void round_block(fm_int8_block *to, const float *from, int16_t (*sums)[2]) {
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
        const int16x8_t pairs = vpaddlq_s8(bytes);
        sums[half][0] = vaddv_s16(vget_low_s16(vuzp1q_s16(pairs, pairs)));
        sums[half][1] = vaddv_s16(vget_low_s16(vuzp2q_s16(pairs, pairs)));
    }
}

#endif
