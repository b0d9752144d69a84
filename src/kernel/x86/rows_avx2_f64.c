#define ELEM_BITS 64
#include "kernel/x86/avx2.h"

#define KERNEL fm_avx2_f64
#define OTHER_LANES(lanes) ((part){~(lanes).mask, 0})
#include "kernel/body/row_tilings.h"
