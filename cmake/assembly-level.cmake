# For CMAKE_PROJECT_Fulmen_INCLUDE: compiles only kernels that hold assembly with ASSEMBLY_LEVEL,
# such as -O0, so that the compiler cache serves every other file.
set_property(SOURCE src/kernel/x86/baseline_asm_avx2.c src/kernel/x86/avx2_f64.c
  src/kernel/x86/avx512_f64.c src/kernel/x86/integer_avx2.c
  PROPERTY COMPILE_OPTIONS ${ASSEMBLY_LEVEL})
