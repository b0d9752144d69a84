/* Covers a block of C that the diagonal crosses, and touches only its wanted elements. */
#ifndef FM_GEMM_DIAGONAL_H
#define FM_GEMM_DIAGONAL_H

#include "kernel/kernel.h"
#include "plan/triangle.h"

/* The tiles of that form, outer or dot, can read A and B as they are. */
void fm_cover_triangle(const fm_kernel *kernel, fm_tile_form form, const fm_product *p,
                       fm_triangle triangle);

#endif
