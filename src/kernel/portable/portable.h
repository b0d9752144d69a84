/* Vector operations for any CPU; see body/element.h. */
#ifndef FM_KERNEL_PORTABLE_PORTABLE_H
#define FM_KERNEL_PORTABLE_PORTABLE_H

#include "kernel/body/plain128.h"

/* An odd height, which also shows up any assumption that the driver makes about tiles. */
#define TILE_ROWS 5
#define TILE_VECTORS 2
#define TILE_SUMS 10
#define TALLEST_1 7
#define TALLEST_2 5
#define DOT_ROWS 2
#define CPU_FEATURES 0

static const fm_tuning portable_tuning = {
    .measured_on = "Zen 4",
    .ticks = FM_USUAL_PRICES(16),
    .kc = 256,
    FM_USUAL_LIMITS,
};

#endif
