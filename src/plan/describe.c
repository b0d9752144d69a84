#include "plan/describe.h"

#include "plan/restate.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

typedef struct line {
    char *text;
    size_t size;
} line;

/* Appends as much as fits. */
FM_PRINTF(2) static void say(line to, const char *format, ...) {
    size_t used = strlen(to.text);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(to.text + used, to.size - used, format, arguments);
    va_end(arguments);
}

/* N or T as BLAS has it, or S for an operand with no unit stride. */
static char layout_letter(const fm_operand *x, bool is_col_major) {
    const ptrdiff_t size = fm_size_of(x->type);
    if (fm_is_quantized(x->type)) return is_col_major ? 'N' : 'T';
    if ((is_col_major ? x->row : x->col) == size) return 'N';
    return (is_col_major ? x->col : x->row) == size ? 'T' : 'S';
}

void fm_describe_shape(const fm_call *call, char *text, size_t size) {
    const fm_product *p = &call->product;
    const line to = {text, size};
    const bool is_col_major = !fm_has_dense_rows(&p->c, p->n) && fm_has_dense_cols(&p->c, p->m);
    *text = 0;
    say(to, "%" PRId64 "x%" PRId64 "x%" PRId64 ":%c%c%s%s %s", p->m, p->n, p->k,
        layout_letter(&p->a, is_col_major), p->b.panel ? 'N' : layout_letter(&p->b, is_col_major),
        is_col_major ? ":col" : "", p->beta != 0 ? ":beta1" : "", fm_types[p->a.type].name);
    if (p->b.type != p->a.type) say(to, "*%s", fm_types[p->b.type].name);
    if (call->is_gemv) say(to, " gemv");
    if (call->half) say(to, fm_is_x_times_xt(p) ? " syrk" : " gemmt");
    if (call->structure.a.stored || call->structure.b.stored) say(to, " symm");
    if (call->packed) say(to, " prepacked");
    if (call->batch.count > 1) say(to, " batch %" PRId64, call->batch.count);
}

static void describe_threads(line to, const fm_split *s) {
    say(to, ", %d thread%s", s->threads, s->threads > 1 ? "s" : "");
    if (s->row_parts * s->col_parts > 1)
        say(to, " as %" PRId64 "x%" PRId64, s->row_parts, s->col_parts);
    if (s->steals) say(to, " stealing");
}

static void describe_blocks(line to, const fm_call *call, const fm_plan *plan) {
    static const char *const access[] = {"in place", "packed", "packed on use",
                                         "packed and shared"};
    const fm_blocking *b = &plan->blocking;
    const fm_product p = fm_oriented(&call->product, plan);
    const fm_slab *slab = &plan->slab;
    say(to, ", mc %" PRId64 " kc %" PRId64 " nc %" PRId64 ", A %s, B %s", b->mc, plan->summation.kc,
        b->nc, access[b->a], p.b.panel && b->b == FM_IN_PLACE ? "prepacked" : access[b->b]);
    if (b->buffers_c) say(to, ", C buffered");
    if (b->fetches_a || b->fetches_b || b->fetches_c)
        say(to, ", prefetching %s%s%s", b->fetches_a ? "A" : "", b->fetches_b ? "B" : "",
            b->fetches_c ? "C" : "");
    if (slab->m < p.m || slab->n < p.n - plan->summation.method.tail || slab->k < p.k)
        say(to, ", slabs of %" PRId64 "x%" PRId64 "x%" PRId64, slab->m, slab->n, slab->k);
    const double flops = 2 * (double)p.m * (double)p.n * (double)p.k;
    const double bytes = fm_bytes_in(p.a.type, p.m, p.k) + fm_bytes_in(p.b.type, p.k, p.n) +
                         fm_bytes_in(p.c.type, p.m, p.n);
    if (!call->half && bytes > (double)fm_l3_bytes(call->cpu, plan->split.threads)) {
        /* As whole numbers, since the host's locale may write fractions with a comma. */
        const int64_t units = (int64_t)(1e4 * fm_traffic_beyond_l3(call, &p, plan) / flops + 0.5);
        say(to, ", %" PRId64 ".%04" PRId64 " bytes a flop beyond L3", units / 10000, units % 10000);
    }
}

static void describe_plan(line to, const fm_call *call, const fm_plan *plan) {
    static const char *const forms[FM_FORMS] = {"outer tiles", "paired tiles", "dot tiles",
                                                "short dots",  "long dots",    "narrow sums",
                                                "wide sums",   "banded sums"};
    const fm_summation *s = &plan->summation;
    say(to, "%s", plan->kernel->name);
    describe_threads(to, &plan->split);
    say(to, ", %s", forms[s->method.form]);
    if (s->method.is_swapped) say(to, " on the transposed product");
    if (plan->route == FM_DIRECT)
        say(to, ", direct");
    else
        describe_blocks(to, call, plan);
    if (s->k_chunks > 1) say(to, ", k in %" PRId64 " chunks", s->k_chunks);
    if (s->method.tail) say(to, ", last %d columns apart", s->method.tail);
}

void fm_describe_cpu_run(const fm_call *call, char *text, size_t size) {
    const line to = {text, size};
    *text = 0;
    if (!call->kernel) {
        say(to, "reference, 1 thread");
    } else if (call->product.k == 0 || call->product.alpha == 0) {
        say(to, "%s, only scaling C", call->kernel->name);
    } else {
        fm_call restated = *call;
        const bool mirrors = fm_call_is_mirrored(call) && call->product.beta == 0;
        if (mirrors) fm_keep_triangle(&restated);
        fm_run_forwards(&restated);
        fm_plan plan;
        fm_make_plan(&restated, &plan);
        describe_plan(to, &restated, &plan);
        if (fm_call_is_mirrored(call))
            say(to, mirrors ? ", one triangle mirrored" : ", or one triangle if C is symmetric");
    }
}
