/* The block-scaled int8 family. Packing rounds A, and reorders a quantized B at its stored width;
 * format/interleaved.h has both layouts. */
#include "kernel/family/int8.h"

#include "kernel/kernel.h"

#include <math.h>

/* `col` is never used: the tiles know the blocks. */
static fm_operand rounded_rows(const fm_kernel *kernel, fulmen_type b_type, int64_t m, int64_t k) {
    (void)kernel, (void)b_type, (void)m;
    const ptrdiff_t row = k / FM_INT8_BLOCK * (ptrdiff_t)sizeof(fm_int8_block);
    return (fm_operand){NULL, fm_align(row, FM_CACHE_LINE) | FM_CACHE_LINE, 0, FULMEN_F32, 0};
}

static void round_row(const fm_kernel *kernel, fulmen_type b_type, fm_int8_block *to,
                      const fm_operand *row, int64_t k) {
    enum { RUN = 256 };
    const fm_int8_ops *ops = kernel->family_ops;
    if (row->type == FULMEN_F32 && row->col == sizeof(float)) {
        ops->round(to, (const float *)row->data, k, b_type);
        return;
    }
    float values[RUN];
    const fm_operand dense = {(char *)values, 0, sizeof(float), FULMEN_F32, 0};
    for (int64_t j = 0; j < k; j += RUN) {
        const fm_operand run = fm_from(row, 0, j);
        kernel->unit->copy(&dense, &run, 1, fm_min(k - j, RUN));
        ops->round(to + j / FM_INT8_BLOCK, values, fm_min(k - j, RUN), b_type);
    }
}

static void round_rows(const fm_kernel *kernel, fulmen_type b_type, const fm_operand *to,
                       const fm_operand *from, int64_t m, int64_t k) {
    for (int64_t i = 0; i < m; i++) {
        const fm_operand row = fm_from(from, i, 0);
        round_row(kernel, b_type, (fm_int8_block *)fm_element(to, i, 0), &row, k);
    }
}

static fm_operand interleaved_panels(const fm_kernel *kernel, fulmen_type b_type, int64_t k,
                                     int64_t n) {
    (void)n;
    const int width = kernel->tilings[FM_OUTER][b_type]->nr;
    const ptrdiff_t bytes = fm_interleaved_bytes(b_type);
    return (fm_operand){NULL, width * bytes, k / fm_block_length(b_type) * bytes, b_type, width};
}

static void interleave(const fm_kernel *kernel, fulmen_type b_type, const fm_operand *to,
                       const fm_operand *from, int64_t k, int64_t n) {
    (void)kernel;
    for (int64_t j = 0; j < n; j += to->panel)
        fm_interleave(b_type, fm_element(to, 0, j), to->panel, fm_element(from, 0, j), from->col,
                      k / fm_block_length(b_type), (int)fm_min(n - j, to->panel));
}

static void round_to_floats(const fm_kernel *kernel, fulmen_type b_type, float *to,
                            const fm_operand *row, int64_t k) {
    for (int64_t j = 0; j < k; j += FM_INT8_BLOCK) {
        const fm_operand from = fm_from(row, 0, j);
        const fm_operand values = {(char *)&to[j], 0, sizeof *to, FULMEN_F32, 0};
        fm_int8_block block;
        round_row(kernel, b_type, &block, &from, FM_INT8_BLOCK);
        if (isnan(block.scale)) /* left as it is, so that a report can say which element */
            kernel->unit->copy(&values, &from, 1, FM_INT8_BLOCK);
        else
            for (int i = 0; i < FM_INT8_BLOCK; i++)
                to[j + i] = block.scale * (float)block.codes[i];
    }
}

static const fm_packer rounder = {FM_PACKED_ONLY, rounded_rows, round_rows};
static const fm_packer interleaver = {FM_PACKED_ONLY, interleaved_panels, interleave};

const fm_family fm_int8_family = {.sum_type = FULMEN_F32,
                                  .k_granule = FM_INT8_BLOCK,
                                  .a[FM_OUTER] = &rounder,
                                  .b[FM_OUTER] = &interleaver,
                                  .prepacker = &interleaver,
                                  .round_a = round_to_floats};
