/* The entries of cuda.h. */
#include "api/check.h"
#include "base/error.h"
#include "gpu/cuda/module.h"
#include "gpu/cuda/multiply.h"
#include "gpu/gpu.h"

#include <inttypes.h>

#define MOST_BYTES (INT64_C(1) << 56)

static fulmen_status check_handle(const char *name, const void *handle) {
    if (!handle) return FM_INVALID("%s is NULL", name);
    return fm_gpu_find(FULMEN_BACKEND_CUDA, NULL, NULL); /* this may be a forked child */
}

fulmen_status fulmen_cuda_open(const fulmen_cuda_options *given, fulmen_cuda **cuda) {
    fulmen_cuda_options options;
    int count = 0;
    FM_TRY(fm_read_struct("options", &options, sizeof options, given));
    if (!cuda) return FM_INVALID("cuda is NULL");
    FM_TRY(fm_gpu_find(FULMEN_BACKEND_CUDA, NULL, &count));
    if (!options.context && !fm_cuda_stream_has_context(options.stream))
        FM_TRY(fm_check_range("options.device", options.device, count - 1));
    return fm_cuda_open(&options, cuda);
}

void fulmen_cuda_close(fulmen_cuda *cuda) {
    if (cuda) fm_cuda_close(cuda, check_handle("cuda", cuda) == FULMEN_OK);
}

fulmen_status fulmen_cuda_allocate(fulmen_cuda *cuda, int64_t bytes, void **memory) {
    FM_TRY(check_handle("cuda", cuda));
    FM_TRY(fm_check_range("bytes", bytes, MOST_BYTES));
    if (!memory) return FM_INVALID("memory is NULL");
    return fm_cuda_allocate(cuda, bytes ? bytes : 1, memory);
}

void fulmen_cuda_free(fulmen_cuda *cuda, void *memory) {
    if (memory && check_handle("cuda", cuda) == FULMEN_OK) fm_cuda_free(cuda, memory);
}

static fulmen_status check_copy(const fulmen_cuda *cuda, const void *to, const void *from,
                                int64_t bytes) {
    FM_TRY(check_handle("cuda", cuda));
    FM_TRY(fm_check_range("bytes", bytes, MOST_BYTES));
    return !bytes || (to && from) ? FULMEN_OK : FM_INVALID("%s is NULL", to ? "from" : "to");
}

fulmen_status fulmen_cuda_upload(fulmen_cuda *cuda, void *to, const void *from, int64_t bytes) {
    FM_TRY(check_copy(cuda, to, from, bytes));
    return fm_cuda_upload(cuda, to, from, bytes);
}

fulmen_status fulmen_cuda_download(fulmen_cuda *cuda, void *to, const void *from, int64_t bytes) {
    FM_TRY(check_copy(cuda, to, from, bytes));
    return fm_cuda_download(cuda, to, from, bytes);
}

static fulmen_status check_agreement(const fulmen_matrix *a, const fulmen_matrix *b,
                                     const fulmen_matrix *c) {
    if (a->cols != b->rows || c->rows != a->rows || c->cols != b->cols)
        return FM_INVALID("a is %" PRId64 "x%" PRId64 ", b is %" PRId64 "x%" PRId64
                          " and c is %" PRId64 "x%" PRId64 "; they must be mxk, kxn and mxn",
                          a->rows, a->cols, b->rows, b->cols, c->rows, c->cols);
    const bool has_kernel =
        a->type == FULMEN_F32 || a->type == FULMEN_F16 || a->type == FULMEN_BF16;
    if (has_kernel && b->type == a->type && c->type == FULMEN_F32) return FULMEN_OK;
    return FM_FAIL(FULMEN_UNSUPPORTED,
                   "a.type is %s, b.type is %s and c.type is %s; on the device c is f32, and the "
                   "others are both f32, both f16 or both bf16",
                   fm_types[a->type].name, fm_types[b->type].name, fm_types[c->type].name);
}

static fm_gpu_view view_of(const fulmen_matrix *x) {
    return (fm_gpu_view){(uintptr_t)x->data, x->row_stride, x->col_stride, 0};
}

fulmen_status fulmen_cuda_matmul(fulmen_cuda *cuda, double alpha, const fulmen_matrix *a,
                                 const fulmen_matrix *b, double beta, const fulmen_matrix *c) {
    FM_TRY(check_handle("cuda", cuda));
    if (!a || !b || !c) return FM_INVALID("%s is NULL", !a ? "a" : !b ? "b" : "c");
    const bool writes = c->rows > 0 && c->cols > 0;
    const bool reads = writes && a->cols > 0 && (float)alpha != 0;
    FM_TRY(fm_check_view("a", a, reads));
    FM_TRY(fm_check_view("b", b, reads));
    FM_TRY(fm_check_view("c", c, writes));
    FM_TRY(check_agreement(a, b, c));
    if (!writes) return FULMEN_OK;
    FM_TRY(fm_check_output(c, 1, 0));
    if (reads) FM_TRY(fm_check_apart("a", a, c));
    if (reads) FM_TRY(fm_check_apart("b", b, c));
    const fm_gpu_problem problem = {.type = a->type,
                                    .m = c->rows,
                                    .n = c->cols,
                                    .k = reads ? a->cols : 0,
                                    .a = view_of(a),
                                    .b = view_of(b),
                                    .c = view_of(c),
                                    .alpha = reads ? (float)alpha : 0,
                                    .beta = (float)beta};
    return fm_cuda_multiply(cuda, &problem);
}

fulmen_status fulmen_cuda_load(fulmen_cuda *cuda, const char *ptx, const char *name,
                               fulmen_cuda_kernel **kernel) {
    FM_TRY(check_handle("cuda", cuda));
    if (!ptx || !name || !kernel)
        return FM_INVALID("%s is NULL", !ptx ? "ptx" : !name ? "name" : "kernel");
    return fm_cuda_load(cuda, ptx, name, kernel);
}

fulmen_status fulmen_cuda_launch(fulmen_cuda_kernel *kernel, const uint32_t grid[3],
                                 const uint32_t block[3], uint32_t shared_bytes,
                                 void **parameters) {
    FM_TRY(check_handle("kernel", kernel));
    if (!grid || !block) return FM_INVALID("%s is NULL", grid ? "block" : "grid");
    FM_TRY(fm_check_range("shared_bytes", shared_bytes, INT32_MAX));
    return fm_cuda_launch(kernel, grid, block, shared_bytes, parameters);
}
