#define ELEM_BITS 64
#include "kernel/x86/avx512.h"

#define KERNEL fm_avx512_f64
#define OTHER_LANES(lanes) ((part) ~(lanes))
#include "kernel/body/row_tilings.h"
