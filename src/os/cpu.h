/* What the processor is and can do. */
#ifndef FM_OS_CPU_H
#define FM_OS_CPU_H

#include <stdint.h>

/* A bit is set only if the OS also saves the registers. */
enum {
    FM_CPU_AVX2 = 1 << 0,   /* with FMA and F16C */
    FM_CPU_AVX512 = 1 << 1, /* F, VL, BW and DQ */
    FM_CPU_NEON = 1 << 2,
    FM_CPU_VNNI = 1 << 3, /* for AVX-512 */
    FM_CPU_DOTPROD = 1 << 4,
    FM_CPU_AVX_VNNI = 1 << 5, /* the same instructions for AVX2 */
    FM_CPU_I8MM = 1 << 6,     /* with the dot product */
    FM_CPU_SIMD128 = 1 << 7   /* of WebAssembly */
};

typedef struct fm_cpu {
    char name[64];
    unsigned features;
    int64_t l1_bytes, l2_bytes, l3_bytes; /* 0 if unknown */
} fm_cpu;

fm_cpu fm_probe_cpu(void);

/* Static text: the instruction sets behind the bits, separated by spaces. */
const char *fm_feature_names(unsigned features);

#endif
