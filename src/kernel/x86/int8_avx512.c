/* For AVX-512 without VNNI. */
#include "kernel/x86/int8_512.h"

#define MEASURED_ON "none"
#define KERNEL fm_int8_avx512
#define KERNEL_NAME "16x32_int8_avx512"
#define INT8_FEATURES CPU_FEATURES
#define INT8_ROW_GROUP 2

FM_INLINE lanes with_signs(lanes x, lanes y) {
    return _mm512_mask_sub_epi8(x, _mm512_movepi8_mask(y), _mm512_setzero_si512(), x);
}

#include "kernel/x86/int8_pairs.h"

#include "kernel/body/int8.h"
