#define ELEM_BITS 32
#include "kernel/wasm/simd128.h"

#define KERNEL fm_simd128_f32
#define KERNEL_NAME "4x8_simd128"
#define TUNING simd128_tuning
#define OPS fm_simd128_ops
#define CHECKSUM_UNIT fm_simd128_checksum_unit
#include "kernel/body/tuned.h"
