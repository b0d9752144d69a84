include(${PROJECT_SOURCE_DIR}/cmake/kernel_needs.cmake)
set(i8mm_flags -march=armv8.2-a+dotprod+i8mm)
fulmen_kernel_needs(i8mm "#include <arm_neon.h>
  int32x4_t dot(int32x4_t sums, int8x16_t x) { return vmmlaq_s32(sums, x, x); }")
