/* Covers a C whose k is so short that writing it is all the work. */
#ifndef FM_GEMM_SHALLOW_H
#define FM_GEMM_SHALLOW_H

#include "kernel/kernel.h"

enum { FM_SHALLOW_STRIP = 12 }; /* rows of C, which the hardware follows side by side */

/* For a product that fm_is_shallow. `fetches` is for a C that may lie beyond L1. */
void fm_cover_shallow(const fm_tiling *t, const fm_product *p, bool fetches);

#endif
