#include "guard/judge.h"

#include "base/error.h"
#include "format/interleaved.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { MOST_LANES = 16, ROUNDINGS_OF_MINIMUM = 8 };

static double least_normal(const fm_inspection *in) {
    return in->product.c.type == FULMEN_F32 ? FLT_MIN : DBL_MIN;
}

/* What rounding x to C's type can lose: all of it if it is subnormal, since a GPU may flush it. */
static long double loss(long double x, const fm_inspection *in) {
    const long double size = fabsl(x);
    return size < least_normal(in) ? size : size * fm_roundoff_of(in);
}

/* A kernel may subtract a group's minimum from its sum, and not from each weight. Weights that are
 * nearly zero then lose as much as the largest in their group would. */
static long double loss_to_minimums(const fm_inspection *in, const fm_factors *f) {
    if (!fm_code_format_of(in->product.b.type).has_minimums) return 0;
    long double bound = 0;
    for (int64_t first = 0; first < f->count; first += FM_INT8_BLOCK) {
        double sizes = 0, largest = 0;
        for (int64_t s = first; s < fm_min(first + FM_INT8_BLOCK, f->count); s++)
            sizes += fabs(f->a[s]), largest = fmax(largest, fabs(f->b[s]));
        bound += ROUNDINGS_OF_MINIMUM * loss((long double)sizes * largest, in);
    }
    return fabs(in->product.alpha) * bound;
}

/* A running error bound: what can be lost on each term and each partial sum. Within a block of k a
 * kernel keeps 1, 2, 4, 8 or 16 interleaved sums, and this allows for all of those together. That
 * is nearly two roundings a step, so it also covers tensor cores, which truncate: they can lose ten
 * in eight steps. */
FM_NOINLINE static long double rounding_bound(const fm_inspection *in, int64_t i, int64_t j,
                                              long double old) {
    const fm_product *p = &in->product;
    long double partials[2 * MOST_LANES] = {0}; /* those of w lanes start at index w */
    long double total = old, bound = loss(old, in), in_block = 0;
    int64_t step = 0;
    fm_factors f;
    for (f.first = f.count = 0; fm_next_factors(in->call, p, i, j, &f);) {
        bound += loss_to_minimums(in, &f);
        for (int64_t s = 0; s < f.count; s++) {
            const long double term = (long double)f.a[s] * f.b[s];
            in_block += loss(term, in);
            for (int lanes = 1; lanes <= MOST_LANES; lanes *= 2)
                in_block += loss(partials[lanes + (step & (lanes - 1))] += term, in);
            if (++step < in->author.kc && f.first + s + 1 < p->k) continue;
            total += p->alpha * partials[1];
            bound += fabs(p->alpha) * in_block + loss(p->alpha * partials[1], in);
            bound += loss(total, in);
            memset(partials, 0, sizeof partials);
            in_block = 0, step = 0;
        }
    }
    return bound + loss(total + fm_bias_at(in, j), in);
}

/* Whether a mode that flushes may have made zero of the term alpha·a·b, however large that is.
 * Alpha and beta are converted to C's type, so a mode that flushes only results reaches them too.
 */
static bool may_vanish(const fm_inspection *in, double a, double b) {
    const double least = least_normal(in);
    return fabs(in->product.alpha) < least ||
           (in->rules.flushes_inputs && (fabs(a) < least || fabs(b) < least));
}

/* How far the caller's mode can move an element through numbers that are too small to be normal. */
FM_NOINLINE static long double underflow_bound(const fm_inspection *in, int64_t i, int64_t j,
                                               double old_c) {
    const fm_product *p = &in->product;
    const bool flushes = in->rules.flushes_inputs || in->rules.flushes_results;
    if (!flushes && !in->rules.is_directed) return 0;
    /* An operation may flush a result just below the least normal number. If it does not flush, it
     * may still round the tiniest result away from zero, to the least subnormal number. */
    const long double each = (long double)least_normal(in) * (flushes ? 1 : fm_roundoff_of(in));
    const long double operations = 3 * (long double)fm_steps_of(p) + 4;
    long double bound = each * operations * (1 + fabs(p->alpha));
    if ((in->rules.flushes_inputs && fabs(old_c) < least_normal(in)) ||
        (flushes && fabs(p->beta) < least_normal(in)))
        bound += fabsl((long double)p->beta * old_c);
    fm_factors f;
    for (f.first = f.count = 0; flushes && fm_next_factors(in->call, p, i, j, &f);)
        for (int64_t s = 0; s < f.count; s++)
            if (may_vanish(in, f.a[s], f.b[s]))
                bound += fabsl((long double)p->alpha * f.a[s] * f.b[s]);
    return bound;
}

/* The first input that is not finite gets the blame. */
static void screen_input(fulmen_guard_report *report, double x, fulmen_fault fault, int64_t row,
                         int64_t col) {
    if (isfinite(x) || report->fault) return;
    report->fault = fault, report->input_row = row, report->input_col = col;
}

typedef struct term_sums {
    long double sum, squares;
} term_sums;

/* Σa·b and Σ(a·b)² for the report's element; it also screens A and B. Like the two bounds it is not
 * inlined, so that only one fm_factors is on the stack at a time. */
FM_NOINLINE static term_sums sum_terms(const fm_inspection *in, fulmen_guard_report *report) {
    const int64_t i = report->row, j = report->col;
    long double sum = 0, squares = 0;
    fm_factors f;
    for (f.first = f.count = 0; fm_next_factors(in->call, &in->product, i, j, &f);) {
        for (int64_t s = 0; s < f.count; s++) {
            screen_input(report, f.a[s], FULMEN_FAULT_IN_A, i, f.first + s);
            screen_input(report, f.b[s], FULMEN_FAULT_IN_B, f.first + s, j);
            const long double term = (long double)f.a[s] * f.b[s];
            sum += term, squares += term * term;
        }
    }
    return (term_sums){sum, squares};
}

FM_NOINLINE static fulmen_guard_report judge(const fm_inspection *in, int64_t i, int64_t j) {
    const fm_product *p = &in->product;
    fulmen_guard_report report = {.size = sizeof report,
                                  .row = i,
                                  .col = j,
                                  .value = fm_value_at(&p->c, i, j),
                                  .divergence = INFINITY,
                                  .input_row = -1,
                                  .input_col = -1,
                                  .kernel = in->author.name};
    const long double alpha = p->k ? p->alpha : 0;
    const double old_c = p->beta != 0 ? fm_value_at(&in->old_c, i, j) : 0;
    const long double old = (long double)p->beta * old_c, bias = fm_bias_at(in, j);
    screen_input(&report, (double)alpha, FULMEN_FAULT_IN_SCALAR, -1, -1);
    screen_input(&report, p->beta, FULMEN_FAULT_IN_SCALAR, -1, -1);
    const term_sums terms = sum_terms(in, &report);
    screen_input(&report, old_c, FULMEN_FAULT_IN_C, i, j);
    screen_input(&report, (double)bias, FULMEN_FAULT_IN_BIAS, 0, j);
    const long double expected = alpha * terms.sum + old + bias;
    report.expected = (double)expected;
    if (!report.fault && !isfinite(report.value)) report.fault = FULMEN_FAULT_NOT_FINITE;
    if (report.fault) return report;

    long double error = fabsl(report.value - expected);
    long double scale = sqrtl(alpha * alpha * terms.squares + old * old + bias * bias);
    /* The bounds take long to work out, and few elements need them. */
    if (error > in->tolerance * scale) error -= underflow_bound(in, i, j, old_c);
    if (error > in->tolerance * scale) scale += FM_ROUNDING_WEIGHT * rounding_bound(in, i, j, old);
    if (error > in->tolerance * scale) report.fault = FULMEN_FAULT_DIVERGED;
    report.divergence = error > 0 ? (double)(error / scale) : 0;
    return report;
}

/* The pool gives a worker the guard's mode for float and double. On x86 long double has a mode of
 * its own, which the worker took from whichever thread created it, so the judge sets that here. */
fulmen_guard_report fm_judge(const fm_inspection *in, int64_t i, int64_t j) {
    fenv_t saved;
    fm_enter_default_float_mode(&saved);
    const fulmen_guard_report report = judge(in, i, j);
    fm_restore_float_mode(&saved);
    return report;
}

static void explain(const fm_inspection *in, const fulmen_guard_report *r, char *to, size_t room) {
    static const char *const inputs[] = {"A", "B", "the old C", "the bias"};
    const fulmen_type type = in->product.c.type;
    const bool overflows = fabs(r->expected) > (type == FULMEN_F32 ? FLT_MAX : DBL_MAX);
    if (r->fault == FULMEN_FAULT_DIVERGED)
        (void)snprintf(to, room, "its divergence is %.3g, and the tolerance %g", r->divergence,
                       in->tolerance);
    else if (r->fault == FULMEN_FAULT_NOT_FINITE)
        (void)snprintf(to, room, "the multiplication made it from finite inputs%s%s",
                       overflows ? "; the result is too large for " : "",
                       overflows ? fm_types[type].name : "");
    else if (r->fault == FULMEN_FAULT_IN_SCALAR)
        (void)snprintf(to, room, "alpha is %g and beta is %g", in->product.alpha, in->product.beta);
    else
        (void)snprintf(to, room,
                       "a NaN or an infinity came in with %s, at row %" PRId64 ", column %" PRId64,
                       inputs[r->fault - FULMEN_FAULT_IN_A], r->input_row, r->input_col);
}

/* The sign of a NaN means nothing, and differs between CPUs. */
static double printable(double x) {
    return isnan(x) ? NAN : x;
}

fulmen_status fm_announce(const fm_inspection *in, const fulmen_guard_report *r) {
    char product[40] = "", reason[128];
    if (in->call->batch.count > 1)
        (void)snprintf(product, sizeof product, " of product %" PRId64, r->batch_index);
    explain(in, r, reason, sizeof reason);
    const int digits = in->product.c.type == FULMEN_F32 ? 9 : 17;
    return FM_FAIL(FULMEN_WRONG_RESULT,
                   "guard: C at row %" PRId64 ", column %" PRId64
                   "%s is %.*g, expected %.*g (kernel %s): %s",
                   r->row, r->col, product, digits, printable(r->value), digits,
                   printable(r->expected), r->kernel, reason);
}
