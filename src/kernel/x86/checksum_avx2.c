#include <immintrin.h>

#define FUSED(suffix) _mm256_fmadd_##suffix
#define CHECKSUM_UNIT fm_avx2_checksum_unit
#define VECTOR_BYTES 32
#include "kernel/body/checksum.h"
