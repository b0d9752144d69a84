#define ELEM_BITS 64
#include "kernel/arm/neon.h"

#define KERNEL fm_neon_f64
#define KERNEL_NAME "6x8_neon_f64"
#define TUNING neon_tuning
#include "kernel/body/tuned.h"
