#include "kernel/x86/int8_256.h"

#define MEASURED_ON "Zen 3"
#define KERNEL fm_int8_avx2
#define KERNEL_NAME "16x16_int8_avx2"
#define INT8_FEATURES CPU_FEATURES

/* It also clears the bytes where y is 0, whose products are 0 anyway. */
FM_INLINE lanes with_signs(lanes x, lanes y) {
    return _mm256_sign_epi8(x, y);
}

#include "kernel/x86/int8_pairs.h"

#include "kernel/body/int8.h"
