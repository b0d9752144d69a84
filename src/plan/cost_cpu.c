/* Prices a plan. Arithmetic is counted in cycles of a core that does two vector multiply-adds a
 * cycle, and the machine's peak says how long such a cycle is. */
#include "plan/cost.h"
#include "plan/plan.h"

enum {
    TINY_CALL = 45, /* cycles from the entry to the first tile, by the route taken */
    DIRECT_CALL = 100,
    PLANNED_CALL = 900,
    SECOND_THREAD = 1600, /* to start one that is spinning, and to see it finish */
    FURTHER_THREAD = 500,
    FMA_LATENCY = 4,
    L1_BYTES = 32 << 10
};

/* Cycles for each vector. */
static const double multiply_add = 0.53;       /* with its share of the loop, and of misses */
static const double multiply_add_in_dot = 0.6; /* a dot tile loads more for each */
static const double adding_lanes = 2, storing_c = 1.5;
static const double copying = 1.5, transposing = 4;
/* And for each quantized weight: to decode it to a float, or to reorder it for int8 tiles. */
static const double decoding = 0.5, interleaving = 0.125;
static const double int8_gain = 3; /* over the speed of floats */

/* A lane that a ragged edge leaves idle costs as much as one that works. */
static double vectors_in(const fm_plan *plan, int64_t count) {
    return (double)fm_ceil_div(count, plan->kernel->unit->lanes);
}

static double dot_cycles(const fm_plan *plan, int64_t m, int64_t n, int64_t k) {
    const double blocks = (double)fm_ceil_div(k, plan->arithmetic.kc);
    return (double)m * (double)n *
           (multiply_add_in_dot * vectors_in(plan, k) + adding_lanes * blocks);
}

static double tile_cycles(const fm_plan *plan, const fm_product *p) {
    const fm_arithmetic *how = &plan->arithmetic;
    if (how->uses_dot) return dot_cycles(plan, p->m, p->n, p->k);
    const int64_t by_dots =
        how->direct == FM_DIRECT_LAST_DOTS ? p->n & (plan->kernel->unit->lanes - 1) : how->peeled;
    const double sums = (double)p->m * vectors_in(plan, p->n - by_dots);
    /* Each sum waits for its last step, which shows when there are too few to interleave. */
    const bool is_paired = fm_uses_pairs(how);
    const double wait = fm_is_tiny(p->m, p->n, p->k) ? 0
                        : is_paired                  ? FMA_LATENCY / 2.0
                                                     : FMA_LATENCY;
    return (double)p->k * fm_larger(multiply_add * sums, wait) +
           storing_c * sums * (double)fm_ceil_div(p->k, how->kc) +
           dot_cycles(plan, p->m, by_dots, p->k);
}

/* To give x dense rows of the kernel's type. */
static double copy_cycles(const fm_plan *plan, const fm_operand *x, int64_t rows, int64_t cols) {
    const double vectors = (double)rows * vectors_in(plan, cols);
    if (fm_has_dense_rows(x, cols)) return copying * vectors;
    return fm_has_dense_cols(x, rows) ? transposing * vectors : (double)rows * (double)cols;
}

/* Threads that need the same block each pack it, and A is packed again for each block of B. */
static double packing_cycles(const fm_plan *plan, const fm_product *p) {
    const fm_blocking *blocks = &plan->blocking;
    const fm_operand turned_b = fm_transposed(&p->b);
    const double b_once = fm_is_quantized(p->b.type)
                              ? (plan->int8 ? interleaving : decoding) * (double)p->k * (double)p->n
                          : plan->arithmetic.uses_dot ? copy_cycles(plan, &turned_b, p->n, p->k)
                                                      : copy_cycles(plan, &p->b, p->k, p->n);
    if (plan->arithmetic.direct) return plan->arithmetic.uses_dot || fm_is_b_ready(p) ? 0 : b_once;
    double cycles = 0;
    if (blocks->b != FM_IN_PLACE)
        cycles += b_once * (double)(blocks->b == FM_SHARED ? 1 : plan->split.row_parts);
    if (blocks->a != FM_IN_PLACE) {
        const int64_t passes = blocks->holds_b_panel ? 1 : fm_ceil_div(p->n, blocks->nc);
        cycles +=
            copy_cycles(plan, &p->a, p->m, p->k) * (double)fm_max(passes, plan->split.col_parts);
    }
    if (blocks->buffers_c)
        cycles += copy_cycles(plan, &p->c, p->m, p->n) *
                  (double)(2 * fm_ceil_div(p->k, plan->arithmetic.kc) - 1);
    return cycles;
}

static double launch_cycles(const fm_plan *plan, const fm_call *call) {
    const fm_product *p = &call->product;
    const int helpers = plan->split.threads - 1;
    if (helpers)
        return (plan->arithmetic.direct ? DIRECT_CALL : PLANNED_CALL) + SECOND_THREAD +
               FURTHER_THREAD * (helpers - 1);
    if (call->batch.count == 1 && fm_is_tiny(p->m, p->n, p->k) && p->b.type == p->c.type &&
        p->a.type == p->c.type)
        return TINY_CALL;
    const bool is_quick =
        plan->arithmetic.direct ||
        (call->b_panel && fm_peak_cycles(plan->kernel, p) < FM_DIRECT_WORK / 32.0F);
    return is_quick ? DIRECT_CALL : PLANNED_CALL;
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
        {cores * L1_BYTES, l1_gbps},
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
    const double gain = call->int8 ? int8_gain : 1;
    /* The reference makes one dependent multiply-add at a time. */
    double cores = 1, lanes = 1, cycles = FMA_LATENCY * fm_flops_of(call) / 2,
           launch = PLANNED_CALL;
    if (call->kernel) {
        fm_plan plan;
        fm_make_plan(call, &plan);
        const fm_product p =
            plan.arithmetic.is_swapped ? fm_swapped(&call->product) : call->product;
        cycles = tile_cycles(&plan, &p) / gain + packing_cycles(&plan, &p);
        cycles *= (double)call->batch.count;
        cores = (double)fm_min(plan.split.threads, cpu->threads);
        lanes = plan.kernel->unit->lanes;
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
