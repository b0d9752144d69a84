/* Prices each kernel that could take a problem, with k whole and split, and takes the cheapest.
 * Prices are clock cycles, and depend on the shape and the kind of GPU alone. */
#include "base/arith.h"
#include "base/error.h"
#include "format/blocks.h"
#include "gpu/kernels/families.h"
#include "gpu/kernels/schedule.h"
#include "plan/cost.h"

#include <inttypes.h>
#include <math.h>

enum {
    LATENCY = 1000,     /* of memory that is busy */
    PASS = 4000,        /* what one more launch adds */
    L2_RATE = 40,       /* bytes a cycle between L2 and one multiprocessor */
    GATHER_PENALTY = 8, /* of a loop that reads 16-bit elements one by one */
    LEAST_PART = 64,    /* of k */
    MOST_PARTS = 128
};

typedef struct candidate {
    const fm_gpu_machine *machine;
    const fm_gpu_problem *problem;
    const fm_gpu_kernel *kernel;
    bool is_aligned[2];
    double a_bytes, b_bytes; /* of an element */
    int64_t blocks;          /* for each part of k */
} candidate;

/* The multiply-adds that a multiprocessor does in a cycle of the kernel's main loop. */
static double rate_of(const fm_gpu_kernel *kernel, int sm) {
    const double lanes = sm <= 80 ? 64 : 128;
    const double mma = sm == 80 ? 900 : sm == 90 || sm / 10 == 10 ? 1250 : 450;
    const bool is_thin = kernel->shape->rows <= 32;
    if (kernel->family == &fm_gpu_mma_tiles) return is_thin ? mma / 3 : mma;
    if (kernel->family == &fm_gpu_few_rows) return lanes * 0.35;
    if (kernel->family == &fm_gpu_fma_tiles) return lanes * (is_thin ? 0.6 : 0.75);
    return (sm >= 80 ? mma / 3 : lanes * 0.7) * (kernel->shape->rows > 8 ? 1 : 0.6);
}

static double memory_cycles(const fm_gpu_machine *machine, double bytes) {
    return bytes / (0.9 * machine->memory_rate * machine->multiprocessors);
}

static double price_of_passes(const candidate *c, int64_t parts, bool realigns) {
    const fm_gpu_problem *x = c->problem;
    const double m = (double)x->m, n = (double)x->n, k = (double)x->k;
    double price =
        parts > 1 ? PASS + memory_cycles(c->machine, 4 * m * n * (double)(parts + 1)) : 0;
    for (int i = 0; realigns && i < 2; i++)
        if (!c->is_aligned[i]) price += PASS + memory_cycles(c->machine, 4 * (i ? n : m) * k);
    return price;
}

/* The busiest multiprocessor is held up by its arithmetic, by L2, or by the latency that its stages
 * and blocks fail to hide, unless the whole device is held up by its memory. */
static double price_of(const candidate *c, int64_t parts, bool realigns) {
    const fm_gpu_problem *x = c->problem;
    const fm_gpu_shape *shape = c->kernel->shape;
    const int64_t own_blocks = fm_ceil_div(c->blocks * parts, c->machine->multiprocessors);
    const double blocks = (double)own_blocks,
                 rounds = (double)fm_ceil_div(own_blocks, shape->resident);
    const double k = (double)fm_gpu_split_length(c->kernel, x->k, parts);
    const double rows = shape->rows, cols = shape->cols;
    const double real_rows = fm_smaller(rows, (double)x->m);

    double arithmetic = blocks * k * rows * cols / rate_of(c->kernel, c->machine->target->sm);
    double latency = rounds * k / shape->depth * LATENCY / (double)fm_max(shape->stages - 1, 1);
    if (!realigns && !(c->is_aligned[0] && c->is_aligned[1])) {
        const double penalty = x->type == FULMEN_F32 ? 1.2 : GATHER_PENALTY;
        arithmetic *= penalty, latency *= penalty;
    }
    const double l2 = blocks * k * (real_rows * c->a_bytes + cols * c->b_bytes) / L2_RATE;
    const double memory = memory_cycles(
        c->machine, (double)x->k * ((double)x->m * c->a_bytes + (double)x->n * c->b_bytes));
    const double ends = rounds * LATENCY + blocks * real_rows * cols * sizeof(float) / L2_RATE;
    return fm_larger(fm_larger(arithmetic, latency), fm_larger(l2, memory)) + ends +
           price_of_passes(c, parts, realigns);
}

typedef struct offer {
    fm_gpu_choice choice;
    double price;
} offer;

static void consider(const candidate *c, bool has_workspace, bool realigns, offer *best) {
    const int64_t k = c->problem->k;
    /* Beyond two rounds of blocks, more parts only add to the last pass. */
    const int64_t useful =
        INT64_C(2) * c->machine->multiprocessors * c->kernel->shape->resident / c->blocks;
    const int64_t most =
        has_workspace ? fm_clamp(fm_min(useful, k / LEAST_PART), 1, MOST_PARTS) : 1;
    for (int64_t wanted = 1; wanted <= most; wanted += 1 + wanted / 4) {
        const int64_t parts = fm_gpu_count_parts(c->kernel, k, wanted);
        const double price = price_of(c, parts, realigns);
        if (price < best->price) *best = (offer){{c->kernel, parts, realigns}, price};
    }
}

/* B must lie the kernel's way, and so must A, unless it is so small that it hardly matters. */
static bool suits(const fm_gpu_kernel *kernel, const fm_gpu_problem *x) {
    if (kernel->type != x->type || !kernel->shape->depth) return false;
    if (fm_is_quantized(x->type)) return true;
    const bool a_along_k = x->m == 1 || fm_abs(x->a.col) <= fm_abs(x->a.row);
    const bool b_along_k = x->n == 1 || fm_abs(x->b.row) < fm_abs(x->b.col);
    /* Tensor cores take over from 8 rows. */
    if (kernel->family == &fm_gpu_few_rows && x->type != FULMEN_F32 && x->m >= 8) return false;
    return kernel->b_along_k == b_along_k &&
           (kernel->a_along_k == a_along_k || kernel->shape->rows <= 32);
}

static void consider_kernel(const fm_gpu_machine *machine, const fm_gpu_problem *x,
                            const fm_gpu_kernel *kernel, bool has_workspace, offer *best) {
    const fm_gpu_shape *shape = kernel->shape;
    const double b_bytes = (double)fm_size_of(x->type) / (double)fm_block_length(x->type);
    const candidate c = {machine,
                         x,
                         kernel,
                         {fm_gpu_is_aligned(x, kernel, 0), fm_gpu_is_aligned(x, kernel, 1)},
                         fm_is_quantized(x->type) ? sizeof(float) : b_bytes,
                         b_bytes,
                         fm_ceil_div(x->m, shape->rows) * fm_ceil_div(x->n, shape->cols)};
    const bool is_aligned = c.is_aligned[0] && c.is_aligned[1];
    if (c.blocks > INT32_MAX) return;

    consider(&c, has_workspace, false, best);
    if (!is_aligned && has_workspace && x->k > 0 && x->type != FULMEN_F32)
        consider(&c, true, true, best);
}

fulmen_status fm_gpu_choose(const fm_gpu_machine *machine, const fm_gpu_problem *problem,
                            bool has_workspace, fm_gpu_choice *choice) {
    const int64_t longest = fm_max(fm_max(problem->m, problem->n), problem->k);
    if (longest > INT32_MAX)
        return FM_FAIL(FULMEN_UNSUPPORTED,
                       "a dimension is %" PRId64 ", past CUDA kernels' limit of %d", longest,
                       INT32_MAX);
    offer best = {.price = INFINITY};
    const fm_gpu_kernel *lacking = NULL;
    for (const fm_gpu_kernel *kernel = fm_gpu_kernels;
         kernel < fm_gpu_kernels + fm_gpu_kernel_count; kernel++) {
        if (!suits(kernel, problem)) continue;
        if (fm_gpu_has_kernel(machine->target, kernel))
            consider_kernel(machine, problem, kernel, has_workspace, &best);
        else if (!lacking)
            lacking = kernel;
    }
    *choice = best.choice;
    if (choice->kernel) return FULMEN_OK;
    if (lacking)
        return FM_FAIL(FULMEN_UNSUPPORTED, "%s needs sm_%d, but the target is %s", lacking->name,
                       fm_gpu_lowest_sm(lacking), machine->target->name);
    return FM_FAIL(FULMEN_UNSUPPORTED, "C has more tiles than a grid's limit of %d", INT32_MAX);
}
