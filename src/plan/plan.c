#include "plan/plan.h"

static fm_route choose_route(const fm_call *call, const fm_product *p, const fm_summation *s) {
    if (fm_is_row_form(s->method.form)) return FM_DIRECT; /* it reads B once, where it lies */
    const bool has_blocks = call->mc || call->nc || s->kc < p->k || (call->kc && !p->b.panel);
    return fm_takes_strides(call->kernel) && !fm_is_quantized(p->b.type) && !has_blocks &&
                   fm_is_small(p)
               ? FM_DIRECT
               : FM_BLOCKED;
}

void fm_make_plan(const fm_call *call, fm_plan *plan) {
    const fm_kernel *kernel = call->kernel;
    fm_choose_summation(call, &plan->summation);
    const fm_method method = plan->summation.method;
    fm_product p = fm_oriented(&call->product, plan);
    const fm_tiling *tiling = fm_packed_tiling(kernel, method.form, p.b.type);
    plan->kernel = kernel, plan->b_type = p.b.type, plan->mr = tiling->mr, plan->nr = tiling->nr;
    plan->route = choose_route(call, &p, &plan->summation);
    if (plan->summation.k_chunks > 1) p.c = fm_rows_layout(p.c.type, p.n); /* each chunk's own */
    p.n -= method.tail;
    if (method.tail) {
        const fm_product tail = fm_tail_after(&p, method.tail, fm_tail_form(&p));
        plan->tail = fm_plan_direct(kernel, fm_tail_form(&p), &tail);
    }
    plan->slab = (fm_slab){p.m, p.n, p.k};
    plan->blocking = (fm_blocking){0};
    fm_choose_split(call, &p, plan);
    if (plan->route == FM_DIRECT)
        plan->direct = fm_plan_direct(kernel, method.form, &p);
    else
        fm_choose_blocking(call, &p, plan);
    if (plan->split.steals) fm_choose_tasks(&p, plan);
}

void fm_make_frugal_plan(const fm_call *call, fm_plan *plan) {
    const fm_kernel *kernel = call->kernel;
    const fm_product *p = &call->product;
    const fm_tiling *tiling = fm_main_tiling(kernel);
    *plan = (fm_plan){.kernel = kernel,
                      .b_type = p->b.type,
                      .mr = tiling->mr,
                      .nr = tiling->nr,
                      .summation = {.kc = call->kc ? call->kc : kernel->tuning->kc,
                                    .k_chunks = 1,
                                    .chunk_k = p->k},
                      .route = FM_BLOCKED,
                      .split = FM_NO_SPLIT,
                      .slab = {p->m, p->n, p->k},
                      .blocking = {.mc = tiling->mr,
                                   .nc = tiling->nr,
                                   .a = fm_reads_a(kernel, FM_OUTER, p) ? FM_IN_PLACE : FM_PACKED,
                                   .b = fm_reads_b(kernel, FM_OUTER, p) ? FM_IN_PLACE : FM_PACKED,
                                   .buffers_c = !fm_writes_c(FM_OUTER, p)}};
}
