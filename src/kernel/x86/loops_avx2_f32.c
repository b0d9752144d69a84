#define ELEM_BITS 32
#include "kernel/x86/avx2.h"

#define KERNEL fm_avx2_f32
#include "kernel/body/loops.h"
