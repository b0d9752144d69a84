/* A block of a call's work: some rows and columns of C, over some steps of k. */
#ifndef FM_GEMM_PART_H
#define FM_GEMM_PART_H

#include "kernel/kernel.h"
#include "plan/triangle.h"

typedef struct fm_part {
    fm_product product;
    fm_epilogue epilogue; /* nothing, unless the part ends with the last step of k */
    fm_triangle wanted;
    int64_t first_row, first_col; /* within its slab */
} fm_part;

FM_INLINE void fm_keep_rows(fm_part *part, fm_range rows) {
    fm_product *p = &part->product;
    p->m = rows.count;
    p->a.data += rows.first * p->a.row, p->c.data += rows.first * p->c.row;
    part->epilogue = fm_epilogue_from(&part->epilogue, rows.first, 0);
    part->wanted = fm_triangle_from(part->wanted, rows.first, 0);
    part->first_row += rows.first;
}

/* If B is in panels, one starts at cols.first. */
FM_INLINE void fm_keep_cols(fm_part *part, fm_range cols) {
    fm_product *p = &part->product;
    p->n = cols.count;
    p->b.data += cols.first * p->b.col, p->c.data += cols.first * p->c.col;
    part->epilogue = fm_epilogue_from(&part->epilogue, 0, cols.first);
    part->wanted = fm_triangle_from(part->wanted, 0, cols.first);
    part->first_col += cols.first;
}

/* Steps after the first add to what the earlier ones left in C. */
FM_INLINE void fm_keep_steps(fm_part *part, fm_range steps) {
    fm_product *p = &part->product;
    if (steps.first + steps.count < p->k) part->epilogue = (fm_epilogue){0};
    if (steps.first) p->beta = 1;
    p->k = steps.count;
    p->a = fm_from(&p->a, 0, steps.first), p->b = fm_from(&p->b, steps.first, 0);
}

/* Up to `most` of `size` things, from `first` on. */
FM_INLINE fm_range fm_range_from(int64_t first, int64_t most, int64_t size) {
    return (fm_range){first, fm_clamp(size - first, 0, most)};
}

/* Applies the epilogue to a C with any strides. */
FM_INLINE void fm_finish(const fm_vector_unit *unit, const fm_operand *c, const fm_epilogue *e,
                         int64_t rows, int64_t cols) {
    if (fm_has_dense_rows(c, cols)) {
        unit->finish(c, e, rows, cols);
        return;
    }
    for (int64_t i = 0; i < rows; i++) { /* each row as a column, whose rows are dense */
        const fm_operand row = fm_from(c, i, 0), column = fm_transposed(&row);
        fm_epilogue of_column = fm_epilogue_from(e, i, 0);
        of_column.bias = fm_transposed(&of_column.bias);
        unit->finish(&column, &of_column, cols, 1);
    }
}

#endif
