/* NEON vector operations; see body/element.h. */
#ifndef FM_KERNEL_ARM_NEON_H
#define FM_KERNEL_ARM_NEON_H

#include "kernel/body/vector128.h"

#include <arm_neon.h>

/* Ten loads feed 24 multiply-adds: enough for cores with four FMA pipes and three load ports. */
#define TILE_ROWS 6
#define TILE_VECTORS 4
#define TILE_SUMS 24
#define TALLEST_1 12
#define TALLEST_2 8
#define TALLEST_3 6
#define DOT_ROWS 5
#define CPU_FEATURES FM_CPU_NEON

static const fm_tuning neon_tuning = {
    .measured_on = "none",
    .ticks = FM_USUAL_PRICES(16),
    .kc = 256,
    FM_USUAL_LIMITS,
    .l1_for_long_rows = 48 << 10,
    .l1_for_reused_b = 48 << 10,
    .l1_for_dots = 48 << 10,
};

#if ELEM_BITS == 32

FM_INLINE vec vec_fma(vec a, vec b, vec c) {
    return (vec)vfmaq_f32((float32x4_t)c, (float32x4_t)b, (float32x4_t)a);
}

FM_INLINE vec vec_from_f16(halves x) {
    return (vec)vcvt_f32_f16(vreinterpret_f16_u16((uint16x4_t)x));
}

#else

FM_INLINE vec vec_fma(vec a, vec b, vec c) {
    return (vec)vfmaq_f64((float64x2_t)c, (float64x2_t)b, (float64x2_t)a);
}

#endif

#endif
