#include "plan/triangle.h"

/* The sum of min(x, n) for x from 1 to `last`. */
static double ramp(int64_t last, int64_t n) {
    const double slope = (double)fm_clamp(last, 0, n);
    return slope * (slope + 1) / 2 + (double)fm_max(last - n, 0) * (double)n;
}

/* The wanted elements in the first `rows` rows. */
static double area(fm_triangle t, int64_t rows, int64_t n) {
    if (t.half == FM_LOWER) return ramp(t.diagonal + rows, n) - ramp(t.diagonal, n);
    return ramp(n - t.diagonal, n) - ramp(n - t.diagonal - rows, n);
}

/* The cut that leaves nearest to `index` parts above it. */
static int64_t cut(fm_triangle t, int64_t m, int64_t n, int64_t unit, int64_t parts,
                   int64_t index) {
    if (index == 0 || index == parts) return index ? m : 0;
    const double goal = area(t, m, n) * (double)index / (double)parts;
    int64_t low = 0;
    for (int64_t high = fm_ceil_div(m, unit); low < high;) {
        const int64_t middle = (low + high) / 2;
        if (area(t, middle * unit + unit / 2, n) < goal)
            low = middle + 1;
        else
            high = middle;
    }
    return fm_min(low * unit, m);
}

fm_range fm_rows_by_area(fm_triangle t, int64_t m, int64_t n, int64_t unit, int64_t parts,
                         int64_t index) {
    const int64_t first = cut(t, m, n >> t.shift, unit, parts, index);
    return (fm_range){first, cut(t, m, n >> t.shift, unit, parts, index + 1) - first};
}

fm_range fm_cols_by_area(fm_triangle t, int64_t m, int64_t n, int64_t unit, int64_t parts,
                         int64_t index) {
    const fm_range elements =
        fm_rows_by_area(fm_mirrored(t), n >> t.shift, m, unit >> t.shift, parts, index);
    return (fm_range){elements.first << t.shift, elements.count << t.shift};
}
