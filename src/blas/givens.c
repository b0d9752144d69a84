/* Plane rotations: Givens's, and the modified ones of Gentleman and Hammarling, which need no
 * square root. The conventions are those of Lawson, Hanson, Kincaid and Krogh (1979). */
#include "blas/level1.h"
#include "blas/scalar.h"

/* r takes the sign of the larger of a and b. In b's place goes one number, from which c and s can
 * be recovered. */
static void make_real_rotation(fulmen_type type, void *a, void *b, void *c, void *s) {
    const double x = get(type, a).re, y = get(type, b).re;
    const bool leans_to_x = fabs(x) > fabs(y);
    const double r = y == 0 ? x : copysign(hypot(x, y), leans_to_x ? x : y);
    const double cosine = y == 0 ? 1 : x == 0 ? 0 : x / r, sine = y == 0 ? 0 : y / r;
    put(type, a, real(r));
    put(type, b, real(leans_to_x || y == 0 ? sine : cosine != 0 ? 1 / cosine : 1));
    put(type, c, real(cosine));
    put(type, s, real(sine));
}

/* x/|x|, for an x other than 0. Its length is taken near 1, where that is exact to rounding. */
static fm_scalar direction_of(fm_scalar x) {
    x = divided(FULMEN_CF64, x, real(larger_part(x)));
    return divided(FULMEN_CF64, x, real(hypot(x.re, x.im)));
}

/* c is real, r has the direction of a, and b is left as it is. */
static void make_complex_rotation(fulmen_type type, void *a, const void *b, void *c, void *s) {
    const fm_scalar x = get(type, a), y = get(type, b);
    if (equals(y, 0)) {
        put(fm_real_type(type), c, real(1));
        put(type, s, real(0));
        return;
    }
    const fm_scalar unit = real(fmax(larger_part(x), larger_part(y)));
    const fm_scalar near_x = divided(type, x, unit), near_y = divided(type, y, unit);
    const double x_length = hypot(near_x.re, near_x.im);
    const double length = hypot(x_length, hypot(near_y.re, near_y.im));
    const fm_scalar direction = equals(x, 0) ? real(1) : direction_of(x);
    put(fm_real_type(type), c, real(x_length / length));
    put(type, s, times(type, direction, divided(type, conjugate_if(true, near_y), real(length))));
    put(type, a, times(type, times(type, direction, real(length)), unit));
}

void fm_blas_rotg(fulmen_type type, void *a, void *b, void *c, void *s) {
    if (fm_is_complex(type))
        make_complex_rotation(type, a, b, c, s);
    else
        make_real_rotation(type, a, b, c, s);
}

/* A modified rotation H is stored as a flag and then by columns. The flag says which entries are
 * implied, and those are neither read nor written. */
enum { IDENTITY = -2, FULL = -1, UNIT_DIAGONAL = 0, UNIT_OFF_DIAGONAL = 1 };

typedef struct modified_rotation {
    int flag;
    double h[2][2];
} modified_rotation;

static bool is_stored(int flag, int row, int col) {
    return flag == FULL || (flag != IDENTITY && (row == col) == (flag == UNIT_OFF_DIAGONAL));
}

static ptrdiff_t offset_of(fulmen_type type, int row, int col) {
    return (1 + row + 2 * col) * fm_size_of(type);
}

void fm_blas_rotm(fulmen_type type, int64_t n, fm_given_vector x, fm_given_vector y,
                  const void *parameters) {
    const double given = get(type, parameters).re;
    if (given == IDENTITY) return;
    const int flag = given < 0 ? FULL : given == 0 ? UNIT_DIAGONAL : UNIT_OFF_DIAGONAL;
    double h[4] = {1, 1, -1, 1};
    for (int i = 0; i < 4; i++)
        if (is_stored(flag, i / 2, i % 2))
            h[i] = get(type, (const char *)parameters + offset_of(type, i / 2, i % 2)).re;
    fm_blas_rotate(type, n, x, y, h);
}

/* The H that zeroes y in (x, y), whose squares weigh d[0] and d[1]. It updates those and x. Where
 * the weighted norm is not positive, all becomes 0. */
static modified_rotation eliminate(double *d, double *x, double y) {
    const double weighted_x = d[0] * *x, weighted_y = d[1] * y;
    if (d[0] >= 0 && fabs(weighted_x * *x) > fabs(weighted_y * y)) {
        const modified_rotation r = {UNIT_DIAGONAL, {{1, weighted_y / weighted_x}, {-y / *x, 1}}};
        const double determinant = 1 - r.h[0][1] * r.h[1][0];
        if (determinant > 0) {
            d[0] /= determinant, d[1] /= determinant, *x *= determinant;
            return r;
        }
    } else if (d[0] >= 0 && !(weighted_y * y < 0)) {
        const modified_rotation r = {UNIT_OFF_DIAGONAL,
                                     {{weighted_x / weighted_y, 1}, {-1, *x / y}}};
        const double determinant = 1 + r.h[0][0] * r.h[1][1], first = d[0];
        d[0] = d[1] / determinant, d[1] = first / determinant, *x = y * determinant;
        return r;
    }
    d[0] = d[1] = *x = 0;
    return (modified_rotation){FULL, {{0, 0}, {0, 0}}};
}

void fm_blas_rotmg(fulmen_type type, void *d1, void *d2, void *x1, double y1, void *parameters) {
    double d[2] = {get(type, d1).re, get(type, d2).re}, x = get(type, x1).re;
    if (d[0] >= 0 && d[1] * y1 == 0) {
        put(type, parameters, real(IDENTITY));
        return;
    }
    modified_rotation r = eliminate(d, &x, y1);
    /* The weights shrink with each rotation, so they are kept between 2^-24 and 2^24. */
    for (int row = 0; row < 2; row++) {
        while (isfinite(d[row]) && d[row] != 0 &&
               (fabs(d[row]) <= 0x1p-24 || fabs(d[row]) >= 0x1p24)) {
            const double step = fabs(d[row]) < 1 ? 0x1p-12 : 0x1p12;
            d[row] /= step * step, r.h[row][0] *= step, r.h[row][1] *= step, r.flag = FULL;
            if (row == 0) x *= step;
        }
    }
    put(type, d1, real(d[0])), put(type, d2, real(d[1])), put(type, x1, real(x));
    put(type, parameters, real(r.flag));
    for (int row = 0; row < 2; row++)
        for (int col = 0; col < 2; col++)
            if (is_stored(r.flag, row, col))
                put(type, (char *)parameters + offset_of(type, row, col), real(r.h[row][col]));
}
