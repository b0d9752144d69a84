#define ELEM_BITS 64
#include "kernel/x86/avx512.h"
#include "kernel/x86/lean.h"

#define KERNEL fm_avx512_f64
#define KERNEL_NAME "6x32_avx512_f64"
#define TUNING avx512_tuning
#define NARROW_TINY_TILES fm_avx512_narrow_f64
#include "kernel/body/tuned.h"
