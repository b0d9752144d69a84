#include "kernel/x86/int8_512.h"

#define MEASURED_ON "Zen 5 and Zen 4"
#define KERNEL fm_int8_vnni
#define KERNEL_NAME "16x32_int8_vnni"
#if defined(FULMEN_EMULATE_AVX512)
#define INT8_FEATURES 0
#else
#define INT8_FEATURES (CPU_FEATURES | FM_CPU_VNNI)
#endif
#define INT8_ROW_GROUP 4
#define DOT_OF_QUADS _mm512_dpbusd_epi32

#include "kernel/x86/int8_quads.h"

#include "kernel/body/int8.h"
