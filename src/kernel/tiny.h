/* Tiny products, whose time is mostly the instructions around the arithmetic. One lookup leads from
 * an entry point to a tile that takes all its arguments in registers. */
#ifndef FM_KERNEL_TINY_H
#define FM_KERNEL_TINY_H

#include "kernel/product.h"

#include <stdatomic.h>

enum {
    FM_TINY_SIDE = 32,
    FM_TINY_ROWS = 16,
    FM_TINY_WIDTHS = 6,
    FM_TINY_STRIDE = 1 << 24 /* in elements; strides are below it, and not negative */
};

/* Two strides in bytes, and m, n and k. */
typedef uint64_t fm_strides;
typedef uint32_t fm_sides;

FM_INLINE fm_strides fm_strides_of(uint32_t first, uint32_t second, fulmen_type type) {
    return (first | (uint64_t)second << 32) * (uint64_t)fm_size_of(type);
}

FM_INLINE ptrdiff_t fm_first(fm_strides x) {
    return (uint32_t)x;
}

FM_INLINE ptrdiff_t fm_second(fm_strides x) {
    return (ptrdiff_t)(x >> 32);
}

FM_INLINE fm_sides fm_sides_of(uint32_t m, uint32_t n, uint32_t k) {
    return n | m << 8 | k << 16;
}

FM_INLINE int fm_side_m(fm_sides x) {
    return (uint8_t)(x >> 8);
}

FM_INLINE int fm_side_n(fm_sides x) {
    return (uint8_t)x;
}

FM_INLINE int fm_side_k(fm_sides x) {
    return (int)(x >> 16);
}

/* C = A·B + beta·C, with the bits of the kernel's outer tiles. `of_a` has the strides of A's rows
 * and columns, and `of_b_and_c` those of the dense rows (or columns) of B and dense rows of C.
 * It returns FULMEN_OK, so that an entry point can end by jumping to it. */
typedef fulmen_status fm_tiny_fn(const char *a, const char *b, char *c, fm_strides of_a,
                                 fm_strides of_b_and_c, fm_sides sides, double beta);

/* The tiles for up to `cols` columns, and for more than the width before it has. Each covers
 * all m rows, if fm_next_rows gives its own height for the first of them. */
typedef struct fm_tiny_width {
    int rows, cols;
    fm_tiny_fn *tiles[FM_TINY_ROWS]; /* by rows - 1 */
} fm_tiny_width;

/* A kernel's tiny tiles for one size of vector. */
typedef struct fm_tiny_tiles {
    fm_tiny_width widths[FM_TINY_WIDTHS]; /* from the narrowest; those left over are zero */
    fm_tiny_fn *turning;                  /* any sizes, for a B with dense columns */
} fm_tiny_tiles;

/* By type, whether B has dense columns instead of rows, n - 1 and m - 1. An entry is NULL until
 * the defaults are known, and where the default kernel has no tiny tiles. */
typedef fm_tiny_fn *_Atomic fm_tiny_table[FULMEN_F64 + 1][2][FM_TINY_SIDE][FM_TINY_SIDE];
FULMEN_API extern fm_tiny_table fulmen_private_tiny;

/* Fills the table for the kernel's type. */
struct fm_kernel;
void fm_install_tiny(const struct fm_kernel *kernel);

FM_INLINE fm_tiny_fn *fm_tiny_entry(fulmen_type type, bool turns_b, uint32_t m, uint32_t n) {
    return atomic_load_explicit(&fulmen_private_tiny[type][turns_b][(size_t)n - 1][(size_t)m - 1],
                                memory_order_acquire);
}

/* A tile of the table with all its arguments but the pointers. */
typedef struct fm_tiny_call {
    fm_tiny_fn *tile;
    fm_strides of_a, of_b_and_c;
    double beta;
    fm_sides sides;
    bool is_swapped; /* it computes Cᵀ = Bᵀ·Aᵀ */
} fm_tiny_call;

/* Returns whether the table has a tile for p, and only then fills in *call. */
bool fm_find_tiny(const fm_product *p, fm_tiny_call *call);

FM_INLINE fulmen_status fm_run_tiny(const fm_tiny_call *t, const char *a, const char *b, char *c) {
    return t->tile(t->is_swapped ? b : a, t->is_swapped ? a : b, c, t->of_a, t->of_b_and_c,
                   t->sides, t->beta);
}

/* The one exception to outer tiles. One row or column of dot products has the bits of
 * FM_SHORT_DOTS, since each of its few sums would wait for every step of k. */
FM_INLINE bool fm_tiny_takes_dots(const fm_product *p) {
    const ptrdiff_t size = fm_size_of(p->c.type);
    if (p->k < 8 || p->a.col != size || p->b.row != size) return false;
    return p->m == 1 ? p->n == 1 || p->b.col != size : p->n == 1 && p->a.row != size;
}

FM_INLINE bool fm_is_tiny(uint64_t m, uint64_t n, uint64_t k) {
    return ((m - 1) | (n - 1) | (k - 1)) < FM_TINY_SIDE;
}

#endif
