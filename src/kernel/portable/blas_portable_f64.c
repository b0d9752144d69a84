#define ELEM_BITS 64
#include "kernel/portable/portable.h"

#define ISA fm_portable_f64
#include "kernel/body/blas.h"
