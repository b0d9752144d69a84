/* The rest of the vector operations, for 128-bit units that can neither fuse a multiply-add nor
 * convert from f16; see body/element.h. */
#ifndef FM_KERNEL_BODY_PLAIN128_H
#define FM_KERNEL_BODY_PLAIN128_H

#include "kernel/body/vector128.h"

#define CONVERTS_SLOWLY /* so 16-bit operands are widened once, when they are packed */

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
