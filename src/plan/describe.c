#include "plan/describe.h"

#include "plan/gemv.h"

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
        layout_letter(&p->a, is_col_major),
        call->b_panel ? 'N' : layout_letter(&p->b, is_col_major), is_col_major ? ":col" : "",
        p->beta != 0 ? ":beta1" : "", fm_types[p->a.type].name);
    if (p->b.type != p->a.type) say(to, "*%s", fm_types[p->b.type].name);
    if (call->is_gemv) say(to, " gemv");
    if (call->half) say(to, " syrk");
    if (call->packed) say(to, " prepacked");
    if (call->batch.count > 1) say(to, " batch %" PRId64, call->batch.count);
}

static const char *const row_loops[FM_ROW_LOOPS] = {"short dots", "long dots", "narrow sums",
                                                    "wide sums", "banded sums"};

static void describe_threads(line to, const fm_split *s) {
    say(to, ", %d thread%s", s->threads, s->threads > 1 ? "s" : "");
    if (s->row_parts * s->col_parts > 1)
        say(to, " as %" PRId64 "x%" PRId64 "%s", s->row_parts, s->col_parts,
            s->levels ? " levelled" : "");
}

static void describe_blocks(line to, const fm_call *call, const fm_plan *plan) {
    static const char *const access[] = {"in place", "packed", "packed on use",
                                         "packed and shared"};
    const fm_arithmetic *a = &plan->arithmetic;
    const fm_blocking *b = &plan->blocking;
    say(to, ", mc %" PRId64 " kc %" PRId64 " nc %" PRId64 ", A %s, B %s", b->mc, a->kc, b->nc,
        access[b->a], call->b_panel && b->b == FM_IN_PLACE ? "prepacked" : access[b->b]);
    if (b->buffers_c) say(to, ", C buffered");
    if (b->fetches_a || b->fetches_b || b->fetches_c)
        say(to, ", prefetching %s%s%s", b->fetches_a ? "A" : "", b->fetches_b ? "B" : "",
            b->fetches_c ? "C" : "");
    if (a->k_chunks > 1) say(to, ", k in %" PRId64 " chunks", a->k_chunks);
    if (a->peeled) say(to, ", last %" PRId64 " columns apart", a->peeled);
}

void fm_describe_plan(const fm_call *call, const fm_plan *plan, char *text, size_t size) {
    const fm_arithmetic *a = &plan->arithmetic;
    const line to = {text, size};
    const bool is_paired = fm_uses_pairs(a);
    *text = 0;
    say(to, "%s", plan->int8 ? plan->int8->name : plan->kernel->name);
    describe_threads(to, &plan->split);
    if (a->uses_row_loop)
        say(to, ", %s", row_loops[a->row_loop]);
    else
        say(to, ", %s tiles", a->uses_dot ? "dot" : is_paired ? "paired" : "outer");
    if (a->is_swapped) say(to, " on the transposed product");
    if (a->direct)
        say(to, ", direct");
    else
        describe_blocks(to, call, plan);
}

static void describe_gemv(line to, const fm_call *call) {
    const fm_gemv_plan plan = fm_plan_gemv(call->kernel->unit, &call->product, call->team.threads);
    *to.text = 0;
    say(to, "%s", call->kernel->name);
    describe_threads(to, &(fm_split){.threads = plan.threads});
    say(to, ", %s", row_loops[plan.loop]);
    if (plan.k_chunks > 1) say(to, ", k in %" PRId64 " chunks", plan.k_chunks);
}

void fm_describe_cpu_run(const fm_call *call, char *text, size_t size) {
    if (!call->kernel) {
        (void)snprintf(text, size, "reference, 1 thread");
    } else if (call->product.k == 0 || call->product.alpha == 0) {
        (void)snprintf(text, size, "%s, only scaling C", call->kernel->name);
    } else if (call->is_gemv) {
        describe_gemv((line){text, size}, call);
    } else {
        fm_plan plan;
        fm_make_plan(call, &plan);
        fm_describe_plan(call, &plan, text, size);
    }
}
