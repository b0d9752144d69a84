#define ELEM_BITS 64
#include "kernel/wasm/simd128.h"

#define KERNEL fm_simd128_f64
#define KERNEL_NAME "4x4_simd128_f64"
#define TUNING simd128_tuning
#include "kernel/body/tuned.h"
