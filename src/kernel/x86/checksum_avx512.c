#include "kernel/x86/avx512_intrinsics.h"

#define FUSED(suffix) _mm512_fmadd_##suffix
#define CHECKSUM_UNIT fm_avx512_checksum_unit
#define VECTOR_BYTES 64
#include "kernel/body/checksum.h"
