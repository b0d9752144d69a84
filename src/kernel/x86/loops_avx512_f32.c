#define ELEM_BITS 32
#include "kernel/x86/avx512.h"

#define KERNEL fm_avx512_f32
#include "kernel/body/loops.h"
