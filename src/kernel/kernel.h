/* The kernel contract, and the registry. */
#ifndef FM_KERNEL_KERNEL_H
#define FM_KERNEL_KERNEL_H

#include "format/interleaved.h"
#include "kernel/errand.h"
#include "kernel/ops.h"
#include "kernel/product.h"
#include "kernel/tiny.h"

enum {
    FM_MAX_TILE_ROWS = 16,
    FM_MAX_TILE_WIDTHS = 4,
    FM_MAX_WIDE_ROWS = 3,
    FM_MAX_SHALLOW_STEPS = 6,
    FM_STREAM_COLS = 2048,
    FM_PAIRED_SUMS = 4
};

/* One core draws half as much again from memory, and more from L3 too, if it follows several
 * streams that lie far apart. So what reads B only once cuts it into bands, and takes from each in
 * turn. */
enum { FM_BANDS = 4 };

/* Sets one register tile of C to alpha·A·B + beta·C, over all p->k ≥ 0 steps. It takes strides
 * from p, and its corners from a, b and c. A and C have the kernel's type, and C has dense rows.
 *
 * It touches no element outside the tile, and does not read C if beta is 0. An element's bits
 * depend on its row of A, its column of B, alpha, beta and its old value, and never on which tile
 * of a tiling computes it, or where in the tile it lies. */
typedef void fm_tile_fn(const fm_product *p, const char *a, const char *b, char *c, int cols,
                        fm_errand *errand);

/* A tile's corners. */
typedef struct fm_shallow_place {
    const char *a, *b;
    char *c;
    ptrdiff_t ahead; /* it prefetches this far beyond each vector of C */
} fm_shallow_place;

/* An outer tile of any height, and up to nr wide, that holds B in its registers. */
typedef void fm_shallow_fn(const fm_product *p, const fm_shallow_place *at, int64_t rows, int cols);

/* The tiles that together cover any block of C. Tables are indexed by rows - 1, and `ragged` first
 * by the width: (cols - 1) >> width_shift. */
typedef struct fm_tiling {
    int mr, nr;
    int width_shift;
    int shallow_steps, shallow_cols; /* the most steps and the fewest columns of a shallow tile */
    int piece_shift;                 /* its errands fetch pieces of 2^piece_shift bytes */
    bool runs_strips;
    bool runs_rows;                      /* full[0] takes any number of columns */
    uint8_t tallest[FM_MAX_TILE_WIDTHS]; /* by width */
    uint8_t wide_panels[FM_MAX_WIDE_ROWS];
    fm_tile_fn *ragged[FM_MAX_TILE_WIDTHS][FM_MAX_TILE_ROWS];
    fm_tile_fn *full[FM_MAX_TILE_ROWS]; /* nr columns; with runs_strips, any multiple of nr */
    fm_tile_fn *wide[FM_MAX_WIDE_ROWS]; /* optional: several panels, to keep few rows busy */
    fm_tile_fn *copying;                /* optional: mr × nr, and packs the panel that it reads */
    fm_tile_fn *streaming; /* optional: one row of up to FM_STREAM_COLS, from a plain B */
    fm_shallow_fn *shallow[FM_MAX_SHALLOW_STEPS]; /* optional; by k - 1 */
} fm_tiling;

/* Rows of A that are a multiple of 2 KiB apart crowd into one or two sets of L1. */
FM_INLINE int fm_tallest_tile(const fm_tiling *t, const fm_product *p, int cols) {
    int tallest = t->tallest[(cols - 1) >> t->width_shift];
    return tallest > 8 && p->a.row % 2048 == 0 ? 8 : tallest;
}

/* Whether p has the rows and columns to repay shallow tiles, and few enough steps. */
FM_INLINE bool fm_is_shallow(const fm_tiling *t, const fm_product *p) {
    return p->k <= t->shallow_steps && p->k > 0 && p->m > 2 * (int64_t)t->mr &&
           p->n >= t->shallow_cols;
}

/* Copies rows × cols elements, converting to the kernel's type. Any strides work; it is vectorised,
 * transposing if need be, where both sides have a unit stride. Every packer is built on it. */
typedef void fm_copy_fn(const fm_operand *to, const fm_operand *from, int64_t rows, int64_t cols);

/* Applies the epilogue to a block of C with dense rows. */
typedef void fm_finish_fn(const fm_operand *c, const fm_epilogue *e, int64_t rows, int64_t cols);

/* What the kernels of one instruction set and type share. */
typedef struct fm_vector_unit {
    fulmen_type type;
    unsigned features; /* the FM_CPU_ bits that it needs */
    int lanes;
    fm_copy_fn *copy;
    fm_finish_fn *finish;
    /* Runs `rounds` rounds of independent multiply-adds, and returns the flops done. */
    double (*burn)(int64_t rounds);
    const fm_ops *ops; /* for f32 only */
} fm_vector_unit;

/* Multiplies quantized B by A rounded to int8. An element's bits depend on neither the unit nor the
 * number of rows. */
typedef struct fm_int8_unit {
    const char *name;
    unsigned features;
    /* By the type of B, and NULL where there is none. They read panels of format/interleaved.h. */
    const fm_tiling *tilings[FM_TYPE_COUNT];
    /* Rounds `count` values, a multiple of 32, for the tiles of `b_type`. */
    void (*round)(fm_int8_block *to, const float *from, int64_t count, fulmen_type b_type);
} fm_int8_unit;

typedef struct fm_kernel {
    const char *name;
    const fm_vector_unit *unit;
    /* Both are indexed by the type of B, and NULL where B must be converted first.
     * Outer tiles need dense rows in B, and add the products of an element one by one along k.
     * Dot tiles need A and B dense along k, and keep a partial sum in each lane. */
    const fm_tiling *outer[FM_TYPE_COUNT], *dot[FM_TYPE_COUNT];
    /* Optional: outer tiles that sum even and odd steps apart, for a C of FM_PAIRED_SUMS vectors.
     */
    const fm_tiling *paired;
    const fm_tiny_tiles *tiny, *narrow_tiny; /* optional */
    const fm_int8_unit *int8[3];             /* optional; the best first */
    /* It ignores strides, and reads only whole panels of packed A and B, padded with zeros. */
    bool needs_panels;
    /* Its tiles read so slowly that the hardware's prefetchers keep up with them from L3. */
    bool is_fed_by_l3;
    int64_t kc;
    int64_t mc, nc; /* 0: derive them from the caches */
} fm_kernel;

/* For each type, the best kernel comes first. */
extern const fm_kernel *const fm_kernels[];
extern const int fm_kernel_count;

/* NULL if there is none. */
const fm_kernel *fm_find_kernel(const char *name);
const fm_kernel *fm_best_kernel(fulmen_type type, unsigned cpu_features);

const fm_int8_unit *fm_best_int8(const fm_kernel *kernel, fulmen_type b_type,
                                 unsigned cpu_features);

FM_INLINE bool fm_can_run(const fm_kernel *kernel, unsigned cpu_features) {
    return !(kernel->unit->features & ~cpu_features);
}

/* The tiling for B of the kernel's own type, which sets the packed layout for every type. */
FM_INLINE const fm_tiling *fm_main_tiling(const fm_kernel *kernel) {
    return kernel->outer[kernel->unit->type];
}

#endif
