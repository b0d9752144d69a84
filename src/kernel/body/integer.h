/* Makes a kernel of the integer family; see family/integer.h.
 *
 * The file that includes this defines:
 *   KERNEL, KERNEL_NAME, INTEGER_FEATURES, MEASURED_ON
 *   FLOAT_KERNEL     the f32 kernel of its instruction set
 *   INTEGER_ROWS, INTEGER_VECTORS   the size of a tile, which is a multiple of 16 columns wide
 *   INTEGER_GROUP    the steps of a column of B that lie together: 2 or 4
 *   INTEGER_FEW_ROWS up to here, dot tiles beat packing B
 *   INTEGER_TICKS    the price of one step, for each vector of sums
 *   code             an unsigned type of the size of an element of A, once that is packed
 *   CODE_OFFSET(is_signed)   what brings an s8 or a u8 into the range that the kernel multiplies
 *   words            a vector of uint32_t
 *   load_quad        loads four steps of a panel into `weights`
 *   add_quad         adds their products with that quad of a row's chunk to the row's sums
 *   load_chunk       loads a chunk of one column into `dots`, another vector of uint32_t
 *   add_chunk        adds its products with a row's chunk to such a vector, in any of the lanes
 * It may define USES_WINOGRAD, if add_quad adds an excess too. Then its offset is 0, and it has:
 *   tally_chunk      adds a chunk of A to its row's sum and excess, in any of the lanes
 *   tally_quad       adds four steps to the sums of the columns, and to their excess */
#include "kernel/body/repeat.h"
#include "kernel/family/integer.h"

enum {
    LANES = sizeof(words) / sizeof(uint32_t),
    WIDTH = INTEGER_VECTORS * LANES,
    ROW_BYTES = WIDTH * sizeof(uint32_t),  /* of a tile's sums */
    CHUNK = FM_CHUNK_STEPS * sizeof(code), /* of one row of A */
    QUADS = FM_CHUNK_STEPS / 4,
    QUAD_BYTES = 4 * WIDTH,
    FETCH_DISTANCE = 2048
};

FM_INLINE words words_at(const char *from) {
    words x;
    memcpy(&x, from, sizeof x);
    return x;
}

FM_INLINE void store_words(char *to, words x) {
    memcpy(to, &x, sizeof x);
}

#include "kernel/body/integer_packers.h"

/* One tile's work. */
typedef struct job {
    const char *a, *b; /* the panels */
    int64_t k;
    uint32_t zero_code;
    char *sums; /* where to store them */
    ptrdiff_t sums_row;
    /* It prefetches from here on, and moves on by so many bytes for each line of B. */
    uintptr_t next;
    ptrdiff_t pace;
} job;

/* `tallies` is the end of the panel of B. */
FM_INLINE void store_sums(const job *t, const char *tallies, words (*sums)[INTEGER_VECTORS],
                          int rows) {
    char *to = t->sums;
    const char *heads = t->a;
    const ptrdiff_t row = t->sums_row;
    words of_columns[INTEGER_VECTORS];
    FM_UNROLL for (int v = 0; v < INTEGER_VECTORS; v++, tallies += sizeof(words)) {
        of_columns[v] = words_at(tallies) * t->zero_code + words_at(tallies + ROW_BYTES);
    }
    FM_UNROLL for (ptrdiff_t i = 0; i < rows; i++, to += row) {
        const uint32_t of_row = ((const fm_row_head *)(heads + i * CHUNK))->excess;
        FM_UNROLL for (int v = 0; v < INTEGER_VECTORS; v++) {
            store_words(to + v * sizeof(words), sums[i][v] - of_columns[v] - of_row);
        }
    }
}

FM_INLINE void sum_tile(const job *t, int rows) {
    words sums[INTEGER_ROWS][INTEGER_VECTORS];
    FM_UNROLL for (int i = 0; i < rows; i++) {
        FM_UNROLL for (int v = 0; v < INTEGER_VECTORS; v++) sums[i][v] = (words){0};
    }
    const char *a = t->a, *b = t->b;
    uintptr_t next = t->next;
    const ptrdiff_t pace = t->pace;
    FM_NO_UNROLL for (int64_t left = t->k; left > 0; left -= FM_CHUNK_STEPS) {
        a += (ptrdiff_t)INTEGER_ROWS * CHUNK;
        FM_UNROLL for (int quad = 0; quad < QUADS; quad++, b += QUAD_BYTES) {
            FM_UNROLL for (int line = 0; line < QUAD_BYTES; line += FM_CACHE_LINE) {
                fm_prefetch_near((const char *)next, 0);
                next += (uintptr_t)pace;
            }
            weights w;
            load_quad(&w, b);
            FM_UNROLL for (ptrdiff_t i = 0; i < rows; i++)
                add_quad(sums[i], a + i * CHUNK, quad, &w);
        }
    }
    store_sums(t, b, sums, rows);
}

#define TRY_HEIGHT(height, unused)                                                                 \
    if (rows == (height) && (height) < INTEGER_ROWS) sum_tile(&t, height);

/* For the last rows. A tile of the full height is inlined in the loop over a panel. */
FM_NOINLINE static void tile_short(job t, int rows) {
    FOR_ROWS(INTEGER_ROWS, TRY_HEIGHT, 0);
}

/* Takes B's zero points off a tile's sums, and brings those to C. The loops over columns become
 * vector code where `cols` is a constant. guard/integer_reference.c rounds in the same places. */
FM_INLINE void deliver(const fm_product *p, const fm_epilogue *e, const char *a,
                       uint32_t (*restrict sums)[WIDTH], char *c, int rows, int64_t first,
                       int cols) {
    if (e->b_zero_points) {
        int32_t zero_points[WIDTH];
        for (int j = 0; j < cols; j++)
            zero_points[j] = (int32_t)e->b_zero_points[first + j];
        for (ptrdiff_t i = 0; i < rows; i++) {
            const int64_t of_row =
                ((const fm_row_head *)(a + i * CHUNK))->sum - p->k * e->a_zero_point;
            for (int j = 0; j < cols; j++)
                sums[i][j] -= (uint32_t)of_row * (uint32_t)zero_points[j];
        }
    }
    const ptrdiff_t row = p->c.row;
    if (p->c.type == FULMEN_S32) {
        const bool adds = p->beta != 0;
        for (int i = 0; i < rows; i++, c += row) {
            for (int j = 0; adds && j < cols; j++)
                sums[i][j] += ((const uint32_t *)c)[j];
            for (int j = 0; j < cols; j++)
                ((uint32_t *)c)[j] = sums[i][j];
        }
        return;
    }
    const float alpha = (float)p->alpha, beta = (float)p->beta;
    float factors[WIDTH];
    for (int j = 0; j < cols; j++)
        factors[j] = alpha;
    if (e->b_scales)
        for (int j = 0; j < cols; j++)
            factors[j] *= e->b_scales[first + j];
    for (int i = 0; i < rows; i++, c += row) {
        float *to = (float *)c;
        if (beta == 0)
            for (int j = 0; j < cols; j++)
                to[j] = (float)(int32_t)sums[i][j] * factors[j];
        else
            for (int j = 0; j < cols; j++)
                to[j] = (float)(int32_t)sums[i][j] * factors[j] + beta * to[j];
    }
}

FM_NOINLINE static void deliver_tile(const fm_product *p, const fm_epilogue *e, const char *a,
                                     uint32_t (*sums)[WIDTH], char *c, int rows, int64_t first,
                                     int cols) {
    if (cols == WIDTH)
        deliver(p, e, a, sums, c, rows, first, WIDTH);
    else
        deliver(p, e, a, sums, c, rows, first, cols);
}

/* A's zero point, as a code. */
FM_INLINE uint32_t zero_code_of(const fm_product *p, const fm_epilogue *e) {
    return (uint32_t)(e->a_zero_point + ((const fm_row_head *)p->a.data)->offset);
}

#include "kernel/body/integer_dots.h"

/* The first tile reads the panel from afar, so the tiles of each panel share out the prefetching
 * of the next. A lone tile prefetches some way ahead of itself. */
FM_NOINLINE static void tile_panel(const fm_product *p, const fm_epilogue *e, int64_t j, int cols) {
    _Alignas(words) uint32_t sums[INTEGER_ROWS][WIDTH];
    const int64_t strips = fm_ceil_div(p->m, INTEGER_ROWS);
    const ptrdiff_t panel = WIDTH * p->b.col, c_row = p->c.row;
    const bool is_plain =
        p->c.type == FULMEN_S32 && p->beta == 0 && cols == WIDTH && !e->b_zero_points;
    job t = {.a = p->a.data,
             .b = fm_element(&p->b, 0, j),
             .k = p->k,
             .zero_code = zero_code_of(p, e),
             .sums = (char *)sums,
             .sums_row = is_plain ? c_row : ROW_BYTES,
             .pace = fm_ceil_div(FM_CACHE_LINE, strips)};
    t.next = (uintptr_t)t.b + (uintptr_t)(strips > 1 ? panel : FETCH_DISTANCE);
    const uintptr_t last = (uintptr_t)t.b + 2 * (uintptr_t)panel;
    for (int64_t i = 0; i < p->m; i += INTEGER_ROWS, t.a += INTEGER_ROWS * p->a.row) {
        const int rows = (int)fm_min(p->m - i, INTEGER_ROWS);
        char *c = fm_element(&p->c, i, j);
        FM_UNROLL for (int r = 0; r < INTEGER_ROWS; r++) {
            FM_UNROLL for (int at = FM_CACHE_LINE - 1; at < ROW_BYTES; at += FM_CACHE_LINE) {
                fm_prefetch_near(c, r * c_row + at);
            }
        }
        if (is_plain) t.sums = c;
        if (rows == INTEGER_ROWS)
            sum_tile(&t, INTEGER_ROWS);
        else
            tile_short(t, rows);
        if (!is_plain) deliver_tile(p, e, t.a, sums, c, rows, j, cols);
        t.next += (uintptr_t)(t.pace * (panel / FM_CACHE_LINE));
        if (t.next >= last) t.pace = 0;
    }
}

static void run_panel(const fm_product *p, const fm_epilogue *e, int64_t j, int cols) {
    (p->b.panel ? tile_panel : run_dots)(p, e, j, cols);
}

extern const fm_kernel FLOAT_KERNEL;

static void copy(const fm_operand *to, const fm_operand *from, int64_t rows, int64_t cols) {
    fm_copy_words(FLOAT_KERNEL.unit, to, from, rows, cols);
}

static void finish(const fm_operand *c, const fm_epilogue *e, int64_t rows, int64_t cols) {
    fm_finish_words(FLOAT_KERNEL.unit, c, e, rows, cols);
}

static const fm_vector_unit unit = {.type = FULMEN_S32,
                                    .lanes = LANES,
                                    .lanes_shift = LANES == 16  ? 4
                                                   : LANES == 8 ? 3
                                                                : 2,
                                    .kernel = &FLOAT_KERNEL,
                                    .copy = copy,
                                    .finish = finish};

static const fm_tiling tiling = {.mr = INTEGER_ROWS,
                                 .nr = WIDTH,
                                 .width_shift = 8,
                                 .b_type = FULMEN_S8,
                                 .tallest = {INTEGER_ROWS},
                                 .fused = run_panel};

/* Packing takes as long for each byte, whatever the vectors' width. */
static const fm_tuning tuning = {.measured_on = MEASURED_ON,
                                 .ticks = {.multiply_add = INTEGER_TICKS,
                                           .store = 128,
                                           .convert = 12 * LANES,
                                           .transpose = 16 * LANES,
                                           .gather = 128},
                                 .kc = FM_MOST_INTEGER_STEPS,
                                 .holds_a = true,
                                 .few_rows = 64,
                                 .converted_rows = INTEGER_FEW_ROWS};

const fm_kernel KERNEL = {
    .name = KERNEL_NAME,
    .features = INTEGER_FEATURES,
    .family = &fm_integer_family,
    .unit = &unit,
    .tuning = &tuning,
    .tilings[FM_OUTER][FULMEN_S8] = &tiling,
    .family_ops = &(const fm_integer_ops){sizeof(code), INTEGER_GROUP, pack_a, pack_b},
};
