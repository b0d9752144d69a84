#define CHECKSUM_UNIT fm_simd128_checksum_unit
#define VECTOR_BYTES 16
#include "kernel/body/checksum.h"
