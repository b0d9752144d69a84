/* Makes a kernel of the int8 family. A tile unpacks 32 steps of a panel into registers, and then
 * passes all its rows by them, with its sums in L1. One row and many therefore share their
 * arithmetic, and bits.
 *
 * The file that includes this has included the f32 vector operations, and defines:
 *   KERNEL, KERNEL_NAME, INT8_FEATURES, MEASURED_ON
 *   VECTOR_UNIT       that of the f32 kernel which it may stand in for
 *   INT8_VECTORS      across a panel
 *   INT8_ROW_GROUP    the rows whose dot products are interleaved, to hide their latency
 *   ints              a vector of int32
 *   ints_from_signed  signed bytes as ints_add_dots wants them, which adds SIGNED_OFFSET to each
 *   ints_add_dots     adds to each lane the products of some quads of B with those of A
 *   round_block       rounds 32 values, and gives the sums of the codes of each half */
#include "kernel/body/load.h"
#include "kernel/body/repeat.h"
#include "kernel/family/int8.h"

enum { WIDTH = INT8_VECTORS * LANES, INT8_ROWS = 16, FETCH_DISTANCE = 3072 };

typedef uint32_t fields __attribute__((vector_size(sizeof(vec))));

/* 32 steps of a panel. */
typedef struct weights {
    ints quads[INT8_VECTORS][FM_QUADS];
    vec step[INT8_VECTORS], other[INT8_VECTORS]; /* the second step, or minus the minimum */
    const char *planes;
} weights;

FM_INLINE fields plane_at(const char *planes, int plane, int v) {
    return (fields)vec_load(planes + (ptrdiff_t)(plane * INT8_VECTORS + v) * VECTOR);
}

FM_INLINE ints unpack_quad(const char *planes, int bits, int q, int v) {
    if (bits == 8) return ints_from_signed((ints)plane_at(planes, q, v));
    const fields low = plane_at(planes, q % 4, v) >> (q < 4 ? 0 : 4) & 0x0f0f0f0fU;
    if (bits == 4) return (ints)low;
    const int extra = bits - 4, at = q * extra % 8;
    const fields high = plane_at(planes, 4 + q * extra / 8, v);
    const fields moved = at < 4 ? high << (4 - at) % 8 : high >> (at + 4) % 8;
    return (ints)(low | (moved & (extra == 1 ? 0x10101010U : 0x30303030U)));
}

FM_INLINE vec floats_of(ints x) {
    return __builtin_convertvector(x, vec);
}

FM_INLINE halves halves_at(const char *b, int v) {
    return halves_load(b + (ptrdiff_t)v * LANES * 2);
}

/* What starts each block of a panel. */
typedef struct units {
    vec step[INT8_VECTORS], minimum[INT8_VECTORS];
} units;

FM_INLINE ptrdiff_t units_bytes(fm_code_format f) {
    return (ptrdiff_t)WIDTH * (f.has_minimums ? 4 : 2);
}

FM_INLINE ptrdiff_t weights_bytes(fm_code_format f) {
    return (ptrdiff_t)WIDTH * (2 * f.has_factors + 4 * f.bits);
}

FM_INLINE void read_units(units *u, const char *b, int distance, fm_code_format f) {
    if (WIDTH * 2 >= FM_CACHE_LINE) __builtin_prefetch((const void *)((uintptr_t)b + distance));
    FM_UNROLL for (int v = 0; v < INT8_VECTORS; v++) {
        u->step[v] = vec_from_f16(halves_at(b, v));
        if (f.has_minimums) u->minimum[v] = -vec_from_f16(halves_at(b, INT8_VECTORS + v));
    }
}

FM_INLINE void unpack(weights *w, const char *b, const units *u, int distance, fm_code_format f) {
    FM_UNROLL for (int line = 0; line < weights_bytes(f); line += FM_CACHE_LINE) {
        __builtin_prefetch((const void *)((uintptr_t)b + distance + line));
    }
    w->planes = b + (f.has_factors ? 2 * WIDTH : 0);
    FM_UNROLL for (int v = 0; v < INT8_VECTORS; v++) {
        w->step[v] = u->step[v], w->other[v] = f.has_minimums ? u->minimum[v] : u->step[v];
        if (f.has_factors) {
            const fields pair = (fields)vec_from_bf16(halves_at(b, v)); /* in the upper half */
            w->step[v] *= floats_of((ints)(pair << 8) >> 24);
            w->other[v] *= floats_of((ints)pair >> 24);
        }
        FM_UNROLL for (int q = 0; q < FM_QUADS; q++) {
            w->quads[v][q] = unpack_quad(w->planes, f.bits, q, v);
        }
    }
}

FM_INLINE const fm_int8_block *block_at(const char *a, ptrdiff_t a_row, int row) {
    return (const fm_int8_block *)(a + row * a_row);
}

FM_INLINE void add_rows(vec (*sums)[INT8_VECTORS], const weights *w, const char *a, ptrdiff_t a_row,
                        int rows, fm_code_format f) {
    const int parts = f.has_two_steps ? 2 : 1;
    const bool has_offset = f.offset || (f.bits == 8 && SIGNED_OFFSET != 0);
    vec scaled[INT8_ROW_GROUP][INT8_VECTORS];
    FM_UNROLL for (int part = 0; part < parts; part++) {
        ints dots[INT8_ROW_GROUP][INT8_VECTORS];
        FM_UNROLL for (int i = 0; i < rows; i++) {
            const int32_t start = has_offset ? block_at(a, a_row, i)->starts[part] : 0;
            FM_UNROLL for (int v = 0; v < INT8_VECTORS; v++) dots[i][v] = (ints){0} + start;
        }
        ints_add_dots(dots, w->quads, w->planes, f.bits, a, a_row, rows, part * FM_QUADS / 2,
                      FM_QUADS / parts);
        FM_UNROLL for (int i = 0; i < rows; i++) {
            FM_UNROLL for (int v = 0; v < INT8_VECTORS; v++) {
                const vec dot = floats_of(dots[i][v]);
                if (part)
                    scaled[i][v] = vec_fma(dot, w->other[v], scaled[i][v]);
                else
                    scaled[i][v] = dot * w->step[v];
            }
        }
    }
    FM_UNROLL for (int i = 0; i < rows; i++) {
        const fm_int8_block *block = block_at(a, a_row, i);
        FM_UNROLL for (int v = 0; v < INT8_VECTORS; v++) {
            vec sum = vec_fma(scaled[i][v], vec_splat(block->scale), sums[i][v]);
            sums[i][v] = f.has_minimums ? vec_fma(w->other[v], vec_splat(block->total), sum) : sum;
        }
    }
}

FM_INLINE void sum_panel(vec (*sums)[INT8_VECTORS], const fm_product *p, const char *a,
                         const char *b, int rows, fulmen_type type) {
    const fm_code_format f = fm_code_format_of(type);
    const ptrdiff_t a_row = p->a.row;
    FM_NO_UNROLL for (int64_t left = p->k; left > 0; left -= fm_block_length(type)) {
        units u;
        read_units(&u, b, FETCH_DISTANCE, f);
        b += units_bytes(f);
        FM_NO_UNROLL for (int step = 0; step < fm_block_length(type); step += FM_INT8_BLOCK) {
            weights w;
            unpack(&w, b, &u, FETCH_DISTANCE, f);
            int i = 0;
            FM_NO_UNROLL for (; i + INT8_ROW_GROUP <= rows; i += INT8_ROW_GROUP) {
                add_rows(sums + i, &w, a + i * a_row, a_row, INT8_ROW_GROUP, f);
            }
            FM_NO_UNROLL for (; i < rows * (INT8_ROW_GROUP > 1); i++) {
                add_rows(sums + i, &w, a + i * a_row, a_row, 1, f);
            }
            a += sizeof(fm_int8_block), b += weights_bytes(f);
        }
    }
}

/* One row meets a panel from each band in turn, 32 steps at a time. They lie `gap` bytes apart. */
FM_INLINE void sum_bands(vec (*sums)[INT8_VECTORS], const fm_product *p, const char *a,
                         const char *b, int bands, ptrdiff_t gap, fulmen_type type) {
    const int distance = FETCH_DISTANCE / FM_BANDS;
    const fm_code_format f = fm_code_format_of(type);
    FM_NO_UNROLL for (int64_t left = p->k; left > 0; left -= fm_block_length(type)) {
        units u[FM_BANDS];
        for (int i = 0; i < bands * f.has_factors; i++)
            read_units(&u[i], b + i * gap, distance, f);
        b += units_bytes(f);
        FM_NO_UNROLL for (int step = 0; step < fm_block_length(type); step += FM_INT8_BLOCK) {
            FM_NO_UNROLL for (int i = 0; i < bands; i++) {
                weights w;
                units own;
                if (!f.has_factors) read_units(&own, b + i * gap - units_bytes(f), distance, f);
                unpack(&w, b + i * gap, f.has_factors ? &u[i] : &own, distance, f);
                add_rows(sums + i, &w, a, 0, 1, f);
            }
            a += sizeof(fm_int8_block), b += weights_bytes(f);
        }
    }
}

FM_NOINLINE static void store_sums(const fm_product *p, char *c, vec (*sums)[INT8_VECTORS],
                                   int rows, int cols) {
    for (int i = 0; i < rows; i++, c += p->c.row)
        for (int j = 0; j < cols; j += LANES)
            update_vector(p, c + (ptrdiff_t)j * ELEM, sums[i][j / LANES], cols - j);
}

FM_INLINE void clear_sums(vec (*sums)[INT8_VECTORS], int count) {
    for (int i = 0; i < count; i++)
        FM_UNROLL for (int v = 0; v < INT8_VECTORS; v++) sums[i][v] = vec_splat(0);
}

FM_INLINE void int8_row(const fm_product *p, const char *a, const char *b, char *c, int cols,
                        fulmen_type type) {
    const int band = (int)fm_align(fm_ceil_div(cols, FM_BANDS), WIDTH);
    for (int j = 0, bands = FM_BANDS; j < band; j += WIDTH) {
        while (j + (bands - 1) * band >= cols)
            bands--;
        vec sums[FM_BANDS][INT8_VECTORS];
        clear_sums(sums, FM_BANDS);
        sum_bands(sums, p, a, b + j * p->b.col, bands, band * p->b.col, type);
        for (int i = 0, at = j; i < bands; i++, at += band)
            store_sums(p, c + (ptrdiff_t)at * ELEM, sums + i, 1, (int)fm_min(cols - at, WIDTH));
    }
}

FM_INLINE void int8_tile(const fm_product *p, const char *a, const char *b, char *c, int rows,
                         int cols, fulmen_type type) {
    if (rows == 1) {
        int8_row(p, a, b, c, cols, type);
        return;
    }
    vec sums[INT8_ROWS][INT8_VECTORS];
    for (int i = 0; i < rows; i++)
        for (int at = 0; at < cols * ELEM; at += FM_CACHE_LINE)
            __builtin_prefetch(c + i * p->c.row + at, 1);
    clear_sums(sums, rows);
    sum_panel(sums, p, a, b, rows, type);
    store_sums(p, c, sums, rows, cols);
}

#define LIST_INT8(rows, type) int8_##type##_##rows,
#define DEFINE_INT8(rows, type)                                                                    \
    static void int8_##type##_##rows(const fm_product *p, const char *a, const char *b, char *c,   \
                                     int cols, fm_prefetch *prefetch) {                            \
        (void)prefetch;                                                                            \
        int8_##type(p, a, b, c, cols, rows);                                                       \
    }
#define DEFINE_TILING(type)                                                                        \
    FM_NOINLINE static void int8_##type(const fm_product *p, const char *a, const char *b,         \
                                        char *c, int cols, int rows) {                             \
        int8_tile(p, a, b, c, rows, cols, FULMEN_##type);                                          \
    }                                                                                              \
    static void row_##type(const fm_product *p) {                                                  \
        int8_##type(p, p->a.data, p->b.data, p->c.data, (int)p->n, 1);                             \
    }                                                                                              \
    FOR_ROWS(16, DEFINE_INT8, type)                                                                \
    static const fm_tiling tiling_##type = {.mr = INT8_ROWS,                                       \
                                            .nr = WIDTH,                                           \
                                            .width_shift = 8,                                      \
                                            .b_type = FULMEN_##type,                               \
                                            .tallest = {INT8_ROWS},                                \
                                            .ragged = {{FOR_ROWS(16, LIST_INT8, type)}},           \
                                            .full = {FOR_ROWS(16, LIST_INT8, type)},               \
                                            .row = row_##type,                                     \
                                            .row_reads_panels = true};

DEFINE_TILING(Q4_0)
DEFINE_TILING(Q4_1)
DEFINE_TILING(Q5_0)
DEFINE_TILING(Q5_1)
DEFINE_TILING(Q8_0)
DEFINE_TILING(Q4_K)
DEFINE_TILING(Q5_K)
DEFINE_TILING(Q6_K)

static void round_values(fm_int8_block *to, const float *from, int64_t count, fulmen_type b_type) {
    const fm_code_format f = fm_code_format_of(b_type);
    const int32_t offset = f.bits == 8 ? SIGNED_OFFSET : f.offset;
    for (; count > 0; count -= FM_INT8_BLOCK, from += FM_INT8_BLOCK, to++) {
        int32_t halves[2];
        round_block(to, from, halves);
        const int32_t whole = halves[0] + halves[1];
        to->starts[1] = -offset * halves[1];
        if (f.has_minimums)
            to->total = to->scale * (float)whole;
        else
            to->starts[0] = -offset * (f.has_two_steps ? halves[0] : whole);
    }
}

extern const fm_vector_unit VECTOR_UNIT;

/* Its tiles do three times the multiply-adds of a float tile. A block is so deep that most weights
 * are read from end to end, in order. */
static const fm_tuning int8_tuning = {.measured_on = MEASURED_ON,
                                      .ticks = {.multiply_add = 11,
                                                .store = 128,
                                                .convert = 512,
                                                .transpose = 768,
                                                .gather = 128,
                                                .decode = 8},
                                      .kc = 8192,
                                      .holds_a = true,
                                      .few_rows = 64};

const fm_kernel KERNEL = {
    .name = KERNEL_NAME,
    .features = INT8_FEATURES,
    .family = &fm_int8_family,
    .unit = &VECTOR_UNIT,
    .tuning = &int8_tuning,
    .tilings[FM_OUTER] = {[FULMEN_Q4_0] = &tiling_Q4_0,
                          [FULMEN_Q4_1] = &tiling_Q4_1,
                          [FULMEN_Q5_0] = &tiling_Q5_0,
                          [FULMEN_Q5_1] = &tiling_Q5_1,
                          [FULMEN_Q8_0] = &tiling_Q8_0,
                          [FULMEN_Q4_K] = &tiling_Q4_K,
                          [FULMEN_Q5_K] = &tiling_Q5_K,
                          [FULMEN_Q6_K] = &tiling_Q6_K},
    .family_ops = &(const fm_int8_ops){round_values},
};
