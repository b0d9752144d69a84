#define ELEM_BITS 32
#include "kernel/x86/avx512.h"

#define KERNEL fm_avx512_f32
#define OTHER_LANES(lanes) ((part) ~(lanes))
#include "kernel/body/row_tilings.h"
