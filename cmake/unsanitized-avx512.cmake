# For CMAKE_PROJECT_Fulmen_INCLUDE, on a CPU without AVX-512: leaves the sanitizers out of the kernels
# that cannot run there, which would take a third of the build's time.
file(GLOB idle_kernels src/kernel/x86/*avx512*.c src/kernel/x86/*_vnni.c)
set_property(SOURCE ${idle_kernels} PROPERTY COMPILE_OPTIONS -fno-sanitize=all -g0)
