/* Makes a checksum unit. The file that includes this defines CHECKSUM_UNIT, its symbol, and
 * VECTOR_BYTES. Where multiply-adds can be fused, it defines FUSED(suffix) as their intrinsic. */
#include "kernel/checksum.h"

enum { DOUBLES = VECTOR_BYTES / 8, FLOATS = VECTOR_BYTES / 4, ROWS_AT_ONCE = 4 };

typedef double doubles __attribute__((vector_size(VECTOR_BYTES)));
typedef float floats __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t words __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t halves __attribute__((vector_size(VECTOR_BYTES / 2)));

/* Constants, once inlined. */
typedef struct variant {
    fulmen_type type;
    bool does_rows, does_cols;
} variant;

#if defined(FUSED)
#define MULTIPLY_ADD(suffix, x, y, z) FUSED(suffix)(x, y, z)
#else
#define MULTIPLY_ADD(suffix, x, y, z) ((x) * (y) + (z))
#endif

FM_INLINE double scalar_at(const void *row, int64_t j, fulmen_type type) {
    return type == FULMEN_F32 ? ((const float *)row)[j] : ((const double *)row)[j];
}

/* Compilers make one load of this, converting or not. */
FM_INLINE doubles vector_at(const void *row, int64_t j, fulmen_type type) {
    doubles x = {0};
    FM_UNROLL for (int lane = 0; lane < DOUBLES; lane++) x[lane] = scalar_at(row, j + lane, type);
    return x;
}

FM_INLINE doubles load(const double *from) {
    doubles x;
    memcpy(&x, from, sizeof x);
    return x;
}

FM_INLINE void fetch(const char *row, ptrdiff_t offset) {
    __builtin_prefetch((const char *)((uintptr_t)row + (uintptr_t)offset));
}

FM_INLINE double sum_of_lanes(doubles x) {
    double sum = x[0];
    FM_UNROLL for (int lane = 1; lane < DOUBLES; lane++) sum += x[lane];
    return sum;
}

/* The rows from i on, ROWS_AT_ONCE of them or one, over `cols` columns that fill whole vectors. */
FM_INLINE void weigh_vectors(fm_operand x, int64_t i, int rows, int64_t cols, fm_weighing of_rows,
                             fm_weighing of_cols, variant v) {
    doubles row_linear[ROWS_AT_ONCE] = {0}, row_squared[ROWS_AT_ONCE] = {0};
    doubles weight[ROWS_AT_ONCE] = {0}, squared_weight[ROWS_AT_ONCE] = {0};
    FM_UNROLL for (int r = 0; r < rows; r++) {
        if (v.does_cols) weight[r] += of_cols.weights.linear[i + r];
        if (v.does_cols) squared_weight[r] += of_cols.weights.squared[i + r];
    }
    for (int64_t j = 0; j < cols; j += DOUBLES) {
        doubles col_linear = {0}, col_squared = {0};
        if (v.does_cols) col_linear = load(of_cols.totals.linear + j);
        if (v.does_cols) col_squared = load(of_cols.totals.squared + j);
        FM_UNROLL for (int r = 0; r < rows; r++) {
            const char *row = x.data + (i + r) * x.row;
            fetch(row, rows * x.row + j * fm_size_of(v.type));
            const doubles value = vector_at(row, j, v.type), square = value * value;
            if (v.does_rows) {
                const fm_tally w = of_rows.weights;
                row_linear[r] = MULTIPLY_ADD(pd, value, load(w.linear + j), row_linear[r]);
                row_squared[r] = MULTIPLY_ADD(pd, square, load(w.squared + j), row_squared[r]);
            }
            col_linear = MULTIPLY_ADD(pd, value, weight[r], col_linear);
            col_squared = MULTIPLY_ADD(pd, square, squared_weight[r], col_squared);
        }
        if (v.does_cols) memcpy(of_cols.totals.linear + j, &col_linear, sizeof col_linear);
        if (v.does_cols) memcpy(of_cols.totals.squared + j, &col_squared, sizeof col_squared);
    }
    FM_UNROLL for (int r = 0; r < rows; r++) {
        if (v.does_rows) of_rows.totals.linear[i + r] += sum_of_lanes(row_linear[r]);
        if (v.does_rows) of_rows.totals.squared[i + r] += sum_of_lanes(row_squared[r]);
    }
}

FM_INLINE void weigh_scalar(const fm_weighing *w, int64_t total, int64_t weight, double x) {
    w->totals.linear[total] += x * w->weights.linear[weight];
    w->totals.squared[total] += x * x * w->weights.squared[weight];
}

FM_INLINE void weigh_as(fm_operand x, int64_t rows, int64_t cols, fm_weighing of_rows,
                        fm_weighing of_cols, variant v) {
    const int64_t whole = cols & -DOUBLES;
    int64_t i = 0;
    for (; whole && i + ROWS_AT_ONCE <= rows; i += ROWS_AT_ONCE)
        weigh_vectors(x, i, ROWS_AT_ONCE, whole, of_rows, of_cols, v);
    for (; whole && i < rows; i++)
        weigh_vectors(x, i, 1, whole, of_rows, of_cols, v);
    for (i = 0; whole < cols && i < rows; i++) {
        for (int64_t j = whole; j < cols; j++) {
            const double value = scalar_at(x.data + i * x.row, j, v.type);
            if (v.does_rows) weigh_scalar(&of_rows, i, j, value);
            if (v.does_cols) weigh_scalar(&of_cols, j, i, value);
        }
    }
}

FM_INLINE void weigh_type(const fm_operand *x, int64_t rows, int64_t cols,
                          const fm_weighing *of_rows, const fm_weighing *of_cols,
                          fulmen_type type) {
    if (!of_cols->totals.linear)
        weigh_as(*x, rows, cols, *of_rows, *of_cols, (variant){type, true, false});
    else if (!of_rows->totals.linear)
        weigh_as(*x, rows, cols, *of_rows, *of_cols, (variant){type, false, true});
    else
        weigh_as(*x, rows, cols, *of_rows, *of_cols, (variant){type, true, true});
}

static void weigh(const fm_operand *x, int64_t rows, int64_t cols, const fm_weighing *of_rows,
                  const fm_weighing *of_cols) {
    if (x->type == FULMEN_F32)
        weigh_type(x, rows, cols, of_rows, of_cols, FULMEN_F32);
    else
        weigh_type(x, rows, cols, of_rows, of_cols, FULMEN_F64);
}

FM_INLINE floats load_floats(const void *from) {
    floats x;
    memcpy(&x, from, sizeof x);
    return x;
}

FM_INLINE float sum_of_floats(floats x) {
    typedef float four __attribute__((vector_size(16)));
    four parts[FLOATS / 4];
    memcpy(parts, &x, sizeof x);
    FM_UNROLL for (int i = 1; i < FLOATS / 4; i++) parts[0] += parts[i];
    return (parts[0][0] + parts[0][2]) + (parts[0][1] + parts[0][3]);
}

/* As weigh_vectors, for row i and those below it at intervals of `band`: memory serves streams that
 * lie far apart fastest. The scratch stands in for the weights of `of_rows` and the totals of
 * `of_cols`. For each vector of columns it has a linear vector and then a squared one. */
FM_INLINE void weigh_floats(fm_operand x, int64_t i, int64_t band, int64_t cols,
                            fm_rough_scratch *scratch, fm_weighing of_rows, fm_weighing of_cols,
                            variant v) {
    floats row_linear[ROWS_AT_ONCE] = {0}, row_squared[ROWS_AT_ONCE] = {0};
    floats weight[ROWS_AT_ONCE] = {0}, squared_weight[ROWS_AT_ONCE] = {0};
    FM_UNROLL for (int r = 0; r < ROWS_AT_ONCE; r++) {
        if (v.does_cols) weight[r] += (float)of_cols.weights.linear[i + r * band];
        if (v.does_cols) squared_weight[r] += (float)of_cols.weights.squared[i + r * band];
    }
    const char *at = x.data + i * x.row;
    const float *weights = scratch->weights;
    for (float *totals = scratch->totals; totals < scratch->totals + 2 * cols;
         totals += 2 * (ptrdiff_t)FLOATS, weights += 2 * (ptrdiff_t)FLOATS, at += VECTOR_BYTES) {
        FM_OPAQUE(at);
        floats col_linear = {0}, col_squared = {0}, linear = {0}, squared = {0};
        if (v.does_cols)
            col_linear = load_floats(totals), col_squared = load_floats(totals + FLOATS);
        if (v.does_rows) linear = load_floats(weights), squared = load_floats(weights + FLOATS);
        FM_UNROLL for (int r = 0; r < ROWS_AT_ONCE; r++) {
            const floats value = load_floats(at + r * band * x.row), square = value * value;
            row_linear[r] = MULTIPLY_ADD(ps, value, linear, row_linear[r]);
            row_squared[r] = MULTIPLY_ADD(ps, square, squared, row_squared[r]);
            col_linear = MULTIPLY_ADD(ps, value, weight[r], col_linear);
            col_squared = MULTIPLY_ADD(ps, square, squared_weight[r], col_squared);
        }
        if (v.does_cols) memcpy(totals, &col_linear, sizeof col_linear);
        if (v.does_cols) memcpy(totals + FLOATS, &col_squared, sizeof col_squared);
    }
    FM_UNROLL for (int r = 0; r < ROWS_AT_ONCE; r++) {
        if (v.does_rows) of_rows.totals.linear[i + r * band] += sum_of_floats(row_linear[r]);
        if (v.does_rows) of_rows.totals.squared[i + r * band] += sum_of_floats(row_squared[r]);
    }
}

/* A block whose rows fill all the bands, and whose columns fill whole vectors. */
FM_INLINE void weigh_bands(fm_operand x, int64_t band, int64_t cols, fm_rough_scratch *scratch,
                           fm_weighing of_rows, fm_weighing of_cols, variant v) {
    for (int64_t j = 0; v.does_rows && j < cols; j += FLOATS) {
        FM_UNROLL for (int lane = 0; lane < FLOATS; lane++) {
            scratch->weights[2 * j + lane] = (float)of_rows.weights.linear[j + lane];
            scratch->weights[2 * j + FLOATS + lane] = (float)of_rows.weights.squared[j + lane];
        }
    }
    if (v.does_cols) memset(scratch->totals, 0, (size_t)(2 * cols) * sizeof(float));
    for (int64_t i = 0; i < band; i++)
        weigh_floats(x, i, band, cols, scratch, of_rows, of_cols, v);
    for (int64_t j = 0; v.does_cols && j < cols; j += FLOATS) {
        FM_UNROLL for (int lane = 0; lane < FLOATS; lane++) {
            of_cols.totals.linear[j + lane] += scratch->totals[2 * j + lane];
            of_cols.totals.squared[j + lane] += scratch->totals[2 * j + FLOATS + lane];
        }
    }
}

static void weigh_from(const fm_operand *x, int64_t i, int64_t j, int64_t rows, int64_t cols,
                       const fm_weighing *of_rows, const fm_weighing *of_cols) {
    if (i == rows || j == cols) return;
    const fm_operand part = fm_from(x, i, j);
    const fm_weighing across = fm_weighing_from(of_rows, i, j);
    const fm_weighing down = fm_weighing_from(of_cols, j, i);
    weigh(&part, rows - i, cols - j, &across, &down);
}

/* The edges are left to `weigh`, and so is a block that is too small to repay rounding the weights.
 */
static void weigh_roughly(const fm_operand *x, int64_t rows, int64_t cols,
                          const fm_weighing *of_rows, const fm_weighing *of_cols,
                          fm_rough_scratch *scratch) {
    if (rows < 16 || cols < FLOATS) {
        weigh(x, rows, cols, of_rows, of_cols);
        return;
    }
    const int64_t band = rows / ROWS_AT_ONCE, whole = cols & -FLOATS;
    if (!of_cols->totals.linear)
        weigh_bands(*x, band, whole, scratch, *of_rows, *of_cols,
                    (variant){FULMEN_F32, true, false});
    else if (!of_rows->totals.linear)
        weigh_bands(*x, band, whole, scratch, *of_rows, *of_cols,
                    (variant){FULMEN_F32, false, true});
    else
        weigh_bands(*x, band, whole, scratch, *of_rows, *of_cols,
                    (variant){FULMEN_F32, true, true});
    weigh_from(x, 0, whole, band * ROWS_AT_ONCE, cols, of_rows, of_cols);
    weigh_from(x, band * ROWS_AT_ONCE, 0, rows, cols, of_rows, of_cols);
}

FM_INLINE fm_dot dot_as(const void *x, const void *y, int64_t count, fulmen_type type) {
    enum { CHAINS = 4, STEP = CHAINS * DOUBLES };
    doubles sums[CHAINS] = {0}, squares[CHAINS] = {0};
    int64_t j = 0;
    for (; j + STEP <= count; j += STEP) {
        FM_UNROLL for (int64_t chain = 0; chain < CHAINS; chain++) {
            const int64_t at = j + chain * DOUBLES;
            const doubles term = vector_at(x, at, type) * vector_at(y, at, type);
            sums[chain] += term, squares[chain] = MULTIPLY_ADD(pd, term, term, squares[chain]);
        }
    }
    fm_dot total = {sum_of_lanes((sums[0] + sums[1]) + (sums[2] + sums[3])),
                    sum_of_lanes((squares[0] + squares[1]) + (squares[2] + squares[3]))};
    for (; j < count; j++) {
        const double term = scalar_at(x, j, type) * scalar_at(y, j, type);
        total.sum += term, total.squares += term * term;
    }
    return total;
}

static fm_dot dot(const void *x, const void *y, int64_t count, fulmen_type type) {
    return type == FULMEN_F32 ? dot_as(x, y, count, FULMEN_F32) : dot_as(x, y, count, FULMEN_F64);
}

/* fm_decode_f16, lane by lane. */
FM_INLINE words decode_f16(words code) {
    const words rest = code & 0x7fff, is_subnormal = rest < 0x400,
                rebias = (words){0} + (112 << 23);
    const words normal = (rest << 13) + rebias + ((rest >= 0x7c00) & rebias);
    const words subnormal = (words)(__builtin_convertvector(rest, floats) * 0x1p-24F);
    return (is_subnormal & subnormal) | (~is_subnormal & normal) | ((code > 0x7fff) & INT32_MIN);
}

static void widen(float *to, const uint16_t *from, int64_t count, fulmen_type type) {
    typedef uint32_t bits __attribute__((vector_size(VECTOR_BYTES)));
    int64_t j = 0;
    for (; j + FLOATS <= count; j += FLOATS) {
        halves narrow;
        memcpy(&narrow, from + j, sizeof narrow);
        const words code = __builtin_convertvector(narrow, words);
        const words value = type == FULMEN_F16 ? decode_f16(code) : (words)((bits)code << 16);
        memcpy(to + j, &value, sizeof value);
    }
    for (; j < count; j++)
        to[j] = type == FULMEN_F16 ? fm_decode_f16(from[j]) : fm_decode_bf16(from[j]);
}

const fm_checksum_unit CHECKSUM_UNIT = {weigh, weigh_roughly, dot, widen};
