/* How to run a call: a pure function of its shape, its layout and the CPU. */
#ifndef FM_PLAN_PLAN_H
#define FM_PLAN_PLAN_H

#include "kernel/blas.h"
#include "plan/call.h"
#include "plan/direct.h"

enum {
    FM_FEW_ROWS = 64,      /* up to here, B is read once and not kept in L2 */
    FM_ONE_PASS_ROWS = 12, /* and up to here, by one tile or two */
    FM_FOLLOWED_ROWS = 32  /* rows of B that the hardware can follow side by side */
};

/* Everything that sets the order of summation. It follows from the sizes, the types, which strides
 * are 1, whether beta is 0, and the kernel: never from threads, caches or addresses. With prepacked
 * B, not from m. */
typedef struct fm_arithmetic {
    fm_route direct;
    bool is_swapped; /* it computes Cᵀ = Bᵀ·Aᵀ; the rest of the plan speaks of that product */
    bool uses_dot, uses_pairs; /* in place of outer tiles */
    bool uses_row_loop;        /* one of gemv's runs each block, in place of any tiles */
    fm_row_loop row_loop;
    int64_t kc;
    int64_t k_chunks, chunk_k; /* several chunks are summed apart, then added in order */
    int64_t peeled;            /* these last columns are a call of their own */
} fm_arithmetic;

FM_INLINE bool fm_uses_pairs(const fm_arithmetic *a) {
    return a->uses_pairs || a->direct == FM_DIRECT_PAIRED || a->direct == FM_DIRECT_PAIRED_COLUMNS;
}

typedef enum fm_access {
    FM_IN_PLACE,
    FM_PACKED,        /* by each thread, block by block */
    FM_PACKED_ON_USE, /* B alone: by the first tile that reads each panel */
    FM_SHARED         /* B alone: by all threads together, a slab at a time */
} fm_access;

/* How one thread walks its part of C. None of it changes a bit of the result. */
typedef struct fm_blocking {
    int64_t mc, nc;
    fm_access a, b;
    bool buffers_c;     /* C's rows are not dense, so tiles write to a copy of each block */
    bool holds_b_panel; /* the outer loop over tiles is over columns, not rows */
    bool fetches_a, fetches_b, fetches_c; /* software prefetch of the next block */
    ptrdiff_t b_ahead; /* or 0; how far ahead the first tile to read a plain B fetches it */
    int panel_width;   /* or 0; narrower than nr, so that one tile has all the rows */
} fm_blocking;

typedef struct fm_split {
    int threads;
    bool is_brief;
    bool levels; /* threads that finish early take work from the others */
    int64_t batch_parts, row_parts, col_parts;
} fm_split;

typedef struct fm_plan {
    const fm_kernel *kernel;
    const fm_int8_unit *int8; /* or NULL */
    fulmen_type b_type;       /* as the caller gave it */
    fm_arithmetic arithmetic;
    fm_blocking blocking;
    fm_split split;
} fm_plan;

/* m, n and the batch count are positive. */
void fm_make_plan(const fm_call *call, fm_plan *plan);

/* The blocks of a large product. */
void fm_default_blocks(const fm_kernel *kernel, const fm_cpu *cpu, int64_t kc, int64_t *mc,
                       int64_t *nc);

/* The plan's tiles for B of this type; NULL if B must be converted first. */
FM_INLINE const fm_tiling *fm_tiling_for(const fm_plan *plan, fulmen_type b_type) {
    if (plan->int8) return plan->int8->tilings[plan->b_type];
    if (plan->arithmetic.uses_pairs) return plan->kernel->paired;
    return plan->arithmetic.uses_dot ? plan->kernel->dot[b_type] : plan->kernel->outer[b_type];
}

/* The tiles for B as the sweep meets it. */
FM_INLINE const fm_tiling *fm_swept_tiling(const fm_plan *plan, fulmen_type b_type) {
    bool is_converted =
        plan->arithmetic.direct || plan->blocking.b == FM_PACKED || plan->blocking.b == FM_SHARED;
    return fm_tiling_for(plan, is_converted ? plan->kernel->unit->type : b_type);
}

/* Whether blocks of B may outgrow L2, so that a transposed A is packed less often. */
FM_INLINE bool fm_keeps_b_in_l3(const fm_kernel *kernel, const fm_product *p) {
    return kernel->is_fed_by_l3 && !fm_has_dense_rows(&p->a, p->k) && p->m >= 256 && p->n > 640;
}

/* The time that p's multiply-adds take at the peak of two vectors a cycle. */
FM_INLINE float fm_peak_cycles(const fm_kernel *kernel, const fm_product *p) {
    return (float)p->m * (float)p->n * (float)p->k / (float)(2 * kernel->unit->lanes);
}

float fm_traffic_cycles(float bytes);

/* The threads, up to `most`, that so many cycles of work repay. */
int fm_threads_for(float cycles, int most, bool shares_lines);
bool fm_is_brief(float cycles);
bool fm_is_worth_handing_over(const fm_plan *plan, const fm_product *part);

/* The steps of fm_make_plan. They get the product as the arithmetic orients it. */
void fm_choose_arithmetic(const fm_call *call, fm_arithmetic *arithmetic);
void fm_choose_split(const fm_call *call, const fm_product *p, fm_plan *plan);
void fm_choose_blocking(const fm_call *call, const fm_product *whole, fm_plan *plan);

#endif
