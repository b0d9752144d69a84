/* Makes the tilings of a kernel's row forms. They are a file of their own only so that it compiles
 * beside the kernel's. The file that includes this has included an instruction set's vector
 * operations, and defines:
 *   KERNEL               the kernel's symbol
 *   OTHER_LANES(lanes)   optional: the part that loads the lanes that `lanes` leaves out */
#include "kernel/body/repeat.h"
#include "kernel/body/row_dots.h"
#include "kernel/body/row_sums.h"

#define ROW_TILING(function, cols)                                                                 \
    { .mr = 1, .nr = (cols), .b_type = ELEM_TYPE, .row = (function) }

/* By form, from FM_SHORT_DOTS on. Narrow sums round by the width of their row, so their nr keeps
 * it whole. */
const fm_tiling JOIN(KERNEL, rows)[] = {ROW_TILING(short_dots, 16), ROW_TILING(long_dots, 16),
                                        ROW_TILING(narrow_sums, FM_NARROW_VECTORS *LANES),
                                        ROW_TILING(wide_sums, 16), ROW_TILING(banded_sums, 16)};
