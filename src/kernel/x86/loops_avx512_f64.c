#define ELEM_BITS 64
#include "kernel/x86/avx512.h"

#define KERNEL fm_avx512_f64
#include "kernel/body/loops.h"
