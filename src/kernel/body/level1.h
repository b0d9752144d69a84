/* The loops of kernel/loops.h that take one vector or two. */
#ifndef FM_KERNEL_BODY_LEVEL1_H
#define FM_KERNEL_BODY_LEVEL1_H

#include "kernel/body/magnitudes.h"
#include "kernel/body/stretch.h"

enum { CHAINS = 4 };

/* Those up to ROTATE write x. */
typedef enum vector_operation {
    SCALE,
    SCALE_BY_COMPLEX,
    ROTATE,
    SUM_MAGNITUDES,
    SUM_SQUARES,
    FIND_LARGEST
} vector_operation;

/* What an operation reads and keeps. Each uses only some of it. */
typedef struct vector_work {
    fm_vector x, y;
    vec factors[4];
    vec sums[CHAINS];
    vec_bits largest[CHAINS], places[CHAINS]; /* by lane: the best so far, and its stretch */
} vector_work;

FM_INLINE vec_bits choose(vec_bits mask, vec_bits if_set, vec_bits if_clear) {
    return (if_set & mask) | (if_clear & ~mask);
}

FM_INLINE void keep_largest(vector_work *w, int chain, vec x, stretch at) {
    vec_bits size = magnitude_bits(x);
    if (at.parts == 2) size = magnitude_bits((vec)size + swap_parts((vec)size));
    const vec_bits is_larger = size > w->largest[chain];
    /* All NaNs count alike, and as larger than any that follows. */
    w->largest[chain] =
        choose(is_larger, size | ((size > INFINITY_BITS) & MAGNITUDE_MASK), w->largest[chain]);
    w->places[chain] = choose(is_larger, (vec_bits){0} + (elem_bits)at.first, w->places[chain]);
}

FM_INLINE void work_on(vector_work *w, vector_operation operation, int chain, stretch at) {
    const vec *f = w->factors;
    const vec x = fetch(w->x, at);
    switch (operation) {
    case SCALE: deposit(w->x, f[0] * muted(x, at), at); break;
    case SCALE_BY_COMPLEX:
        deposit(w->x, complex_times((complex_factor){f[0], f[1]}, muted(x, at)), at);
        break;
    case ROTATE: {
        const vec old_x = muted(x, at), old_y = muted(fetch(w->y, at), at);
        deposit(w->y, vec_fma(f[2], old_x, f[3] * old_y), at);
        deposit(w->x, vec_fma(f[0], old_x, f[1] * old_y), at);
        break;
    }
    case SUM_MAGNITUDES: w->sums[chain] += (vec)magnitude_bits(x); break;
    case SUM_SQUARES: w->sums[chain] = vec_fma(f[0] * x, f[0] * x, w->sums[chain]); break;
    case FIND_LARGEST: keep_largest(w, chain, x, at); break;
    }
}

FM_INLINE void work_through(vector_work *w, vector_operation operation, int64_t n, int parts) {
    const int each = LANES / parts, chains = operation == FIND_LARGEST ? 2 : CHAINS;
    int64_t i = 0;
    if (!is_dense(w->x, parts) || (operation == ROTATE && !is_dense(w->y, parts))) {
        FM_NO_UNROLL for (; i < n; i += each) {
            work_on(w, operation, 0, stretch_at(STRIDED, i, n, parts));
        }
        return;
    }
    if (operation <= ROTATE) i = elements_before_line(w->x.data, n, parts);
    if (i) work_on(w, operation, 0, stretch_at(PARTIAL, 0, i, parts));
    FM_NO_UNROLL while (i <= n - (int64_t)chains * each) {
        FM_UNROLL for (int chain = 0; chain < chains; chain++, i += each) {
            work_on(w, operation, chain, whole_at(i, parts));
        }
    }
    FM_NO_UNROLL for (; i <= n - each; i += each) work_on(w, operation, 0, whole_at(i, parts));
    if (i < n) work_on(w, operation, 0, stretch_at(PARTIAL, i, n, parts));
}

FM_INLINE void scale(fm_vector x, int64_t n, fm_scalar factor, int parts) {
    if (parts == 1 || factor.im == 0) {
        work_through(&(vector_work){x, .factors = {vec_splat((elem)factor.re)}}, SCALE, n, parts);
        return;
    }
    const complex_factor f = factor_of(number_of(factor), false);
    work_through(&(vector_work){x, .factors = {f.straight, f.crossed}}, SCALE_BY_COMPLEX, n, parts);
}

FM_INLINE void rotate(fm_vector x, fm_vector y, int64_t n, const double *h, int parts) {
    vector_work w = {.x = x, .y = y};
    FM_UNROLL for (int i = 0; i < 4; i++) w.factors[i] = vec_splat((elem)h[i]);
    work_through(&w, ROTATE, n, parts);
}

FM_INLINE double sum(vector_operation operation, fm_vector x, int64_t n, double factor, int parts) {
    vector_work w = {x, .factors = {vec_splat((elem)factor)}};
    work_through(&w, operation, n, parts);
    quad sums;
    vec_sum_four(&sums, w.sums);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

FM_INLINE int64_t find_largest(fm_vector x, int64_t n, int parts) {
    vector_work w = {.x = x};
    work_through(&w, FIND_LARGEST, n, parts);
    const vec_bits takes_second = (w.largest[1] > w.largest[0]) |
                                  ((w.largest[1] == w.largest[0]) & (w.places[1] < w.places[0]));
    const vec_bits sizes = choose(takes_second, w.largest[1], w.largest[0]);
    const vec_bits places = choose(takes_second, w.places[1], w.places[0]);
    elem_bits largest = 0;
    int64_t best = 0;
    FM_NO_UNROLL for (int lane = 0; lane < LANES; lane += parts) {
        const int64_t place = places[lane] + lane / parts;
        const bool is_better =
            (sizes[lane] > largest) | ((sizes[lane] == largest) & (place < best));
        best = is_better ? place : best, largest = is_better ? sizes[lane] : largest;
    }
    return best;
}

#endif
