#include "trial.h"

#include "base/arith.h"
#include "format/blocks.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void begin_trial(trial *t) {
    shape *s = &t->shape;
    s->k = fm_align(s->k, fm_block_length(t->b_type));
    t->a = random_matrix(t->a_type, s->m, s->k, t->a_by_columns, t->spacing);
    t->b = random_matrix(t->b_type, s->k, s->n, t->b_by_columns, t->spacing);
    t->c = random_matrix(FULMEN_F32, s->m, s->n, false, t->spacing);
    t->bias = random_matrix(FULMEN_F32, 1, s->n, false, DENSE);
    if (t->beta == 0) memset(t->c.memory, 0xff, (size_t)t->c.bytes);
    t->old_c = memcpy(host_memory(t->c.bytes), t->c.memory, (size_t)t->c.bytes);
}

/* The rows of x, dense. A quantized x has its blocks along them. */
static double *widened(fulmen_matrix x) {
    double *wide = host_memory(x.rows * x.cols * (int64_t)sizeof *wide);
    if (!fm_is_quantized(x.type)) {
        for (int64_t i = 0; i < x.rows; i++)
            for (int64_t j = 0; j < x.cols; j++)
                wide[i * x.cols + j] = element_of(&x, i, j);
        return wide;
    }
    const fm_block_info *info = fm_block_info_of(x.type);
    float values[FM_LARGEST_BLOCK];
    for (int64_t i = 0; i < x.rows * x.cols; i += info->elements) {
        info->decode((const uint8_t *)x.data + i / info->elements * info->bytes, values);
        for (int j = 0; j < info->elements; j++)
            wide[i + j] = values[j];
    }
    return wide;
}

static double *product_of(const double *a, const double *b_transposed, shape s) {
    const fulmen_options on_cpu = {.size = sizeof on_cpu, .backend = FULMEN_BACKEND_CPU};
    const fulmen_matrix left = fulmen_dense(a, FULMEN_F64, s.m, s.k);
    const fulmen_matrix right = fulmen_transpose(fulmen_dense(b_transposed, FULMEN_F64, s.n, s.k));
    const fulmen_matrix c =
        fulmen_dense(host_memory(s.m * s.n * (int64_t)sizeof *a), FULMEN_F64, s.m, s.n);
    must(fulmen_matmul(1, &left, &right, 0, &c, &on_cpu));
    return c.data;
}

static double activate(fulmen_activation activation, double x) {
    if (activation == FULMEN_GELU) return x * erfc(-x / sqrt(2)) / 2;
    if (activation == FULMEN_SILU) return x / (1 + exp(-x));
    return activation == FULMEN_RELU && x < 0 ? 0 : x;
}

/* The terms have random signs, so rounding, and the tensor cores' truncation too, lose a few units
 * of the sum of their sizes, however many there are. */
static bool is_right(const trial *t, int64_t i, int64_t j, double sum, double sizes,
                     double *wanted) {
    fulmen_matrix old_c = t->c.view;
    old_c.data = t->old_c + ((char *)old_c.data - t->c.memory);
    const double old = t->beta == 0 ? 0 : t->beta * element_of(&old_c, i, j);
    const double bias = t->has_bias ? element_of(&t->bias.view, 0, j) : 0;
    const double bound =
        32 * 0x1p-24 * (fabs(t->alpha * sizes) + fabs(old) + fabs(bias) + (t->activation != 0));
    *wanted = activate(t->activation, t->alpha * sum + old + bias);
    return fabs(element_of(&t->c.view, i, j) - *wanted) <= bound;
}

static bool find_wrong_element(const trial *t, char *fault, size_t room) {
    const shape s = t->shape;
    double *a = widened(t->a.view), *b = widened(fulmen_transpose(t->b.view));
    double *sums = product_of(a, b, s), wanted = 0;
    for (int64_t i = 0; i < s.m * s.k; i++)
        a[i] = fabs(a[i]);
    for (int64_t i = 0; i < s.n * s.k; i++)
        b[i] = fabs(b[i]);
    double *sizes = product_of(a, b, s);
    int64_t at = 0;
    while (at < s.m * s.n && is_right(t, at / s.n, at % s.n, sums[at], sizes[at], &wanted))
        at++;
    if (at < s.m * s.n)
        snprintf(fault, room, "C(%" PRId64 ", %" PRId64 ") is %.9g, not %.9g", at / s.n, at % s.n,
                 element_of(&t->c.view, at / s.n, at % s.n), wanted);
    free(a), free(b), free(sums), free(sizes);
    return at < s.m * s.n;
}

/* Puts the old elements back, after which all of C's memory must be as it was. */
static bool has_written_in_gaps(const trial *t) {
    for (int64_t i = 0; i < t->shape.m; i++) {
        char *row = (char *)((float *)t->c.view.data + i * t->c.view.row_stride);
        memcpy(row, t->old_c + (row - t->c.memory), (size_t)t->shape.n * sizeof(float));
    }
    return memcmp(t->c.memory, t->old_c, (size_t)t->c.bytes) != 0;
}

int judge_trial(trial *t, const char *name) {
    static const char *const spacings[] = {"dense", "aligned", "unaligned"};
    char fault[128] = "it wrote between the rows of C";
    const bool fails = find_wrong_element(t, fault, sizeof fault) || has_written_in_gaps(t);
    if (fails)
        printf("FAILED %s, %" PRId64 "x%" PRId64 "x%" PRId64
               ", %s %c, %s %c, %s, alpha %g, beta %g, bias %d, activation %d: %s\n",
               name, t->shape.m, t->shape.n, t->shape.k, name_of(t->a_type), "nt"[t->a_by_columns],
               name_of(t->b_type), "nt"[t->b_by_columns], spacings[t->spacing], t -> alpha,
               t -> beta, t -> has_bias, (int)t -> activation, fault);
    free(t->a.memory), free(t->b.memory), free(t->c.memory), free(t->bias.memory), free(t->old_c);
    return fails;
}
