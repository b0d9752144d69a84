#define ELEM_BITS 32
#include "kernel/x86/avx512.h"
#include "kernel/x86/lean.h"

#define KERNEL fm_avx512_f32
#define KERNEL_NAME "6x64_avx512"
#define KERNEL_KC 1024
#define VECTOR_UNIT fm_avx512_f32_unit
#define OPS fm_avx512_ops
#define NARROW_TINY_TILES fm_avx512_narrow_f32
extern const struct fm_int8_unit fm_avx512_vnni, fm_avx512_int8, fm_avx2_int8;
#define INT8_UNITS &fm_avx512_vnni, &fm_avx512_int8, &fm_avx2_int8
#include "kernel/body/tuned.h"
