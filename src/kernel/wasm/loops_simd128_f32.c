#define ELEM_BITS 32
#include "kernel/wasm/simd128.h"

#define KERNEL fm_simd128_f32
#include "kernel/body/loops.h"
