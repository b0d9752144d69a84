/* Single elements, real or complex, in the kernel's own precision. `parts` is a constant: 1 for a
 * real type, whose `im` is never computed, and 2 for a complex one. */
#ifndef FM_KERNEL_BODY_NUMBER_H
#define FM_KERNEL_BODY_NUMBER_H

#include "kernel/body/load.h"

typedef struct number {
    elem re, im;
} number;

FM_INLINE number number_of(fm_scalar x) {
    return (number){(elem)x.re, (elem)x.im};
}

FM_INLINE number get(const char *at, int parts) {
    return (number){((const elem *)at)[0], parts == 2 ? ((const elem *)at)[1] : 0};
}

FM_INLINE void put(char *at, number x, int parts) {
    ((elem *)at)[0] = x.re;
    if (parts == 2) ((elem *)at)[1] = x.im;
}

FM_INLINE number conjugate_if(bool conjugates, number x) {
    return (number){x.re, conjugates ? -x.im : x.im};
}

FM_INLINE number negated(number x) {
    return (number){-x.re, -x.im};
}

FM_INLINE number plus(number x, number y) {
    return (number){x.re + y.re, x.im + y.im};
}

FM_INLINE number times(number x, number y, int parts) {
    if (parts == 1) return (number){x.re * y.re, 0};
    return (number){scalar_fma(x.re, y.re, -(x.im * y.im)), scalar_fma(x.re, y.im, x.im * y.re)};
}

/* sum + x·y */
FM_INLINE number add_product(number sum, number x, number y, int parts) {
    if (parts == 1) return (number){scalar_fma(x.re, y.re, sum.re), 0};
    return plus(sum, times(x, y, parts));
}

/* Smith's way (1962) scales by the larger part of y, so that no square can leave the range. */
FM_INLINE number divided(number x, number y, int parts) {
    if (parts == 1) return (number){x.re / y.re, 0};
    if (y.im == 0) return (number){x.re / y.re, x.im / y.re};
    if (__builtin_isless(__builtin_fabs(y.re), __builtin_fabs(y.im)))
        x = (number){x.im, -x.re}, y = (number){y.im, -y.re};
    const elem ratio = y.im / y.re, length = scalar_fma(y.im, ratio, y.re);
    return (number){scalar_fma(x.im, ratio, x.re) / length,
                    scalar_fma(-x.re, ratio, x.im) / length};
}

#endif
