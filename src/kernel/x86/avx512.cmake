set(avx512_flags ${avx2_flags} -mavx512f -mavx512vl -mavx512bw -mavx512dq)
if(FULMEN_EMULATE_AVX512)
  # 64-byte vectors never cross a file's boundary, so how they are passed does not matter.
  set(avx512_flags ${avx2_flags} -Wno-psabi)
endif()
