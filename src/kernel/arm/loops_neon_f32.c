#define ELEM_BITS 32
#include "kernel/arm/neon.h"

#define KERNEL fm_neon_f32
#include "kernel/body/loops.h"
