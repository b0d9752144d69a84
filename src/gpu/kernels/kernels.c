#include "gpu/kernels/kernels.h"

#include "base/arith.h"
#include "base/error.h"
#include "format/blocks.h"
#include "gpu/kernels/families.h"
#include "ptx/module.h"

#include <stdlib.h>
#include <string.h>

/* docs/ptx.md promises the tiles and threads of the first four to those who launch them. */
// clang-format off
static const fm_gpu_shape
    /*             rows cols depth threads stages resident */
    fma_tile      = {128, 128,   8,    256,     2,       2},
    mma_tile      = {128, 128,  32,    128,     3,       2},
    few_rows      = {  4,  16, 256,    256,     1,       2},
    few_rows_wide = {  4,  32, 256,    256,     1,       2},
    fma_thin      = { 32, 128,  16,    128,     2,       4},
    mma_thin      = { 16,  64,  64,    128,     4,       4},
    quantized     = { 32, 128, 128,    128,     2,       2},
    quantized_few = {  8, 128, 128,    128,     3,       4},
    realign       = {  4, 256,   0,    128,     0,       8},
    finish        = {  4, 128,   0,    128,     0,       4};
// clang-format on

/* The two letters of a name are for A and B: n is row-major, and t its transpose. */
#define KERNEL(name, family, type, a_along_k, b_along_k, shape)                                    \
    { name, &fm_gpu_##family, FULMEN_##type, a_along_k, b_along_k, &(shape) }
#define A_BY_ROWS(name, type, suffix, family, shape)                                               \
    KERNEL("gemm_" name "_nn" suffix, family, type, true, false, shape),                           \
        KERNEL("gemm_" name "_nt" suffix, family, type, true, true, shape)
#define ANY_LAYOUT(name, type, suffix, family, shape)                                              \
    A_BY_ROWS(name, type, suffix, family, shape),                                                  \
        KERNEL("gemm_" name "_tn" suffix, family, type, false, false, shape),                      \
        KERNEL("gemm_" name "_tt" suffix, family, type, false, true, shape)
#define FEW_ROWS(name, type, nn_shape)                                                             \
    KERNEL("gemm_" name "_nn_few_rows", few_rows, type, true, false, nn_shape),                    \
        KERNEL("gemm_" name "_nt_few_rows", few_rows, type, true, true, few_rows)
#define QUANTIZED(name, type)                                                                      \
    KERNEL("gemm_" name, quantized, type, true, true, quantized),                                  \
        KERNEL("gemm_" name "_few_rows", quantized, type, true, true, quantized_few)

const fm_gpu_kernel fm_gpu_kernels[] = {
    ANY_LAYOUT("f32", F32, "", fma_tiles, fma_tile),
    FEW_ROWS("f32", F32, few_rows),
    ANY_LAYOUT("f16", F16, "", mma_tiles, mma_tile),
    FEW_ROWS("f16", F16, few_rows_wide),
    ANY_LAYOUT("bf16", BF16, "", mma_tiles, mma_tile),
    FEW_ROWS("bf16", BF16, few_rows_wide),
    A_BY_ROWS("f32", F32, "_thin", fma_tiles, fma_thin),
    A_BY_ROWS("f16", F16, "_thin", mma_tiles, mma_thin),
    A_BY_ROWS("bf16", BF16, "_thin", mma_tiles, mma_thin),
    QUANTIZED("q4_0", Q4_0),
    QUANTIZED("q8_0", Q8_0),
    QUANTIZED("q4_k", Q4_K),
    QUANTIZED("q6_k", Q6_K),
    KERNEL("realign_b16", realign, F16, true, true, realign),
    KERNEL("finish_f32", finish, F32, true, true, finish),
};

const int fm_gpu_kernel_count = FM_COUNT(fm_gpu_kernels);
_Static_assert(FM_COUNT(fm_gpu_kernels) <= FM_GPU_MAX_KERNELS, "a handle has room for each");

int64_t fm_gpu_split_length(const fm_gpu_kernel *kernel, int64_t k, int64_t parts) {
    return fm_align(fm_ceil_div(k, parts), fm_max(kernel->shape->depth, FM_GPU_SPLIT_GRAIN));
}

int64_t fm_gpu_count_parts(const fm_gpu_kernel *kernel, int64_t k, int64_t most) {
    return k ? fm_ceil_div(k, fm_gpu_split_length(kernel, k, most)) : 1;
}

int fm_gpu_lowest_sm(const fm_gpu_kernel *kernel) {
    return kernel->type == FULMEN_BF16 ? 80 : kernel->type == FULMEN_F16 ? 75 : 70;
}

bool fm_gpu_has_kernel(const fm_ptx_target *target, const fm_gpu_kernel *kernel) {
    return target->sm >= fm_gpu_lowest_sm(kernel);
}

uint32_t fm_gpu_dynamic_shared_bytes(const fm_gpu_kernel *kernel, int sm) {
    const int bytes = kernel->family->shared_bytes ? kernel->family->shared_bytes(kernel, sm) : 0;
    return bytes > FM_PTX_STATIC_SHARED ? (uint32_t)bytes : 0;
}

const char *fulmen_ptx_gemm_name(const char *target, int index) {
    const fm_ptx_target *found = fm_ptx_find_target(target);
    for (int i = 0; found && index >= 0 && i < fm_gpu_kernel_count; i++)
        if (fm_gpu_has_kernel(found, &fm_gpu_kernels[i]) && index-- == 0)
            return fm_gpu_kernels[i].name;
    return NULL;
}

static void write_kernel(fulmen_ptx *ptx, const fm_gpu_kernel *kernel) {
    if (!fm_ptx_is_sound(ptx) || !fm_ptx_require(ptx, kernel->name, fm_gpu_lowest_sm(kernel), 0))
        return;
    fulmen_ptx_kernel(ptx, kernel->name);
    const fm_gpu_frame frame = fm_gpu_open_frame(ptx, kernel, ptx->target->sm);
    kernel->family->write(&frame);
    fulmen_ptx_end(ptx);
}

void fulmen_ptx_gemm(fulmen_ptx *ptx, const char *name) {
    for (int i = 0; name && i < fm_gpu_kernel_count; i++) {
        if (strcmp(fm_gpu_kernels[i].name, name) != 0) continue;
        write_kernel(ptx, &fm_gpu_kernels[i]);
        return;
    }
    FM_PTX_INVALID(ptx, "Fulmen has no kernel named %s", name ? fm_quote(name).text : "NULL");
}

fulmen_status fm_gpu_generate(const fm_ptx_target *target, const fm_gpu_kernel *kernel,
                              char **text) {
    fulmen_ptx *ptx = fm_ptx_create_for_old_drivers(target->name);
    write_kernel(ptx, kernel);
    const char *borrowed = NULL;
    fulmen_status status = fulmen_ptx_text(ptx, &borrowed);
    if (status == FULMEN_OK && !(*text = strdup(borrowed)))
        status = FM_FAIL(FULMEN_OUT_OF_MEMORY, "there is no memory for the text of a kernel");
    fulmen_ptx_free(ptx);
    return status;
}
