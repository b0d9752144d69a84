/* Makes a kernel of the int8 family. A tile unpacks 32 steps of a panel, and then passes all its
 * rows by them, a group at a time, with its sums in L1. One row and many therefore share their
 * arithmetic, and bits.
 *
 * The file that includes this has included int8_weights.h, and defines:
 *   KERNEL, KERNEL_NAME, INT8_FEATURES, MEASURED_ON
 *   VECTOR_UNIT       that of the f32 kernel which it may stand in for
 *   INT8_ROW_GROUP    the rows whose dot products are interleaved, to share the loads of B
 *   SIGNED_OFFSET     what ints_from_signed adds to each byte
 *   ints_add_dots     adds to each lane the products of `count` quads of B with those of A
 *   ints_start        the lane that it should start from, to cancel an offset, given the sums of
 *                     the first two and of the last two codes of those quads of A
 *   round_block       rounds 32 values, and gives those two sums for each half
 * It may also define:
 *   INT8_RELOADS_QUADS   if it has too few registers to keep the unpacked quads in
 *   INT8_ARRANGES_QUADS  with arrange_quads, which reorders those for ints_add_dots */
#include "kernel/body/repeat.h"

/* Bands are prefetched side by side, so each looks less far ahead. A narrow panel reads slowly
 * enough for the hardware to follow, and on Zen 3 a longer distance only gets in its way. */
enum { INT8_ROWS = 16, FETCH_DISTANCE = 3072, BAND_FETCH_DISTANCE = WIDTH > 16 ? 768 : 320 };

FM_INLINE int offset_of(fm_code_format f) {
    return fm_has_signed_levels(f) ? SIGNED_OFFSET : f.offset;
}

/* The rows' blocks of A lie `a_row` bytes apart. */
FM_INLINE void add_rows(vec (*sums)[INT8_VECTORS], const weights *w, const char *a, ptrdiff_t a_row,
                        int rows, fm_code_format f) {
    const fm_int8_block *blocks[INT8_ROW_GROUP];
    FM_UNROLL for (int i = 0; i < rows; i++) {
        blocks[i] = (const fm_int8_block *)(a + i * a_row);
        FM_OPAQUE(blocks[i]);
    }
    vec scaled[INT8_ROW_GROUP][INT8_VECTORS];
    FM_UNROLL for (int part = 0; part < f.parts; part++) {
        ints dots[INT8_ROW_GROUP][INT8_VECTORS];
        FM_UNROLL for (int i = 0; i < rows; i++) {
            const int32_t start = offset_of(f) ? blocks[i]->starts[part] : 0;
            FM_UNROLL for (int v = 0; v < INT8_VECTORS; v++) dots[i][v] = (ints){0} + start;
        }
        ints_add_dots(dots, w, f, blocks, rows, part * FM_QUADS / 2, FM_QUADS / f.parts);
        FM_UNROLL for (int i = 0; i < rows; i++) {
            FM_UNROLL for (int v = 0; v < INT8_VECTORS; v++) {
                const vec dot = floats_of(dots[i][v]);
                if (part)
                    scaled[i][v] = vec_fma(dot, w->step[part][v], scaled[i][v]);
                else
                    scaled[i][v] = dot * w->step[part][v];
            }
        }
    }
    FM_UNROLL for (int i = 0; i < rows; i++) {
        const float scale = blocks[i]->scale,
                    totals[] = {blocks[i]->totals[0], blocks[i]->totals[1]};
        FM_UNROLL for (int v = 0; v < INT8_VECTORS; v++) {
            vec sum = vec_fma(scaled[i][v], vec_splat(scale), sums[i][v]);
            FM_UNROLL for (int part = 0; part < f.parts * f.has_minimums; part++) {
                sum = vec_fma(w->minimum[part][v], vec_splat(totals[part]), sum);
            }
            sums[i][v] = sum;
        }
    }
}

/* Keeps the compiler from loading before a loop what it would only have to spill. */
FM_INLINE void read_anew(weights *w) {
    FM_OPAQUE(w->planes);
#if defined(INT8_RELOADS_QUADS)
    FM_OPAQUE(w->held);
#endif
}

FM_INLINE void sum_panel(vec (*sums)[INT8_VECTORS], const fm_product *p, const char *a,
                         const char *b, int rows, fulmen_type type) {
    const fm_code_format f = fm_code_format_of(type);
    const ptrdiff_t a_row = p->a.row;
    FM_NO_UNROLL for (int64_t left = p->k; left > 0; left -= fm_block_length(type)) {
        units u;
        read_units(&u, b, FETCH_DISTANCE, f);
        b += WIDTH * fm_unit_bytes(f);
        FM_NO_UNROLL for (int step = 0; step < fm_block_length(type); step += FM_INT8_BLOCK) {
            weights w;
            held_quads held;
            read_weights(&w, b, &u, FETCH_DISTANCE, f);
            hold_quads(&w, &held, f);
#if defined(INT8_ARRANGES_QUADS)
            arrange_quads(&held);
#endif
            int i = 0;
            FM_NO_UNROLL for (; i + INT8_ROW_GROUP <= rows; i += INT8_ROW_GROUP) {
                read_anew(&w);
                add_rows(sums + i, &w, a + i * a_row, a_row, INT8_ROW_GROUP, f);
            }
            FM_NO_UNROLL for (; i < rows; i++) {
                read_anew(&w);
                add_rows(sums + i, &w, a + i * a_row, a_row, 1, f);
            }
            a += sizeof(fm_int8_block), b += WIDTH * fm_group_bytes(f);
        }
    }
}

/* One row meets a panel from each band in turn, 32 steps at a time. They lie `gap` bytes apart. */
FM_INLINE void sum_bands(vec (*sums)[INT8_VECTORS], const fm_product *p, const char *a,
                         const char *b, int bands, ptrdiff_t gap, fulmen_type type) {
    const int distance = BAND_FETCH_DISTANCE;
    const fm_code_format f = fm_code_format_of(type);
    const ptrdiff_t units_bytes = WIDTH * fm_unit_bytes(f);
    FM_NO_UNROLL for (int64_t left = p->k; left > 0; left -= fm_block_length(type)) {
        units u[FM_BANDS];
        for (int i = 0; f.factor_bytes && i < bands; i++)
            read_units(&u[i], b + i * gap, distance, f);
        b += units_bytes;
        FM_NO_UNROLL for (int step = 0; step < fm_block_length(type); step += FM_INT8_BLOCK) {
            FM_NO_UNROLL for (int i = 0; i < bands; i++) {
                weights w;
                units own;
                if (!f.factor_bytes) read_units(&own, b + i * gap - units_bytes, distance, f);
                read_weights(&w, b + i * gap, f.factor_bytes ? &u[i] : &own, distance, f);
                add_rows(sums + i, &w, a, 0, 1, f);
            }
            a += sizeof(fm_int8_block), b += WIDTH * fm_group_bytes(f);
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
#define LIST_TILING(type) [FULMEN_##type] = &tiling_##type,

FM_FOR_QUANTIZED(DEFINE_TILING)

static void round_values(fm_int8_block *to, const float *from, int64_t count, fulmen_type b_type) {
    const fm_code_format f = fm_code_format_of(b_type);
    const int offset = offset_of(f);
    for (; count > 0; count -= FM_INT8_BLOCK, from += FM_INT8_BLOCK, to++) {
        int16_t sums[2][2];
        round_block(to, from, sums);
        FM_UNROLL for (int part = 0; part < 2; part++) {
            const int early = sums[part][0] + (f.parts == 1 ? sums[!part][0] : 0);
            const int late = sums[part][1] + (f.parts == 1 ? sums[!part][1] : 0);
            if (f.has_minimums)
                to->totals[part] = to->scale * (float)(early + late);
            else
                to->starts[part] = ints_start(offset, early, late);
        }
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
    .tilings[FM_OUTER] = {FM_FOR_QUANTIZED(LIST_TILING)},
    .family_ops = &(const fm_int8_ops){round_values},
};
