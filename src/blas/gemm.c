/* C = alpha·op(A)·op(B) + beta·C: whole, as one triangle, and in batches. */
#include "blas/level3.h"

FM_INLINE fm_blas_call call_of(fulmen_type type, const fm_given_product *x) {
    return (fm_blas_call){.product = product_of(type, type, x),
                          .structure = {.a.conjugates = conjugates(type, x->trans_a),
                                        .b.conjugates = conjugates(type, x->trans_b)}};
}

void fm_run_complex_gemm(fulmen_type type, const fm_given_product *x) {
    const fm_engine e = engine_for(type);
    fm_blas_call call = call_of(type, x);
    fm_multiply(&e, &call, x->alpha, x->beta);
}

void fm_blas_mixed_gemm(fm_routine routine, fulmen_type inputs, const fm_given_product *x) {
    if (!is_valid_gemm(routine, x)) return;
    const fm_product p = product_of(inputs, routine.type, x);
    fulmen_private_gemm_batch(&p, &(fm_batch){.count = 1});
}

void fm_blas_gemmt(fm_routine routine, int uplo, const fm_given_product *x) {
    if (!check_layout(routine, x->layout) || !check_uplo(routine, 2, uplo) ||
        !check_trans(routine, 3, "transa", x->trans_a) ||
        !check_trans(routine, 4, "transb", x->trans_b) || !check_least(routine, 5, "n", x->n, 0) ||
        !check_least(routine, 6, "k", x->k, 0) ||
        !check_ld(routine, 9, "lda", x->a, x->layout, x->trans_a, x->n, x->k) ||
        !check_ld(routine, 11, "ldb", x->b, x->layout, x->trans_b, x->k, x->n) ||
        !check_least(routine, 14, "ldc", x->c.ld, x->n))
        return;
    const fm_engine e = engine_for(routine.type);
    fm_blas_call call = call_of(e.type, x);
    call.half = half_of(uplo);
    fm_multiply(&e, &call, x->alpha, x->beta);
}

static void run_batch(const fm_engine *e, const fm_given_product *x, fm_batch batch) {
    fm_blas_call call = call_of(e->type, x);
    call.batch = batch;
    if (!fm_is_complex(e->type) && !e->is_alone)
        fulmen_private_gemm_batch(&call.product, &batch);
    else if (batch.count)
        fm_multiply(e, &call, x->alpha, x->beta);
}

void fm_blas_gemm_batch_strided(fm_routine routine, const fm_given_product *x, fm_given_strides s) {
    const int64_t c_line = x->layout == ROW_MAJOR ? x->n : x->m;
    /* The Cs may interleave, but any closer than one line they would surely overlap. */
    const int64_t least_c_stride = s.count > 1 && x->m && x->n ? c_line : 0;
    if (!starts_gemm_validly(routine, x) || !check_least(routine, 10, "stridea", s.a, 0) ||
        !check_ld(routine, 12, "ldb", x->b, x->layout, x->trans_b, x->k, x->n) ||
        !check_least(routine, 13, "strideb", s.b, 0) ||
        !check_least(routine, 16, "ldc", x->c.ld, c_line) ||
        !check_least(routine, 17, "stridec", s.c, least_c_stride) ||
        !check_least(routine, 18, "batch_size", s.count, 0))
        return;
    const fm_engine e = engine_for(routine.type);
    const ptrdiff_t size = fm_size_of(e.type);
    run_batch(&e, x, (fm_batch){s.count, s.a * size, s.b * size, s.c * size});
}

typedef struct group {
    fm_engine engine;
    fm_given_group given;
    const void *const *a, *const *b;
    void *const *c;
} group;

static void run_from(const group *g, int64_t index, fm_batch batch) {
    fm_given_product x = g->given.product;
    x.a.data = g->a[index], x.b.data = g->b[index], x.c.data = g->c[index];
    run_batch(&g->engine, &x, batch);
}

static void run_singly(const void *job, int64_t first, int64_t end, int thread) {
    (void)thread;
    for (int64_t i = first; i < end; i++)
        run_from(job, i, (fm_batch){.count = 1});
}

static ptrdiff_t distance(const void *from, const void *to) {
    return (ptrdiff_t)((uintptr_t)to - (uintptr_t)from);
}

static fm_batch step_to(const group *g, int64_t i) {
    return (fm_batch){g->given.count, distance(g->a[i - 1], g->a[i]),
                      distance(g->b[i - 1], g->b[i]), distance(g->c[i - 1], g->c[i])};
}

/* Products that lie at even steps, as PyTorch's do, are one batch to the engine. */
static void run_group(group *g) {
    enum { MANY = 16 }; /* so many are shared whole among the threads */
    const int64_t count = g->given.count;
    const fm_batch first = count > 1 ? step_to(g, 1) : (fm_batch){0};
    bool is_even = first.a >= 0 && first.b >= 0 && first.c > 0;
    for (int64_t i = 2; is_even && i < count; i++) {
        const fm_batch step = step_to(g, i);
        is_even = step.a == first.a && step.b == first.b && step.c == first.c;
    }
    if (is_even) {
        run_from(g, 0, first);
        return;
    }
    const fm_given_product *x = &g->given.product;
    const double work = (double)count * (double)x->m * (double)x->n * (double)x->k;
    const fm_team team =
        team_for(&g->engine, count < MANY ? 0 : cycles_to_multiply(&g->engine, work));
    g->engine.is_alone = count >= MANY;
    fm_share(team, count, 1, 4, run_singly, g);
}

void fm_blas_gemm_batch(fm_routine routine, int layout, int64_t groups, fm_group_reader *read,
                        const void *arrays, const void *const *a, const void *const *b,
                        void *const *c) {
    if (!check_layout(routine, layout) || !check_least(routine, 15, "group_count", groups, 0))
        return;
    for (int64_t i = 0; i < groups; i++) {
        const fm_given_group given = read(arrays, i);
        if (!is_valid_gemm(routine, &given.product) ||
            !check_least(routine, 16, "group_size", given.count, 0))
            return;
    }
    for (int64_t i = 0, done = 0; i < groups; i++) {
        const fm_given_group given = read(arrays, i);
        if (!given.count) continue;
        run_group(&(group){engine_for(routine.type), given, a + done, b + done, c + done});
        done += given.count;
    }
}
