set(avx2_flags -mavx2 -mfma -mf16c)
