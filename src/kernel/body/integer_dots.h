/* The dot tiles of body/integer.h. Few rows cannot repay packing B, so where its columns are dense
 * these read it in place, with vectors that run along k. */
#ifndef FM_KERNEL_BODY_INTEGER_DOTS_H
#define FM_KERNEL_BODY_INTEGER_DOTS_H

enum { DOT_ROWS = 4, DOT_COLS = 4, DOT_SUMS = 8 }; /* the most of each in a tile */

/* Up to a panel's width of plain B. */
typedef struct columns {
    const char *first;
    ptrdiff_t stride;
    int count;
    int64_t whole;     /* the steps that fill whole chunks */
    bool has_rest;     /* and whether more follow, */
    bytes rest[WIDTH]; /* which are padded here */
} columns;

FM_INLINE void add_chunks(dots (*sums)[DOT_COLS], const char *a, const char *const *b, int64_t s,
                          int rows, int cols) {
    dots of_b[DOT_COLS];
    FM_UNROLL for (int j = 0; j < cols; j++) of_b[j] = load_chunk(b[j] + s);
    FM_UNROLL for (ptrdiff_t i = 0; i < rows; i++) {
        FM_UNROLL for (int j = 0; j < cols; j++) sums[i][j] =
            add_chunk(sums[i][j], a + i * CHUNK, of_b[j]);
    }
}

/* Sets `totals` to the products of some rows with all the columns. A row's chunks start at `a`, and
 * are `a_step` apart. Beyond the last column, a tile repeats that one. */
FM_INLINE void sum_dots(uint32_t (*totals)[WIDTH], const char *a, ptrdiff_t a_step,
                        const columns *b, int rows) {
    const int cols = rows * DOT_COLS <= DOT_SUMS ? DOT_COLS : DOT_COLS / 2;
    for (int first = 0; first < b->count; first += cols) {
        dots sums[DOT_ROWS][DOT_COLS];
        const char *lines[DOT_COLS], *chunk = a;
        FM_UNROLL for (int j = 0; j < cols; j++) {
            lines[j] = b->first + fm_min(first + j, b->count - 1) * b->stride;
            FM_UNROLL for (int i = 0; i < rows; i++) sums[i][j] = (dots){0};
        }
        const ptrdiff_t ahead = cols * b->stride; /* the next columns, if there are no gaps */
        const int64_t whole = b->whole;
        FM_NO_UNROLL for (int64_t s = 0; s < whole; s += SIDE, chunk += a_step) {
            fm_prefetch_near(lines[0], ahead + s * cols);
            add_chunks(sums, chunk, lines, s, rows, cols);
        }
        if (b->has_rest) {
            FM_UNROLL for (int j = 0; j < cols; j++) {
                lines[j] = (const char *)&b->rest[fm_min(first + j, b->count - 1)];
            }
            add_chunks(sums, chunk, lines, 0, rows, cols);
        }
        FM_UNROLL for (int i = 0; i < rows; i++) {
            FM_UNROLL for (int j = 0; j < cols; j++) totals[i][first + j] =
                total_of(&sums[i][j], sizeof(dots));
        }
    }
}

typedef void dot_fn(uint32_t (*totals)[WIDTH], const char *a, ptrdiff_t a_step, const columns *b);

#define DEFINE_DOT(rows, unused)                                                                   \
    static void dot_##rows(uint32_t(*totals)[WIDTH], const char *a, ptrdiff_t a_step,              \
                           const columns *b) {                                                     \
        sum_dots(totals, a, a_step, b, rows);                                                      \
    }
#define LIST_DOT(rows, unused) dot_##rows,

FOR_ROWS(4, DEFINE_DOT, 0)
static dot_fn *const dot_tiles[DOT_ROWS] = {FOR_ROWS(4, LIST_DOT, 0)};

FM_NOINLINE static void run_dots(const fm_product *p, const fm_epilogue *e, int64_t first,
                                 int cols) {
    columns b;
    b.first = fm_element(&p->b, 0, first), b.stride = p->b.col, b.count = cols;
    b.whole = p->k & -SIDE, b.has_rest = b.whole < p->k;
    for (int j = 0; b.has_rest && j < cols; j++)
        b.rest[j] = gather(b.first + j * b.stride + b.whole, 1, p->k - b.whole);

    const uint32_t zero_code = zero_code_of(p, e);
    const codes ones = (codes){0} + 1;
    uint32_t of_columns[1][WIDTH], sums[INTEGER_ROWS][WIDTH];
    if (zero_code) dot_tiles[0](of_columns, (const char *)&ones, 0, &b);
    const ptrdiff_t a_step = (ptrdiff_t)INTEGER_ROWS * CHUNK;
    for (int64_t i = 0; i < p->m; i += INTEGER_ROWS) {
        const char *a = fm_element(&p->a, i, 0);
        const int rows = (int)fm_min(p->m - i, INTEGER_ROWS);
        for (ptrdiff_t r = 0; r < rows; r += DOT_ROWS)
            dot_tiles[fm_min(rows - r, DOT_ROWS) - 1](sums + r, a + a_step + r * CHUNK, a_step, &b);
        for (int r = 0; zero_code && r < rows; r++)
            for (int j = 0; j < cols; j++)
                sums[r][j] -= zero_code * of_columns[0][j];
        deliver_tile(p, e, a, sums, fm_element(&p->c, i, first), rows, first, cols);
    }
}

#endif
