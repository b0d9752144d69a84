/* Makes a baseline kernel: the textbook BLIS design, with both operands always packed, against
 * which the tuned kernels can be measured. The file that includes this defines KERNEL,
 * KERNEL_NAME, VECTOR_UNIT, NR, and
 *   multiply_panels(k, a, b, sums)   the product of two panels, as MR rows of whole vectors. */
#include "kernel/body/load.h"

enum { MR = 8, ROW_VECTORS = (NR + LANES - 1) / LANES };

static void baseline_tile(const fm_product *p, const char *a, const char *b, char *c, int rows,
                          int cols) {
    vec sums[MR * ROW_VECTORS];
    multiply_panels(p->k, (const float *)a, (const float *)b, sums);
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < cols; j += LANES)
            update_vector(p, c + i * p->c.row + (ptrdiff_t)j * ELEM,
                          sums[i * ROW_VECTORS + j / LANES], cols - j);
}

#define DEFINE_TILE(rows)                                                                          \
    static void rows_##rows(const fm_product *p, const char *a, const char *b, char *c, int cols,  \
                            fm_prefetch *prefetch) {                                               \
        (void)prefetch;                                                                            \
        baseline_tile(p, a, b, c, rows, cols);                                                     \
    }

DEFINE_TILE(1)
DEFINE_TILE(2)
DEFINE_TILE(3)
DEFINE_TILE(4)
DEFINE_TILE(5)
DEFINE_TILE(6)
DEFINE_TILE(7)
DEFINE_TILE(8)

static const fm_tiling tiling = {
    .mr = MR,
    .nr = NR,
    .b_type = FULMEN_F32,
    .width_shift = 3,
    .tallest = {MR},
    .ragged = {{rows_1, rows_2, rows_3, rows_4, rows_5, rows_6, rows_7, rows_8}},
    .full = {rows_1, rows_2, rows_3, rows_4, rows_5, rows_6, rows_7, rows_8},
};

extern const fm_vector_unit VECTOR_UNIT;

/* The blocks are the textbook's, and users may rely on them. */
static const fm_tuning baseline_tuning = {.measured_on = "none",
                                          .ticks = FM_USUAL_PRICES(VECTOR),
                                          .kc = 256,
                                          .has_fixed_blocks = true,
                                          .mc = 72,
                                          .nc = 4096,
                                          .holds_a = true};

const fm_kernel KERNEL = {
    .name = KERNEL_NAME,
    .features = CPU_FEATURES,
    .family = &fm_baseline_family,
    .unit = &VECTOR_UNIT,
    .tuning = &baseline_tuning,
    .tilings[FM_OUTER][FULMEN_F32] = &tiling,
};
