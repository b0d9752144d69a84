/* Makes a tuned kernel from an instruction set's vector operations. The file that includes this
 * has included those, and defines:
 *   KERNEL, KERNEL_NAME              the symbol and the public name
 *   TUNING                           its fm_tuning
 *   OPS, CHECKSUM_UNIT               for f32: the symbols of its body/ops.h and body/checksum.h
 *   NARROW_TINY_TILES                optional: tiny tiles on vectors of half the size
 *   LEAN_TILE, suits_lean            optional: a faster main tile, and when to use it
 * The vector header defines the tile: TILE_ROWS × TILE_VECTORS (2 or 4), TALLEST_1 to TALLEST_3
 * for narrower tiles, DOT_ROWS, TILE_SUMS (the accumulators that fit) and CPU_FEATURES. */
#include "kernel/body/additions.h"
#include "kernel/body/copy.h"
#include "kernel/body/dot.h"
#include "kernel/body/finish.h"
#include "kernel/body/outer.h"
#include "kernel/body/repeat.h"
#include "kernel/body/short_strip.h"
#include "kernel/body/stream.h"

#if TILE_VECTORS == 4
#include "kernel/body/shallow.h"
#endif

#define TINY_TILES JOIN(KERNEL, tiny)
#include "kernel/body/tiny_tiles.h"

#define NAME(stem) JOIN(stem, B_NAME)

#define TILE_PARAMETERS                                                                            \
    const fm_product *p, const char *a, const char *b, char *c, int cols, fm_prefetch *prefetch

/* Prefetching takes registers that a tile must save and restore, so each tile is compiled with and
 * without it. Tiles that only ever cover a corner of C leave the prefetching to the others. */
#define DEFINE_TILE(name, prefetches, body, shape)                                                 \
    FM_NOINLINE static void JOIN(name, prefetching)(TILE_PARAMETERS) {                             \
        body(p, a, b, c, cols, prefetch, shape);                                                   \
    }                                                                                              \
    FM_NOINLINE static void JOIN(name, plain)(TILE_PARAMETERS) {                                   \
        (void)prefetch;                                                                            \
        body(p, a, b, c, cols, NULL, shape);                                                       \
    }                                                                                              \
    static void name(TILE_PARAMETERS) {                                                            \
        ((prefetches) && prefetch ? JOIN(name, prefetching) : JOIN(name, plain))(p, a, b, c, cols, \
                                                                                 prefetch);        \
    }

#define TILE(rows, kind) NAME(tile_##rows##x##kind)
#define LIST_TILE(rows, kind) TILE(rows, kind),
#define WHOLE(rows, vectors) whole_shape(rows, vectors, B_TYPE, false)
#define DEFINE_RAGGED(rows, vectors)                                                               \
    DEFINE_TILE(TILE(rows, vectors), B_TYPE == ELEM_TYPE && (rows) > 4, outer_tile,                \
                ragged_shape(rows, vectors, B_TYPE))
#if defined(LEAN_TILE)
#define DEFINE_WHOLE(rows, kind)                                                                   \
    DEFINE_TILE(TILE(rows, strided), true, outer_strip, WHOLE(rows, TILE_VECTORS))                 \
    static void TILE(rows, kind)(TILE_PARAMETERS) {                                                \
        const bool is_main = (rows) == TILE_ROWS && B_TYPE == ELEM_TYPE;                           \
        if (is_main && suits_lean(p, prefetch))                                                    \
            LEAN_TILE(p, a, b, c, cols, prefetch);                                                 \
        else if (is_main && TILE_VECTORS == 2 && cols > NR && suits_short_strip(p, prefetch))      \
            tile_short_strip(p, a, b, c, cols);                                                    \
        else                                                                                       \
            TILE(rows, strided)(p, a, b, c, cols, prefetch);                                       \
    }
#else
#define DEFINE_WHOLE(rows, kind)                                                                   \
    DEFINE_TILE(TILE(rows, kind), true, outer_strip, WHOLE(rows, TILE_VECTORS))
#endif
#define WIDE_PANELS(rows)                                                                          \
    ((TILE_SUMS / (rows) < MOST_VECTORS ? TILE_SUMS / (rows) : MOST_VECTORS) / TILE_VECTORS)
#define DEFINE_WIDE(rows, kind)                                                                    \
    DEFINE_TILE(TILE(rows, kind), false, outer_tile, WHOLE(rows, WIDE_PANELS(rows) * TILE_VECTORS))

#define LIST_DOT(rows, width) NAME(dot_##rows##x##width),
#define DEFINE_DOT(rows, width)                                                                    \
    DEFINE_TILE(NAME(dot_##rows##x##width), (width) == DOT_COLS, dot_tile,                         \
                ((dot_shape){rows, width, B_TYPE}))

#define ROWS_1 TALLEST_1
#define ROWS_2 TALLEST_2
#define ROWS_3 TALLEST_3
#define ROWS_4 TILE_ROWS
#define ROWS_DOT DOT_ROWS
#define ROWS_WIDE 3
#define IS_NATIVE 1
#define B_TYPE ELEM_TYPE
#define B_NAME native
#include "kernel/body/tilings.h"

#define LIST_PAIRED(rows, vectors) tile_paired_##rows##x##vectors,
#define DEFINE_PAIRED(rows, vectors)                                                               \
    static void tile_paired_##rows##x##vectors(TILE_PARAMETERS) {                                  \
        (void)prefetch;                                                                            \
        paired_tile(p, a, b, c, cols, ragged_shape(rows, vectors, ELEM_TYPE));                     \
    }

FOR_ROWS(4, DEFINE_PAIRED, 1)
FOR_ROWS(2, DEFINE_PAIRED, 2)
#if TILE_VECTORS == 4
DEFINE_PAIRED(1, 3)
DEFINE_PAIRED(1, 4)
#endif

static const fm_tiling paired = {
    .mr = 4 / TILE_VECTORS,
    .nr = NR,
    .b_type = ELEM_TYPE,
    .width_shift = LANES_SHIFT,
    .piece_shift = PIECE_SHIFT,
    .tallest = {4, 2, 1, 1},
#if TILE_VECTORS == 4
    .ragged = {{FOR_ROWS(4, LIST_PAIRED, 1)},
               {FOR_ROWS(2, LIST_PAIRED, 2)},
               {tile_paired_1x3},
               {tile_paired_1x4}},
    .full = {tile_paired_1x4},
#else
    .ragged = {{FOR_ROWS(4, LIST_PAIRED, 1)}, {FOR_ROWS(2, LIST_PAIRED, 2)}},
    .full = {FOR_ROWS(2, LIST_PAIRED, 2)},
#endif
};

#if ELEM_BITS == 32 && !defined(CONVERTS_SLOWLY)
/* Converting in the tile pays only for few rows, and takes registers, so these tiles are smaller.
 */
#undef ROWS_1
#undef ROWS_2
#undef ROWS_3
#undef ROWS_DOT
#undef ROWS_WIDE
#undef IS_NATIVE
#define IS_NATIVE 0
#if TILE_VECTORS < 4
#define ROWS_WIDE 2
#else
#define ROWS_WIDE 0
#endif
#define ROWS_1 TILE_ROWS
#define ROWS_2 TILE_ROWS
#define ROWS_3 TILE_ROWS
#define ROWS_DOT 2
#define B_TYPE FULMEN_F16
#define B_NAME f16
#include "kernel/body/tilings.h"
#define B_TYPE FULMEN_BF16
#define B_NAME bf16
#include "kernel/body/tilings.h"
#endif

static double burn(int64_t rounds) {
    const vec half = vec_in_register(vec_splat((elem)0.5));
    vec chains[TILE_SUMS];
    FM_UNROLL for (int i = 0; i < TILE_SUMS; i++) chains[i] = vec_splat((elem)(i + 2));
    FM_NO_UNROLL for (int64_t round = 0; round < rounds; round++) {
        FM_UNROLL for (int i = 0; i < TILE_SUMS; i++) chains[i] = vec_fma(chains[i], half, half);
    }
    FM_UNROLL for (int i = 1; i < TILE_SUMS; i++) chains[0] += chains[i];
    __asm__ volatile("" : : "m"(chains[0]));
    const int64_t multiply_adds = rounds * LANES * TILE_SUMS;
    return 2 * (double)multiply_adds;
}

extern const fm_kernel KERNEL;
extern const fm_tiling JOIN(KERNEL, rows)[];
extern const fm_loops JOIN(KERNEL, loops)[];
#if ELEM_BITS == 32
extern const fm_ops OPS;
extern const fm_checksum_unit CHECKSUM_UNIT;
#endif
#if defined(NARROW_TINY_TILES)
extern const fm_tiny_tiles NARROW_TINY_TILES;
#endif

const fm_vector_unit JOIN(KERNEL, unit) = {
    .type = ELEM_TYPE,
    .lanes = LANES,
    .lanes_shift = LANES_SHIFT,
    .kernel = &KERNEL,
    .copy = copy,
    .finish = finish,
    .merge = merge,
    .additions = {add_matrices, is_within},
    .loops = JOIN(KERNEL, loops),
    .burn = burn,
#if ELEM_BITS == 32
    .ops = &OPS,
    .checksum = &CHECKSUM_UNIT,
#endif
};

#define ROW_TILING(form) (&JOIN(KERNEL, rows)[(form)-FM_SHORT_DOTS])

const fm_kernel KERNEL = {
    .name = KERNEL_NAME,
    .features = CPU_FEATURES,
    .family = ELEM_BITS == 32 ? &fm_f32_family : &fm_f64_family,
    .unit = &JOIN(KERNEL, unit),
    .tuning = &TUNING,
    .tilings[FM_OUTER][ELEM_TYPE] = &outer_native,
    .tilings[FM_PAIRED][ELEM_TYPE] = &paired,
    .tilings[FM_DOT][ELEM_TYPE] = &dot_native,
    .tilings[FM_SHORT_DOTS][ELEM_TYPE] = ROW_TILING(FM_SHORT_DOTS),
    .tilings[FM_LONG_DOTS][ELEM_TYPE] = ROW_TILING(FM_LONG_DOTS),
    .tilings[FM_NARROW_SUMS][ELEM_TYPE] = ROW_TILING(FM_NARROW_SUMS),
    .tilings[FM_WIDE_SUMS][ELEM_TYPE] = ROW_TILING(FM_WIDE_SUMS),
    .tilings[FM_BANDED_SUMS][ELEM_TYPE] = ROW_TILING(FM_BANDED_SUMS),
#if ELEM_BITS == 32 && !defined(CONVERTS_SLOWLY)
    .tilings[FM_OUTER][FULMEN_F16] = &outer_f16,
    .tilings[FM_OUTER][FULMEN_BF16] = &outer_bf16,
    .tilings[FM_DOT][FULMEN_F16] = &dot_f16,
    .tilings[FM_DOT][FULMEN_BF16] = &dot_bf16,
#endif
    .tiny = &TINY_TILES,
#if defined(NARROW_TINY_TILES)
    .narrow_tiny = &NARROW_TINY_TILES,
#endif
};
