#define ELEM_BITS 32
#include "kernel/x86/avx2_narrow.h"

#define TINY_TILES fm_avx2_narrow_f32
#include "kernel/body/tiny_tiles.h"
