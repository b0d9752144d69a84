/* A long vector is cut into chunks by its length alone. Threads share the chunks, and their results
 * are combined in order, so no bit depends on the threads. */
#include "blas/level1.h"

#include "blas/engine.h"
#include "blas/vectors.h"

enum {
    LEAST_CHUNK = 8192, /* elements */
    MOST_CHUNKS = 64,
    CHUNK_GRANULE = 64,
    LONGEST_SEARCH = 1 << 30
};

typedef enum operation { SWAP, COPY, SCALE, ADD, ROTATE, DOT, MAGNITUDES, SQUARES, FIND } operation;

typedef struct vectors {
    fm_engine engine;
    fm_vector x, y;
    fm_scalar factor;
    const double *rotation;
    bool conjugates;
} vectors;

/* The loops compare in the elements' own precision, so this does too. */
static double size_at(const vectors *v, int64_t i) {
    const fm_scalar x = get(v->engine.type, fm_vector_at(v->x, i));
    const double size = fabs(x.re) + fabs(x.im);
    return v->engine.type == FULMEN_CF32 ? (float)size : size;
}

/* Of two places, the earlier wins a tie, and the first NaN wins all. */
static int64_t place_of_larger(const vectors *v, int64_t earlier, int64_t later) {
    const double old = size_at(v, earlier);
    return isnan(old) || islessequal(size_at(v, later), old) ? earlier : later;
}

FM_INLINE int64_t find_largest(const vectors *v, int64_t first, int64_t end) {
    int64_t best = first;
    for (int64_t i = first; i < end; i += LONGEST_SEARCH) {
        const int64_t n = fm_min(end - i, LONGEST_SEARCH);
        const int64_t found = i + v->engine.loops->find_largest(fm_vector_from(v->x, i), n);
        best = i == first ? found : place_of_larger(v, best, found);
    }
    return best;
}

/* A sum, or the place that FIND found. */
typedef union result {
    fm_scalar sum;
    int64_t place;
} result;

FM_INLINE result run_range(operation what, const vectors *v, int64_t first, int64_t end) {
    const fm_engine *e = &v->engine;
    const fm_vector x = fm_vector_from(v->x, first);
    const fm_vector y = v->y.data ? fm_vector_from(v->y, first) : v->y;
    const int64_t n = end - first;
    result r = {{0, 0}};
    switch (what) {
    case SWAP: fm_swap_vectors(e->type, x, y, n); break;
    case COPY: fm_copy_vector(e->type, y, x, n); break;
    case SCALE: e->loops->scale(x, n, v->factor); break;
    case ADD: e->loops->add_multiple(y, x, n, v->factor, false); break;
    case ROTATE: e->loops->rotate(x, y, n, v->rotation); break;
    case DOT: r.sum = e->loops->dot(x, y, n, v->conjugates); break;
    case MAGNITUDES: r.sum.re = e->loops->sum_magnitudes(x, n); break;
    case SQUARES: r.sum.re = e->loops->sum_squares(x, n, v->factor.re); break;
    case FIND: r.place = find_largest(v, first, end); break;
    }
    return r;
}

typedef struct chunks {
    operation what;
    const vectors *vectors;
    int64_t n, length;
    result *results;
} chunks;

static void run_chunks(const void *job, int64_t first, int64_t end, int thread) {
    (void)thread;
    const chunks *c = job;
    for (int64_t i = first; i < end; i++)
        c->results[i] =
            run_range(c->what, c->vectors, i * c->length, fm_min((i + 1) * c->length, c->n));
}

FM_NOINLINE static result run_long(operation what, const vectors *v, int64_t n) {
    result results[MOST_CHUNKS];
    const int64_t even = fm_ceil_div(n, fm_min(n / LEAST_CHUNK, MOST_CHUNKS));
    const chunks c = {what, v, n, fm_ceil_div(even, CHUNK_GRANULE) * CHUNK_GRANULE, results};
    const int64_t count = fm_ceil_div(n, c.length);
    const fm_team team = team_for(&v->engine, cycles_to_read(&v->engine, (double)n));
    fm_share(team, count, 1, 1, run_chunks, &c);
    result all = results[0];
    for (int64_t i = 1; i < count; i++) {
        if (what == FIND)
            all.place = place_of_larger(v, all.place, results[i].place);
        else
            all.sum = plus(all.sum, results[i].sum);
    }
    return all;
}

FM_INLINE result run(operation what, const vectors *v, int64_t n) {
    return n < 2 * (int64_t)LEAST_CHUNK ? run_range(what, v, 0, n) : run_long(what, v, n);
}

/* An increment of 0 has one element written again and again, each time from its last value. */
FM_NOINLINE static void run_one_by_one(operation what, const vectors *v, int64_t n) {
    for (int64_t i = 0; i < n; i++)
        run_range(what, v, i, i + 1);
}

FM_INLINE void update(operation what, const vectors *v, int64_t n) {
    if (!v->y.step || (!v->x.step && (what == SWAP || what == ROTATE)))
        run_one_by_one(what, v, n);
    else
        run(what, v, n);
}

FM_INLINE vectors one_vector(fulmen_type type, int64_t n, fm_given_vector x) {
    return (vectors){.engine = engine_for(type), .x = vector(x, type, n)};
}

FM_INLINE vectors two_vectors(fulmen_type type, int64_t n, fm_given_vector x, fm_given_vector y) {
    return (vectors){.engine = engine_for(type), .x = vector(x, type, n), .y = vector(y, type, n)};
}

void fm_blas_swap(fulmen_type type, int64_t n, fm_given_vector x, fm_given_vector y) {
    if (n <= 0) return;
    const vectors v = two_vectors(type, n, x, y);
    update(SWAP, &v, n);
}

void fm_blas_copy(fulmen_type type, int64_t n, fm_given_vector x, fm_given_vector y) {
    if (n <= 0) return;
    const vectors v = two_vectors(type, n, x, y);
    update(COPY, &v, n);
}

void fm_blas_scal(fulmen_type type, int64_t n, fm_scalar alpha, fm_given_vector x) {
    if (n <= 0 || x.increment <= 0 || equals(alpha, 1)) return;
    vectors v = one_vector(type, n, x);
    v.factor = alpha;
    run(SCALE, &v, n);
}

void fm_blas_axpy(fulmen_type type, int64_t n, fm_scalar alpha, fm_given_vector x,
                  fm_given_vector y) {
    if (n <= 0 || equals(alpha, 0)) return;
    vectors v = two_vectors(type, n, x, y);
    v.factor = alpha;
    update(ADD, &v, n);
}

void fm_blas_rotate(fulmen_type type, int64_t n, fm_given_vector x, fm_given_vector y,
                    const double *h) {
    if (n <= 0) return;
    vectors v = two_vectors(type, n, x, y);
    v.rotation = h;
    update(ROTATE, &v, n);
}

fm_scalar fm_blas_dot(fulmen_type type, bool conjugates_x, int64_t n, fm_given_vector x,
                      fm_given_vector y) {
    if (n <= 0) return real(0);
    vectors v = two_vectors(type, n, x, y);
    v.conjugates = conjugates_x;
    return run(DOT, &v, n).sum;
}

double fm_blas_dsdot(int64_t n, double sum, fm_given_vector given_x, fm_given_vector given_y) {
    if (n <= 0) return sum;
    const fm_vector x = vector(given_x, FULMEN_F32, n), y = vector(given_y, FULMEN_F32, n);
    for (int64_t i = 0; i < n; i++)
        sum += get(FULMEN_F32, fm_vector_at(x, i)).re * get(FULMEN_F32, fm_vector_at(y, i)).re;
    return sum;
}

double fm_blas_asum(fulmen_type type, int64_t n, fm_given_vector x) {
    if (n <= 0 || x.increment <= 0) return 0;
    const vectors v = one_vector(type, n, x);
    return run(MAGNITUDES, &v, n).sum.re;
}

int64_t fm_blas_iamax(fulmen_type type, int64_t n, fm_given_vector x) {
    if (n <= 0 || x.increment <= 0) return 0;
    const vectors v = one_vector(type, n, x);
    return run(FIND, &v, n).place + 1;
}

/* A power of two brings the largest element near 1, so that no square that matters leaves the
 * range. */
double fm_blas_nrm2(fulmen_type type, int64_t n, fm_given_vector x) {
    if (n <= 0) return 0;
    vectors v = one_vector(type, n, x);
    const double largest = larger_part(get(type, fm_vector_at(v.x, run(FIND, &v, n).place)));
    const double least = least_normal(type);
    double unit = 1;
    if (isfinite(largest) && (largest < 0x1p-20 || largest > 0x1p20))
        unit = ldexp(1, ilogb(fmin(fmax(largest, least), 1 / least)));
    v.factor = real(1 / unit);
    return sqrt(run(SQUARES, &v, n).sum.re) * unit;
}
