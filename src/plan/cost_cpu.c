/* Turns a plan's cycles into seconds, and adds the memory's part. The machine's peak says how long
 * a cycle of two vector multiply-adds is. */
#include "plan/cost.h"
#include "plan/plan.h"

enum {
    TINY_CALL = 45, /* cycles from the entry to the first tile, by the route taken */
    DIRECT_CALL = 100,
    PLANNED_CALL = 900,
    SECOND_THREAD = 1600, /* to start one that is spinning, and to see it finish */
    FURTHER_THREAD = 500,
    REFERENCE_STEP = 4 /* it makes one dependent multiply-add at a time */
};

/* What tiles lose to their loops, and to cache misses that they do not hide. */
static const double slowdown = 1.06;

/* fm_cycles counts one copy of what the tiles cannot read. A blocked plan may pack more: what they
 * could read, and the same block on several threads. */
static double further_packing_cycles(const fm_plan *plan, fm_product p) {
    const fm_kernel *kernel = plan->kernel;
    const fm_tile_form form = plan->summation.method.form;
    const fm_access b = plan->blocking.b;
    if (b == FM_IN_PLACE || b == FM_SHARED) return 0;
    const int64_t copies =
        plan->split.row_parts * fm_ceil_div(p.m, plan->slab.m) - !fm_reads_b(kernel, form, &p);
    p.m = 1;
    const double factor = fm_shrink_for_pricing(&p) * (double)copies;
    return factor * (double)fm_packing_ticks(kernel, form, &p) / FM_TICKS_PER_CYCLE;
}

static double work_cycles(const fm_plan *plan, const fm_call *call) {
    const fm_method method = plan->summation.method;
    fm_product p = fm_oriented(&call->product, plan);
    p.n -= method.tail;
    double cycles = slowdown * fm_cycles(plan->kernel, method.form, p, call->half);
    if (method.tail) {
        const fm_product tail = fm_tail_after(&p, method.tail, plan->tail.form);
        cycles += fm_cycles(plan->kernel, plan->tail.form, tail, call->half);
    }
    return plan->route == FM_BLOCKED ? cycles + further_packing_cycles(plan, p) : cycles;
}

static double launch_cycles(const fm_plan *plan, const fm_call *call) {
    const fm_product *p = &call->product;
    const int helpers = plan->split.threads - 1;
    const double start = plan->route == FM_DIRECT ? DIRECT_CALL : PLANNED_CALL;
    if (helpers) return start + SECOND_THREAD + FURTHER_THREAD * (helpers - 1);
    const bool is_tiny = call->batch.count == 1 && fm_is_tiny(p->m, p->n, p->k) &&
                         p->b.type == p->c.type && p->a.type == p->c.type;
    return is_tiny ? TINY_CALL : start;
}

/* The share of a repeated call's bytes that a cache keeps: all if they fit, none at twice that. */
static double kept_share(double bytes, double capacity) {
    return bytes <= capacity ? 1 : bytes >= 2 * capacity ? 0 : 2 - bytes / capacity;
}

/* Each byte comes from the nearest level that keeps it. Other programs hold most of L3. */
static double bandwidth(const fm_call *call, const fulmen_cpu_roofs *cpu, double cores,
                        double l1_gbps) {
    const fm_footprint size = fm_footprint_of(call);
    const double bytes = size.a + size.b + size.c, share = cores / (double)cpu->threads;
    const struct {
        double capacity, gbps;
    } caches[] = {
        {cores * FM_L1_BYTES, l1_gbps},
        {0.75 * cores * (double)cpu->l2_bytes, share * cpu->l2_gbps},
        {cores * (double)cpu->l2_bytes + (double)cpu->l3_bytes / 3, share * cpu->l3_gbps}};
    double served = 0, time = 0;
    for (size_t i = 0; i < FM_COUNT(caches); i++) {
        const double kept = fm_larger(kept_share(bytes, caches[i].capacity), served);
        time += (kept - served) / caches[i].gbps;
        served = kept;
    }
    return 1 / (time + (1 - served) / fm_smaller(cores * cpu->core_memory_gbps, cpu->memory_gbps));
}

fm_cost fm_cost_on_cpu(const fm_call *call, const fulmen_cpu_roofs *cpu) {
    const double core_gflops = cpu->gflops / (double)cpu->threads;
    const double cycle = 1e-9 * 4 * ((double)cpu->vector_bits / 32) / core_gflops;
    double cores = 1, lanes = 1, gain = 1, launch = PLANNED_CALL;
    double cycles = REFERENCE_STEP * fm_flops_of(call) / 2;
    if (call->kernel) {
        fm_plan plan;
        fm_make_plan(call, &plan);
        cycles = work_cycles(&plan, call) * (double)call->batch.count;
        cores = (double)fm_min(plan.split.threads, cpu->threads);
        lanes = plan.kernel->unit->lanes;
        gain = FM_TICKS_PER_CYCLE / 2.0 / plan.kernel->tuning->ticks.multiply_add;
        launch = launch_cycles(&plan, call);
    }
    const double vector_bytes = lanes * (double)fm_size_of(call->product.c.type);
    const double gbps = bandwidth(call, cpu, cores, 1e-9 * cores * 2 * vector_bytes / cycle);
    return (fm_cost){.compute = cycles * cycle / cores,
                     .memory = 1e-9 * fm_bytes_of(call) / gbps,
                     .launch = launch * cycle,
                     .roof_gflops = 1e-9 * cores * gain * 4 * lanes / cycle,
                     .roof_gbps = gbps};
}
