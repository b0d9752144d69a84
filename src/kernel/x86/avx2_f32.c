#define ELEM_BITS 32
#include "kernel/x86/avx2.h"
#include "kernel/x86/lean.h"

#define KERNEL fm_avx2_f32
#define KERNEL_NAME "6x16_avx2"
#define KERNEL_KC 1024
#define VECTOR_UNIT fm_avx2_f32_unit
#define OPS fm_avx2_ops
extern const struct fm_int8_unit fm_avx2_int8;
#define INT8_UNITS &fm_avx2_int8
#include "kernel/body/tuned.h"
