/* For VNNI without AVX-512, as on Intel's client cores since Alder Lake. */
#include "kernel/x86/int8_256.h"

#define MEASURED_ON "none"
#define KERNEL fm_int8_avxvnni
#define KERNEL_NAME "16x16_int8_avxvnni"
#if defined(FULMEN_EMULATE_AVX512)
#include <simde/x86/avx512/dpbusd.h>
#define INT8_FEATURES CPU_FEATURES
#define DOT_OF_QUADS simde_mm256_dpbusd_epi32
#else
#define INT8_FEATURES (CPU_FEATURES | FM_CPU_AVX_VNNI)
#define DOT_OF_QUADS _mm256_dpbusd_avx_epi32
#endif

#include "kernel/x86/int8_quads.h"

#include "kernel/body/int8.h"
