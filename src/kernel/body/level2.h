/* The passes of kernel/columns.h. Each goes through its matrix a group of columns at a time. A
 * sweep takes the group's rectangle, and scalar code the small triangle beside it, if there is one.
 */
#ifndef FM_KERNEL_BODY_LEVEL2_H
#define FM_KERNEL_BODY_LEVEL2_H

#include "kernel/body/repeat.h"
#include "kernel/body/sweep.h"

extern const fm_loops JOIN(KERNEL, loops)[2];

FM_INLINE fm_vector column_of(const fm_columns *a, int64_t j, int parts) {
    return (fm_vector){a->origin + j * a->ld + a->curve * (j * (j - 1) >> 1),
                       (ptrdiff_t)parts * ELEM};
}

/* The stored rows of column j are those from its top up to its bottom, which is past the last. */
FM_INLINE int64_t top_of(const fm_columns *a, int64_t j) {
    return fm_max(j - a->above, 0);
}

FM_INLINE int64_t bottom_of(const fm_columns *a, int64_t j) {
    return fm_min(j + a->below + 1, a->rows);
}

FM_INLINE void take_columns(sweeper *w, const fm_columns *a, int64_t j, sweep_shape s) {
    w->columns[0] = column_of(a, j, s.parts);
    FM_UNROLL for (int c = 0; c < s.count * (s.count > 1); c++) {
        w->columns[c] = (fm_vector){a->origin + (j + c) * a->ld, w->columns[0].step};
    }
}

/* A lone column goes to the loops of level 1, which take any strides. */
FM_INLINE void sweep(sweeper *w, int64_t top, int64_t bottom, sweep_shape s) {
    if (s.count > 1) {
        sweep_dense(w, top, bottom, s);
        return;
    }
    const fm_loops *loops = &JOIN(KERNEL, loops)[s.parts - 1];
    const fm_vector column = fm_vector_from(w->columns[0], top);
    w->dots[0] = (number){0, 0};
    if (s.dots && top < bottom)
        w->dots[0] =
            number_of(loops->dot(column, fm_vector_from(w->x, top), bottom - top, w->conjugates_x));
    if (s.adds && top < bottom)
        loops->add_multiple(fm_vector_from(w->y, top), column, bottom - top,
                            (fm_scalar){w->weights[0].re, w->weights[0].im}, w->conjugates_y);
}

FM_INLINE void weigh_columns(sweeper *w, const fm_matrix_vector *job, int64_t j, sweep_shape s) {
    FM_UNROLL for (int c = 0; c < s.count; c++) {
        w->weights[c] =
            times(number_of(job->alpha), get(fm_vector_at(job->x, j + c), s.parts), s.parts);
    }
}

FM_INLINE void add_group(const fm_matrix_vector *job, int64_t j, int64_t first, int64_t end,
                         sweep_shape s) {
    sweeper w = {.y = job->y, .conjugates_y = job->conjugates};
    take_columns(&w, &job->a, j, s);
    weigh_columns(&w, job, j, s);
    sweep(&w, fm_max(top_of(&job->a, j), first), fm_min(bottom_of(&job->a, j), end), s);
}

FM_INLINE void add_columns(const fm_matrix_vector *given, int64_t first, int64_t end, int parts) {
    const fm_matrix_vector job = *given;
    const int64_t grouped = job.a.is_full && is_dense(job.y, parts) ? job.a.cols : 0;
    int64_t j = 0;
    for (; j + GROUP <= grouped; j += GROUP)
        add_group(&job, j, first, end,
                  (sweep_shape){parts, GROUP, .adds = true, .prefetches = true});
    if (j + 2 <= grouped)
        add_group(&job, j, first, end, (sweep_shape){parts, 2, .adds = true}), j += 2;
    for (; j < job.a.cols; j++)
        add_group(&job, j, first, end, (sweep_shape){parts, 1, .adds = true});
}

FM_INLINE void add_group_of_dots(const fm_matrix_vector *job, int64_t j, sweep_shape s) {
    sweeper w = {.x = job->x, .conjugates_x = job->conjugates};
    take_columns(&w, &job->a, j, s);
    sweep(&w, top_of(&job->a, j), bottom_of(&job->a, j), s);
    FM_UNROLL for (int c = 0; c < s.count; c++) {
        char *y = fm_vector_at(job->y, j + c);
        put(y, add_product(get(y, s.parts), number_of(job->alpha), w.dots[c], s.parts), s.parts);
    }
}

FM_INLINE void add_dots(const fm_matrix_vector *given, int64_t j, int64_t end, int parts) {
    const fm_matrix_vector job = *given;
    const int64_t grouped = job.a.is_full && is_dense(job.x, parts) ? end : 0;
    for (; j + GROUP <= grouped; j += GROUP)
        add_group_of_dots(&job, j, (sweep_shape){parts, GROUP, .dots = true, .prefetches = true});
    for (; j < end; j++)
        add_group_of_dots(&job, j, (sweep_shape){parts, 1, .dots = true});
}

/* Element (j + row, j + col), for a sweep whose columns start at j. */
FM_INLINE number in_corner(const sweeper *w, int64_t j, int row, int col, bool conjugates,
                           int parts) {
    return conjugate_if(conjugates, get(fm_vector_at(w->columns[col], j + row), parts));
}

/* Each stored element is used twice: for its own row of y, and for the row of its mirror image. */
FM_INLINE void add_symmetric_group(const fm_matrix_vector *job, int64_t j, sweep_shape s) {
    const int parts = s.parts;
    sweeper w = {.x = job->x, .y = job->y, job->conjugates, !job->conjugates};
    take_columns(&w, &job->a, j, s);
    weigh_columns(&w, job, j, s);
    sweep(&w, job->is_lower ? j + s.count : top_of(&job->a, j),
          job->is_lower ? bottom_of(&job->a, j) : j, s);
    number sums[GROUP];
    FM_UNROLL for (int c = 0; c < s.count; c++) {
        const elem diagonal = in_corner(&w, j, c, c, false, 1).re;
        sums[c] = (number){diagonal * w.weights[c].re, diagonal * w.weights[c].im};
        FM_UNROLL for (int left = 0; left < c; left++) {
            const number a = job->is_lower ? in_corner(&w, j, c, left, job->conjugates, parts)
                                           : in_corner(&w, j, left, c, !job->conjugates, parts);
            sums[c] = add_product(sums[c], w.weights[left], a, parts);
            sums[left] = add_product(sums[left], w.weights[c], conjugate_if(true, a), parts);
        }
    }
    FM_UNROLL for (int c = 0; c < s.count; c++) {
        char *y = fm_vector_at(job->y, j + c);
        put(y, plus(get(y, parts), add_product(sums[c], number_of(job->alpha), w.dots[c], parts)),
            parts);
    }
}

FM_INLINE void add_symmetric(const fm_matrix_vector *given, int64_t j, int64_t end, int parts) {
    const fm_matrix_vector job = *given;
    const bool has_groups = job.a.is_full && is_dense(job.x, parts) && is_dense(job.y, parts);
    /* The columns that do not fill a group are the shortest ones. */
    const int64_t grouped = has_groups ? (end - j) & -GROUP : 0;
    const int64_t first_grouped = job.is_lower ? j : end - grouped;
    while (j < end) {
        if (j >= first_grouped && j < first_grouped + grouped)
            add_symmetric_group(&job, j, (sweep_shape){parts, GROUP, true, true, true}), j += GROUP;
        else
            add_symmetric_group(&job, j++, (sweep_shape){parts, 1, true, true, false});
    }
}

/* Works on the elements of x from j on that match the sweep's columns, in the order of a solve, in
 * which each depends on those before it. For a transpose it takes the sweep's dot products;
 * otherwise it gives the sweep its weights. */
FM_INLINE void run_corner(const fm_triangular_vector *job, sweeper *w, int64_t j, bool ascends,
                          sweep_shape s) {
    const int parts = s.parts;
    number inputs[GROUP];
    FM_UNROLL for (int step = 0; step < s.count; step++) {
        const int c = ascends ? step : s.count - 1 - step;
        const number old = get(fm_vector_at(w->x, j + c), parts);
        number sum = s.dots ? w->dots[c] : (number){0, 0};
        if (job->solves) sum = plus(sum, negated(old));
        FM_UNROLL for (int before = 0; before < step; before++) {
            const int other = ascends ? before : s.count - 1 - before;
            const number t =
                in_corner(w, j, s.dots ? other : c, s.dots ? c : other, job->conjugates, parts);
            sum = add_product(sum, t, inputs[before], parts);
        }
        number x = job->solves ? plus((number){0, 0}, negated(sum)) : old;
        if (!job->is_unit) {
            const number diagonal = in_corner(w, j, c, c, job->conjugates, parts);
            x = job->solves ? divided(x, diagonal, parts) : times(x, diagonal, parts);
        }
        put(fm_vector_at(w->y, j + c), job->solves ? x : plus(x, sum), parts);
        inputs[step] = job->solves ? x : old;
        w->weights[c] = job->solves ? negated(x) : old;
    }
}

/* Gives the elements [first, end) of y all that they take from the columns that start at j. */
FM_INLINE void run_triangular_group(const fm_triangular_vector *job, int64_t j, int64_t first,
                                    int64_t end, sweep_shape s) {
    const int64_t top = job->is_lower ? j + s.count : top_of(&job->t, j);
    const int64_t bottom = job->is_lower ? bottom_of(&job->t, j) : j;
    sweeper w = {.x = job->x, .y = job->y, job->conjugates, job->conjugates};
    take_columns(&w, &job->t, j, s);
    if (s.dots) sweep(&w, top, bottom, s);
    if (s.adds && (j < first || j >= end)) {
        FM_UNROLL for (int c = 0; c < s.count; c++) w.weights[c] =
            get(fm_vector_at(w.x, j + c), s.parts);
    } else if (s.count == 1 || job->is_lower != s.dots) {
        run_corner(job, &w, j, true, s);
    } else {
        run_corner(job, &w, j, false, s);
    }
    if (s.adds) sweep(&w, fm_max(top, first), fm_min(bottom, end), s);
}

FM_INLINE void run_triangular_groups(const fm_triangular_vector *job, int64_t first, int64_t end,
                                     int parts, bool transposes) {
    const sweep_shape group = {parts, GROUP, !transposes, transposes, true};
    const sweep_shape lone = {parts, 1, !transposes, transposes, false};
    /* A product goes the other way from a solve, so that it reads each element before it changes.
     */
    const bool ascends = (job->is_lower != transposes) == job->solves;
    const int64_t n = job->t.cols,
                  grouped = job->t.is_full && is_dense(job->y, parts) ? n & -GROUP : 0;
    const int64_t first_grouped = job->is_lower ? 0 : n - grouped;
    const int64_t left = transposes || !job->is_lower ? first : 0;
    const int64_t right = transposes || job->is_lower ? end : n;
    for (int64_t done = 0; done < right - left;) {
        const int64_t j = ascends ? left + done : right - 1 - done;
        const bool is_group = j >= first_grouped && j < first_grouped + grouped;
        if (is_group)
            run_triangular_group(job, ascends ? j : j + 1 - GROUP, first, end, group);
        else
            run_triangular_group(job, j, first, end, lone);
        done += is_group ? GROUP : 1;
    }
}

FM_INLINE void run_triangular_vector(const fm_triangular_vector *given, int64_t first, int64_t end,
                                     int parts) {
    const fm_triangular_vector job = *given;
    if (job.transposes)
        run_triangular_groups(&job, first, end, parts, true);
    else
        run_triangular_groups(&job, first, end, parts, false);
}

/* Here the sweep's columns are the vectors `down`, and its y is a column of A. As in Netlib's BLAS,
 * a column whose weights are 0 is left alone. */
FM_INLINE void update_columns_of_rank(const fm_rank_update *job, int64_t j, int64_t end,
                                      bool is_strided, sweep_shape s) {
    for (; j < end; j++) {
        const int64_t top = top_of(&job->a, j), bottom = bottom_of(&job->a, j);
        sweeper w = {.y = column_of(&job->a, j, s.parts), .conjugates_y = job->conjugates_down};
        bool is_zero = true;
        FM_UNROLL for (int c = 0; c < s.count; c++) {
            const number across = get(fm_vector_at(job->terms[c].across, j), s.parts);
            is_zero &= across.re == 0 && across.im == 0;
            w.columns[c] = job->terms[c].down;
            w.weights[c] = times(number_of(job->terms[c].alpha),
                                 conjugate_if(job->conjugates_across, across), s.parts);
        }
        if (!is_zero && is_strided) sweep(&w, top, bottom, s);
        if (!is_zero && !is_strided) sweep_in_whole_lines(&w, top, bottom, s);
        if (s.parts == 2 && job->is_hermitian) ((elem *)fm_vector_at(w.y, j))[1] = 0;
    }
}

FM_INLINE void update_columns(const fm_rank_update *given, int64_t first, int64_t end, int parts) {
    fm_rank_update job = *given;
    const sweep_shape one = {parts, 1, .adds = true}, two = {parts, 2, .adds = true};
    if (!is_dense(job.terms[0].down, parts) || !is_dense(job.terms[job.rank - 1].down, parts)) {
        for (int term = 0; term < given->rank; term++) {
            job.terms[0] = given->terms[term];
            update_columns_of_rank(&job, first, end, true, one);
        }
    } else if (job.rank == 1) {
        update_columns_of_rank(&job, first, end, false, one);
    } else {
        update_columns_of_rank(&job, first, end, false, two);
    }
}

#endif
