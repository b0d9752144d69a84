/* Vector operations for any CPU; see body/element.h. */
#ifndef FM_KERNEL_PORTABLE_PORTABLE_H
#define FM_KERNEL_PORTABLE_PORTABLE_H

#include "kernel/body/vector128.h"

/* An odd height, which also shows up any assumption that the driver makes about tiles. */
#define TILE_ROWS 5
#define TILE_VECTORS 2
#define TILE_SUMS 10
#define TALLEST_1 7
#define TALLEST_2 5
#define DOT_ROWS 2
#define CPU_FEATURES 0
#define CONVERTS_SLOWLY /* so 16-bit operands are widened once, when they are packed */

static const fm_tuning portable_tuning = {
    .measured_on = "Zen 4",
    .ticks = FM_USUAL_PRICES(16),
    .kc = 256,
    FM_USUAL_LIMITS,
};

/* Not fused: without the instruction, fma() is a slow library call. */
#define LACKS_FMA
FM_INLINE vec vec_fma(vec a, vec b, vec c) {
    return a * b + c;
}

#if ELEM_BITS == 32
/* fm_decode_f16, without its branches. */
FM_INLINE vec vec_from_f16(halves x) {
    const uint32_t rebias = (127 - 15) << 23;
    words code = __builtin_convertvector(x, words), rest = code & 0x7fff;
    words is_subnormal = (words)(rest < 0x400), is_special = (words)(rest >= 0x7c00);
    words normal = (rest << 13) + rebias + (is_special & rebias);
    words subnormal = (words)(__builtin_convertvector(rest, vec) * 0x1p-24F);
    return (vec)((code & 0x8000) << 16 | (is_subnormal & subnormal) | (~is_subnormal & normal));
}
#endif

#endif
