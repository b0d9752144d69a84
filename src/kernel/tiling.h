/* The contract of a register tile (BLIS's micro-kernel), and the tables that hold them. */
#ifndef FM_KERNEL_TILING_H
#define FM_KERNEL_TILING_H

#include "kernel/prefetch.h"
#include "kernel/product.h"

enum {
    FM_MAX_TILE_ROWS = 16,
    FM_MAX_TILE_WIDTHS = 4,
    FM_MAX_WIDE_ROWS = 3,
    FM_MAX_SHALLOW_STEPS = 6,
    FM_PAIRED_SUMS = 4,
    FM_NARROW_VECTORS = 4
};

/* One core draws half as much again from memory, and more from L3 too, if it follows several
 * streams that lie far apart. So what reads a large B only once cuts it into bands, and takes from
 * each in turn. A smaller B is likely in L2. */
enum { FM_BANDS = 4, FM_BANDED_BYTES = 256 << 10 };

/* How a tile orders the products that it adds. Each form has its own bits. */
typedef enum fm_tile_form {
    FM_OUTER,  /* one by one along k: each step multiplies a column of A by a row of B */
    FM_PAIRED, /* the even and the odd steps apart, for a C of up to FM_PAIRED_SUMS vectors */
    FM_DOT,    /* vectors run along k, and each lane keeps a partial sum */
    /* The rest are for one row, as in gemv, and take any stride in C. */
    FM_SHORT_DOTS,
    FM_LONG_DOTS,
    FM_NARROW_SUMS, /* a weighted sum of B's rows, of up to FM_NARROW_VECTORS each */
    FM_WIDE_SUMS,   /* the same for longer rows, which it adds one by one */
    FM_BANDED_SUMS, /* and for a large B; see FM_BANDS */
    FM_FORMS
} fm_tile_form;

FM_INLINE bool fm_is_row_form(fm_tile_form form) {
    return form >= FM_SHORT_DOTS;
}

FM_INLINE bool fm_runs_along_k(fm_tile_form form) {
    return form >= FM_DOT && form <= FM_LONG_DOTS;
}

/* Sets one register tile of C to alpha·A·B + beta·C, over all p->k ≥ 0 steps. It takes strides
 * from p, and its corners from a, b and c. C has dense rows. `prefetch` may be NULL.
 *
 * It touches no element outside the tile, and does not read C if beta is 0. A lane beyond the
 * tile's edge raises no floating-point flag. An element's bits depend on its row of A, its column
 * of B, alpha, beta and its old value, and never on which tile of a tiling computes it, or where in
 * the tile it lies. */
typedef void fm_tile_fn(const fm_product *p, const char *a, const char *b, char *c, int cols,
                        fm_prefetch *prefetch);

/* The same for all the tiles that read the panel of B at column j, with the zero points and scales
 * of `e`. */
typedef void fm_fused_fn(const fm_product *p, const fm_epilogue *e, int64_t j, int cols);

/* The same for a whole product of one row. */
typedef void fm_row_fn(const fm_product *p);

/* A tile's corners. */
typedef struct fm_shallow_place {
    const char *a, *b;
    char *c;
    ptrdiff_t ahead; /* it prefetches this far beyond each vector of C */
} fm_shallow_place;

/* An outer tile of any height, and up to nr wide, that holds B in its registers. */
typedef void fm_shallow_fn(const fm_product *p, const fm_shallow_place *at, int64_t rows, int cols);

/* The tiles of one form, for B of one type, that together cover any block of C. Tables are indexed
 * by rows - 1, and `ragged` first by the width: (cols - 1) >> width_shift. A row form has only
 * `row`, and threads cut its row at multiples of nr. */
typedef struct fm_tiling {
    int mr, nr;
    int width_shift;
    int piece_shift; /* its tiles prefetch pieces of 2^piece_shift bytes */
    fulmen_type b_type;
    bool runs_strips;                    /* `full` takes any multiple of nr columns */
    uint8_t tallest[FM_MAX_TILE_WIDTHS]; /* by width */
    fm_tile_fn *ragged[FM_MAX_TILE_WIDTHS][FM_MAX_TILE_ROWS];
    fm_tile_fn *full[FM_MAX_TILE_ROWS];
    fm_fused_fn *fused; /* or NULL; stands in for both tables, in a kernel that holds A */

    /* The rest are optional, and only faster ways to the same bits. */
    fm_tile_fn *packing; /* mr × nr, and packs the panel of B that it reads */
    fm_row_fn *row;
    int row_cols;          /* the fewest columns for `row` */
    bool row_reads_panels; /* `row` is for a packed B, and not for a plain one */
    uint8_t wide_panels[FM_MAX_WIDE_ROWS];
    fm_tile_fn *wide[FM_MAX_WIDE_ROWS]; /* so many panels at once, to keep few rows busy */
    fm_shallow_fn *shallow[FM_MAX_SHALLOW_STEPS]; /* by k - 1 */
    int shallow_steps, shallow_cols;              /* the most steps and the fewest columns */
} fm_tiling;

/* Rows of A that are a multiple of 2 KiB apart crowd into one or two sets of L1. */
FM_INLINE int fm_tallest_tile(const fm_tiling *t, const fm_product *p, int cols) {
    int tallest = t->tallest[(cols - 1) >> t->width_shift];
    return tallest > 8 && p->a.row % 2048 == 0 ? 8 : tallest;
}

/* The last two tiles share their rows evenly, since a very short one waits on FMA latency. */
FM_INLINE int fm_next_rows(int64_t left, int tallest) {
    if (left <= tallest) return (int)left;
    return left < 2 * (int64_t)tallest ? (int)(left + 1) / 2 : tallest;
}

FM_INLINE bool fm_runs_as_row(const fm_tiling *t, const fm_product *p) {
    return p->m == 1 && t->row && p->n >= t->row_cols && (p->b.panel != 0) == t->row_reads_panels;
}

/* Whether p has the rows and columns to repay shallow tiles, and few enough steps. */
FM_INLINE bool fm_is_shallow(const fm_tiling *t, const fm_product *p) {
    return p->k <= t->shallow_steps && p->k > 0 && p->m > 2 * (int64_t)t->mr &&
           p->n >= t->shallow_cols;
}

#endif
