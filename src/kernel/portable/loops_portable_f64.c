#define ELEM_BITS 64
#include "kernel/portable/portable.h"

#define KERNEL fm_portable_f64
#include "kernel/body/loops.h"
