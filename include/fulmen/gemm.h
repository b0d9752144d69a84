/* Matrix multiplication.
 *
 * Any number of threads may call these functions at once, and none keeps a pointer after it
 * returns. With one kernel, a result has the same bits on any thread count and at any alignment.
 * If memory or threads cannot be had, a multiplication still completes, on a slower path; without
 * memory it may sum in another order. */
#ifndef FULMEN_GEMM_H
#define FULMEN_GEMM_H

#include <fulmen/backend.h>
#include <fulmen/guard.h>
#include <fulmen/matrix.h>
#include <fulmen/plan.h>
#include <fulmen/profile.h>
#include <fulmen/status.h>

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FULMEN_MAX_THREADS 256

/* A copy of B in the order in which a kernel reads it. It never changes, so threads may share it.
 * A row of A·B has the same bits whatever other rows are in the call. */
typedef struct fulmen_packed fulmen_packed;

typedef enum fulmen_activation {
    FULMEN_IDENTITY = 0,
    FULMEN_RELU = 1, /* max(x, 0); NaN stays NaN */
    FULMEN_GELU = 2, /* x·(1 + erf(x/√2))/2, not the tanh approximation */
    FULMEN_SILU = 3  /* x/(1 + exp(-x)) */
} fulmen_activation;

typedef enum fulmen_precision {
    FULMEN_PRECISION_DEFAULT = 0, /* EXACT, except for the models of llm.h */
    FULMEN_PRECISION_EXACT = 1,   /* quantized weights are decoded, and multiplied in f32 */
    /* Allows A to be rounded to int8, in blocks of 32 along k, where B is quantized and the CPU
     * has a kernel for that. Each element of A then moves by at most 1/254 of the largest in its
     * block, and a block with an infinity or a NaN gives NaN. */
    FULMEN_PRECISION_INT8 = 2
} fulmen_precision;

typedef enum fulmen_algorithm {
    FULMEN_ALGORITHM_DEFAULT = 0, /* CLASSICAL, unless FULMEN_STRASSEN=1 is set */
    FULMEN_ALGORITHM_CLASSICAL = 1,
    /* Allows Strassen's algorithm on large f32 and f64 products on the CPU. It is faster, and less
     * accurate, most of all where rows of A or columns of B differ in scale. */
    FULMEN_ALGORITHM_STRASSEN = 2
} fulmen_algorithm;

/* A host's replacement for Fulmen's pool. It must call task(job, i) once for each i in [0, count),
 * in any order, on any threads or on one, and return when all those calls have returned. */
typedef void fulmen_parallel_for(void *host, int count, void (*task)(void *job, int i), void *job);

/* Zero means the default in every field but `size`, and a NULL pointer means all defaults:
 *     fulmen_options options = {.size = sizeof options, .threads = 4}; */
typedef struct fulmen_options {
    size_t size;

    /* The most threads to use, up to FULMEN_MAX_THREADS. Small calls use fewer, and the pool
     * gives a call no more threads than the process has CPUs. */
    int threads;
    /* Applied to each element of C last of all. */
    fulmen_activation activation;
    /* One value of C's type for each column of C, contiguous; added before the activation. */
    const void *bias;

    /* Stands in for B, which must then be NULL. It brings its own kernel and kc. */
    const fulmen_packed *packed_b;
    /* For quantized B. packed_b brings its own. */
    fulmen_precision precision;

    /* The number of products, 1 by default. Product i starts i strides, in elements, after each
     * view's data. A stride of zero shares that input; packed_b and the bias are always shared. */
    int64_t batch;
    int64_t batch_stride_a, batch_stride_b, batch_stride_c;

    /* A name from fulmen_get_kernel(), or "reference" for the plain scalar loop. */
    const char *kernel;
    /* Cache block sizes, each at most 65,536. mc and nc are rounded up to whole register tiles,
     * and change no bits. kc sets the order of summation. */
    int64_t mc, kc, nc;

    /* Runs the call's threads in place of the pool; `threads` tells it how many it has. */
    fulmen_parallel_for *parallel_for;
    void *parallel_host;

    /* Where to run. One that is named never falls back on another. */
    fulmen_backend backend;
    /* Checks the result; see guard.h. The tolerance is 1e-3 by default. */
    fulmen_guard guard;
    double guard_tolerance;
    fulmen_guard_report *guard_report; /* cleared, then filled if the guard trips */

    /* The machine that FULMEN_BACKEND_AUTO plans for; by default it measures this one, once. */
    const fulmen_hardware *hardware;
    /* Adds this call's times to a profile. */
    fulmen_profiler *profiler;

    fulmen_algorithm algorithm;
    /* The rest are for integers. This is subtracted from each element of A, and is in the range of
     * A's type. */
    int32_t a_zero_point;
    /* These two have one value for each column of B, contiguous, and are shared by a batch. A zero
     * point is subtracted from each element of its column. A scale needs an f32 C, and multiplies
     * the column's sums. packed_b holds neither, so each call gives them. */
    const int8_t *b_zero_points;
    const float *b_scales;
} fulmen_options;

/* C = A·B, for dense row-major A (m×k), B (k×n) and C (m×n), on the default threads. */
FULMEN_API fulmen_status fulmen_gemm(int64_t m, int64_t n, int64_t k, const float *a,
                                     const float *b, float *c);

/* The same with a prepacked k×n B, on at most `threads` threads; 0 means the default. */
FULMEN_API fulmen_status fulmen_gemm_parallel(int64_t m, int64_t n, int64_t k, const float *a,
                                              const fulmen_packed *b, float *c, int threads);

/* C = activation(alpha·A·B + beta·C + bias).
 *
 * C is f32 or f64, and sums have its type. With f32, each of A and B may be f32, f16 or bf16, and
 * B may also be quantized along k, as the transpose of a GGUF tensor is. With f64, both are f64. As
 * in BLAS, beta = 0 never reads C, and alpha = 0 never reads A or B.
 *
 * A, B and C may also all be cf32, or all cf64. Such a product runs on the CPU, and takes neither
 * packed_b nor an activation. For a complex alpha, or a conjugate, use cblas_cgemm or cblas_zgemm.
 *
 * If B is the transpose of A, in the same memory, one triangle is computed where that pays. The
 * result is exactly symmetric, unless the old C or the bias is not.
 *
 * A may also be u8 or s8, with B s8. The sums of (a - a_zero_point)·(b - b_zero_points[j]) are then
 * exact in s32, since k may be at most 65,536, or 32,768 with b_zero_points. They run on the CPU,
 * and ignore options.kc. C is one of:
 *   s32  Alpha is 1, beta is 0 or 1, and there is no activation. Adding the old C and the bias
 *        wraps around modulo 2^32.
 *   f32  Each sum is rounded to f32, and multiplied by alpha·b_scales[j]. Up to the activation,
 *        every kernel gives the same bits.
 *
 * No two elements of C may share an address, nor may C share one with an input. Disjoint blocks of
 * one array are fine. Overlap is refused where the input and C each have a unit stride, or start
 * at one address. Otherwise, and between the products of a batch, it goes unnoticed, and the result
 * is unspecified. No operand may span more than 2^56 bytes. */
FULMEN_API fulmen_status fulmen_matmul(double alpha, const fulmen_matrix *a, const fulmen_matrix *b,
                                       double beta, const fulmen_matrix *c,
                                       const fulmen_options *options);

/* Copies B (k×n) into a new handle, at its stored width; the source may then be freed. Of the
 * options it reads `kernel`, `kc`, `precision`, `backend` and those for threads. The caller owns
 * *packed. */
FULMEN_API fulmen_status fulmen_pack(const fulmen_matrix *b, const fulmen_options *options,
                                     fulmen_packed **packed);

/* Writes the values that a handle holds into b (k×n), which is f64 for an f64 handle and f32 for
 * any other. Quantized weights are decoded. */
FULMEN_API fulmen_status fulmen_unpack(const fulmen_packed *packed, const fulmen_matrix *b);

/* Frees a handle that no call is using. NULL is ignored. */
FULMEN_API void fulmen_packed_free(fulmen_packed *packed);

/* Encodes n values, a multiple of 32, as FULMEN_Q8_0 or FULMEN_Q4_0, with the bytes that ggml's
 * reference gives. `blocks` has room for 34 or 18 bytes for each 32 values, and does not overlap
 * x. A NaN, an infinity, or a value whose block's scale would overflow f16 is refused. */
FULMEN_API fulmen_status fulmen_quantize(int64_t n, const float *x, fulmen_type type, void *blocks);

#ifdef __cplusplus
}
#endif

#endif
