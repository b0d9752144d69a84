#define ELEM_BITS 32
#include "kernel/x86/avx512.h"
#include "kernel/x86/lean.h"

#define KERNEL fm_avx512_f32
#define KERNEL_NAME "6x64_avx512"
#define TUNING avx512_tuning
#define OPS fm_avx512_ops
#define CHECKSUM_UNIT fm_avx512_checksum_unit
#define NARROW_TINY_TILES fm_avx512_narrow_f32
#include "kernel/body/tuned.h"
