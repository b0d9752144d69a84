/* The dot products of body/int8.h with VNNI, whose vpdpbusd adds four products of unsigned and
 * signed bytes to each lane. The file that includes this defines it as DOT_OF_QUADS. */
#ifndef FM_KERNEL_X86_INT8_QUADS_H
#define FM_KERNEL_X86_INT8_QUADS_H

#define SIGNED_OFFSET 128

FM_INLINE ints ints_from_signed(ints x) {
    return x ^ (int32_t)0x80808080U;
}

#include "kernel/body/int8_weights.h"

FM_INLINE int32_t ints_start(int offset, int early, int late) {
    return -offset * (early + late);
}

FM_INLINE void ints_add_dots(ints (*dots)[INT8_VECTORS], const weights *w, fm_code_format f,
                             const fm_int8_block *const *a, int rows, int first, int count) {
    FM_UNROLL for (int q = first; q < first + count; q++) {
        lanes b[INT8_VECTORS];
        FM_UNROLL for (int v = 0; v < INT8_VECTORS; v++) b[v] = (lanes)quad_of(w, f, q, v);
        FM_UNROLL for (int i = 0; i < rows; i++) {
            const lanes codes = INT_OP(set1_epi32)(fm_quad_at((const char *)a[i], q));
            FM_UNROLL for (int v = 0; v < INT8_VECTORS; v++) {
                dots[i][v] = (ints)DOT_OF_QUADS((lanes)dots[i][v], b[v], codes);
            }
        }
    }
}

#endif
