#define ELEM_BITS 64
#include "kernel/x86/avx2.h"

#define KERNEL fm_avx2_f64
#include "kernel/body/loops.h"
