/* The registry: one row for each instruction set, the best first. Dispatch, the tests and the
 * benchmarks all read it. FLOATS(x) stands for the kernels fm_x_f32 and fm_x_f64. Kernels that
 * round A come after all the others. The build leaves out those that an old compiler cannot make. */
#if defined(__x86_64__)
FLOATS(avx512)
FLOATS(avx2)
KERNEL(baseline_avx2)
KERNEL(baseline_asm)
#elif defined(__aarch64__)
FLOATS(neon)
KERNEL(baseline_neon)
#elif defined(__wasm__)
FLOATS(simd128)
#endif
FLOATS(portable)

#if defined(__x86_64__)
KERNEL(int8_vnni)
KERNEL(int8_avx512)
#if !defined(FM_WITHOUT_AVXVNNI)
KERNEL(int8_avxvnni)
#endif
KERNEL(int8_avx2)
#elif defined(__aarch64__)
#if !defined(FM_WITHOUT_I8MM)
KERNEL(int8_i8mm)
#endif
KERNEL(int8_dotprod)
#endif

#if defined(__x86_64__)
KERNEL(integer_vnni)
KERNEL(integer_avx512)
KERNEL(integer_avx2)
#elif defined(__aarch64__)
KERNEL(integer_dotprod)
#endif
KERNEL(integer_portable)
