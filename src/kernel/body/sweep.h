/* The sweep of kernel/loops.h. */
#ifndef FM_KERNEL_BODY_SWEEP_H
#define FM_KERNEL_BODY_SWEEP_H

#include "kernel/body/stretch.h"

enum { MOST_CHAINS = 4 };

/* A sweep's compile-time arguments. */
typedef struct sweep_shape {
    int parts, count;
    bool adds, dots, is_strided;
} sweep_shape;

/* A complex dot product is made of two sums: lane by lane, and with the parts of x swapped. */
typedef struct dot_sums {
    vec straight[FM_SWEPT_COLUMNS], crossed[FM_SWEPT_COLUMNS];
} dot_sums;

typedef struct sweeper {
    fm_vector columns[FM_SWEPT_COLUMNS], x, y;
    complex_factor weights[FM_SWEPT_COLUMNS];
} sweeper;

FM_INLINE void sweep_stretch(const sweeper *w, dot_sums *sums, stretch at, sweep_shape s) {
    const vec zero = vec_splat(0), x = s.dots ? fetch(w->x, at) : zero;
    vec y = s.adds ? fetch(w->y, at) : zero, crossed = zero;
    FM_UNROLL for (int c = 0; c < s.count; c++) {
        vec a = fetch(w->columns[c], at);
        if (s.parts == 2 || (s.adds && s.dots)) a = vec_in_register(a);
        if (s.dots) sums->straight[c] = vec_fma(a, x, sums->straight[c]);
        if (s.dots && s.parts == 2) sums->crossed[c] = vec_fma(a, swap_parts(x), sums->crossed[c]);
        if (!s.adds) continue;
        a = muted(a, at);
        y = vec_fma(w->weights[c].straight, a, y);
        if (s.parts == 2 && c == 0) crossed = w->weights[c].crossed * a;
        if (s.parts == 2 && c > 0) crossed = vec_fma(w->weights[c].crossed, a, crossed);
    }
    if (s.adds && s.parts == 2) y += swap_parts(crossed);
    if (s.adds) deposit(w->y, y, at);
}

FM_INLINE fm_scalar finish_dot(vec straight, vec crossed, int parts, bool conjugates) {
    const fm_scalar same = add_lanes(straight, parts);
    if (parts == 1) return same;
    const fm_scalar mixed = add_lanes(crossed, parts);
    return conjugates ? (fm_scalar){same.re + same.im, mixed.re - mixed.im}
                      : (fm_scalar){same.re - same.im, mixed.re + mixed.im};
}

/* Takes s.count columns from `first` on. Dot products keep several chains of sums, so that a
 * multiply-add need not wait for the last. */
FM_INLINE void sweep_columns(fm_sweep *job, int first, sweep_shape s) {
    const int each = LANES / s.parts;
    const int chains = s.is_strided ? 1 : (int)fm_min(8 / (s.count * s.parts), MOST_CHAINS);
    sweeper w = {.x = job->x, .y = job->y};
    dot_sums sums[MOST_CHAINS];
    FM_UNROLL for (int c = 0; c < s.count; c++) {
        w.columns[c] = job->columns[first + c];
        if (s.adds && s.parts == 2)
            w.weights[c] = factor_of(job->weights[first + c], job->conjugates_y);
        else if (s.adds)
            w.weights[c].straight = vec_splat((elem)job->weights[first + c].re);
        FM_UNROLL for (int chain = 0; chain < chains; chain++) {
            sums[chain].straight[c] = sums[chain].crossed[c] = vec_splat(0);
        }
    }
    const int64_t rows = job->rows;
    int64_t i = 0;
    const int64_t dense_rows = s.is_strided ? 0 : rows;
    FM_NO_UNROLL while (i <= dense_rows - (int64_t)chains * each) {
        FM_UNROLL for (int chain = 0; chain < chains; chain++, i += each) {
            sweep_stretch(&w, &sums[chain], whole_at(i, s.parts), s);
        }
    }
    const int64_t last_whole = chains > 1 ? dense_rows - each : -1;
    FM_NO_UNROLL for (; i <= last_whole; i += each) {
        sweep_stretch(&w, sums, whole_at(i, s.parts), s);
    }
    FM_NO_UNROLL for (; i < rows; i += each) {
        sweep_stretch(&w, sums, stretch_at(s.is_strided ? STRIDED : PARTIAL, i, rows, s.parts), s);
    }
    if (!s.dots) return;
    FM_UNROLL for (int c = 0; c < s.count; c++) {
        FM_UNROLL for (int chain = 1; chain < chains; chain++) {
            sums->straight[c] += sums[chain].straight[c],
                sums->crossed[c] += sums[chain].crossed[c];
        }
        job->dots[first + c] =
            finish_dot(sums->straight[c], sums->crossed[c], s.parts, job->conjugates_x);
    }
}

FM_INLINE void sweep_dense(fm_sweep *job, int parts, bool adds, bool dots) {
    if (job->count == 4)
        sweep_columns(job, 0, (sweep_shape){parts, 4, adds, dots, false});
    else if (job->count == 2)
        sweep_columns(job, 0, (sweep_shape){parts, 2, adds, dots, false});
    else
        sweep_columns(job, 0, (sweep_shape){parts, 1, adds, dots, false});
}

FM_INLINE void sweep(fm_sweep *job, int parts) {
    const bool adds = job->y.data, dots = job->x.data;
    bool is_all_dense = (!adds || is_dense(job->y, parts)) && (!dots || is_dense(job->x, parts));
    for (int c = 0; c < job->count; c++)
        is_all_dense &= is_dense(job->columns[c], parts);
    if (!is_all_dense) {
        for (int c = 0; c < job->count; c++) {
            if (dots) sweep_columns(job, c, (sweep_shape){parts, 1, false, true, true});
            if (adds) sweep_columns(job, c, (sweep_shape){parts, 1, true, false, true});
        }
    } else if (adds && dots) {
        sweep_dense(job, parts, true, true);
    } else if (adds) {
        sweep_dense(job, parts, true, false);
    } else {
        sweep_dense(job, parts, false, true);
    }
}

#endif
