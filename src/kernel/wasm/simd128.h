/* WebAssembly's SIMD128 vector operations; see body/element.h. They leave out the relaxed
 * multiply-add, whose bits would depend on the machine that runs the module. */
#ifndef FM_KERNEL_WASM_SIMD128_H
#define FM_KERNEL_WASM_SIMD128_H

#include "kernel/body/plain128.h"

/* The engine allocates the registers. On x86-64 it has 16 and keeps some for itself, and an unfused
 * multiply-add needs one for its product. Under node 20 on a Zen 3, five rows lose a third. */
#define TILE_ROWS 4
#define TILE_VECTORS 2
#define TILE_SUMS 8
#define TALLEST_1 7
#define TALLEST_2 4
#define DOT_ROWS 2
#define CPU_FEATURES FM_CPU_SIMD128

static const fm_tuning simd128_tuning = {
    .measured_on = "none",
    .ticks = FM_USUAL_PRICES(16),
    .kc = 256,
    FM_USUAL_LIMITS,
};

#endif
