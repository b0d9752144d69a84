/* The entries that multiply. */
#include "api/arguments.h"
#include "api/check.h"
#include "api/options.h"
#include "api/quick.h"
#include "api/run.h"
#include "base/error.h"

FM_NOINLINE static fulmen_status matmul_in_general(double alpha, const fulmen_matrix *a,
                                                   const fulmen_matrix *b, double beta,
                                                   const fulmen_matrix *c,
                                                   const fulmen_options *given) {
    fulmen_options options;
    FM_TRY(fm_read_options(given, &options));
    fm_call call;
    FM_TRY(fm_check_call(alpha, a, b, beta, c, &options, &call));
    return call.product.m && call.product.n ? fm_run_call(&call, &options) : FULMEN_OK;
}

fulmen_status fulmen_matmul(double alpha, const fulmen_matrix *a, const fulmen_matrix *b,
                            double beta, const fulmen_matrix *c, const fulmen_options *options) {
    if (fm_try_quick(alpha, a, b, beta, c, options)) return FULMEN_OK;
    return matmul_in_general(alpha, a, b, beta, c, options);
}

static fulmen_status check_sizes(int64_t m, int64_t n, int64_t k) {
    FM_TRY(fm_check_range("m", m, INT64_C(1) << 56));
    FM_TRY(fm_check_range("n", n, INT64_C(1) << 56));
    return fm_check_range("k", k, INT64_C(1) << 56);
}

FM_NOINLINE static fulmen_status gemm_in_general(int64_t m, int64_t n, int64_t k, const float *a,
                                                 const float *b, float *c,
                                                 const fulmen_options *options) {
    FM_TRY(check_sizes(m, n, k));
    fulmen_matrix views[] = {fulmen_dense(a, FULMEN_F32, m, k), fulmen_dense(b, FULMEN_F32, k, n),
                             fulmen_dense(c, FULMEN_F32, m, n)};
    return fulmen_matmul(1, &views[0], &views[1], 0, &views[2], options);
}

fulmen_status fulmen_gemm(int64_t m, int64_t n, int64_t k, const float *a, const float *b,
                          float *c) {
    return fm_try_tiny_dense(m, n, k, a, b, c) ? FULMEN_OK
                                               : gemm_in_general(m, n, k, a, b, c, NULL);
}

fulmen_status fulmen_gemm_profiled(int64_t m, int64_t n, int64_t k, const float *a, const float *b,
                                   float *c, fulmen_profiler *profiler) {
    if (!profiler) return FM_INVALID("profiler is NULL");
    const fulmen_options options = {.size = sizeof options, .profiler = profiler};
    return gemm_in_general(m, n, k, a, b, c, &options);
}

fulmen_status fulmen_gemm_parallel(int64_t m, int64_t n, int64_t k, const float *a,
                                   const fulmen_packed *b, float *c, int threads) {
    FM_TRY(check_sizes(m, n, k));
    FM_TRY(fm_check_range("threads", threads, FULMEN_MAX_THREADS));
    if (!b) return FM_INVALID("b is NULL");
    fulmen_matrix views[] = {fulmen_dense(a, FULMEN_F32, m, k), fulmen_dense(c, FULMEN_F32, m, n)};
    fulmen_options options = {.size = sizeof options, .threads = threads, .packed_b = b};
    return fulmen_matmul(1, &views[0], NULL, 0, &views[1], &options);
}
