#include "guard/reference.h"

#include "base/arith.h"
#include "guard/complex_reference.h"
#include "guard/integer_reference.h"

#include <math.h>

static double decode_half(unsigned code, int fraction_bits) {
    int top = (1 << (15 - fraction_bits)) - 1, exponent = (int)(code & 0x7fff) >> fraction_bits;
    unsigned one = 1U << fraction_bits, fraction = code % one;
    double magnitude = exponent == top ? (fraction ? NAN : INFINITY)
                       : exponent      ? ldexp(one + fraction, exponent - top / 2 - fraction_bits)
                                       : ldexp(fraction, 1 - top / 2 - fraction_bits);
    return code & 0x8000 ? -magnitude : magnitude;
}

double fm_value_at(const fm_operand *x, int64_t i, int64_t j) {
    const char *at = x->data + i * x->row + j * x->col;
    if (x->type == FULMEN_F32) return *(const float *)at;
    if (x->type == FULMEN_F64) return *(const double *)at;
    return decode_half(*(const uint16_t *)at, x->type == FULMEN_F16 ? 10 : 7);
}

bool fm_next_factors(const fm_call *call, const fm_product *p, int64_t i, int64_t j,
                     fm_factors *f) {
    f->first += f->count;
    f->count = fm_min(fm_steps_of(p) - f->first, FM_LARGEST_BLOCK);
    if (!f->count) return false;
    union {
        float f32[FM_LARGEST_BLOCK];
        double f64[FM_LARGEST_BLOCK];
    } unpacked;
    fm_operand column = {(char *)&unpacked, fm_size_of(p->c.type), sizeof unpacked, p->c.type, 0};
    if (fm_has_plain_b(call))
        column = fm_from(&p->b, f->first, j);
    else
        fm_unpack_b(call, &p->b, f->first, j, f->count, 1, &column);
    for (int64_t s = 0; s < f->count; s++)
        f->a[s] = fm_value_at(&p->a, i, f->first + s), f->b[s] = fm_value_at(&column, s, 0);
    return true;
}

static long double dot(const fm_call *call, const fm_product *p, int64_t i, int64_t j) {
    double of_f32 = 0;
    long double of_f64 = 0;
    fm_factors f;
    for (f.first = f.count = 0; fm_next_factors(call, p, i, j, &f);) {
        for (int64_t s = 0; s < f.count; s++) {
            if (p->c.type == FULMEN_F32)
                of_f32 += f.a[s] * f.b[s];
            else
                of_f64 += (long double)f.a[s] * f.b[s];
        }
    }
    return p->c.type == FULMEN_F32 ? of_f32 : of_f64;
}

static long double activate(long double x, fulmen_activation activation) {
    if (activation == FULMEN_IDENTITY) return x;
    if (activation == FULMEN_RELU || isinf(x)) return x < 0 ? 0 : x;
    if (activation == FULMEN_GELU) return x * erfcl(-x / sqrtl(2)) / 2;
    return x / (1 + expl(-x));
}

/* Inlined, clang would also run it for f64 and drop the result, which can raise an overflow. */
FM_NOINLINE static float to_f32(long double x) {
    return (float)x;
}

static void compute_element(const fm_call *call, const fm_product *p, int64_t i, int64_t j) {
    long double x = p->beta != 0 ? (long double)p->beta * fm_value_at(&p->c, i, j) : 0;
    if (fm_steps_of(p)) x += p->alpha * dot(call, p, i, j);
    if (call->epilogue.bias.data) x += fm_value_at(&call->epilogue.bias, i, j);
    x = activate(p->c.type == FULMEN_F32 ? to_f32(x) : (double)x, call->epilogue.activation);
    char *at = p->c.data + i * p->c.row + j * p->c.col;
    if (p->c.type == FULMEN_F32)
        *(float *)at = to_f32(x);
    else
        *(double *)at = (double)x;
}

void fm_reference_gemm(const fm_call *call) {
    if (fm_is_complex(call->product.c.type)) {
        fm_complex_reference(call);
        return;
    }
    if (fm_is_integer(call->product.b.type)) {
        fm_integer_reference(call);
        return;
    }
    for (int64_t item = 0; item < call->batch.count; item++) {
        fm_product p = fm_batch_item(&call->product, &call->batch, item);
        for (int64_t i = 0; i < p.m; i++)
            for (int64_t j = 0; j < p.n; j++)
                compute_element(call, &p, i, j);
    }
}
