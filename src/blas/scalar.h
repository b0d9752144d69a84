/* Arithmetic on single elements of the four types, in double precision. Real types skip the
 * imaginary parts, whose zeros would turn an infinity into a NaN. */
#ifndef FM_BLAS_SCALAR_H
#define FM_BLAS_SCALAR_H

#include "kernel/loops.h"

#include <float.h>
#include <math.h>

FM_INLINE fm_scalar real(double x) {
    return (fm_scalar){x, 0};
}

FM_INLINE fm_scalar get(fulmen_type type, const void *at) {
    const float *narrow = at;
    const double *wide = at;
    if (type == FULMEN_F64) return real(*wide);
    if (type == FULMEN_F32) return real(*narrow);
    return type == FULMEN_CF64 ? (fm_scalar){wide[0], wide[1]} : (fm_scalar){narrow[0], narrow[1]};
}

FM_INLINE void put(fulmen_type type, void *at, fm_scalar x) {
    float *narrow = at;
    double *wide = at;
    if (type == FULMEN_F64)
        *wide = x.re;
    else if (type == FULMEN_F32)
        *narrow = (float)x.re;
    else if (type == FULMEN_CF64)
        wide[0] = x.re, wide[1] = x.im;
    else
        narrow[0] = (float)x.re, narrow[1] = (float)x.im;
}

FM_INLINE bool equals(fm_scalar x, double value) {
    return x.re == value && x.im == 0;
}

FM_INLINE fm_scalar conjugate_if(bool conjugates, fm_scalar x) {
    return (fm_scalar){x.re, conjugates ? -x.im : x.im};
}

FM_INLINE fm_scalar minus(fm_scalar x, fm_scalar y) {
    return (fm_scalar){x.re - y.re, x.im - y.im};
}

FM_INLINE fm_scalar plus(fm_scalar x, fm_scalar y) {
    return (fm_scalar){x.re + y.re, x.im + y.im};
}

FM_INLINE fm_scalar times(fulmen_type type, fm_scalar x, fm_scalar y) {
    if (!fm_is_complex(type)) return real(x.re * y.re);
    return (fm_scalar){x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
}

FM_INLINE fm_scalar divided(fulmen_type type, fm_scalar x, fm_scalar y) {
    if (!fm_is_complex(type)) return real(x.re / y.re);
    if (y.im == 0) return (fm_scalar){x.re / y.re, x.im / y.re};
    const double _Complex z = __builtin_complex(x.re, x.im) / __builtin_complex(y.re, y.im);
    return (fm_scalar){__real__ z, __imag__ z};
}

/* The larger magnitude of the two parts. It need not be a NaN if only one of them is. */
FM_INLINE double larger_part(fm_scalar x) {
    return isless(fabs(x.re), fabs(x.im)) ? fabs(x.im) : fabs(x.re);
}

FM_INLINE double least_normal(fulmen_type type) {
    return fm_real_type(type) == FULMEN_F32 ? FLT_MIN : DBL_MIN;
}

/* Whether a product with 1/x is as good as a division by x: 1/x is then a normal number. */
FM_INLINE bool has_safe_reciprocal(fulmen_type type, fm_scalar x) {
    const double size = larger_part(x), least = least_normal(type);
    return isgreaterequal(size, least) && islessequal(size, 0.25 / least);
}

#endif
