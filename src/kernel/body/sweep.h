/* One pass down a few columns, which is the inner loop of axpy, of dot and of all of level 2. It
 * adds their weighted sum to y, or takes the dot product of each with x, or does both while it has
 * them in registers. */
#ifndef FM_KERNEL_BODY_SWEEP_H
#define FM_KERNEL_BODY_SWEEP_H

#include "kernel/body/number.h"
#include "kernel/body/stretch.h"

enum { GROUP = FM_SWEPT_COLUMNS, VECTORS_PER_LINE = FM_CACHE_LINE / VECTOR };

/* A sweep's compile-time arguments. */
typedef struct sweep_shape {
    int parts, count;
    bool adds, dots;
    bool prefetches; /* the columns are too many and too short for the CPU to follow by itself */
} sweep_shape;

typedef struct sweeper {
    fm_vector columns[GROUP], x, y;
    bool conjugates_y, conjugates_x; /* whether the columns are conjugated for y, and for x */
    number weights[GROUP];
    number dots[GROUP]; /* the result */
} sweeper;

/* A complex dot product is made of two sums: lane by lane, and with the parts of x swapped. Each
 * column has its own, but a lone one takes turns with all, so that none waits for the last. */
typedef struct sweep_registers {
    complex_factor weights[GROUP];
    vec straight[GROUP], crossed[GROUP];
} sweep_registers;

FM_INLINE void sweep_stretch(const sweeper *w, sweep_registers *r, int turn, stretch at,
                             sweep_shape s) {
    vec x = vec_splat(0), y = x, crossed = x;
    if (s.dots) x = fetch(w->x, at);
    if (s.adds) y = fetch(w->y, at);
    FM_UNROLL for (int c = 0; c < s.count; c++) {
        const int sum = s.count == 1 ? turn : c;
        vec a = fetch(w->columns[c], at);
        if (s.parts == 2 || (s.adds && s.dots)) a = vec_in_register(a);
        if (s.dots) r->straight[sum] = vec_fma(a, x, r->straight[sum]);
        if (s.dots && s.parts == 2) r->crossed[sum] = vec_fma(a, swap_parts(x), r->crossed[sum]);
        if (!s.adds) continue;
        a = muted(a, at);
        y = vec_fma(r->weights[c].straight, a, y);
        if (s.parts == 2 && c == 0) crossed = r->weights[c].crossed * a;
        if (s.parts == 2 && c > 0) crossed = vec_fma(r->weights[c].crossed, a, crossed);
    }
    if (s.adds && s.parts == 2) y += swap_parts(crossed);
    if (s.adds) deposit(w->y, y, at);
}

FM_INLINE void start_sweep(const sweeper *w, sweep_registers *r, sweep_shape s) {
    FM_UNROLL for (int c = 0; c < GROUP; c++) {
        r->straight[c] = r->crossed[c] = vec_splat(0);
        if (!s.adds || c >= s.count) continue;
        if (s.parts == 2)
            r->weights[c] = factor_of(w->weights[c], w->conjugates_y);
        else
            r->weights[c].straight = vec_splat(w->weights[c].re);
    }
}

FM_INLINE void finish_sweep(sweeper *w, sweep_registers *r, sweep_shape s) {
    if (!s.dots) return;
    quad re, im = {0};
    if (s.parts == 2) {
        const vec flips = splat_parts(1, -1), signs = conjugating_signs(!w->conjugates_x);
        FM_UNROLL for (int c = 0; c < GROUP; c++) {
            r->straight[c] *= signs, r->crossed[c] *= signs * flips;
        }
        vec_sum_four(&im, r->crossed);
    }
    vec_sum_four(&re, r->straight);
    FM_UNROLL for (int c = 0; c < s.count; c++) w->dots[c] = (number){re[c], im[c]};
    if (s.count == 1)
        w->dots[0] = (number){(re[0] + re[1]) + (re[2] + re[3]), (im[0] + im[1]) + (im[2] + im[3])};
}

/* Takes the rows [top, bottom) of dense vectors. */
FM_INLINE void sweep_dense(sweeper *w, int64_t top, int64_t bottom, sweep_shape s) {
    enum { AHEAD = 8 * FM_CACHE_LINE };
    const int each = LANES / s.parts, turns = s.count == 1 ? GROUP : VECTORS_PER_LINE;
    sweep_registers r;
    start_sweep(w, &r, s);
    int64_t i = top;
    const int64_t last_of_turns = bottom - (int64_t)turns * each;
    FM_NO_UNROLL while (i <= last_of_turns) {
        FM_UNROLL for (int c = 0; c < s.count * s.prefetches; c++) {
            fm_prefetch_near(w->columns[c].data + i * s.parts * ELEM, AHEAD);
        }
        /* If this were a loop of one turn, gcc would unroll the outer loop in its place. */
        sweep_stretch(w, &r, 0, whole_at(i, s.parts), s), i += each;
        if (turns > 1) sweep_stretch(w, &r, 1, whole_at(i, s.parts), s), i += each;
        if (turns > 2) sweep_stretch(w, &r, 2, whole_at(i, s.parts), s), i += each;
        if (turns > 3) sweep_stretch(w, &r, 3, whole_at(i, s.parts), s), i += each;
    }
    const int64_t last_whole = turns > 1 ? bottom - each : -1;
    FM_NO_UNROLL for (; i <= last_whole; i += each)
        sweep_stretch(w, &r, 0, whole_at(i, s.parts), s);
    if (i < bottom) sweep_stretch(w, &r, 0, stretch_at(PARTIAL, i, bottom, s.parts), s);
    finish_sweep(w, &r, s);
}

FM_INLINE void sweep_strided(sweeper *w, int64_t rows, sweep_shape s) {
    sweep_registers r;
    start_sweep(w, &r, s);
    FM_NO_UNROLL for (int64_t i = 0; i < rows; i += LANES / s.parts) {
        sweep_stretch(w, &r, 0, stretch_at(STRIDED, i, rows, s.parts), s);
    }
    finish_sweep(w, &r, s);
}

/* For a sweep that only adds, and whose y streams through the cache. */
FM_INLINE void sweep_in_whole_lines(sweeper *w, int64_t top, int64_t bottom, sweep_shape s) {
    const int64_t head =
        elements_before_line(w->y.data + top * s.parts * ELEM, bottom - top, s.parts);
    if (head) {
        sweep_registers r;
        start_sweep(w, &r, s);
        sweep_stretch(w, &r, 0, stretch_at(PARTIAL, top, top + head, s.parts), s);
    }
    sweep_dense(w, top + head, bottom, s);
}

FM_INLINE void add_multiple(fm_vector y, fm_vector x, int64_t n, fm_scalar weight, bool conjugates,
                            int parts) {
    const sweep_shape s = {parts, 1, .adds = true};
    sweeper w = {{x}, .y = y, .conjugates_y = conjugates, .weights = {number_of(weight)}};
    if (is_dense(x, parts) && is_dense(y, parts))
        sweep_in_whole_lines(&w, 0, n, s);
    else
        sweep_strided(&w, n, s);
}

FM_INLINE fm_scalar dot(fm_vector x, fm_vector y, int64_t n, bool conjugates, int parts) {
    const sweep_shape s = {parts, 1, .dots = true};
    sweeper w = {{x}, .x = y, .conjugates_x = conjugates};
    if (is_dense(x, parts) && is_dense(y, parts))
        sweep_dense(&w, 0, n, s);
    else
        sweep_strided(&w, n, s);
    return (fm_scalar){w.dots[0].re, w.dots[0].im};
}

#endif
