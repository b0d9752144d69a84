/* The fast guard weighs each column at random, and compares C·w with A·(B·w) modulo 2^64 (this is
 * Freivalds's check). Only a row in which they differ is recomputed. The weights are odd, so one
 * wrong element in a row never passes; several pass with a chance of at most 2^-31. */
#include "guard/integer.h"

#include "base/error.h"
#include "guard/integer_reference.h"
#include "guard/output.h"
#include "guard/reference.h"
#include "kernel/family/integer.h"
#include "os/memory.h"

#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>

enum {
    STEPS_PER_TASK = 32,      /* so few rows of B stay in the cache, however B lies */
    WORK_PER_THREAD = 1 << 17 /* elements */
};

/* The check of one product. */
typedef struct check {
    fm_product product; /* its C holds the sums */
    const fm_epilogue *epilogue;
    uint64_t *weights, *weighted_b; /* w and B·w; NULL for the full guard */
    _Atomic int64_t *first_wrong;   /* as row·n + column */
} check;

/* Each output of splitmix64 is a well-mixed function of its index. */
static uint64_t weight_of(int64_t j) {
    uint64_t x = (uint64_t)(j + 1) * UINT64_C(0x9e3779b97f4a7c15);
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return (x ^ x >> 31) | 1;
}

static void weigh_b(const void *argument, int64_t task, int thread) {
    (void)thread;
    const check *c = argument;
    const int64_t first = task * STEPS_PER_TASK;
    const int64_t steps = fm_min(c->product.k - first, STEPS_PER_TASK);
    uint64_t sums[STEPS_PER_TASK] = {0}, of_zero_points = 0;
    for (int64_t j = 0; j < c->product.n; j++) {
        const fm_integer_column column = fm_integer_column_of(&c->product.b, j);
        const uint64_t weight = c->weights[j];
        of_zero_points += weight * (uint64_t)fm_zero_point_of_b(c->epilogue, j);
        for (int64_t s = 0; s < steps; s++)
            sums[s] += weight * (uint64_t)fm_integer_at(column, first + s);
    }
    for (int64_t s = 0; s < steps; s++)
        c->weighted_b[first + s] = sums[s] - of_zero_points;
}

static const int32_t *sums_of_row(const check *c, int64_t i) {
    return (const int32_t *)fm_element(&c->product.c, i, 0);
}

static bool adds_up(const check *c, int64_t i) {
    const fm_product *p = &c->product;
    const int32_t *sums = sums_of_row(c, i);
    uint64_t difference = 0;
    for (int64_t j = 0; j < p->n; j++)
        difference += c->weights[j] * (uint64_t)sums[j];
    for (int64_t s = 0; s < p->k; s++)
        difference -= c->weighted_b[s] * (uint64_t)fm_centred_a(&p->a, c->epilogue, i, s);
    return difference == 0;
}

static void check_row(const void *argument, int64_t i, int thread) {
    (void)thread;
    const check *c = argument;
    const int64_t n = c->product.n;
    int64_t known = *c->first_wrong;
    if (known < i * n || (c->weights && adds_up(c, i))) return;
    int64_t j = 0;
    while (j < n && sums_of_row(c, i)[j] == fm_integer_sum(&c->product, c->epilogue, i, j))
        j++;
    while (j < n && i * n + j < known)
        if (atomic_compare_exchange_weak(c->first_wrong, &known, i * n + j)) return;
}

static fm_team team_for(const fm_call *call, bool is_fast) {
    const double m = (double)call->product.m, n = (double)call->product.n;
    const double shares =
        (m * n + (is_fast ? m + n : m * n) * (double)call->product.k) / WORK_PER_THREAD;
    fm_team team = call->team;
    if (shares < team.threads) team.threads = shares < 1 ? 1 : (int)shares;
    return team;
}

/* `sums` is the call that has run. Returns whether it found a fault. */
static bool find_wrong_sum(const fm_call *sums, uint64_t *weights, fulmen_guard_report *report) {
    const int64_t m = sums->product.m, n = sums->product.n, k = sums->product.k;
    const fm_team team = team_for(sums, weights != NULL);
    for (int64_t j = 0; weights && j < n; j++)
        weights[j] = weight_of(j);
    for (int64_t item = 0; item < sums->batch.count; item++) {
        _Atomic int64_t first_wrong = INT64_MAX;
        const check c = {fm_batch_item(&sums->product, &sums->batch, item), &sums->epilogue,
                         weights, weights ? weights + n : NULL, &first_wrong};
        if (weights && k && (item == 0 || sums->batch.b))
            fm_parallel_for(&team, fm_ceil_div(k, STEPS_PER_TASK), weigh_b, &c);
        fm_parallel_for(&team, m, check_row, &c);
        if (first_wrong == INT64_MAX) continue;
        report->fault = FULMEN_FAULT_DIVERGED;
        report->batch_index = item, report->row = first_wrong / n, report->col = first_wrong % n;
        report->value = sums_of_row(&c, report->row)[report->col];
        report->expected = fm_integer_sum(&c.product, c.epilogue, report->row, report->col);
        return true;
    }
    return false;
}

/* Says which input, if any, brought in the NaN or the infinity at the report's place. */
static void blame(const fm_product *p, const fm_epilogue *e, fulmen_guard_report *r) {
    r->fault = FULMEN_FAULT_NOT_FINITE;
    if (!isfinite(p->alpha) || !isfinite(p->beta))
        r->fault = FULMEN_FAULT_IN_SCALAR;
    else if (e->b_scales && !isfinite(e->b_scales[r->col]))
        r->fault = FULMEN_FAULT_IN_SCALAR, r->input_row = 0, r->input_col = r->col;
    else if (p->beta != 0 && !isfinite(fm_value_at(&p->c, r->row, r->col)))
        r->fault = FULMEN_FAULT_IN_C, r->input_row = r->row, r->input_col = r->col;
    else if (e->bias.data && !isfinite(fm_value_at(&e->bias, 0, r->col)))
        r->fault = FULMEN_FAULT_IN_BIAS, r->input_row = 0, r->input_col = r->col;
}

/* Returns false at the first element that is not finite. */
static bool deliver(const fm_call *call, const int32_t *sums, fulmen_guard_report *report) {
    const fm_epilogue e = call->epilogue;
    for (int64_t item = 0; item < call->batch.count; item++) {
        const fm_product p = fm_batch_item(&call->product, &call->batch, item);
        for (int64_t i = 0; i < p.m; i++, sums += p.n) {
            for (int64_t j = 0; p.c.type == FULMEN_S32 && j < p.n; j++)
                *(uint32_t *)fm_element(&p.c, i, j) = fm_wrapped_sum(&p, &e, i, j, sums[j]);
            for (int64_t j = 0; p.c.type == FULMEN_F32 && j < p.n; j++) {
                const float x = fm_scaled_sum(&p, &e, i, j, sums[j]);
                if (FM_UNLIKELY(!isfinite(x))) {
                    report->batch_index = item, report->row = i, report->col = j;
                    report->value = report->expected = isnan(x) ? NAN : x;
                    blame(&p, &call->epilogue, report);
                    return false;
                }
                *(float *)fm_element(&p.c, i, j) = x;
            }
        }
    }
    return true;
}

static fulmen_status announce(const fm_call *call, const fulmen_guard_report *r) {
    char product[40] = "";
    if (call->batch.count > 1)
        (void)snprintf(product, sizeof product, " of product %" PRId64, r->batch_index);
    if (r->fault == FULMEN_FAULT_DIVERGED)
        return FM_FAIL(FULMEN_WRONG_RESULT,
                       "guard: the sum for C at row %" PRId64 ", column %" PRId64
                       "%s is %.0f, expected %.0f (kernel %s): integers have no tolerance",
                       r->row, r->col, product, r->value, r->expected, r->kernel);
    const char *reason =
        r->fault == FULMEN_FAULT_NOT_FINITE ? "the result is too large for f32"
        : r->fault == FULMEN_FAULT_IN_C     ? "a NaN or an infinity came in with the old C"
        : r->fault == FULMEN_FAULT_IN_BIAS  ? "a NaN or an infinity came in with the bias"
        : r->input_col >= 0                 ? "a NaN or an infinity came in with the column's scale"
                                            : "alpha or beta is not finite";
    return FM_FAIL(FULMEN_WRONG_RESULT,
                   "guard: C at row %" PRId64 ", column %" PRId64 "%s is %g (kernel %s): %s",
                   r->row, r->col, product, r->value, r->kernel, reason);
}

/* The call that leaves only the sums, densely, at `memory`. */
static fm_call call_for_sums(const fm_call *call, int32_t *memory) {
    fm_call sums = *call;
    fm_product *p = &sums.product;
    const ptrdiff_t size = sizeof *memory;
    p->c = (fm_operand){(char *)memory, p->n * size, size, FULMEN_S32, 0};
    p->k = fm_steps_of(p), p->alpha = 1, p->beta = 0;
    sums.batch.c = p->m * p->c.row;
    sums.epilogue = (fm_epilogue){.a_zero_point = call->epilogue.a_zero_point,
                                  .b_zero_points = call->epilogue.b_zero_points};
    return sums;
}

fulmen_status fm_guard_integers(const fm_call *call, const fulmen_options *options,
                                fm_backend_fn *run, fulmen_guard_report *report) {
    const fm_product *p = &call->product;
    const int64_t weights = options->guard == FULMEN_GUARD_FAST ? p->n + p->k : 0;
    /* C has as many elements, and spans at most 2^56 bytes, so this cannot overflow. */
    const int64_t bytes = 8 * weights + 4 * call->batch.count * p->m * p->n;
    uint64_t *memory = fm_allocate(bytes);
    if (!memory)
        return FM_FAIL(FULMEN_OUT_OF_MEMORY, "the guard cannot get the %" PRId64 " bytes it needs",
                       bytes);
    int32_t *values = (int32_t *)(memory + weights);
    const fm_call sums = call_for_sums(call, values);
    fulmen_guard_report found = {.divergence = INFINITY,
                                 .input_row = -1,
                                 .input_col = -1,
                                 .kernel = call->kernel ? call->kernel->name : "reference"};
    const fulmen_status status = run(&sums, options);
    if (status == FULMEN_OK && !find_wrong_sum(&sums, weights ? memory : NULL, &found) &&
        deliver(call, values, &found))
        fm_activate_c(call);
    fm_free(memory);
    if (!found.fault) return status;
    *report = found;
    return announce(call, report);
}
