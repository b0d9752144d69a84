/* Our declarations of the driver's API are those of the toolkit's cuda.h. */
#include "gpu/cuda/driver.h"
#include "support/harness.h"

#include <stdlib.h>
#include <string.h>

#if defined(HAS_TOOLKIT)
#include <cuda.h>

#define TEXT(token) #token
#define EXPANDED(token) TEXT(token)

static void functions_have_the_same_types_and_symbols(void **state) {
    (void)state;
#define SAME_FUNCTION(name, suffix, ...)                                                           \
    assert_true(__builtin_types_compatible_p(__typeof__(&cu##name), __typeof__(fm_cu.name)));      \
    assert_string_equal(EXPANDED(cu##name), "cu" #name suffix);
    FM_CU_FUNCTIONS(SAME_FUNCTION)
}

static void constants_have_the_same_values(void **state) {
    (void)state;
#define SAME_CONSTANT(name, value) assert_int_equal(name, FM_##name);
    FM_CU_CONSTANTS(SAME_CONSTANT)
    assert_ptr_equal(CU_STREAM_LEGACY, FM_CU_STREAM_LEGACY);
    assert_ptr_equal(CU_STREAM_PER_THREAD, FM_CU_STREAM_PER_THREAD);
}

/* The benchmark's. Only a whole toolkit has this header. */
#if __has_include(<cublas_v2.h>)
#include "../../bench/gpu/cublas_subset.h"

#include <cublas_v2.h>

#define SAME_TYPE(theirs, ours) __builtin_types_compatible_p(__typeof__(theirs), ours)
_Static_assert(SAME_TYPE(cublasCreate_v2, cublas_create), "cublasCreate_v2");
_Static_assert(SAME_TYPE(cublasGemmEx, cublas_gemm), "cublasGemmEx");
_Static_assert((int)CUDA_R_32F == REAL_F32 && (int)CUDA_R_16F == REAL_F16 &&
                   (int)CUDA_R_16BF == REAL_BF16 && (int)CUBLAS_COMPUTE_32F == COMPUTE_F32 &&
                   (int)CUBLAS_OP_N == AS_STORED && (int)CUBLAS_OP_T == TRANSPOSED &&
                   (int)CUBLAS_GEMM_DEFAULT == ANY_ALGORITHM,
               "cuBLAS's constants");
#endif

#else

static void lack_the_toolkit(void) {
    const char *ci = getenv("CI");
    print_message("cuda.h is missing: run tools/setup.sh cuda, then build again\n");
    if (ci && strcmp(ci, "true") == 0) fail();
    skip();
}

static void functions_have_the_same_types_and_symbols(void **state) {
    (void)state;
    lack_the_toolkit();
}

static void constants_have_the_same_values(void **state) {
    (void)state;
    lack_the_toolkit();
}

#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_have_the_same_types_and_symbols),
        cmocka_unit_test(constants_have_the_same_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
