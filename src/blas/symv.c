/* y = alpha·A·x + beta·y for a symmetric or Hermitian A. One pass reads each stored element once,
 * so any column adds to many rows of y. The columns are cut into chunks by the shape alone, each
 * chunk after the first has a y of its own, and those are added in order. */
#include "blas/level2.h"

enum { COLUMNS_PER_CHUNK = 96, MOST_CHUNKS = 64 };

typedef struct product {
    fm_engine engine;
    fm_matrix_vector job;
    int64_t chunks;
    fm_operand more_ys; /* one in each row */
} product;

/* The chunks have equal areas. The first has the longest columns, and so reaches all rows. */
static int64_t columns_from_chunk_on(const product *p, int64_t chunk) {
    const double share = (double)(p->chunks - chunk) / (double)p->chunks;
    return chunk ? (int64_t)((double)p->job.a.cols * sqrt(share)) & -FM_SWEPT_COLUMNS
                 : p->job.a.cols;
}

static int64_t first_row_of(const product *p, int64_t chunk) {
    return p->job.is_lower ? p->job.a.cols - columns_from_chunk_on(p, chunk) : 0;
}

static void run_chunks(const void *job, int64_t first, int64_t end, int thread) {
    (void)thread;
    const product *p = job;
    for (int64_t chunk = first; chunk < end; chunk++) {
        const int64_t rows = columns_from_chunk_on(p, chunk), top = first_row_of(p, chunk);
        const int64_t later = columns_from_chunk_on(p, chunk + 1);
        fm_matrix_vector own = p->job;
        if (chunk) {
            own.y = fm_row_of(&p->more_ys, chunk - 1, 0);
            memset(fm_vector_at(own.y, top), 0, (size_t)(rows * own.y.step));
        }
        const int64_t first_col = own.is_lower ? top : later;
        p->engine.loops->add_symmetric(&own, first_col, first_col + rows - later);
    }
}

/* As reals, since a complex weight of 1 would turn an infinity into a NaN. */
static void add_more_ys(const product *p) {
    const ptrdiff_t part = fm_size_of(p->engine.unit->type), parts = p->job.y.step / part;
    for (int64_t chunk = 1; chunk < p->chunks; chunk++) {
        const int64_t top = first_row_of(p, chunk);
        p->engine.unit->loops->add_multiple(
            (fm_vector){fm_vector_at(p->job.y, top), part},
            (fm_vector){fm_element(&p->more_ys, chunk - 1, top), part},
            columns_from_chunk_on(p, chunk) * parts, real(1), false);
    }
}

static void run(product *p) {
    const int64_t n = p->job.a.cols;
    const bool can_cut = p->job.a.is_full && p->job.y.step == fm_size_of(p->engine.type);
    p->chunks = 1;
    while (can_cut && p->chunks < MOST_CHUNKS && 2 * p->chunks * COLUMNS_PER_CHUNK <= n)
        p->chunks *= 2;
    p->more_ys = fm_rows_layout(p->engine.type, n);
    if (p->chunks > 1)
        p->more_ys.data = fulmen_private_take_workspace((p->chunks - 1) * p->more_ys.row);
    if (!p->more_ys.data) {
        p->engine.loops->add_symmetric(&p->job, 0, n);
        return;
    }
    const double cycles = cycles_to_read(&p->engine, (double)n * (double)n / 2);
    fm_share(team_for(&p->engine, cycles), p->chunks, 1, 1, run_chunks, p);
    add_more_ys(p);
    fulmen_private_return_workspace(p->more_ys.data);
}

void fm_blas_symv(fm_routine routine, const fm_given_triangle *a, fm_scalar alpha,
                  fm_given_vector given_x, fm_scalar beta, fm_given_vector given_y) {
    if (!check_layout(routine, a->layout) || !check_uplo(routine, 2, a->uplo) ||
        !check_triangle_sizes(routine, 3, a) || !check_triangle_ld(routine, 6, a) ||
        !check_increment(routine, 8 + a->storage, "incx", given_x) ||
        !check_increment(routine, 11 + a->storage, "incy", given_y) || !a->n)
        return;
    const fulmen_type type = routine.type;
    const fm_engine e = engine_for(type);
    fm_apply_beta(e.loops, vector(given_y, type, a->n), a->n, beta, type);
    if (equals(alpha, 0)) return;
    const fm_dense_vector x = take_dense(type, vector(given_x, type, a->n), a->n);
    const fm_dense_vector y = take_dense(type, vector(given_y, type, a->n), a->n);
    /* A row-major matrix is stored as Aᵀ, which is its conjugate. */
    const fm_matrix_vector job = {
        columns_of_triangle(type, a), x.view, y.view, alpha, a->layout == ROW_MAJOR,
        stores_lower_columns(a)};
    run(&(product){.engine = e, .job = job});
    return_dense(&y, true);
    return_dense(&x, false);
}
