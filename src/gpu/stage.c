#include "gpu/stage.h"

#include "base/error.h"
#include "base/try.h"
#include "gemm/workspace.h"
#include "os/memory.h"

#include <inttypes.h>

#define LARGEST_KEPT (128 * FM_MIB)

fulmen_status fm_borrow(int64_t bytes, char **memory) {
    *memory = bytes <= LARGEST_KEPT ? fm_take_workspace(bytes) : fm_allocate(bytes);
    if (*memory) return FULMEN_OK;
    return FM_FAIL(FULMEN_OUT_OF_MEMORY,
                   "out of memory: copies to and from the GPU need %" PRId64 " bytes on the host",
                   bytes);
}

void fm_give_back(char *memory) {
    if (fm_usable_bytes(memory) <= LARGEST_KEPT)
        fm_return_workspace(memory);
    else
        fm_free(memory);
}

fm_gpu_matrix fm_lay_out(fm_form form, const fm_window *block, int64_t *bytes) {
    int64_t stride = fm_align(form.is_transposed ? block->rows : block->cols, FM_GPU_PAD);
    *bytes = (form.is_transposed ? block->cols : block->rows) * stride * fm_size_of(form.type);
    return (fm_gpu_matrix){NULL, form.type, stride, form.is_transposed};
}

/* `to` has dense rows. */
static void copy_halves(const fm_operand *to, const fm_operand *from, int64_t rows, int64_t cols) {
    for (int64_t i = 0; i < rows; i++) {
        uint16_t *row = (uint16_t *)fm_element(to, i, 0);
        if (fm_has_dense_rows(from, cols))
            memcpy(row, fm_element(from, i, 0), (size_t)cols * sizeof *row);
        else
            for (int64_t j = 0; j < cols; j++)
                row[j] = *(const uint16_t *)fm_element(from, i, j);
    }
}

/* The code of an f32 that was widened from an f16. */
static uint16_t f16_code(uint32_t bits) {
    uint32_t sign = bits >> 16 & 0x8000, rest = bits & 0x7fffffff, exponent = rest >> 23;
    if (exponent == 255) return (uint16_t)(sign | (rest >> 13 & 0x7fff));
    if (exponent > 127 - 15) return (uint16_t)(sign | (rest - ((127 - 15) << 23)) >> 13);
    return (uint16_t)(sign | (uint32_t)(fm_float_from_bits(rest) * 0x1p24F));
}

/* Undoes a widening, in place. */
static void narrow(char *elements, int64_t count, fulmen_type type) {
    for (int64_t i = 0; i < count; i++) {
        uint32_t bits = 0;
        memcpy(&bits, elements + i * sizeof bits, sizeof bits);
        uint16_t code = type == FULMEN_F16 ? f16_code(bits) : (uint16_t)(bits >> 16);
        memcpy(elements + i * sizeof code, &code, sizeof code);
    }
}

fulmen_status fm_upload_block(const fm_session *session, const fm_call *call, fm_role role,
                              const fm_operand *x, const fm_window *block,
                              const fm_gpu_matrix *to) {
    /* A line is a row, or a column if `to` is transposed. */
    const int64_t lines = to->is_transposed ? block->cols : block->rows;
    const int64_t length = to->is_transposed ? block->rows : block->cols;
    const int64_t count = lines * to->stride, bytes = count * fm_size_of(to->type);
    const bool is_plain = role == FM_ROLE_A || fm_has_plain_b(call);
    fm_operand from = is_plain ? fm_from(x, block->first_row, block->first_col) : *x;
    if (to->is_transposed) from = fm_transposed(&from);

    const fulmen_type type = is_plain ? to->type : FULMEN_F32;
    const ptrdiff_t size = fm_size_of(type);
    fm_operand staged = {NULL, to->stride * size, size, type, 0};
    if (is_plain && from.type == type && length == to->stride && from.col == size &&
        (from.row == staged.row || lines == 1))
        return session->functions->upload(to->buffer, from.data, bytes);

    FM_TRY(fm_borrow(count * size, &staged.data));
    if (!is_plain) {
        const fm_operand upright = to->is_transposed ? fm_transposed(&staged) : staged;
        fm_unpack_b(call, x, block->first_row, block->first_col, block->rows, block->cols,
                    &upright);
    } else if (type == FULMEN_F32) {
        fm_f32_unit(call)->copy(&staged, &from, lines, length);
    } else {
        copy_halves(&staged, &from, lines, length);
    }
    for (int64_t i = 0; length < to->stride && i < lines; i++)
        memset(fm_element(&staged, i, length), 0, (size_t)((to->stride - length) * size));
    if (type != to->type) narrow(staged.data, count, to->type);
    fulmen_status status = session->functions->upload(to->buffer, staged.data, bytes);
    fm_give_back(staged.data);
    return status;
}

fulmen_status fm_download_tile(const fm_session *session, const fm_call *call, const fm_operand *to,
                               const fm_gpu_product *tile) {
    fm_operand staged = {NULL, tile->c.stride * to->col, to->col, FULMEN_F32, 0};
    const int64_t bytes = tile->m * staged.row;
    if (tile->n == tile->c.stride && to->row == staged.row)
        return session->functions->download(to->data, tile->c.buffer, bytes);
    FM_TRY(fm_borrow(bytes, &staged.data));
    fulmen_status status = session->functions->download(staged.data, tile->c.buffer, bytes);
    if (status == FULMEN_OK) fm_f32_unit(call)->copy(to, &staged, tile->m, tile->n);
    fm_give_back(staged.data);
    return status;
}
