/* The one cost function: what a product costs on one core, in the ticks of kernel/tuning.h, if its
 * operands are near. It chooses the tiles, the threads and the back end. Small calls ask it too, so
 * it takes only nanoseconds. */
#ifndef FM_PLAN_TICKS_H
#define FM_PLAN_TICKS_H

#include "kernel/kernel.h"
#include "plan/triangle.h"

/* Sizes of operands. They are constants, because the bits must not depend on the caches. */
enum {
    FM_L1_BYTES = 32 << 10,
    FM_NEAR_ELEMENTS = 1 << 17, /* up to this size, an operand is taken to be in L2 */
    FM_FAR_ELEMENTS = 1 << 21   /* and beyond this, in memory */
};

FM_INLINE int64_t fm_vectors_in(const fm_kernel *kernel, int64_t count) {
    return ((count - 1) >> kernel->unit->lanes_shift) + 1;
}

/* To copy x into dense rows of the kernel's type, or back. */
FM_INLINE int64_t fm_copy_ticks(const fm_kernel *kernel, const fm_operand *x, int64_t rows,
                                int64_t cols) {
    const fm_prices *price = &kernel->tuning->ticks;
    const int64_t vectors = fm_vectors_in(kernel, cols);
    if (fm_is_quantized(x->type)) return price->pass + price->decode * rows * cols;
    if (fm_has_dense_rows(x, cols)) return price->pass + price->convert * rows * vectors;
    if (!fm_has_dense_cols(x, rows) || rows == 1 || cols <= kernel->unit->lanes / 8)
        return price->pass + price->gather * rows * cols;
    const int64_t far = rows * cols > FM_NEAR_ELEMENTS ? 2 : 1;
    return price->pass + price->transpose * far * fm_align(rows, kernel->unit->lanes) * vectors;
}

/* To pack p's B for tiles of this form. */
FM_INLINE int64_t fm_packing_ticks(const fm_kernel *kernel, fm_tile_form form,
                                   const fm_product *p) {
    const fm_operand turned = fm_transposed(&p->b);
    return fm_runs_along_k(form) ? fm_copy_ticks(kernel, &turned, p->n, p->k)
                                 : fm_copy_ticks(kernel, &p->b, p->k, p->n);
}

/* Tiles whose lanes are columns. An idle lane costs as much as one that works, and too few sums
 * each wait for their last multiply-add. */
FM_INLINE int64_t fm_outer_ticks(const fm_kernel *kernel, fm_tile_form form, int64_t m, int64_t n,
                                 int64_t k) {
    const fm_prices *price = &kernel->tuning->ticks;
    const int64_t vectors = fm_vectors_in(kernel, n), sums = m * vectors;
    const int64_t step = price->multiply_add * sums + (vectors == 1 ? price->lone_vector * m : 0);
    return k * fm_max(step, form == FM_OUTER ? price->latency : price->latency / 2) +
           price->store * sums;
}

/* Tiles whose lanes are steps of k, four columns wide. They load more for each multiply-add. */
FM_INLINE int64_t fm_dot_ticks(const fm_kernel *kernel, int64_t m, int64_t n, int64_t k) {
    const fm_prices *price = &kernel->tuning->ticks;
    const int64_t across = (n + 3) >> 2;
    const int64_t down = fm_ceil_div(m, kernel->tilings[FM_DOT][kernel->unit->type]->mr);
    const bool is_in_l1 = fm_min(m, n) * k * fm_size_of(kernel->unit->type) <= FM_L1_BYTES;
    const int64_t loads = (is_in_l1 ? price->near_load : price->far_load) * (m * across + n * down);
    const int64_t step =
        fm_max(fm_max(loads, price->dot_multiply_add * m * n), price->latency * down * across);
    const int64_t ticks = step * fm_vectors_in(kernel, k) + price->add_lanes * m * across;
    /* A large operand streams best as B: four columns at a time, each read to its end. */
    if (m <= n || m * k <= 2 * (int64_t)FM_NEAR_ELEMENTS) return ticks;
    return ticks + (n <= 8 ? ticks * 3 / 8 : is_in_l1 ? 0 : ticks / 8);
}

/* The tiles, and one copy of whatever they cannot use where it lies. m·n·k is at most
 * FM_MOST_PRICED_WORK. */
FM_INLINE int64_t fm_ticks(const fm_kernel *kernel, fm_tile_form form, const fm_product *p,
                           fm_half half) {
    const bool is_along_k = fm_runs_along_k(form);
    /* Beside the diagonal, half a tile's width is computed in vain. */
    const int64_t m =
        half ? fm_min((p->m + (is_along_k ? 8 : kernel->unit->lanes)) / 2, p->m) : p->m;
    int64_t ticks = is_along_k ? fm_dot_ticks(kernel, m, p->n, p->k)
                               : fm_outer_ticks(kernel, form, m, p->n, p->k);
    const bool is_a_scattered =
        !fm_has_dense_rows(&p->a, p->k) && !fm_is_row_form(form) &&
        ((p->m * p->k > FM_NEAR_ELEMENTS / 2 && p->k > kernel->tuning->followed_rows) ||
         !fm_has_dense_cols(&p->a, p->m));
    if (is_a_scattered || !fm_reads_a(kernel, form, p))
        ticks += fm_copy_ticks(kernel, &p->a, p->m, p->k);
    if (!fm_reads_b(kernel, form, p)) ticks += fm_packing_ticks(kernel, form, p);
    if (!fm_writes_c(form, p)) { /* out of a buffer and back in, for each block of k */
        const int64_t copies = 2 * (1 + (p->k >> 10)) - (p->beta == 0);
        ticks += fm_copy_ticks(kernel, &p->c, p->m, p->n) * copies * 5 / 4;
    }
    return ticks;
}

#define FM_MOST_PRICED_WORK 0x1p44

/* Halves the longest side of *p until its ticks cannot overflow. Returns by what factor its work
 * shrank. */
FM_INLINE double fm_shrink_for_pricing(fm_product *p) {
    double factor = 1;
    for (; (double)p->m * (double)p->n * (double)p->k > FM_MOST_PRICED_WORK; factor *= 2)
        *(p->m >= fm_max(p->n, p->k) ? &p->m : p->n >= p->k ? &p->n : &p->k) /= 2;
    return factor;
}

/* fm_ticks in cycles, for any sizes. */
FM_INLINE double fm_cycles(const fm_kernel *kernel, fm_tile_form form, fm_product p, fm_half half) {
    const double factor = fm_shrink_for_pricing(&p);
    return factor * (double)fm_ticks(kernel, form, &p, half) / FM_TICKS_PER_CYCLE;
}

#endif
