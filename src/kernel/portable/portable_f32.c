#define ELEM_BITS 32
#include "kernel/portable/portable.h"

#define KERNEL fm_portable_f32
#define KERNEL_NAME "5x8_portable"
#define TUNING portable_tuning
#define OPS fm_portable_ops
#define CHECKSUM_UNIT fm_portable_checksum_unit
#include "kernel/body/tuned.h"
