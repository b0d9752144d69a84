/* y = alpha·A·x + beta·y for a symmetric or Hermitian A. One pass reads each stored element, and
 * uses it twice: for its own row of y, and for the row of its mirror image.
 *
 * So any column adds to many rows. The columns are cut into chunks by the shape alone, each chunk
 * after the first has a y of its own, and those are added in order. */
#include "blas/level2.h"

enum { COLUMNS_PER_CHUNK = 96, MOST_CHUNKS = 64 };

typedef struct product {
    fm_engine engine;
    fm_columns a;
    bool is_lower, conjugates; /* the latter for a row-major matrix, which is stored as Aᵀ */
    fm_scalar alpha;
    fm_vector x, y;
    int64_t chunks;
    fm_operand more_ys; /* one in each row */
} product;

/* The triangle of a sweep's columns that lies beside their rectangle. */
FM_INLINE void add_corner(const product *p, fulmen_type type, const fm_sweep *s, int64_t j,
                          fm_vector y) {
    fm_scalar sums[FM_SWEPT_COLUMNS];
    for (int c = 0; c < s->count; c++) {
        const fm_scalar diagonal = real(get(type, column_from(&p->a, j + c, j + c).data).re);
        sums[c] = plus(times(type, p->alpha, s->dots[c]), times(type, s->weights[c], diagonal));
        for (int other = 0; other < c; other++) {
            const int row = p->is_lower ? c : other, col = p->is_lower ? other : c;
            const fm_scalar a =
                conjugate_if(p->conjugates, get(type, column_from(&p->a, j + row, j + col).data));
            sums[row] = plus(sums[row], times(type, s->weights[col], a));
            sums[col] = plus(sums[col], times(type, s->weights[row], conjugate_if(true, a)));
        }
    }
    for (int c = 0; c < s->count; c++)
        put(type, element_of(y, j + c), plus(get(type, element_of(y, j + c)), sums[c]));
}

static void add_columns(const product *p, int64_t first, int64_t end, fm_vector y) {
    const fulmen_type type = p->engine.type;
    fm_sweep s;
    for (int64_t j = first; j < end; j += s.count) {
        start_sweep(&s, columns_to_sweep(&p->a, end - j), p->conjugates, !p->conjugates);
        for (int c = 0; c < s.count; c++)
            s.weights[c] = times(type, p->alpha, get(type, element_of(p->x, j + c)));
        sweep_rows(&p->engine, &s, &p->a, p->is_lower ? j + s.count : top_of(&p->a, j),
                   p->is_lower ? bottom_of(&p->a, j) : j, j, &y, &p->x);
        add_corner(p, type, &s, j, y);
    }
}

/* The chunks have equal areas. The first has the longest columns, and so reaches all rows. */
static int64_t columns_from_chunk_on(const product *p, int64_t chunk) {
    const double share = (double)(p->chunks - chunk) / (double)p->chunks;
    return chunk ? (int64_t)((double)p->a.cols * sqrt(share)) & -FM_SWEPT_COLUMNS : p->a.cols;
}

static int64_t first_row_of(const product *p, int64_t chunk) {
    return p->is_lower ? p->a.cols - columns_from_chunk_on(p, chunk) : 0;
}

static void run_chunks(const void *job, int64_t first, int64_t end, int thread) {
    (void)thread;
    const product *p = job;
    for (int64_t chunk = first; chunk < end; chunk++) {
        const int64_t rows = columns_from_chunk_on(p, chunk), top = first_row_of(p, chunk);
        const int64_t later = columns_from_chunk_on(p, chunk + 1);
        const fm_vector y = chunk ? fm_row_of(&p->more_ys, chunk - 1, 0) : p->y;
        if (chunk) memset(element_of(y, top), 0, (size_t)(rows * y.step));
        if (p->is_lower)
            add_columns(p, top, p->a.cols - later, y);
        else
            add_columns(p, later, rows, y);
    }
}

/* As reals, since a complex weight of 1 would turn an infinity into a NaN. */
static void add_more_ys(const product *p) {
    const fm_engine reals = engine_for(fm_real_type(p->engine.type));
    const ptrdiff_t part = fm_size_of(reals.type), parts = p->a.size / part;
    for (int64_t chunk = 1; chunk < p->chunks; chunk++) {
        const int64_t top = first_row_of(p, chunk);
        add_multiple(&reals, (fm_vector){element_of(p->y, top), part}, real(1),
                     (fm_vector){fm_element(&p->more_ys, chunk - 1, top), part},
                     columns_from_chunk_on(p, chunk) * parts);
    }
}

static void run(product *p) {
    const int64_t n = p->a.cols;
    const bool can_cut = p->a.most_swept > 1 && p->y.step == p->a.size;
    p->chunks = 1;
    while (can_cut && p->chunks < MOST_CHUNKS && 2 * p->chunks * COLUMNS_PER_CHUNK <= n)
        p->chunks *= 2;
    p->more_ys = fm_rows_layout(p->engine.type, n);
    if (p->chunks > 1)
        p->more_ys.data = fulmen_private_take_workspace((p->chunks - 1) * p->more_ys.row);
    if (!p->more_ys.data) {
        add_columns(p, 0, n, p->y);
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
    run(&(product){.engine = e,
                   .a = columns_of_triangle(type, a),
                   .is_lower = stores_lower_columns(a),
                   .conjugates = a->layout == ROW_MAJOR,
                   .alpha = alpha,
                   .x = x.view,
                   .y = y.view});
    return_dense(&y, true);
    return_dense(&x, false);
}
