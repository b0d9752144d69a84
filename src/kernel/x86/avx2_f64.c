#define ELEM_BITS 64
#include "kernel/x86/avx2.h"
#include "kernel/x86/lean.h"

#define KERNEL fm_avx2_f64
#define KERNEL_NAME "6x8_avx2_f64"
#define TUNING avx2_tuning
#define NARROW_TINY_TILES fm_avx2_narrow_f64
#include "kernel/body/tuned.h"
