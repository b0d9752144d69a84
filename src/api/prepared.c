/* A call that is checked and planned once. Each run tests only its pointers, and takes the first of
 * these that applies: a tiny tile, the kept direct plan, or the way of any checked call. */
#include "api/arguments.h"
#include "api/options.h"
#include "api/quick.h"
#include "api/run.h"
#include "base/error.h"
#include "base/try.h"
#include "gemm/direct.h"
#include "gemm/packed.h"
#include "os/memory.h"
#include "plan/restate.h"

#include <fulmen/prepared.h>

/* An input at x is clear of C if c - x + offset, as an unsigned number, is at least `limit`. */
typedef struct clearance {
    uintptr_t offset, limit;
} clearance;

struct fulmen_prepared {
    /* What a tiny run reads comes first, and close together. */
    uintptr_t odd_bits; /* of a pointer less 8 that is NULL or not aligned */
    clearance of_a, of_b;
    fm_tiny_fn *tile; /* NULL unless a tile can take the pointers as they are given */
    fm_tiny_call tiny;
    bool is_direct;
    clearance of_bias;
    fm_plan plan;
    fm_call call;
    fulmen_matrix a, b, c;
    fulmen_options options;
};

/* From a view's `data` to its first byte, and past its last. */
typedef struct extent {
    int64_t first, end;
} extent;

static extent extent_of(const fm_operand *x, int64_t rows, int64_t cols) {
    const int64_t down = fm_max(rows / fm_block_length(x->type) - 1, 0) * x->row;
    const int64_t across = fm_max(cols - 1, 0) * x->col;
    return (extent){fm_min(down, 0) + fm_min(across, 0),
                    fm_max(down, 0) + fm_max(across, 0) + fm_size_of(x->type)};
}

static clearance clearance_of(extent input, extent c) {
    return (clearance){(uintptr_t)(c.end - 1 - input.first),
                       (uintptr_t)(c.end - c.first + input.end - input.first - 1)};
}

FM_INLINE bool is_clear(clearance of_input, const void *input, const void *c) {
    return (uintptr_t)c - (uintptr_t)input + of_input.offset >= of_input.limit;
}

/* Whether the pointers are plainly right. Others get the full checks, which may yet pass them. */
FM_INLINE bool are_plain(const fulmen_prepared *p, const void *a, const void *b, const void *c) {
    const uintptr_t bits = ((uintptr_t)a - 8) | ((uintptr_t)b - 8) | ((uintptr_t)c - 8);
    return !(bits & p->odd_bits) && is_clear(p->of_a, a, c) && is_clear(p->of_b, b, c);
}

static void plan_pointer_tests(fulmen_prepared *prepared) {
    const fm_product *p = &prepared->call.product;
    const extent c = extent_of(&p->c, p->m, p->n);
    prepared->odd_bits = ~(UINTPTR_MAX >> 1) | (uintptr_t)(fm_alignment_of(p->c.type) - 1);
    prepared->of_a = clearance_of(extent_of(&p->a, p->m, p->k), c);
    if (!prepared->call.packed) prepared->of_b = clearance_of(extent_of(&p->b, p->k, p->n), c);
    prepared->of_bias = clearance_of((extent){0, p->n * fm_size_of(p->c.type)}, c);
}

static void plan_run(fulmen_prepared *prepared) {
    const fm_call *call = &prepared->call;
    const fm_product *p = &call->product;
    const fulmen_options *o = &prepared->options;
    if (!call->kernel || !p->m || !p->n || !p->k || p->alpha == 0 || call->batch.count > 1 ||
        o->backend != FULMEN_BACKEND_CPU || o->guard != FULMEN_GUARD_OFF || o->profiler ||
        fm_get_settings()->verbosity != FM_QUIET || fm_may_run_backwards(p) ||
        fm_is_structured(call))
        return;
    const fm_plan *plan = &prepared->plan;
    fm_make_plan(call, &prepared->plan);
    prepared->is_direct = plan->route == FM_DIRECT && plan->split.threads == 1 &&
                          plan->summation.k_chunks == 1 && plan->summation.kc >= p->k;
    if (!prepared->is_direct || fm_has_epilogue(&call->epilogue) ||
        call->kernel != fm_get_settings()->kernels[p->c.type])
        return;
    if (fm_find_tiny(p, &prepared->tiny) && !prepared->tiny.is_swapped && !call->packed)
        prepared->tile = prepared->tiny.tile;
}

/* The view at an address that is aligned, and far from those of the other two and of any bias. It
 * is never followed. */
static const fulmen_matrix *placed(fulmen_matrix *to, const fulmen_matrix *view, uintptr_t index) {
    if (!view) return NULL;
    *to = *view;
    to->data = (void *)(index * (UINTPTR_MAX / 16 + 1));
    return to;
}

fulmen_status fulmen_prepare(double alpha, const fulmen_matrix *a, const fulmen_matrix *b,
                             double beta, const fulmen_matrix *c, const fulmen_options *options,
                             fulmen_prepared **prepared) {
    if (!prepared) return FM_INVALID("prepared is NULL");
    fulmen_prepared p = {0};
    FM_TRY(fm_read_options(options, &p.options));
    FM_TRY(fm_check_call(alpha, placed(&p.a, a, 1), placed(&p.b, b, 2), beta, placed(&p.c, c, 3),
                         &p.options, &p.call));
    if (p.options.kernel) /* the same name, in a string that stays */
        p.options.kernel = p.call.kernel ? fm_find_kernel(p.options.kernel)->name : "reference";
    plan_pointer_tests(&p);
    plan_run(&p);
    fulmen_prepared *handle = fm_allocate(sizeof p);
    if (!handle) return FM_FAIL(FULMEN_OUT_OF_MEMORY, "cannot get memory for a prepared call");
    *handle = p;
    *prepared = handle;
    return FULMEN_OK;
}

FM_NOINLINE static fulmen_status run_with_all_checks(const fulmen_prepared *p, const void *a,
                                                     const void *b, void *c) {
    fulmen_matrix views[] = {p->a, p->b, p->c};
    views[0].data = (void *)a, views[1].data = (void *)b, views[2].data = c;
    return fulmen_matmul(p->call.product.alpha, &views[0], p->call.packed ? NULL : &views[1],
                         p->call.product.beta, &views[2], &p->options);
}

FM_INLINE void place(fm_product *p, const void *a, const void *b, void *c) {
    p->a.data = (char *)a, p->b.data = (char *)b, p->c.data = c;
}

FM_NOINLINE static fulmen_status run_checked(const fulmen_prepared *prepared, const void *a,
                                             const void *b, void *c) {
    fm_call call = prepared->call;
    place(&call.product, a, b, c);
    return call.product.m && call.product.n ? fm_run_call(&call, &prepared->options) : FULMEN_OK;
}

/* Returns false, with C untouched, if the kept plan does not serve. */
FM_INLINE bool try_direct(const fulmen_prepared *prepared, const void *a, const void *b, void *c) {
    const fm_call *call = &prepared->call;
    if (!prepared->is_direct || a == b) return false; /* X·Xᵀ may have another plan */
    fm_product p = call->product;
    place(&p, a, b, c);
    if (!fm_run_alone(&prepared->plan, &p)) return false;
    if (fm_has_epilogue(&call->epilogue))
        fm_finish(call->kernel->unit, &p.c, &call->epilogue, p.m, p.n);
    return true;
}

FM_NOINLINE static fulmen_status run_in_general(const fulmen_prepared *p, const void *a,
                                                const void *b, void *c) {
    if (!p) return FM_INVALID("prepared is NULL");
    if (p->call.packed) b = p->call.product.b.data;
    const fulmen_options *o = &p->options;
    if (!are_plain(p, a, b, c) || (o->bias && !is_clear(p->of_bias, o->bias, c)) ||
        o->b_zero_points || o->b_scales)
        return run_with_all_checks(p, a, b, c);
    if (p->tiny.tile) return fm_run_tiny(&p->tiny, a, b, c);
    return try_direct(p, a, b, c) ? FULMEN_OK : run_checked(p, a, b, c);
}

fulmen_status fulmen_run_prepared(const fulmen_prepared *p, const void *a, const void *b, void *c) {
    if (FM_UNLIKELY(!p || !p->tile || !are_plain(p, a, b, c))) return run_in_general(p, a, b, c);
    return p->tile(a, b, c, p->tiny.of_a, p->tiny.of_b_and_c, p->tiny.sides, p->tiny.beta);
}

void fulmen_prepared_free(fulmen_prepared *prepared) {
    fm_free(prepared);
}
