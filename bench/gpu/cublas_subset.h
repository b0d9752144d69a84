/* What the benchmark uses of cuBLAS 11 and later, so that it builds without the toolkit. */
#ifndef BENCH_GPU_CUBLAS_SUBSET_H
#define BENCH_GPU_CUBLAS_SUBSET_H

struct cublasContext;

enum { REAL_F32 = 0, REAL_F16 = 2, REAL_BF16 = 14 };
enum { AS_STORED = 0, TRANSPOSED = 1, COMPUTE_F32 = 68, ANY_ALGORITHM = -1 };

/* cublasCreate_v2 and cublasGemmEx. Each returns 0 on success. */
typedef unsigned cublas_create(struct cublasContext **handle);
typedef unsigned cublas_gemm(struct cublasContext *handle, unsigned a_order, unsigned b_order,
                             int m, int n, int k, const void *alpha, const void *a, unsigned a_type,
                             int lda, const void *b, unsigned b_type, int ldb, const void *beta,
                             void *c, unsigned c_type, int ldc, unsigned sums, int algorithm);

#endif
