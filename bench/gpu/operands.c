#include "operands.h"

#include "gpu/panels.h"

#include <stdlib.h>
#include <string.h>

/* Past this many elements or blocks, which is a prime number, the values repeat. */
enum { PERIOD = 262139 };

static uint32_t random_bits(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 32);
}

/* Any sign and mantissa, below 2^top and within four powers of two of it. */
static uint32_t random_float(int exponent_bits, int mantissa_bits, int top) {
    const uint32_t bits = random_bits();
    const uint32_t exponent = (uint32_t)((1 << (exponent_bits - 1)) - 2 + top) - (bits >> 29 & 3);
    return ((bits >> 31 << exponent_bits | exponent) << mantissa_bits) |
           (bits & ((1U << mantissa_bits) - 1));
}

static void random_block(fulmen_type type, char *to) {
    const ptrdiff_t size = fm_size_of(type);
    if (!fm_is_quantized(type)) {
        const uint32_t code = type == FULMEN_F32   ? random_float(8, 23, 0)
                              : type == FULMEN_F16 ? random_float(5, 10, 0)
                                                   : random_float(8, 7, 0);
        memcpy(to, &code, (size_t)size);
        return;
    }
    for (ptrdiff_t i = 0; i < size; i++)
        to[i] = (char)random_bits();
    /* Only the f16 units must be kept in range. */
    const int top = type == FULMEN_Q4_0 ? -3 : type == FULMEN_Q8_0 ? -7 : -10;
    const uint16_t units[] = {(uint16_t)random_float(5, 10, top),
                              (uint16_t)random_float(5, 10, -7)};
    memcpy(type == FULMEN_Q6_K ? to + size - 2 : to, units, type == FULMEN_Q4_K ? 4 : 2);
}

matrix random_matrix(fulmen_type type, int64_t rows, int64_t cols, bool by_columns,
                     spacing spacing) {
    if (fm_is_quantized(type)) by_columns = true, spacing = DENSE;
    const int64_t size = fm_size_of(type), lines = by_columns ? cols : rows;
    const int64_t length = (by_columns ? rows : cols) / fm_block_length(type);
    const int64_t stride = spacing == DENSE     ? length
                           : spacing == ALIGNED ? fm_align(length, 8)
                                                : length | 1;
    const int64_t offset = spacing == UNALIGNED, count = offset + (lines - 1) * stride + length;
    matrix x = {.memory = host_memory(count * size), .bytes = count * size};
    for (int64_t i = 0; i < fm_min(count, PERIOD); i++)
        random_block(type, x.memory + i * size);
    for (int64_t i = PERIOD; i < count; i += PERIOD)
        memcpy(x.memory + i * size, x.memory, (size_t)(fm_min(PERIOD, count - i) * size));
    for (int64_t i = 0; i + 1 < lines; i++)
        memset(x.memory + (offset + i * stride + length) * size, 0xff,
               (size_t)((stride - length) * size));
    const int64_t between = stride * fm_block_length(type);
    x.view = (fulmen_matrix){x.memory + offset * size, type, rows, cols, by_columns ? 1 : between,
                             by_columns ? between : 1};
    return x;
}

double element_of(const fulmen_matrix *x, int64_t i, int64_t j) {
    const int64_t index = i * x->row_stride + j * x->col_stride;
    if (x->type == FULMEN_F32) return ((const float *)x->data)[index];
    const uint16_t code = ((const uint16_t *)x->data)[index];
    return x->type == FULMEN_F16 ? fm_decode_f16(code) : fm_decode_bf16(code);
}

const char *name_of(fulmen_type type) {
    return fm_types[type].name;
}

fulmen_type partner_of(fulmen_type type) {
    return fm_is_quantized(type) ? FULMEN_F32 : type;
}

static matrix in_panels(const fulmen_matrix *x) {
    const int64_t panel_bytes = fm_panel_bytes(x->type, x->rows), size = fm_size_of(x->type);
    const fm_operand b = {x->data, size, x->col_stride / fm_block_length(x->type) * size, x->type,
                          0};
    matrix panels = {.bytes = fm_ceil_div(x->cols, FM_PANEL_COLS) * panel_bytes};
    panels.view = (fulmen_matrix){.data = panels.memory = host_memory(panels.bytes),
                                  .col_stride = panel_bytes / FM_PANEL_COLS};
    for (int64_t j = 0; j < x->cols; j += FM_PANEL_COLS)
        fm_fill_panel(panels.memory + j * panels.view.col_stride, &b, 0, j, x->rows,
                      fm_min(FM_PANEL_COLS, x->cols - j));
    return panels;
}

mirror mirror_of(fulmen_cuda *cuda, const matrix *x, int64_t copies) {
    const matrix sent = fm_is_quantized(x->view.type) ? in_panels(&x->view) : *x;
    mirror there = {.pitch = fm_align(sent.bytes, 256)};
    must(fulmen_cuda_allocate(cuda, (copies - 1) * there.pitch + sent.bytes, &there.memory));
    for (int64_t i = 0; i < copies; i++)
        must(fulmen_cuda_upload(cuda, (char *)there.memory + i * there.pitch, sent.memory,
                                sent.bytes));
    there.view =
        (fm_gpu_view){(uintptr_t)there.memory + (uint64_t)((char *)sent.view.data - sent.memory),
                      sent.view.row_stride, sent.view.col_stride, 0};
    if (sent.memory != x->memory) free(sent.memory);
    return there;
}
