/* The direct route is for products that need no blocks: the small ones, and those of one row. Its
 * plan is only which operands to copy, and changes no bit. */
#ifndef FM_PLAN_DIRECT_H
#define FM_PLAN_DIRECT_H

#include "plan/method.h"

enum {
    FM_DIRECT_SIDE = 4096,       /* sides are below this */
    FM_DIRECT_WORK = 5 << 18,    /* multiply-adds */
    FM_DIRECT_ELEMENTS = 1 << 16 /* in the three operands together */
};

enum {
    FM_CHUNKED_ROW_BYTES = 256 << 10, /* one row against a smaller B sums k as one chunk */
    FM_DOTTED_BYTES = 128 << 10,      /* of that row: dots take it in blocks that stay in L2 */
    FM_L1_WAY = 4096 /* addresses this far apart compete for one set, on any common L1 */
};

typedef struct fm_direct_plan {
    fm_tile_form form;
    bool packs_a, packs_b, buffers_c;
} fm_direct_plan;

FM_INLINE bool fm_has_copies(fm_direct_plan plan) {
    return plan.packs_a || plan.packs_b || plan.buffers_c;
}

FM_INLINE int64_t fm_elements_in(const fm_product *p) {
    return p->m * p->k + (p->m + p->k) * p->n;
}

/* Whether p is one block, and stays in L2 with its copies. */
FM_INLINE bool fm_is_small(const fm_product *p) {
    return (p->m | p->n | p->k) < FM_DIRECT_SIDE && p->m * p->n * p->k <= FM_DIRECT_WORK &&
           fm_elements_in(p) <= FM_DIRECT_ELEMENTS;
}

/* Whether a small product surely gets one thread. */
FM_INLINE bool fm_runs_alone(const fm_product *p, fm_half half) {
    return p->m * p->n * p->k <= (half ? 1 << 18 : 1 << 17) &&
           fm_elements_in(p) <= FM_DIRECT_ELEMENTS / 2;
}

/* Whether `count` runs of memory, `stride` apart, fall into so few sets of the caches that they
 * would overfill `ways` ways of L1. That takes a stride with a large power of two in it. */
FM_INLINE bool fm_is_crowded(ptrdiff_t stride, int64_t run_bytes, int64_t count, int ways) {
    const int64_t period = fm_min(stride & -stride, FM_L1_WAY);
    return period > 2 * run_bytes && count * period > (int64_t)ways * FM_L1_WAY;
}

/* p is oriented as its method says. */
FM_INLINE fm_direct_plan fm_plan_direct(const fm_kernel *kernel, fm_tile_form form,
                                        const fm_product *p) {
    enum { WAYS_OF_L2 = 63 }; /* a small product can bear misses in L1, but not beyond */
    fm_direct_plan plan = {form, !fm_reads_a(kernel, form, p), !fm_reads_b(kernel, form, p),
                           !fm_writes_c(form, p)};
    if (FM_LIKELY(p->b.row % (FM_L1_WAY / 4)) || form != FM_OUTER) return plan;
    const ptrdiff_t size = fm_size_of(p->c.type);
    plan.packs_b |= p->m > 2 * (int64_t)fm_main_tiling(kernel)->mr &&
                    fm_is_crowded(p->b.row, p->n * size, p->k, WAYS_OF_L2);
    plan.packs_a |= p->n > 2 * (int64_t)kernel->unit->lanes && p->a.col % FM_L1_WAY == 0 &&
                    fm_is_crowded(p->a.col, p->m * size, p->k, WAYS_OF_L2);
    return plan;
}

#endif
