#define ELEM_BITS 64
#include "kernel/arm/neon.h"

#define KERNEL fm_neon_f64
#include "kernel/body/loops.h"
