#include "support/integers.h"

#include "support/random.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static layout random_layout(bool is_input, uint64_t *random) {
    layout x = {.column_major = one_in(random, 2)};
    if (one_in(random, 2)) x.pad = random_between(random, 0, 5), x.offset = x.pad % 3;
    if (!one_in(random, 4)) return x;
    x.gap = random_between(random, 0, 2);
    x.flip_rows = one_in(random, 2), x.flip_cols = one_in(random, 2);
    x.repeat_rows = is_input && one_in(random, 6), x.repeat_cols = is_input && one_in(random, 6);
    return x;
}

integer_recipe random_integer_recipe(int64_t m, int64_t n, int64_t k, uint64_t *random) {
    integer_recipe r = {.m = m, .n = n, .k = k, .is_signed = one_in(random, 2)};
    r.is_scaled = one_in(random, 2), r.has_bias = one_in(random, 3);
    r.has_zero_points = one_in(random, 3);
    r.beta = one_in(random, 3);
    if (r.is_scaled) {
        r.has_scales = !one_in(random, 4);
        r.alpha = one_in(random, 30) ? 0 : (float)(random_real(random) / 1000);
        r.beta *= (float)random_real(random);
        if (one_in(random, 2))
            r.options.activation = (fulmen_activation)random_between(random, 1, FULMEN_SILU);
    }
    if (one_in(random, 2))
        r.options.a_zero_point = (int32_t)random_between(random, 0, 255) - 128 * r.is_signed;
    r.a = random_layout(true, random), r.b = random_layout(true, random);
    if (one_in(random, 2)) r.c = random_layout(false, random);
    r.place = (placement)random_between(random, ON_HEAP, BEFORE_GUARD_PAGE);
    if (one_in(random, 5)) r.options.batch = random_between(random, 2, 3);
    if (one_in(random, 5)) r.options.mc = random_between(random, 1, 30);
    if (one_in(random, 5)) r.options.nc = random_between(random, 1, 70);
    if (one_in(random, 5)) r.options.kc = random_between(random, 1, 40);
    return r;
}

static operand random_operand(fulmen_type type, int64_t rows, int64_t cols, layout shape,
                              placement place, uint64_t *random) {
    static const uint8_t ends[] = {0, 127, 128, 255};
    const operand x = operand_create(type, rows, cols, shape, place);
    for (int64_t i = 0; i < rows * cols; i++) {
        void *at = element_at(&x.view, i / cols, i % cols);
        const uint64_t bits = random_bits(random);
        if (type == FULMEN_F32)
            *(float *)at = (float)random_real(random);
        else if (type == FULMEN_S32)
            *(uint32_t *)at = bits >> 62 ? (uint32_t)bits : INT32_MAX;
        else
            *(uint8_t *)at = bits >> 62 ? (uint8_t)bits : ends[bits % 4];
    }
    return x;
}

integer_product integer_product_create(integer_recipe r, uint64_t *random) {
    const int64_t count = r.options.batch ? r.options.batch : 1;
    const fulmen_type c_type = r.is_scaled ? FULMEN_F32 : FULMEN_S32;
    const layout dense = {0};
    integer_product p = {.recipe = r, .options = r.options, .alpha = r.is_scaled ? r.alpha : 1};
    p.whole_a =
        random_operand(r.is_signed ? FULMEN_S8 : FULMEN_U8, count * r.m, r.k, r.a, r.place, random);
    p.whole_b = random_operand(FULMEN_S8, r.k, count * r.n, r.b, r.place, random);
    p.whole_c = random_operand(c_type, count * r.m, r.n, r.c, r.place, random);
    p.zero_points = random_operand(FULMEN_S8, 1, r.n, dense, r.place, random);
    p.scales = random_operand(FULMEN_F32, 1, r.n, dense, r.place, random);
    p.bias = random_operand(c_type, 1, r.n, dense, r.place, random);
    if (r.beta == 0) memset(p.whole_c.memory, 0xff, p.whole_c.bytes); /* NaNs, never to be read */
    p.old_c = memcpy(must_allocate(p.whole_c.bytes), p.whole_c.memory, p.whole_c.bytes);

    p.a = p.whole_a.view, p.b = p.whole_b.view, p.c = p.whole_c.view;
    p.a.rows = p.c.rows = r.m, p.b.cols = r.n;
    p.options.size = sizeof p.options;
    p.options.batch_stride_a = r.m * p.a.row_stride;
    p.options.batch_stride_b = r.n * p.b.col_stride;
    p.options.batch_stride_c = r.m * p.c.row_stride;
    if (r.has_zero_points) p.options.b_zero_points = p.zero_points.view.data;
    if (r.has_scales) p.options.b_scales = p.scales.view.data;
    if (r.has_bias) p.options.bias = p.bias.view.data;
    return p;
}

void integer_product_free(integer_product *p) {
    operand_free(&p->whole_a), operand_free(&p->whole_b), operand_free(&p->whole_c);
    operand_free(&p->zero_points), operand_free(&p->scales), operand_free(&p->bias);
    free(p->old_c);
}

fulmen_status integer_product_run(const integer_product *p) {
    return fulmen_matmul(p->alpha, &p->a, p->options.packed_b ? NULL : &p->b, p->recipe.beta, &p->c,
                         &p->options);
}

void integer_product_reset(const integer_product *p) {
    memcpy(p->whole_c.memory, p->old_c, p->whole_c.bytes);
}

bool integer_product_is_untouched(const integer_product *p) {
    return memcmp(p->whole_c.memory, p->old_c, p->whole_c.bytes) == 0;
}

/* For row i of the whole C. Prepacked weights are those of the first product. */
static int64_t sum_at(const integer_product *p, int64_t i, int64_t j) {
    const fulmen_options *o = &p->options;
    const int64_t first_col = o->packed_b ? 0 : i / p->recipe.m * p->recipe.n;
    const int8_t *b = element_at(&p->whole_b.view, 0, first_col + j);
    const uint8_t *a = element_at(&p->whole_a.view, i, 0);
    const int64_t b_zero_point = o->b_zero_points ? o->b_zero_points[j] : 0;
    int64_t sum = 0;
    for (int64_t s = 0; s < p->recipe.k; s++) {
        const uint8_t byte = a[s * p->a.col_stride];
        const int64_t value = p->recipe.is_signed && byte > 127 ? byte - 256 : byte;
        sum += (value - o->a_zero_point) * (b[s * p->b.row_stride] - b_zero_point);
    }
    return sum;
}

/* Turns the old element at `c` into the expected one. */
static void expect(const integer_product *p, int64_t i, int64_t j, void *c, const void *found) {
    const fulmen_options *o = &p->options;
    const int64_t sum = p->alpha != 0 ? sum_at(p, i, j) : 0;
    if (!p->recipe.is_scaled) {
        *(uint32_t *)c = (uint32_t)sum + (p->recipe.beta != 0 ? *(uint32_t *)c : 0) +
                         (o->bias ? ((const uint32_t *)o->bias)[j] : 0);
        return;
    }
    float x = (float)sum * ((float)p->alpha * (o->b_scales ? o->b_scales[j] : 1));
    if (p->recipe.beta != 0) x += (float)p->recipe.beta * *(float *)c;
    if (o->bias) x += ((const float *)o->bias)[j];
    const double y = o->activation == FULMEN_GELU   ? x * erfc(-x / sqrt(2)) / 2
                     : o->activation == FULMEN_SILU ? x / (1 + exp(-(double)x))
                     : o->activation && x < 0       ? 0
                                                    : x;
    const double tolerance = o->activation > FULMEN_RELU ? 1e-5 * (1 + fabs(y)) : 0;
    const bool is_near = o->activation && fabs(*(const float *)found - y) <= tolerance;
    *(float *)c = is_near ? *(const float *)found : (float)y;
}

bool integer_product_matches(const integer_product *p) {
    const operand *c = &p->whole_c;
    unsigned char *expected = memcpy(must_allocate(c->bytes), p->old_c, c->bytes);
    bool matches = true;
    for (int64_t at = 0; matches && at < c->view.rows * c->view.cols; at++) {
        const int64_t i = at / c->view.cols, j = at % c->view.cols;
        const unsigned char *found = element_at(&c->view, i, j);
        unsigned char *wanted = expected + (found - c->memory);
        expect(p, i, j, wanted, found);
        matches = memcmp(wanted, found, sizeof(uint32_t)) == 0;
        if (!matches)
            print_error("%" PRId64 "x%" PRId64 "x%" PRId64 ": C[%" PRId64 "][%" PRId64
                        "] has the bits %08" PRIx32 ", not %08" PRIx32 "\n",
                        p->recipe.m, p->recipe.n, p->recipe.k, i, j, *(const uint32_t *)found,
                        *(const uint32_t *)wanted);
    }
    if (matches && memcmp(expected, c->memory, c->bytes) != 0)
        print_error("a gap in C was written\n"), matches = false;
    free(expected);
    return matches;
}
