/* The dot products of body/int8.h without VNNI. vpmaddubsw adds the products of unsigned and signed
 * bytes in pairs, and those are summed in 16 bits for as long as they fit.
 *
 * The file that includes this defines with_signs(x, y): x, negated in the bytes where y is
 * negative. */
#ifndef FM_KERNEL_X86_INT8_PAIRS_H
#define FM_KERNEL_X86_INT8_PAIRS_H

#define SIGNED_OFFSET 0

/* 255·127 twice would saturate 16 bits, so the signs of B move over to A. */
FM_INLINE ints ints_from_signed(ints x) {
    return (ints)INT_OP(abs_epi8)((lanes)x);
}

#include "kernel/body/int8_weights.h"

/* Each 16-bit sum cancels its own share of the offset. It may wrap around on its way, but what
 * must fit in the end is then only the sum with the true levels, which is half as large. */
FM_INLINE int32_t ints_start(int offset, int early, int late) {
    return (int32_t)((uint16_t)(-offset * early) | (uint32_t)(-offset * late) << 16);
}

typedef uint16_t shorts __attribute__((vector_size(sizeof(lanes))));

/* Keeps the compiler from regrouping a chain of sums, which would take more registers than there
 * are. It takes any vector, since gcc copies a register that changes its type. */
#if defined(FULMEN_EMULATE_AVX512)
#define IN_REGISTER(x) ((void)(x))
#else
#define IN_REGISTER(x) __asm__("" : "+v"(x))
#endif

FM_INLINE void ints_add_dots(ints (*dots)[INT8_VECTORS], const weights *w, fm_code_format f,
                             const fm_int8_block *const *a, int rows, int first, int count) {
    /* As many quads as 16 bits can hold the sum of, at 2·127·largest each. With an offset, that is
     * all of them. */
    const int run = count * f.largest <= 128 ? count : 128 / f.largest;
    shorts narrow[INT8_ROW_GROUP][INT8_VECTORS];
    FM_UNROLL for (int q = first; q < first + count; q++) {
        lanes b[INT8_VECTORS], signs[INT8_VECTORS];
        FM_UNROLL for (int v = 0; v < INT8_VECTORS; v++) {
            b[v] = (lanes)quad_of(w, f, q, v);
            if (rows > 1) IN_REGISTER(b[v]); /* or gcc loads it again for each row */
            if (fm_has_signed_levels(f)) signs[v] = (lanes)levels_of(w, f, q, v);
        }
        FM_UNROLL for (int i = 0; i < rows; i++) {
            const lanes codes = INT_OP(set1_epi32)(fm_quad_at((const char *)a[i], q));
            FM_UNROLL for (int v = 0; v < INT8_VECTORS; v++) {
                const lanes x = fm_has_signed_levels(f) ? with_signs(codes, signs[v]) : codes;
                shorts sum = (shorts)INT_OP(maddubs_epi16)(b[v], x);
                if (q % run) sum += narrow[i][v];
                if (q == first && f.offset) sum += (shorts)dots[i][v];
                IN_REGISTER(sum);
                narrow[i][v] = sum;
                if (q % run < run - 1) continue;
                ints wide = (ints)INT_OP(madd_epi16)((lanes)sum, INT_OP(set1_epi16)(1));
                if (q >= first + run) wide += dots[i][v];
                IN_REGISTER(wide);
                dots[i][v] = wide;
            }
        }
    }
}

#endif
