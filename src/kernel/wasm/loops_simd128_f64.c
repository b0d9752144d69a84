#define ELEM_BITS 64
#include "kernel/wasm/simd128.h"

#define KERNEL fm_simd128_f64
#include "kernel/body/loops.h"
