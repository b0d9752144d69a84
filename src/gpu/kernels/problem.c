#include "gpu/kernels/problem.h"

#include "base/arith.h"
#include "format/blocks.h"
#include "gpu/kernels/frame.h"

enum { THIN = 64 }; /* up to here, kernels do better with few rows than with few columns */

static fm_gpu_view transposed(fm_gpu_view x) {
    return (fm_gpu_view){x.address, x.col, x.row, x.batch};
}

/* A stride that is never taken must not count against alignment. */
static fm_gpu_view without_idle_strides(fm_gpu_view x, int64_t rows, int64_t cols) {
    return (fm_gpu_view){x.address, rows > 1 ? x.row : 0, cols > 1 ? x.col : 0, x.batch};
}

fm_gpu_problem fm_gpu_arrange(const fm_gpu_problem *problem) {
    fm_gpu_problem x = *problem;
    if (x.alpha == 0 || x.k == 0) x.alpha = 0, x.k = 0; /* as in BLAS, A and B are not read then */
    x.a = without_idle_strides(x.a, x.m, x.k);
    x.c = without_idle_strides(x.c, x.m, x.n);
    if (fm_is_quantized(x.type)) return x;
    x.b = without_idle_strides(x.b, x.k, x.n);
    /* The transpose is taken where it has the few rows, or else stores along C's lines. */
    if (fm_min(x.m, x.n) <= THIN ? x.n >= x.m : fm_abs(x.c.row) >= fm_abs(x.c.col)) return x;
    return (fm_gpu_problem){x.type,
                            x.n,
                            x.m,
                            x.k,
                            transposed(x.b),
                            transposed(x.a),
                            transposed(x.c),
                            x.alpha,
                            x.beta,
                            transposed(x.bias),
                            x.activation};
}

fm_gpu_lines fm_gpu_lines_of(const fm_gpu_problem *problem, const fm_gpu_kernel *kernel,
                             int operand) {
    const fm_gpu_view x = operand == 0 ? problem->a : transposed(problem->b);
    const int64_t outer = operand == 0 ? problem->m : problem->n;
    if (operand == 0 ? kernel->a_along_k : kernel->b_along_k)
        return (fm_gpu_lines){x.address, outer, problem->k, x.row, x.col};
    return (fm_gpu_lines){x.address, problem->k, outer, x.col, x.row};
}

bool fm_gpu_is_aligned(const fm_gpu_problem *problem, const fm_gpu_kernel *kernel, int operand) {
    if (fm_is_quantized(problem->type)) return true;
    const fm_gpu_lines x = fm_gpu_lines_of(problem, kernel, operand);
    const int64_t chunk = FM_CHUNK_BYTES / fm_size_of(problem->type);
    return x.along == 1 && x.address % FM_CHUNK_BYTES == 0 && x.between % chunk == 0;
}
