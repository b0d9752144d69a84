set(simd128_flags -msimd128)
