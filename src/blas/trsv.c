/* x = op(T)⁻¹·x and x = op(T)·x for a triangular T. */
#include "blas/level2.h"

typedef struct shared_product {
    const fm_loops *loops;
    const fm_triangular_vector *job;
    int64_t shares;
} shared_product;

/* The first element of y in a share. All shares have equal areas of T. */
static int64_t start_of(const shared_product *p, int64_t share) {
    const int64_t n = p->job->t.cols;
    if (share == 0 || share == p->shares) return share ? n : 0;
    const double fraction = (double)share / (double)p->shares;
    const bool work_grows = p->job->is_lower != p->job->transposes;
    const int64_t even =
        (int64_t)((double)n * (work_grows ? sqrt(fraction) : 1 - sqrt(1 - fraction)));
    return p->job->is_lower ? even & -FM_SWEPT_COLUMNS : n - ((n - even) & -FM_SWEPT_COLUMNS);
}

static void run_shares(const void *job, int64_t first, int64_t end, int thread) {
    (void)thread;
    const shared_product *p = job;
    p->loops->run_triangular_vector(p->job, start_of(p, first), start_of(p, end));
}

/* A solve is one chain of dependent steps, so only a product takes threads. */
void fm_run_triangular_vector(const fm_engine *e, fm_triangular_vector *job, fm_vector x) {
    const int64_t n = job->t.cols, size = fm_size_of(e->type);
    const fm_dense_vector dense = take_dense(e->type, x, n);
    job->x = job->y = dense.view;
    const bool can_share = !job->solves && job->t.is_full && job->y.step == size;
    const fm_team team = team_for(e, can_share ? cycles_to_read(e, (double)n * (double)n / 2) : 0);
    char *copy = team.threads > 1 ? fulmen_private_take_workspace(n * size) : NULL;
    if (copy) {
        // NOLINTNEXTLINE(clang-analyzer-core.NonNull*): it takes a nested initializer for zeros
        job->x.data = memcpy(copy, job->y.data, (size_t)(n * size));
        fm_share(team, team.threads, 1, 1, run_shares,
                 &(shared_product){e->loops, job, team.threads});
        fulmen_private_return_workspace(copy);
    } else {
        e->loops->run_triangular_vector(job, 0, n);
    }
    return_dense(&dense, true);
}

void fm_blas_trsv(fm_routine routine, bool solves, const fm_given_triangle *a, int trans, int diag,
                  fm_given_vector x) {
    if (!check_layout(routine, a->layout) || !check_uplo(routine, 2, a->uplo) ||
        !check_trans(routine, 3, "trans", trans) || !check_diag(routine, 4, diag) ||
        !check_triangle_sizes(routine, 5, a) || !check_triangle_ld(routine, 7, a) ||
        !check_increment(routine, 9 + a->storage, "incx", x) || !a->n)
        return;
    const fm_engine e = engine_for(routine.type);
    fm_triangular_vector job = {.t = columns_of_triangle(e.type, a),
                                .solves = solves,
                                .is_lower = stores_lower_columns(a),
                                .transposes = has_dense_rows(a->layout, trans),
                                .conjugates = conjugates(e.type, trans),
                                .is_unit = diag == UNIT};
    fm_run_triangular_vector(&e, &job, vector(x, e.type, a->n));
}
