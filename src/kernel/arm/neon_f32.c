#define ELEM_BITS 32
#include "kernel/arm/neon.h"

#define KERNEL fm_neon_f32
#define KERNEL_NAME "6x16_neon"
#define TUNING neon_tuning
#define OPS fm_neon_ops
#define CHECKSUM_UNIT fm_portable_checksum_unit
#include "kernel/body/tuned.h"
