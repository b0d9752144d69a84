#define ELEM_BITS 32
#include "kernel/wasm/simd128.h"

#define OPS fm_simd128_ops
#include "kernel/body/ops.h"
