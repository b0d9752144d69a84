/* The families that sum in floats. Their packers convert f16, bf16 and quantized operands. */
#include "kernel/decode.h"

enum { ROWS_AT_ONCE = 8 }; /* the streams that a hardware prefetcher follows with ease */

static fm_operand dense_rows(const fm_kernel *kernel, fulmen_type b_type, int64_t rows,
                             int64_t cols) {
    (void)b_type, (void)rows;
    return fm_rows_layout(kernel->unit->type, cols);
}

static fm_operand dense_columns(const fm_kernel *kernel, fulmen_type b_type, int64_t rows,
                                int64_t cols) {
    (void)b_type, (void)cols;
    const fm_operand columns = fm_rows_layout(kernel->unit->type, rows);
    return fm_transposed(&columns);
}

static void copy(const fm_kernel *kernel, fulmen_type b_type, const fm_operand *to,
                 const fm_operand *from, int64_t rows, int64_t cols) {
    (void)b_type;
    kernel->unit->copy(to, from, rows, cols);
}

static fm_operand panels_of(fulmen_type type, int64_t k, int64_t width) {
    return (fm_operand){NULL, width * fm_size_of(type), k * fm_size_of(type), type, (int)width};
}

/* Panels are nr wide, unless one narrower panel holds all n columns. */
static fm_operand panels(const fm_kernel *kernel, fulmen_type b_type, int64_t k, int64_t n) {
    (void)b_type;
    const int64_t width = fm_min(fm_align(n, kernel->unit->lanes), fm_main_tiling(kernel)->nr);
    return panels_of(kernel->unit->type, k, width);
}

static void copy_halves(const fm_operand *to, const fm_operand *from, int64_t rows, int64_t cols) {
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < cols; j++)
            *(uint16_t *)fm_element(to, i, j) = *(const uint16_t *)fm_element(from, i, j);
}

/* `to` has the kernel's type, or that of `from`. */
static void fill_panels(const fm_kernel *kernel, fulmen_type b_type, const fm_operand *to,
                        const fm_operand *from, int64_t k, int64_t n) {
    (void)b_type;
    const int64_t width = to->panel;
    if (fm_is_quantized(from->type)) {
        for (int64_t j = 0; j < n; j += width) {
            const fm_operand panel = fm_plain_from(to, 0, j);
            fm_decode_columns(kernel->unit, &panel, from, 0, j, k, fm_min(width, n - j));
        }
        return;
    }
    fm_copy_fn *copy_part = to->type == kernel->unit->type ? kernel->unit->copy : copy_halves;
    /* Read the source in the order in which it lies in memory. */
    const bool runs_across = !from->panel && n > width && fm_abs(from->col) < fm_abs(from->row);
    const int64_t band = runs_across ? ROWS_AT_ONCE : k;
    for (int64_t i = 0; i < k; i += band) {
        for (int64_t j = 0; j < n; j += width) {
            const fm_operand panel = fm_plain_from(to, i, j), source = fm_plain_from(from, i, j);
            copy_part(&panel, &source, fm_min(band, k - i), fm_min(width, n - j));
        }
    }
}

/* Quantized columns stay as they are in a file. A lone narrow panel is not padded, since a long
 * vector would then take many times its size. */
static fm_operand stored_panels(const fm_kernel *kernel, fulmen_type b_type, int64_t k, int64_t n) {
    const int64_t nr = fm_main_tiling(kernel)->nr, size = fm_size_of(b_type);
    if (fm_is_quantized(b_type))
        return (fm_operand){NULL, size, k / fm_block_length(b_type) * size, b_type, 0};
    return panels_of(b_type, k, fm_takes_strides(kernel) ? fm_clamp(n, 1, nr) : nr);
}

/* The baseline tiles compute whole panels. Padding with quiet NaNs keeps their idle lanes from
 * raising a flag, as zeros would against an infinity. */
static void fill_padded_panels(const fm_kernel *kernel, fulmen_type b_type, const fm_operand *to,
                               const fm_operand *from, int64_t k, int64_t n) {
    if (n % to->panel) memset(fm_element(to, 0, n - n % to->panel), 0xff, (size_t)(k * to->row));
    fill_panels(kernel, b_type, to, from, k, n);
}

static void fill_stored_panels(const fm_kernel *kernel, fulmen_type b_type, const fm_operand *to,
                               const fm_operand *from, int64_t k, int64_t n) {
    if (to->panel) {
        fill_padded_panels(kernel, b_type, to, from, k, n);
        return;
    }
    for (int64_t j = 0; j < n; j++)
        memcpy(fm_element(to, 0, j), fm_element(from, 0, j), (size_t)to->col);
}

static fm_operand whole_panels_of_b(const fm_kernel *kernel, fulmen_type b_type, int64_t k,
                                    int64_t n) {
    (void)b_type, (void)n;
    return panels_of(kernel->unit->type, k, fm_main_tiling(kernel)->nr);
}

static fm_operand whole_panels_of_a(const fm_kernel *kernel, fulmen_type b_type, int64_t m,
                                    int64_t k) {
    (void)b_type, (void)m;
    const fm_operand transpose = panels_of(kernel->unit->type, k, fm_main_tiling(kernel)->mr);
    return fm_transposed(&transpose);
}

static void fill_panels_of_a(const fm_kernel *kernel, fulmen_type b_type, const fm_operand *to,
                             const fm_operand *from, int64_t m, int64_t k) {
    const fm_operand transpose = fm_transposed(to), source = fm_transposed(from);
    fill_padded_panels(kernel, b_type, &transpose, &source, k, m);
}

static const fm_packer outer_a = {FM_ANY_STRIDES, dense_rows, copy};
static const fm_packer outer_b = {FM_DENSE_ROWS, panels, fill_panels};
static const fm_packer dot_a = {FM_DENSE_ROWS, dense_rows, copy};
static const fm_packer dot_b = {FM_DENSE_COLS, dense_columns, copy};
static const fm_packer baseline_a = {FM_PACKED_ONLY, whole_panels_of_a, fill_panels_of_a};
static const fm_packer baseline_b = {FM_PACKED_ONLY, whole_panels_of_b, fill_padded_panels};
static const fm_packer prepacker = {FM_PACKED_ONLY, stored_panels, fill_stored_panels};

#define BY_FORM(outer, dot)                                                                        \
    {                                                                                              \
        [FM_OUTER] = (outer), [FM_PAIRED] = (outer), [FM_DOT] = (dot), [FM_SHORT_DOTS] = (dot),    \
        [FM_LONG_DOTS] = (dot), [FM_NARROW_SUMS] = (outer), [FM_WIDE_SUMS] = (outer),              \
        [FM_BANDED_SUMS] = (outer)                                                                 \
    }

const fm_family fm_f32_family = {.sum_type = FULMEN_F32,
                                 .one = &(const float){1},
                                 .k_granule = 1,
                                 .a = BY_FORM(&outer_a, &dot_a),
                                 .b = BY_FORM(&outer_b, &dot_b),
                                 .prepacker = &prepacker};

const fm_family fm_f64_family = {.sum_type = FULMEN_F64,
                                 .one = &(const double){1},
                                 .k_granule = 1,
                                 .a = BY_FORM(&outer_a, &dot_a),
                                 .b = BY_FORM(&outer_b, &dot_b),
                                 .prepacker = &prepacker};

const fm_family fm_baseline_family = {.sum_type = FULMEN_F32,
                                      .k_granule = 1,
                                      .a[FM_OUTER] = &baseline_a,
                                      .b[FM_OUTER] = &baseline_b,
                                      .prepacker = &prepacker};
