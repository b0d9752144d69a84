#include "gpu/stage.h"

#include "base/error.h"
#include "base/try.h"
#include "gemm/workspace.h"
#include "gpu/panels.h"
#include "os/memory.h"

#include <inttypes.h>

#define LARGEST_KEPT (128 * FM_MIB)

enum { TASK_ELEMENTS = 1 << 15 };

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
    if (fm_is_quantized(form.type)) {
        const int64_t panel_bytes = fm_panel_bytes(form.type, block->rows);
        *bytes = fm_ceil_div(block->cols, FM_PANEL_COLS) * panel_bytes;
        return (fm_gpu_matrix){NULL, form.type, panel_bytes, false};
    }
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

/* A block on its way into host memory that has the device's layout. A line is a row of it, or a
 * column if it is transposed. */
typedef struct staging {
    const fm_call *call;
    const fm_window *block;
    fm_operand from, lines;
    int64_t count, length; /* of the lines */
    int64_t per_task;      /* lines, or columns of a B that is not plain */
    bool is_transposed;
} staging;

static void stage_lines(const void *argument, int64_t index, int thread) {
    (void)thread;
    const staging *job = argument;
    const int64_t first = index * job->per_task, count = fm_min(job->per_task, job->count - first);
    const fm_operand from = fm_from(&job->from, first, 0), to = fm_from(&job->lines, first, 0);
    if (to.type == FULMEN_F32)
        fm_f32_unit(job->call)->copy(&to, &from, count, job->length);
    else
        copy_halves(&to, &from, count, job->length);
}

static void stage_columns(const void *argument, int64_t index, int thread) {
    (void)thread;
    const staging *job = argument;
    const fm_window *block = job->block;
    const int64_t first = index * job->per_task;
    const fm_operand upright = job->is_transposed ? fm_transposed(&job->lines) : job->lines;
    const fm_operand to = fm_from(&upright, 0, first);
    fm_unpack_b(job->call, &job->from, block->first_row, block->first_col + first, block->rows,
                fm_min(job->per_task, block->cols - first), &to);
}

static void stage_panel(const void *argument, int64_t index, int thread) {
    (void)thread;
    const staging *job = argument;
    const fm_window *block = job->block;
    const int64_t first = index * FM_PANEL_COLS;
    fm_fill_panel(fm_element(&job->lines, index, 0), &job->from, block->first_row,
                  block->first_col + first, block->rows,
                  fm_min(FM_PANEL_COLS, block->cols - first));
}

static fulmen_status upload_staged(const fm_session *session, const staging *job, fm_gpu_buffer *to,
                                   int64_t bytes) {
    const fulmen_status status =
        session->functions->upload(to, job->lines.data, bytes, &job->call->team);
    fm_give_back(job->lines.data);
    return status;
}

static fulmen_status upload_panels(const fm_session *session, staging *job,
                                   const fm_gpu_matrix *to) {
    const int64_t panels = fm_ceil_div(job->block->cols, FM_PANEL_COLS);
    const fm_team team = fm_team_for_copy(job->call, job->block->rows * job->block->cols);
    job->lines.row = to->stride;
    FM_TRY(fm_borrow(panels * to->stride, &job->lines.data));
    fm_parallel_for(&team, panels, stage_panel, job);
    return upload_staged(session, job, to->buffer, panels * to->stride);
}

fulmen_status fm_upload_block(const fm_session *session, const fm_call *call, fm_role role,
                              const fm_operand *x, const fm_window *block,
                              const fm_gpu_matrix *to) {
    staging job = {.call = call, .block = block, .from = *x, .is_transposed = to->is_transposed};
    if (fm_is_quantized(to->type)) return upload_panels(session, &job, to);
    job.count = to->is_transposed ? block->cols : block->rows;
    job.length = to->is_transposed ? block->rows : block->cols;
    const int64_t elements = job.count * to->stride, bytes = elements * fm_size_of(to->type);
    const bool is_plain = role != FM_ROLE_B || fm_has_plain_b(call);
    if (is_plain) job.from = fm_from(x, block->first_row, block->first_col);
    if (is_plain && to->is_transposed) job.from = fm_transposed(&job.from);

    const fulmen_type type = is_plain ? to->type : FULMEN_F32;
    const ptrdiff_t size = fm_size_of(type);
    job.lines = (fm_operand){NULL, to->stride * size, size, type, 0};
    if (is_plain && x->type == type && job.length == to->stride && job.from.col == size &&
        (job.from.row == job.lines.row || job.count == 1))
        return session->functions->upload(to->buffer, job.from.data, bytes, &call->team);

    FM_TRY(fm_borrow(elements * size, &job.lines.data));
    const fm_team team = fm_team_for_copy(call, elements);
    job.per_task = fm_align(fm_ceil_div(TASK_ELEMENTS, is_plain ? job.length : block->rows), 32);
    fm_parallel_for(&team, fm_ceil_div(is_plain ? job.count : block->cols, job.per_task),
                    is_plain ? stage_lines : stage_columns, &job);
    for (int64_t i = 0; job.length < to->stride && i < job.count; i++)
        memset(fm_element(&job.lines, i, job.length), 0,
               (size_t)((to->stride - job.length) * size));
    if (type != to->type) narrow(job.lines.data, elements, to->type);
    return upload_staged(session, &job, to->buffer, bytes);
}

fulmen_status fm_download_tile(const fm_session *session, const fm_call *call, const fm_operand *to,
                               const fm_gpu_product *tile) {
    const fm_operand padded = {NULL, tile->c.stride * to->col, to->col, FULMEN_F32, 0};
    const int64_t bytes = tile->m * padded.row;
    if (tile->n == tile->c.stride && to->row == padded.row)
        return session->functions->download(to->data, tile->c.buffer, bytes, &call->team);
    staging job = {.call = call,
                   .from = padded,
                   .lines = *to,
                   .count = tile->m,
                   .length = tile->n,
                   .per_task = fm_ceil_div(TASK_ELEMENTS, tile->n)};
    FM_TRY(fm_borrow(bytes, &job.from.data));
    const fulmen_status status =
        session->functions->download(job.from.data, tile->c.buffer, bytes, &call->team);
    const fm_team team = fm_team_for_copy(call, tile->m * tile->n);
    if (status == FULMEN_OK)
        fm_parallel_for(&team, fm_ceil_div(job.count, job.per_task), stage_lines, &job);
    fm_give_back(job.from.data);
    return status;
}
