#include "guard/complex_reference.h"

typedef struct wide {
    long double re, im;
} wide;

static wide value_at(const fm_operand *x, int64_t i, int64_t j, bool conjugates) {
    const float *of_f32 = (const float *)fm_element(x, i, j);
    const double *of_f64 = (const double *)fm_element(x, i, j);
    const wide value =
        x->type == FULMEN_CF32 ? (wide){of_f32[0], of_f32[1]} : (wide){of_f64[0], of_f64[1]};
    return (wide){value.re, conjugates ? -value.im : value.im};
}

/* A real factor scales each part alone, so that an infinity in one leaves the other as it is. */
static wide add_product(wide sum, wide x, wide y, bool is_x_real) {
    sum = (wide){sum.re + x.re * y.re, sum.im + x.re * y.im};
    return is_x_real ? sum : (wide){sum.re - x.im * y.im, sum.im + x.im * y.re};
}

static void compute_element(const fm_call *call, const fm_product *p, int64_t i, int64_t j) {
    const fm_structure *s = &call->structure;
    wide sum = {0, 0}, x = {0, 0};
    for (int64_t step = 0; fm_has_sums(call) && step < p->k; step++)
        sum = add_product(sum, value_at(&p->a, i, step, s->a.conjugates),
                          value_at(&p->b, step, j, s->b.conjugates), false);
    if (fm_has_sums(call)) x = add_product(x, (wide){p->alpha, s->alpha_im}, sum, s->alpha_im == 0);
    if (p->beta != 0) x = add_product(x, (wide){p->beta, 0}, value_at(&p->c, i, j, false), true);
    if (call->epilogue.bias.data)
        x = add_product(x, (wide){1, 0}, value_at(&call->epilogue.bias, i, j, false), true);
    if (p->c.type == FULMEN_CF32)
        memcpy(fm_element(&p->c, i, j), (float[]){(float)x.re, (float)x.im}, 2 * sizeof(float));
    else
        memcpy(fm_element(&p->c, i, j), (double[]){(double)x.re, (double)x.im}, 2 * sizeof(double));
}

void fm_complex_reference(const fm_call *call) {
    for (int64_t item = 0; item < call->batch.count; item++) {
        const fm_product p = fm_batch_item(&call->product, &call->batch, item);
        for (int64_t i = 0; i < p.m; i++)
            for (int64_t j = 0; j < p.n; j++)
                compute_element(call, &p, i, j);
    }
}
