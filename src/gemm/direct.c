#include "gemm/direct.h"

#include "gemm/gemv.h"
#include "gemm/pack.h"
#include "gemm/shallow.h"
#include "gemm/workspace.h"

#include <stdalign.h>

enum { SURELY_IN_L1 = 16 << 10, CROWDED_SPAN = 256 << 10 };

/* Strip by strip, so that C is written in order. Returns the columns that it covered. */
static int64_t cover_by_rows(const fm_tiling *t, const fm_product *p) {
    const int whole = (int)p->n & -t->nr;
    const char *a = p->a.data;
    char *c = p->c.data;
    for (int64_t left = p->m, rows = 0; left; left -= rows) {
        a += rows * p->a.row, c += rows * p->c.row;
        rows = fm_next_rows(left, t->mr);
        t->full[rows - 1](p, a, p->b.data, c, whole, NULL);
    }
    return whole;
}

void fm_cover(const fm_tiling *t, const fm_product *p, bool b_is_packed) {
    /* With two vectors a row, shallow tiles gain only on a C that is too large to come here. */
    if (fm_is_shallow(t, p) && t->nr >> t->width_shift > 2) {
        fm_cover_shallow(t, p, p->m * p->n * fm_size_of(p->c.type) > 2 * (int64_t)SURELY_IN_L1);
        return;
    }
    int64_t j = fm_run_wide_tiles(t, p, b_is_packed);
    if (!j && t->runs_strips && p->n >= 2 * (int64_t)t->nr &&
        (p->m <= t->mr || p->k * p->n * fm_size_of(p->b.type) <= SURELY_IN_L1))
        j = cover_by_rows(t, p);
    for (; j < p->n; j += t->nr)
        fm_run_panel(t, p, 0, p->m, j);
}

FM_INLINE void cover(const fm_tiling *t, const fm_product *p, fm_meter *meter) {
    const int64_t start = fm_start(meter);
    fm_cover(t, p, false);
    if (FM_UNLIKELY(meter)) fm_add_flat(meter, start, p);
}

FM_INLINE void copy(const fm_vector_unit *unit, const fm_operand *to, const fm_operand *from,
                    int64_t rows, int64_t cols, fm_meter *meter, fulmen_part part) {
    const int64_t start = fm_start(meter);
    unit->copy(to, from, rows, cols);
    fm_stop_copy(meter, part, start, from, rows, cols);
}

/* For a B that the tiles cannot read as it is. */
FM_NOINLINE static void pack_and_cover(const fm_kernel *kernel, const fm_product *p, bool uses_dot,
                                       fm_meter *meter) {
    alignas(FM_CACHE_LINE) char buffer[FM_DIRECT_BUFFER];
    const fm_vector_unit *unit = kernel->unit;
    const ptrdiff_t size = fm_size_of(unit->type);
    const ptrdiff_t run = fm_align(uses_dot ? p->k : p->n, unit->lanes) * size;
    fm_product packed = *p;
    packed.b = (fm_operand){buffer, uses_dot ? size : run, uses_dot ? run : size, unit->type};
    copy(unit, &packed.b, &p->b, p->k, p->n, meter, FULMEN_PART_PACK_B);
    cover((uses_dot ? kernel->dot : kernel->outer)[unit->type], &packed, meter);
}

/* Columns of C as rows of its transpose, where A has dense columns. Outer tiles sum the same. */
FM_NOINLINE static void cover_transposed(const fm_kernel *kernel, const fm_tiling *t,
                                         const fm_product *p, fm_meter *meter) {
    enum { RUN = 1024 + FM_CACHE_LINE, MOST_COLUMNS = 16 };
    alignas(FM_CACHE_LINE) char buffer[MOST_COLUMNS][RUN];
    const fm_vector_unit *unit = kernel->unit;
    const ptrdiff_t size = fm_size_of(unit->type);
    const fm_product whole = fm_swapped(p);
    fm_product part = whole;
    part.c = (fm_operand){buffer[0], RUN, size, unit->type};
    for (int64_t i = 0; i < whole.m; i += part.m) {
        part.m = fm_next_rows(whole.m - i, MOST_COLUMNS);
        part.a.data = fm_element(&whole.a, i, 0);
        for (int64_t j = 0; j < whole.n; j += part.n) {
            const fm_operand c = fm_from(&whole.c, i, j);
            part.n = fm_min(whole.n - j, size == 4 ? 256 : 128);
            part.b.data = fm_element(&whole.b, 0, j);
            if (p->beta != 0) copy(unit, &part.c, &c, part.m, part.n, meter, FULMEN_PART_COPY_C);
            cover(t, &part, meter);
            copy(unit, &c, &part.c, part.m, part.n, meter, FULMEN_PART_COPY_C);
        }
    }
}

/* None of the columns, those of the last vector, or all. */
static int64_t columns_to_transpose(const fm_kernel *kernel, const fm_product *p) {
    if (!fm_fits_outer(kernel, p, p->n)) return p->n;
    const int shift = fm_main_tiling(kernel)->width_shift;
    const int64_t rest = p->n & (kernel->unit->lanes - 1);
    const bool is_worth_weighing = p->m >= 6 && p->m * p->k >= 256 && (rest || !fm_is_b_ready(p));
    if (!is_worth_weighing) return 0;
    const int64_t of_all = fm_gain_of_transposing(shift, p, p->n);
    const int64_t of_rest = rest && rest < p->n ? fm_gain_of_transposing(shift, p, rest) : 0;
    return of_all > fm_max(of_rest, 0) ? p->n : of_rest > 0 ? rest : 0;
}

FM_INLINE void run_outer(const fm_kernel *kernel, const fm_product *p, fm_meter *meter) {
    if (fm_is_b_ready(p))
        cover(kernel->outer[p->b.type], p, meter);
    else
        pack_and_cover(kernel, p, false, meter);
}

FM_NOINLINE static void run_peeled(const fm_kernel *kernel, const fm_product *p, int64_t peeled,
                                   bool uses_dot, fm_meter *meter) {
    fm_product part = *p;
    part.n -= peeled;
    if (part.n) run_outer(kernel, &part, meter);
    part.b = fm_from(&p->b, 0, part.n), part.c = fm_from(&p->c, 0, part.n);
    part.n = peeled;
    if (!uses_dot)
        cover_transposed(kernel, fm_main_tiling(kernel), &part, meter);
    else if (part.b.type == part.c.type && fm_has_dense_cols(&part.b, part.k))
        cover(kernel->dot[part.b.type], &part, meter);
    else
        pack_and_cover(kernel, &part, true, meter);
}

/* Outer tiles, and for the last few columns whatever suits them. */
FM_INLINE void run_by_columns(const fm_kernel *kernel, const fm_product *p, fm_route route,
                              fm_meter *meter) {
    const bool uses_dot = route == FM_DIRECT_LAST_DOTS;
    const int64_t peeled = uses_dot              ? p->n & (kernel->unit->lanes - 1)
                           : fm_can_transpose(p) ? columns_to_transpose(kernel, p)
                                                 : 0;
    if (peeled)
        run_peeled(kernel, p, peeled, uses_dot, meter);
    else
        run_outer(kernel, p, meter);
}

FM_NOINLINE static void run_row(const fm_kernel *kernel, const fm_product *p, fm_meter *meter) {
    const int64_t start = fm_start(meter);
    fm_run_row_loop(fm_blas_unit_of(kernel), fm_choose_row_loop(kernel->unit, p), p);
    if (meter) fm_add_flat(meter, start, p);
}

/* Whether x has short dense rows that are so far apart, by a power of two, that k of them overfill
 * a few sets of the caches. */
FM_INLINE bool is_crowded(const fm_operand *x, int64_t k, int64_t cols, ptrdiff_t least_period) {
    const ptrdiff_t period = fm_min(x->row & -x->row, FM_L1_WAY), size = fm_size_of(x->type);
    return period >= least_period && period * k >= CROWDED_SPAN && period >= 4 * cols * size &&
           x->col == size;
}

/* Runs p from a dense copy of B, and of A too if that is transposed. Returns whether it did. */
FM_NOINLINE static bool run_uncrowded(const fm_kernel *kernel, const fm_product *p, fm_route route,
                                      fm_meter *meter) {
    const fm_operand a = fm_transposed(&p->a);
    if (p->m <= 2 * (int64_t)fm_main_tiling(kernel)->mr || p->b.type != p->c.type ||
        !is_crowded(&p->b, p->k, p->n, FM_L1_WAY / 4))
        return false;
    const bool copies_a =
        p->n > 2 * (int64_t)kernel->unit->lanes && is_crowded(&a, p->k, p->m, FM_L1_WAY);
    fm_product dense = *p;
    fm_operand a_copy = fm_rows_layout(NULL, p->c.type, p->m);
    dense.b = fm_rows_layout(NULL, p->c.type, p->n);
    dense.b.data = fm_take_workspace(p->k * (dense.b.row + (copies_a ? a_copy.row : 0)));
    if (!dense.b.data) return false;
    copy(kernel->unit, &dense.b, &p->b, p->k, p->n, meter, FULMEN_PART_PACK_B);
    if (copies_a) {
        a_copy.data = dense.b.data + p->k * dense.b.row;
        copy(kernel->unit, &a_copy, &a, p->k, p->m, meter, FULMEN_PART_PACK_A);
        dense.a = fm_transposed(&a_copy);
    }
    run_by_columns(kernel, &dense, route, meter);
    fm_return_workspace(dense.b.data);
    return true;
}

void fm_run_direct(const fm_kernel *kernel, const fm_product *p, fm_route route, fm_meter *meter) {
    if (route == FM_DIRECT_ROW)
        run_row(kernel, p, meter);
    else if (route == FM_DIRECT_PAIRED_COLUMNS)
        cover_transposed(kernel, kernel->paired, p, meter);
    else if (route == FM_DIRECT_DOT || route == FM_DIRECT_PAIRED)
        cover(route == FM_DIRECT_DOT ? kernel->dot[p->b.type] : kernel->paired, p, meter);
    else if (FM_LIKELY(p->b.row % (FM_L1_WAY / 4)) || !run_uncrowded(kernel, p, route, meter))
        run_by_columns(kernel, p, route, meter);
}

bool fm_try_direct(const fm_kernel *kernel, const fm_product *p, int threads) {
    fm_product swapped;
    if (fm_is_direct_swapped(p)) swapped = fm_swapped(p), p = &swapped;
    const fm_route route = fm_direct_route(kernel, p);
    if (route == FM_NOT_DIRECT || (threads > 1 && !fm_runs_alone(p))) return false;
    fm_run_direct(kernel, p, route, NULL);
    return true;
}
