/* What the two int8 kernels on NEON's vectors share: all but the dot products of several rows. */
#ifndef FM_KERNEL_ARM_INT8_128_H
#define FM_KERNEL_ARM_INT8_128_H

#define ELEM_BITS 32
#include "kernel/arm/neon.h"
#include "kernel/arm/round_neon.h"

#define VECTOR_UNIT fm_neon_f32_unit
#define INT8_VECTORS 2
#define SIGNED_OFFSET 0

typedef int32_t ints __attribute__((vector_size(16)));

FM_INLINE ints ints_from_bytes(const char *from) {
    const int8x8_t bytes = vreinterpret_s8_s32(vdup_n_s32(fm_quad_at(from, 0)));
    return (ints)vmovl_s16(vget_low_s16(vmovl_s8(bytes)));
}

FM_INLINE ints ints_look_up(const int8_t *table, ints codes) {
    return (ints)vqtbl1q_s8(vld1q_s8(table), (uint8x16_t)codes);
}

FM_INLINE ints ints_from_signed(ints x) {
    return x;
}

#include "kernel/body/int8_weights.h"

FM_INLINE int32_t ints_start(int offset, int early, int late) {
    return -offset * (early + late);
}

/* The 16 codes among which quad q lies. */
FM_INLINE int8x16_t half_of(const fm_int8_block *block, int q) {
    return vld1q_s8(block->codes + (q < 4 ? 0 : 16));
}

/* The lane must be a literal, even without optimization. */
FM_INLINE int32x4_t dot_by_lane(int32x4_t sum, int8x16_t quad, int8x16_t codes, int lane) {
    return lane == 0   ? vdotq_laneq_s32(sum, quad, codes, 0)
           : lane == 1 ? vdotq_laneq_s32(sum, quad, codes, 1)
           : lane == 2 ? vdotq_laneq_s32(sum, quad, codes, 2)
                       : vdotq_laneq_s32(sum, quad, codes, 3);
}

/* ints_add_dots, by sdot. */
FM_INLINE void add_dots_by_lane(ints (*dots)[INT8_VECTORS], const weights *w, fm_code_format f,
                                const fm_int8_block *const *a, int rows, int first, int count) {
    FM_UNROLL for (int q = first; q < first + count; q++) {
        FM_UNROLL for (int i = 0; i < rows; i++) {
            FM_UNROLL for (int v = 0; v < INT8_VECTORS; v++) {
                const int8x16_t quad = (int8x16_t)quad_of(w, f, q, v);
                dots[i][v] =
                    (ints)dot_by_lane((int32x4_t)dots[i][v], quad, half_of(a[i], q), q % 4);
            }
        }
    }
}

#endif
