#define ELEM_BITS 32
#include "kernel/portable/portable.h"

#define ISA fm_portable_f32
#include "kernel/body/blas.h"
