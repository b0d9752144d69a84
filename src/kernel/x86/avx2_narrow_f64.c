#define ELEM_BITS 64
#include "kernel/x86/avx2_narrow.h"

#define TINY_TILES fm_avx2_narrow_f64
#include "kernel/body/tiny_tiles.h"
