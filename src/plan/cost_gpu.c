/* Prices a call on a GPU. The tiles and the efficiencies are nominal; see docs/plan.md. */
#include "base/arith.h"
#include "plan/cost.h"

#include <stdio.h>

enum {
    GFLOPS_PER_UNIT = 400, /* of a typical multiprocessor, where their number is unknown */
    BF16_TERMS = 3         /* that an f32 of A becomes, where tensor cores take quantized weights */
};

static const double memory_efficiency = 0.8;

double fm_gpu_efficiency(fulmen_backend backend) {
    return backend == FULMEN_BACKEND_CUDA ? 0.7 : 0.4;
}

/* The kind of kernel that a product gets. */
typedef struct route {
    const char *name;
    int64_t rows, cols;         /* of a tile */
    double gflops;              /* the peak of the units that multiply */
    fulmen_type a_type, b_type; /* on the device: the host widens whatever that cannot read */
} route;

static route route_of(const fm_product *p, const fm_gpu_use *use) {
    const fulmen_gpu_roofs *gpu = use->gpu;
    const bool is_cuda = use->backend == FULMEN_BACKEND_CUDA;
    const bool has_tensor_cores = is_cuda && gpu->tensor_gflops > 0;
    const bool is_pair = p->a.type == p->b.type && p->a.type != FULMEN_F32;
    const fulmen_type a_type = is_pair ? p->a.type : FULMEN_F32;
    const bool keeps_blocks = FM_GPU_QUANTIZED_TYPES >> p->b.type & 1;
    if (!is_cuda) {
        const fulmen_type b_type =
            keeps_blocks || !fm_is_quantized(p->b.type) ? p->b.type : FULMEN_F32;
        if (p->m <= 16) return (route){"few rows", 4, 32, gpu->gflops, a_type, b_type};
        return (route){"f32 tiles", 64, 64, gpu->gflops, a_type, b_type};
    }
    if (keeps_blocks)
        return (route){"quantized weights",
                       p->m <= 16 ? 8 : 32,
                       128,
                       has_tensor_cores ? gpu->tensor_gflops / BF16_TERMS : gpu->gflops,
                       FULMEN_F32,
                       p->b.type};
    /* CUDA's kernels also take few columns, as the rows of the transposed product. */
    const int64_t few = fm_min(p->m, p->n);
    route r = {few < 8 ? "few rows" : "f32 tiles",
               few < 8     ? 4
               : few <= 64 ? 32
                           : 128,
               128,
               gpu->gflops,
               FULMEN_F32,
               FULMEN_F32};
    if (is_pair && has_tensor_cores) r.a_type = r.b_type = a_type;
    if (is_pair && has_tensor_cores && few >= 8)
        r.name = "tiles on tensor cores", r.gflops = gpu->tensor_gflops;
    if (p->n < p->m) r.cols = r.rows, r.rows = 128;
    return r;
}

/* Whole tiles are computed, in waves of one tile for each multiprocessor. CUDA splits k where the
 * tiles are too few for one wave. */
static double occupied_flops(const fm_call *call, const fm_gpu_use *use, const route *r) {
    const fm_product *p = &call->product;
    const double units = fm_larger(1, use->gpu->units ? (double)use->gpu->units
                                                      : use->gpu->gflops / GFLOPS_PER_UNIT);
    const double tiles = (double)fm_ceil_div(p->m, r->rows) * (double)fm_ceil_div(p->n, r->cols);
    const bool splits = use->backend == FULMEN_BACKEND_CUDA && tiles < units;
    /* The last wave is half empty on average. */
    const double slots = splits ? fm_larger(tiles, fm_smaller(units, units * 128 / (double)p->k))
                                : fm_larger(units, tiles + (units - 1) / 2);
    return 2 * slots * (double)(r->rows * r->cols) * (double)p->k * (double)call->batch.count;
}

fm_cost fm_cost_on_gpu(const fm_call *call, const fm_gpu_use *use, const fulmen_cpu_roofs *host) {
    const fulmen_gpu_roofs *gpu = use->gpu;
    const route r = route_of(&call->product, use);
    fm_call sent = *call;
    sent.product.a.type = r.a_type, sent.product.b.type = r.b_type;
    const fm_footprint size = fm_footprint_of(&sent);
    const double c_twice = size.c * (call->product.beta == 0 ? 1 : 2);
    const double copied = size.a + (use->holds_b ? 0 : size.b) + c_twice;
    /* The host reads and writes each byte on its way, while the link moves others: for wgpu on one
     * thread. Its threads then read and write the result once more, to put it into C. */
    const bool is_cuda = use->backend == FULMEN_BACKEND_CUDA;
    const double host_gbps =
        fm_smaller(host->memory_gbps, host->core_memory_gbps * call->team.threads);
    const double copy_gbps =
        fm_smaller(gpu->link_gbps, (is_cuda ? host_gbps : host->core_memory_gbps) / 2);
    fm_cost cost = {.compute = 1e-9 * occupied_flops(call, use, &r) /
                               (r.gflops * fm_gpu_efficiency(use->backend)),
                    .memory =
                        1e-9 * (size.a + size.b + c_twice) / (gpu->memory_gbps * memory_efficiency),
                    .transfer = 1e-9 * (copied / copy_gbps + 2 * size.c / host_gbps),
                    .launch = gpu->launch_seconds * (double)call->batch.count,
                    .roof_gflops = r.gflops,
                    .roof_gbps = gpu->memory_gbps};
    /* All bands but one have their copies of A and C hidden behind kernels, if those last. */
    const double bands =
        is_cuda ? (double)fm_count_gpu_bands(call->product.m, call->product.n, call->product.k) : 1;
    const double overlapped =
        fm_smaller(1e-9 * (size.a + c_twice) / copy_gbps, fm_larger(cost.compute, cost.memory));
    cost.transfer -= overlapped * (bands - 1) / bands;
    return cost;
}

void fm_describe_gpu_use(const fm_call *call, const fm_gpu_use *use, char *text, size_t size) {
    (void)snprintf(text, size, "%s; uploads %s, %sdownloads C", route_of(&call->product, use).name,
                   use->holds_b ? "A (B is resident)" : "A and B",
                   call->product.beta == 0 ? "" : "uploads and ");
}

int64_t fm_count_gpu_bands(int64_t m, int64_t n, int64_t k) {
    /* A band has rows enough to fill a device, and bytes enough to keep the link busy. */
    enum { LEAST_ROWS = 1024, LEAST_ELEMENTS = 2 << 20, MOST_BANDS = 8 };
    return fm_clamp(m / fm_max(LEAST_ROWS, LEAST_ELEMENTS / (n + k)), 1, MOST_BANDS);
}
