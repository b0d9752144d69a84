#define ELEM_BITS 32
#include "kernel/portable/portable.h"

#define KERNEL fm_portable_f32
#include "kernel/body/loops.h"
