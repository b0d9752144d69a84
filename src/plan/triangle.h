/* The one rule for which elements of C are wanted: all, or as in syrk one triangle. The scheduler,
 * the loops and the macro-kernel each ask it about their own block. */
#ifndef FM_PLAN_TRIANGLE_H
#define FM_PLAN_TRIANGLE_H

#include "base/arith.h"
#include "kernel/structure.h"

/* Which elements of a block are wanted. The diagonal, which is, crosses row i in column
 * (i + diagonal) << shift. All zeros wants them all. */
typedef struct fm_triangle {
    fm_half half;
    int shift; /* 1 if the columns go in pairs, as the parts of complex elements do; else 0 */
    int64_t diagonal;
} fm_triangle;

typedef struct fm_range {
    int64_t first, count;
} fm_range;

FM_INLINE fm_range fm_overlap(fm_range x, fm_range y) {
    const int64_t first = fm_max(x.first, y.first);
    return (fm_range){first, fm_max(fm_min(x.first + x.count, y.first + y.count) - first, 0)};
}

/* For the block from (i, j) on. */
FM_INLINE fm_triangle fm_triangle_from(fm_triangle t, int64_t i, int64_t j) {
    return (fm_triangle){t.half, t.shift, t.diagonal + i - (j >> t.shift)};
}

/* That of the transpose, in which a pair of columns is one row. */
FM_INLINE fm_triangle fm_mirrored(fm_triangle t) {
    return (fm_triangle){fm_other_half(t.half), 0, -t.diagonal};
}

/* The first column of the diagonal's element in row i, which may lie outside the block. */
FM_INLINE int64_t fm_diagonal_col(fm_triangle t, int64_t i) {
    return (i + t.diagonal) * (t.shift + 1);
}

/* Those of a block's n columns in which any of `rows` has a wanted element. */
FM_INLINE fm_range fm_wanted_cols(fm_triangle t, fm_range rows, int64_t n) {
    if (t.half == FM_LOWER)
        return (fm_range){0, fm_clamp(fm_diagonal_col(t, rows.first + rows.count), 0, n)};
    const int64_t first = t.half ? fm_clamp(fm_diagonal_col(t, rows.first), 0, n) : 0;
    return (fm_range){first, n - first};
}

FM_INLINE fm_range fm_wanted_rows(fm_triangle t, int64_t m, fm_range cols) {
    const fm_range elements = {cols.first >> t.shift, cols.count >> t.shift};
    return fm_wanted_cols(fm_mirrored(t), elements, m);
}

/* The rows, or the columns, of part `index` of an m×n block, cut at multiples of `unit` into
 * `parts` that have nearly as many wanted elements each. It may be empty. */
fm_range fm_rows_by_area(fm_triangle t, int64_t m, int64_t n, int64_t unit, int64_t parts,
                         int64_t index);
fm_range fm_cols_by_area(fm_triangle t, int64_t m, int64_t n, int64_t unit, int64_t parts,
                         int64_t index);

#endif
