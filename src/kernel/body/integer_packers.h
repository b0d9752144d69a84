/* The packers of body/integer.h; family/integer.h has their layouts. They move 16 bytes at a time,
 * and gather edges and scattered operands byte by byte, so they read nothing outside an operand. */
#ifndef FM_KERNEL_BODY_INTEGER_PACKERS_H
#define FM_KERNEL_BODY_INTEGER_PACKERS_H

enum {
    SIDE = FM_CHUNK_STEPS,         /* of the squares in which B is packed */
    GROUPS = SIDE / INTEGER_GROUP, /* in a chunk */
    GROUP_BYTES = WIDTH * INTEGER_GROUP,
    ROWS_AHEAD = 32 /* of B: the hardware does not prefetch from one page to the next */
};

typedef uint8_t bytes __attribute__((vector_size(16)));
typedef uint32_t quads __attribute__((vector_size(16)));
typedef code codes __attribute__((vector_size(CHUNK)));

FM_INLINE bytes bytes_at(const char *from) {
    bytes x;
    memcpy(&x, from, sizeof x);
    return x;
}

/* The first `count` bytes from memory, and zeros in the rest. */
FM_NOINLINE static bytes gather(const char *from, ptrdiff_t stride, int64_t count) {
    bytes x = {0};
    for (int i = 0; i < fm_min(count, SIDE); i++)
        x[i] = (uint8_t)from[i * stride];
    return x;
}

/* Byte i of what interleaves one half of two vectors, in units of `size` bytes. */
#define ZIP_1(i, size, half)                                                                       \
    (8 * (half) + (i) / (size) % 2 * 16 + (i) / (2 * (size)) * (size) + (i) % (size))
#define ZIP_4(i, ...)                                                                              \
    ZIP_1(i, __VA_ARGS__), ZIP_1((i) + 1, __VA_ARGS__), ZIP_1((i) + 2, __VA_ARGS__),               \
        ZIP_1((i) + 3, __VA_ARGS__)
#define ZIP_16(...)                                                                                \
    ZIP_4(0, __VA_ARGS__), ZIP_4(4, __VA_ARGS__), ZIP_4(8, __VA_ARGS__), ZIP_4(12, __VA_ARGS__)
#if defined(__clang__)
#define ZIP(x, y, size, half) __builtin_shufflevector(x, y, ZIP_16(size, half))
#else
#define ZIP(x, y, size, half) __builtin_shuffle(x, y, (bytes){ZIP_16(size, half)})
#endif

/* The sum of the 32-bit lanes of a vector of `size` bytes. */
FM_INLINE uint32_t total_of(const void *vector, size_t size) {
    quads sum = {0};
    FM_UNROLL for (size_t at = 0; at < size; at += sizeof sum) {
        sum += (quads)bytes_at((const char *)vector + at);
    }
    sum += (quads)ZIP((bytes)sum, (bytes)sum, 8, 1);
    return sum[0] + sum[1];
}

/* Adds `k` steps to a packed row, at `to`, and to its head. Adding `flip` makes a byte unsigned. */
FM_INLINE void pack_steps(fm_row_head *head, char *to, const char *from, ptrdiff_t stride,
                          int64_t k, uint8_t flip) {
    const int lowered = flip - head->offset;
#if defined(USES_WINOGRAD)
    words sums = {0}, excess = {0};
#else
    quads sums = {0};
#endif
    for (int64_t s = 0; s < k; s += SIDE, to += (ptrdiff_t)INTEGER_ROWS * CHUNK) {
        const bool is_whole = FM_LIKELY(stride == 1 && s + SIDE <= k);
        const bytes x =
            flip ^ (is_whole ? bytes_at(from + s) : gather(from + s * stride, stride, k - s));
        const codes chunk = __builtin_convertvector(x, codes) - (code)lowered;
        memcpy(to, &chunk, sizeof chunk);
#if defined(USES_WINOGRAD)
        tally_chunk(&sums, &excess, (words)chunk);
#else
        const quads pairs = ((quads)x & 0x00ff00ff) + ((quads)x >> 8 & 0x00ff00ff);
        sums += (pairs & 0xffff) + (pairs >> 16) - 4 * (uint32_t)flip;
#endif
    }
    head->sum += (int32_t)total_of(&sums, sizeof sums);
#if defined(USES_WINOGRAD)
    head->excess += total_of(&excess, sizeof excess);
#endif
}

static void pack_a(const fm_operand *to, const fm_operand *from, int64_t m, int64_t k) {
    const bool is_signed = from->type == FULMEN_S8;
    /* The rows of a panel share the cache lines of a transposed A, so they take turns. */
    const int64_t turn = from->col == 1 ? k : 4 * (int64_t)SIDE;
    for (int64_t first = 0; first < m; first += INTEGER_ROWS) {
        char *panel = fm_element(to, first, 0);
        for (int64_t s = 0; s < k; s += turn) {
            char *chunks = panel + (1 + s / SIDE) * INTEGER_ROWS * CHUNK;
            for (ptrdiff_t i = 0; i < fm_min(m - first, INTEGER_ROWS); i++) {
                fm_row_head *head = (fm_row_head *)(panel + i * CHUNK);
                if (s == 0) *head = (fm_row_head){.offset = CODE_OFFSET(is_signed)};
                pack_steps(head, chunks + i * CHUNK, fm_element(from, first + i, s), from->col,
                           fm_min(turn, k - s), is_signed ? 128 : 0);
            }
        }
    }
}

/* Transposes a matrix of `count` rows, one a vector, whose elements are bytes or groups. Each round
 * of zips moves one bit of an element's row into its column. */
FM_INLINE void transpose(bytes *x, int count, bool by_groups) {
    FM_UNROLL for (int round = 0; round < __builtin_ctz(count); round++) {
        bytes zipped[GROUPS];
        FM_UNROLL for (ptrdiff_t i = 0; i < count / 2; i++) {
            const bytes p = x[i], q = x[i + count / 2];
            zipped[2 * i] = by_groups ? ZIP(p, q, INTEGER_GROUP, 0) : ZIP(p, q, 1, 0);
            zipped[2 * i + 1] = by_groups ? ZIP(p, q, INTEGER_GROUP, 1) : ZIP(p, q, 1, 1);
        }
        FM_UNROLL for (int i = 0; i < count; i++) x[i] = zipped[i];
    }
}

/* These two pack a square of B, from dense rows or dense columns that are `stride` apart. */
FM_INLINE void square_of_rows(char *to, const char *from, ptrdiff_t stride) {
    FM_UNROLL for (int g = 0; g < GROUPS; g++, to += GROUP_BYTES) {
        bytes x[INTEGER_GROUP];
        FM_UNROLL for (int i = 0; i < INTEGER_GROUP; i++, from += stride) {
            FM_OPAQUE(from);
            x[i] = bytes_at(from);
        }
        transpose(x, INTEGER_GROUP, false);
        FM_UNROLL for (int i = 0; i < INTEGER_GROUP; i++)
            memcpy(to + i * sizeof *x, x + i, sizeof *x);
    }
}

FM_INLINE void square_of_columns(char *to, const char *from, ptrdiff_t stride) {
    FM_UNROLL for (int part = 0; part < INTEGER_GROUP; part++, to += sizeof(bytes)) {
        bytes x[GROUPS];
        FM_UNROLL for (int j = 0; j < GROUPS; j++, from += stride) {
            FM_OPAQUE(from);
            x[j] = bytes_at(from);
        }
        transpose(x, GROUPS, true);
        FM_UNROLL for (ptrdiff_t g = 0; g < GROUPS; g++)
            memcpy(to + g * GROUP_BYTES, x + g, sizeof *x);
    }
}

/* The square at (s, j) of a k×n B with any strides, padded with zeros where it sticks out. */
FM_NOINLINE static void any_square(char *to, const fm_operand *b, int64_t s, int64_t j, int64_t k,
                                   int64_t n) {
    bytes lines[SIDE] = {0};
    if (b->row == 1 && s + SIDE <= k) {
        for (int64_t i = 0; i < fm_min(n - j, SIDE); i++)
            lines[i] = bytes_at(fm_element(b, s, j + i));
        square_of_columns(to, (const char *)lines, SIDE);
        return;
    }
    for (int64_t i = 0; j < n && i < fm_min(k - s, SIDE); i++)
        lines[i] = gather(fm_element(b, s + i, j), b->col, n - j);
    square_of_rows(to, (const char *)lines, SIDE);
}

FM_INLINE char *square_in(const fm_operand *panels, int64_t s, int64_t j) {
    const int64_t within = j % WIDTH;
    return fm_element(panels, 0, j - within) + s * WIDTH + within * INTEGER_GROUP;
}

#if !defined(USES_WINOGRAD)
/* A column's sum is its product with a row of ones. */
FM_INLINE void tally_quad(words *sums, words *excess, const weights *w) {
    (void)excess;
    const codes ones = (codes){0} + 1;
    add_quad(sums, (const char *)&ones, 0, w);
}
#endif

/* Ends a panel with the sums and the excess of its columns. */
static void tally_columns(char *b, int64_t k) {
    words sums[INTEGER_VECTORS] = {0}, excess[INTEGER_VECTORS] = {0};
    FM_NO_UNROLL for (; k > 0; k -= SIDE) {
        FM_UNROLL for (int quad = 0; quad < QUADS; quad++, b += QUAD_BYTES) {
            weights w;
            load_quad(&w, b);
            tally_quad(sums, excess, &w);
        }
    }
    FM_UNROLL for (int v = 0; v < INTEGER_VECTORS; v++, b += sizeof(words)) {
        store_words(b, sums[v]);
        store_words(b + ROW_BYTES, excess[v]);
    }
}

/* It reads B in the order in which B lies in memory. */
static void pack_b(const fm_operand *panels, const fm_operand *source, int64_t k, int64_t n) {
    const fm_operand to = *panels, from = *source;
    const int64_t padded = fm_align(n, WIDTH),
                  band = from.row == 1 && from.col != 1 ? WIDTH : padded;
    for (int64_t first = 0; first < n; first += band) {
        for (int64_t s = 0; s < k; s += SIDE) {
            for (int64_t i = 0; from.col == 1 && i < SIDE; i++)
                for (int64_t at = 0; at < n + FM_CACHE_LINE - 1; at += FM_CACHE_LINE)
                    fm_prefetch_far(from.data, (s + i + ROWS_AHEAD) * from.row + fm_min(at, n - 1));
            for (int64_t j = first; j < first + band; j += SIDE) {
                char *square = square_in(&to, s, j);
                const bool is_whole = s + SIDE <= k && j + SIDE <= n;
                if (is_whole && from.col == 1)
                    square_of_rows(square, fm_element(&from, s, j), from.row);
                else if (is_whole && from.row == 1)
                    square_of_columns(square, fm_element(&from, s, j), from.col);
                else
                    any_square(square, source, s, j, k, n);
            }
        }
        for (int64_t j = first; j < first + band; j += WIDTH)
            tally_columns(fm_element(&to, 0, j), k);
    }
}

#endif
