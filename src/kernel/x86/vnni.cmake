set(vnni_flags ${avx512_flags})
if(NOT FULMEN_EMULATE_AVX512)
  list(APPEND vnni_flags -mavx512vnni)
endif()
