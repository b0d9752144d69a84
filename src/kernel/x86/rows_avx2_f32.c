#define ELEM_BITS 32
#include "kernel/x86/avx2.h"

#define KERNEL fm_avx2_f32
#define OTHER_LANES(lanes) ((part){~(lanes).mask, 0})
#include "kernel/body/row_tilings.h"
