#include "support/operand.h"

#include "support/harness.h"
#include "support/pages.h"
#include "support/random.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t whole_pages(size_t bytes) {
    return (bytes + page_size() - 1) / page_size() * page_size();
}

static size_t bytes_after_guard(size_t bytes, placement place) {
    return place == BEFORE_GUARD_PAGE ? whole_pages(bytes) - bytes : 0;
}

static unsigned char *map_guarded(size_t bytes, placement place) {
    size_t page = page_size(), usable = whole_pages(bytes);
    unsigned char *map = reserve_pages(usable + 2 * page);
    /* qemu refuses to protect an empty range. */
    if (!map || (usable && !allow_pages(map + page, usable))) {
        perror("mapping guard pages");
        abort();
    }
    return map + page + bytes_after_guard(bytes, place);
}

operand operand_create(fulmen_type type, int64_t rows, int64_t cols, layout shape,
                       placement place) {
    int64_t inner = 1 + shape.gap;
    int64_t outer = (shape.column_major ? rows : cols) * inner + shape.pad;
    int64_t row_stride = shape.column_major ? inner : outer;
    int64_t col_stride = shape.column_major ? outer : inner;
    if (shape.repeat_rows) row_stride = 0;
    if (shape.repeat_cols) col_stride = 0;

    bool empty = rows == 0 || cols == 0;
    int64_t down = empty ? 0 : (rows - 1) * row_stride;
    int64_t across = empty ? 0 : (cols - 1) * col_stride;
    int64_t first = shape.offset + (shape.flip_rows ? down : 0) + (shape.flip_cols ? across : 0);

    operand x = {.bytes = (size_t)(shape.offset + down + across + !empty) * type_size(type),
                 .place = place};
    x.memory = place == ON_HEAP ? must_allocate(x.bytes) : map_guarded(x.bytes, place);
    memset(x.memory, 0xff, x.bytes);
    x.view = fulmen_dense(x.memory + (size_t)first * type_size(type), type, rows, cols);
    x.view.row_stride = shape.flip_rows ? -row_stride : row_stride;
    x.view.col_stride = shape.flip_cols ? -col_stride : col_stride;
    return x;
}

void operand_free(operand *x) {
    if (x->place == ON_HEAP)
        free(x->memory);
    else if (x->memory)
        release_pages(x->memory - bytes_after_guard(x->bytes, x->place) - page_size(),
                      whole_pages(x->bytes) + 2 * page_size());
    x->memory = NULL;
}

size_t type_size(fulmen_type type) {
    if (type == FULMEN_F64) return 8;
    if (type == FULMEN_U8 || type == FULMEN_S8) return 1;
    return type == FULMEN_F32 || type == FULMEN_S32 ? 4 : 2;
}

const char *type_name(fulmen_type type) {
    static const char *const names[] = {"f32", "f64", "f16", "bf16"};
    return names[type];
}

/* The 16-bit codecs follow the definition of the formats, not the library's bit tricks. */
static int fraction_bits(fulmen_type type) {
    return type == FULMEN_F16 ? 10 : 7;
}

static int exponent_bias(fulmen_type type) {
    return type == FULMEN_F16 ? 15 : 127;
}

double decode_half(fulmen_type type, uint16_t code) {
    int bits = fraction_bits(type), bias = exponent_bias(type);
    int exponent = (code & 0x7fff) >> bits, fraction = code & ((1 << bits) - 1);
    double sign = code & 0x8000 ? -1 : 1;
    if (exponent == 2 * bias + 1) return fraction ? NAN : sign * INFINITY;
    if (exponent == 0) return sign * ldexp(fraction, 1 - bias - bits);
    return sign * ldexp(fraction + (1 << bits), exponent - bias - bits);
}

static uint16_t encode_half(fulmen_type type, double value) {
    int bits = fraction_bits(type), bias = exponent_bias(type), sign = signbit(value) ? 0x8000 : 0;
    if (isnan(value)) return 0x7fff;
    int exponent = value == 0 ? 1 - bias : ilogb(value);
    if (exponent > bias) return (uint16_t)(sign | (2 * bias + 1) << bits);
    if (exponent < 1 - bias) exponent = 1 - bias;
    int significand = (int)ldexp(fabs(value), bits - exponent);
    return (uint16_t)(sign | (((exponent + bias - 1) << bits) + significand));
}

void *element_at(const fulmen_matrix *x, int64_t i, int64_t j) {
    return (char *)x->data + (i * x->row_stride + j * x->col_stride) * (int64_t)type_size(x->type);
}

double element(const fulmen_matrix *x, int64_t i, int64_t j) {
    const void *at = element_at(x, i, j);
    if (x->type == FULMEN_F32) return *(const float *)at;
    if (x->type == FULMEN_F64) return *(const double *)at;
    return decode_half(x->type, *(const uint16_t *)at);
}

void set_element(const fulmen_matrix *x, int64_t i, int64_t j, double value) {
    void *at = element_at(x, i, j);
    if (x->type == FULMEN_F32)
        *(float *)at = (float)value;
    else if (x->type == FULMEN_F64)
        *(double *)at = value;
    else
        *(uint16_t *)at = encode_half(x->type, value);
}

fulmen_matrix matrix_block(fulmen_matrix x, int64_t i, int64_t j, int64_t rows, int64_t cols) {
    x.data = element_at(&x, i, j);
    x.rows = rows;
    x.cols = cols;
    return x;
}

void matrix_fill(const fulmen_matrix *x, double value) {
    for (int64_t i = 0; i < x->rows; i++)
        for (int64_t j = 0; j < x->cols; j++)
            set_element(x, i, j, value);
}

void matrix_randomize(const fulmen_matrix *x, bool integers, uint64_t *random) {
    for (int64_t i = 0; i < x->rows; i++)
        for (int64_t j = 0; j < x->cols; j++)
            set_element(x, i, j,
                        integers ? (double)random_between(random, -4, 4) : random_real(random));
}

static uint64_t element_bits(const fulmen_matrix *x, int64_t i, int64_t j) {
    uint64_t bits = 0;
    const void *at = element_at(x, i, j);
    if (x->type == FULMEN_F64)
        memcpy(&bits, at, 8);
    else if (x->type == FULMEN_F32)
        memcpy(&bits, at, 4);
    else
        memcpy(&bits, at, 2);
    return bits;
}

void matrix_copy(const fulmen_matrix *to, const fulmen_matrix *from) {
    for (int64_t i = 0; i < to->rows; i++)
        for (int64_t j = 0; j < to->cols; j++)
            set_element(to, i, j, element(from, i, j));
}

operand matrix_clone(const fulmen_matrix *x) {
    operand copy = operand_create(x->type, x->rows, x->cols, (layout){0}, ON_HEAP);
    matrix_copy(&copy.view, x);
    return copy;
}

bool matrix_same_bits(const fulmen_matrix *x, const fulmen_matrix *y) {
    for (int64_t i = 0; i < x->rows; i++)
        for (int64_t j = 0; j < x->cols; j++) {
            if (element_bits(x, i, j) == element_bits(y, i, j)) continue;
            print_error("(%" PRId64 ", %" PRId64 ") differs: %a and %a\n", i, j, element(x, i, j),
                        element(y, i, j));
            return false;
        }
    return true;
}
