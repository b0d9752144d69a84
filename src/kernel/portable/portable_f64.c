#define ELEM_BITS 64
#include "kernel/portable/portable.h"

#define KERNEL fm_portable_f64
#define KERNEL_NAME "5x4_portable_f64"
#define TUNING portable_tuning
#include "kernel/body/tuned.h"
