/* Tiny tiles on 256-bit vectors with AVX-512's masks: short rows then cross fewer cache lines. */
#define ELEM_BITS 64
#define HAS_MASKS
#include "kernel/x86/avx2.h"

#define TINY_TILES fm_avx512_narrow_f64
#define TINY_IS_NARROW
#include "kernel/body/tiny_tiles.h"
