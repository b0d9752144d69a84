include(${PROJECT_SOURCE_DIR}/cmake/kernel_needs.cmake)
set(avxvnni_flags ${avx2_flags})
if(NOT FULMEN_EMULATE_AVX512)
  list(APPEND avxvnni_flags -mavxvnni)
  fulmen_kernel_needs(avxvnni "#include <immintrin.h>
    __m256i dot(__m256i x) { return _mm256_dpbusd_avx_epi32(x, x, x); }")
endif()
