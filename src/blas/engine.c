#include "blas/engine.h"

typedef struct ranges {
    int64_t count, granule, granules, ranges;
    fm_range_fn *run;
    const void *job;
} ranges;

static void run_range(const void *job, int64_t index, int thread) {
    const ranges *r = job;
    const int64_t first = r->granules * index / r->ranges * r->granule;
    const int64_t end = r->granules * (index + 1) / r->ranges * r->granule;
    r->run(r->job, first, fm_min(end, r->count), thread);
}

void fm_share_among_team(const fm_team *team, int64_t count, int64_t granule, int ranges_each,
                         fm_range_fn *run, const void *job) {
    const int64_t granules = fm_ceil_div(count, granule);
    const int64_t most = (int64_t)team->threads * ranges_each;
    const ranges r = {count, granule, granules, fm_min(granules, most), run, job};
    fulmen_private_parallel_for(team, r.ranges, run_range, &r);
}

typedef struct scaling {
    const fm_engine *engine;
    fm_operand c; /* with dense rows */
    int64_t cols;
    fm_half half;
    fm_scalar beta;
} scaling;

static void scale_rows(const void *job, int64_t first, int64_t end, int thread) {
    (void)thread;
    const scaling *s = job;
    for (int64_t i = first; i < end; i++) {
        const int64_t left = s->half == FM_UPPER ? i : 0;
        const int64_t right = s->half == FM_LOWER ? i + 1 : s->cols;
        fm_apply_beta(s->engine->loops, fm_row_of(&s->c, i, left), right - left, s->beta,
                      s->c.type);
    }
}

void fm_scale_matrix(const fm_engine *e, const fm_operand *c, int64_t rows, int64_t cols,
                     fm_half half, fm_scalar beta) {
    const bool turns = !fm_has_dense_rows(c, cols);
    const scaling s = turns ? (scaling){e, fm_transposed(c), rows, fm_other_half(half), beta}
                            : (scaling){e, *c, cols, half, beta};
    const fm_team team = team_for(e, cycles_to_read(e, (double)rows * (double)cols));
    fm_share(team, turns ? cols : rows, 1, half ? 4 : 1, scale_rows, &s);
}

void fm_multiply(const fm_engine *e, fm_blas_call *call, fm_scalar alpha, fm_scalar beta) {
    fm_product *p = &call->product;
    if (!p->m || !p->n) return;
    if (beta.im != 0) { /* the tiles know only real ones */
        for (int64_t i = 0; i < fm_max(call->batch.count, 1); i++) {
            const fm_operand c = fm_placed(p->c, p->c.data + i * call->batch.c);
            fm_scale_matrix(e, &c, p->m, p->n, call->half, beta);
        }
        beta = real(1);
    }
    p->alpha = alpha.re, call->structure.alpha_im = alpha.im, p->beta = beta.re;
    call->is_alone = e->is_alone;
    fulmen_private_multiply(call);
}
