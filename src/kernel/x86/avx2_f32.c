#define ELEM_BITS 32
#include "kernel/x86/avx2.h"
#include "kernel/x86/lean.h"

#define KERNEL fm_avx2_f32
#define KERNEL_NAME "6x16_avx2"
#define TUNING avx2_tuning
#define OPS fm_avx2_ops
#define CHECKSUM_UNIT fm_avx2_checksum_unit
#define NARROW_TINY_TILES fm_avx2_narrow_f32
#include "kernel/body/tuned.h"
