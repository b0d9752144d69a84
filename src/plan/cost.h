/* How long a call takes: pure functions of its shape, its layout and a machine's limits. */
#ifndef FM_PLAN_COST_H
#define FM_PLAN_COST_H

#include "plan/call.h"

/* In seconds, except the roofs that gave them. */
typedef struct fm_cost {
    double compute, memory, transfer, launch;
    double roof_gflops, roof_gbps;
} fm_cost;

FM_INLINE double fm_larger(double x, double y) {
    return x > y ? x : y;
}

FM_INLINE double fm_smaller(double x, double y) {
    return x < y ? x : y;
}

FM_INLINE double fm_seconds_of(const fm_cost *cost) {
    return fm_larger(cost->compute, cost->memory) + cost->transfer + cost->launch;
}

/* The name of the largest term. */
const char *fm_bound_of(const fm_cost *cost);

double fm_flops_of(const fm_call *call);

/* The sizes of the operands over the whole batch. One that the batch shares counts once. */
typedef struct fm_footprint {
    double a, b, c;
} fm_footprint;

fm_footprint fm_footprint_of(const fm_call *call);

/* Each element moved once, and C's twice if it is read too. */
double fm_bytes_of(const fm_call *call);

/* m, n, k and the batch count are positive in all that follows. */

/* The time of the plan that fm_make_plan gives. */
fm_cost fm_cost_on_cpu(const fm_call *call, const fulmen_cpu_roofs *cpu);

/* The quantized types that stay at their stored width on a GPU, as a set of 1 << type. */
enum {
    FM_GPU_QUANTIZED_TYPES =
        1 << FULMEN_Q4_0 | 1 << FULMEN_Q8_0 | 1 << FULMEN_Q4_K | 1 << FULMEN_Q6_K
};

/* Into how many bands of rows a product is cut, so that one is copied while another is multiplied.
 */
int64_t fm_count_gpu_bands(int64_t m, int64_t n, int64_t k);

typedef struct fm_gpu_use {
    fulmen_backend backend;
    const fulmen_gpu_roofs *gpu;
    bool holds_b;
} fm_gpu_use;

/* C is f32. `host` stages the copies. */
fm_cost fm_cost_on_gpu(const fm_call *call, const fm_gpu_use *use, const fulmen_cpu_roofs *host);
void fm_describe_gpu_use(const fm_call *call, const fm_gpu_use *use, char *text, size_t size);

/* The share of a device's peak that the back end's kernels are taken to reach. */
double fm_gpu_efficiency(fulmen_backend backend);

#endif
