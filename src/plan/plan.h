/* How to run a call: a pure function of its shape, its layout and the CPU. */
#ifndef FM_PLAN_PLAN_H
#define FM_PLAN_PLAN_H

#include "plan/call.h"
#include "plan/direct.h"

enum { FM_ONE_PASS_ROWS = 12 }; /* up to here, one tile or two have all the rows */

/* Everything that sets the order of summation. It follows from the sizes, the types, which strides
 * are 1, whether beta is 0, and the kernel: never from threads, caches or addresses. With prepacked
 * B, not from m. The rest of a plan changes no bit. */
typedef struct fm_summation {
    fm_method method;
    int64_t kc;                /* blocks of so many steps are summed apart, and added to C */
    int64_t k_chunks, chunk_k; /* and so are chunks, each in a C of its own, so threads can share */
} fm_summation;

/* How threads share C. It is cut into a grid of even parts, one a thread; a long job's parts are
 * cut again into tasks, which idle threads steal. */
typedef struct fm_split {
    int threads;
    bool is_brief; /* too short to repay waking a thread */
    bool steals;
    int64_t batch_parts; /* if 1, all the threads work on one product of a batch at a time */
    int64_t row_parts, col_parts;
    int64_t row_tasks, col_tasks; /* in each part */
} fm_split;

#define FM_NO_SPLIT ((fm_split){1, false, false, 1, 1, 1, 1, 1})

typedef enum fm_access {
    FM_IN_PLACE,
    FM_PACKED,        /* by each thread, block by block */
    FM_PACKED_ON_USE, /* B alone: by the first tile that reads each panel */
    FM_SHARED         /* once for each slab, by whichever thread needs a piece of it first */
} fm_access;

/* The block of the product that the threads work on together. The operand that they all read stays
 * in L3 meanwhile. */
typedef struct fm_slab {
    int64_t m, n, k;
} fm_slab;

/* How one thread walks its part of a slab. */
typedef struct fm_blocking {
    int64_t mc, nc;
    fm_access a, b;
    bool buffers_c; /* C's rows are not dense, so tiles write to a copy of each block */
    bool by_panels; /* the outer loop over tiles is over panels of B, and not strips of A */
    bool fetches_a, fetches_b, fetches_c; /* software prefetch of the next block */
    ptrdiff_t b_ahead; /* or 0; how far ahead the first tile to read a plain B prefetches it */
    int panel_width;   /* or 0; narrower than nr, so that one tile has all the rows */
} fm_blocking;

typedef enum fm_route { FM_DIRECT, FM_BLOCKED } fm_route;

typedef struct fm_plan {
    const fm_kernel *kernel;
    fulmen_type b_type; /* as the caller gave it */
    int mr, nr;         /* parts and blocks are cut at multiples of these */
    fm_summation summation;
    fm_route route;
    fm_split split;
    fm_slab slab;
    fm_direct_plan direct; /* for the direct route */
    fm_direct_plan tail;   /* if the method has one; it runs directly on either route */
    fm_blocking blocking;  /* for the blocked route */
} fm_plan;

/* m, n and the batch count are positive. */
void fm_make_plan(const fm_call *call, fm_plan *plan);

/* The plan that needs the least memory: one thread, and blocks of one outer tile. Its kc may be
 * lowered at will. B is not quantized. */
void fm_make_frugal_plan(const fm_call *call, fm_plan *plan);

FM_INLINE bool fm_has_slabs(const fm_plan *plan, const fm_product *body) {
    return plan->slab.m < body->m || plan->slab.n < body->n || plan->slab.k < body->k;
}

/* The call's product as the plan's method orients it. */
FM_INLINE fm_product fm_oriented(const fm_product *p, const fm_plan *plan) {
    return plan->summation.method.is_swapped ? fm_swapped(p) : *p;
}

/* The layouts of an m×k block of A, and of a k×n block of B, as the plan packs them. */
FM_INLINE fm_operand fm_a_layout(const fm_plan *plan, int64_t m, int64_t k) {
    const fm_packer *packer = plan->kernel->family->a[plan->summation.method.form];
    return packer->layout(plan->kernel, plan->b_type, m, k);
}

FM_INLINE fm_operand fm_b_layout(const fm_plan *plan, int64_t k, int64_t n) {
    const fm_packer *packer = plan->kernel->family->b[plan->summation.method.form];
    return packer->layout(plan->kernel, plan->b_type, k, n);
}

/* The depth of blocks that cut k evenly, and are no deeper than `most`, a multiple of 16. */
FM_INLINE int64_t fm_even_blocks(int64_t k, int64_t most) {
    return k <= most ? fm_max(k, 1) : fm_align(fm_ceil_div(k, fm_ceil_div(k, most)), 16);
}

/* The blocks of a large product. */
void fm_default_blocks(const fm_kernel *kernel, const fm_cpu *cpu, int64_t kc, int64_t *mc,
                       int64_t *nc);

/* The bytes that one product of a blocked plan moves between L3 and memory. */
double fm_traffic_beyond_l3(const fm_call *call, const fm_product *p, const fm_plan *plan);

/* The steps of fm_make_plan, in order. `p` is oriented, and lacks its tail. */
void fm_choose_summation(const fm_call *call, fm_summation *summation);
void fm_choose_split(const fm_call *call, const fm_product *p, fm_plan *plan);
void fm_choose_blocking(const fm_call *call, const fm_product *p, fm_plan *plan);
void fm_choose_slab(const fm_call *call, const fm_product *p, fm_plan *plan);
void fm_choose_tasks(const fm_product *p, fm_plan *plan);

/* Those of `team` that repay starting on other work than a product, which takes one thread so many
 * cycles. */
fm_team fm_team_for(fm_team team, double cycles);

/* Cuts the plan's slab into at most so many parts. */
void fm_choose_grid(const fm_product *p, int parts, fm_plan *plan);

/* So many are taken to have an L3 to themselves, and to be able to saturate the memory. */
enum { FM_MANY_THREADS = 8 };

/* The caches that a plan counts on. Other programs, and what streams through, take much of L3. */
FM_INLINE int64_t fm_l2_bytes(const fm_cpu *cpu) {
    return cpu->l2_bytes ? fm_clamp(cpu->l2_bytes, 256 * FM_KIB, 2 * FM_MIB) : 512 * FM_KIB;
}

FM_INLINE int64_t fm_l3_bytes(const fm_cpu *cpu, int threads) {
    return fm_clamp(cpu->l3_bytes / (threads < FM_MANY_THREADS ? 3 : 2), 2 * fm_l2_bytes(cpu),
                    (threads < FM_MANY_THREADS ? 16 : 256) * FM_MIB);
}

#endif
