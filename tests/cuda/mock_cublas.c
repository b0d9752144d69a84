/* Enough of cuBLAS, on our own kernels, to run the benchmark on the simulator. With
 * MOCK_CUBLAS_ERRS set, its results are wrong. */
#include "../../bench/gpu/cublas_subset.h"

#include <fulmen/cuda.h>

#include <stdlib.h>

cublas_create cublasCreate_v2;
cublas_gemm cublasGemmEx;

unsigned cublasCreate_v2(struct cublasContext **handle) {
    const fulmen_cuda_options options = {.size = sizeof options, .stream = (void *)1};
    return fulmen_cuda_open(&options, (fulmen_cuda **)handle);
}

static fulmen_matrix by_columns(const void *data, unsigned type, int rows, int cols, int stride) {
    const fulmen_type ours = type == REAL_F16    ? FULMEN_F16
                             : type == REAL_BF16 ? FULMEN_BF16
                                                 : FULMEN_F32;
    return (fulmen_matrix){(void *)data, ours, rows, cols, 1, stride};
}

unsigned cublasGemmEx(struct cublasContext *handle, unsigned a_order, unsigned b_order, int m,
                      int n, int k, const void *alpha, const void *a, unsigned a_type, int lda,
                      const void *b, unsigned b_type, int ldb, const void *beta, void *c,
                      unsigned c_type, int ldc, unsigned sums, int algorithm) {
    if (a_order != AS_STORED || b_order != AS_STORED || sums != COMPUTE_F32 ||
        algorithm != ANY_ALGORITHM || lda < m || ldb < k || ldc < m)
        return 1;
    const fulmen_matrix views[] = {by_columns(a, a_type, m, k, lda),
                                   by_columns(b, b_type, k, n, ldb),
                                   by_columns(c, c_type, m, n, ldc)};
    const float scale = getenv("MOCK_CUBLAS_ERRS") ? 2 : *(const float *)alpha;
    return fulmen_cuda_matmul((fulmen_cuda *)handle, scale, &views[0], &views[1],
                              *(const float *)beta, &views[2]);
}
