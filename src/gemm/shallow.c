#include "gemm/shallow.h"

#include "gemm/tiles.h"

enum { NARROW_PANELS = 4 };

/* From column j to where C is fetched: a strip ahead if it is narrow, and else two panels. Each
 * vector is fetched by its last byte, since it may begin in a line that has come already. */
static ptrdiff_t distance_ahead(const fm_product *p, int64_t j, int64_t nr) {
    const ptrdiff_t down = FM_SHALLOW_STRIP * p->c.row, size = fm_size_of(p->c.type);
    const ptrdiff_t first_byte = p->n <= NARROW_PANELS * nr ? down
                                 : j + 2 * nr < p->n        ? 2 * nr * size
                                 : j + nr < p->n            ? down - j * size
                                                            : down + (nr - j) * size;
    return first_byte + FM_CACHE_LINE - 1;
}

void fm_cover_shallow(const fm_tiling *t, const fm_product *p, bool fetches) {
    const int64_t nr = t->nr, strip = p->n <= nr ? p->m : FM_SHALLOW_STRIP;
    for (int64_t i = 0, rows = 0; i < p->m; i += rows) {
        rows = p->m - i < strip + strip / 2 ? p->m - i : strip;
        for (int64_t j = 0; j < p->n; j += nr) {
            const int cols = (int)fm_min(p->n - j, nr);
            const fm_shallow_place at = {fm_element(&p->a, i, 0), fm_element(&p->b, 0, j),
                                         fm_element(&p->c, i, j),
                                         fetches ? distance_ahead(p, j, nr) : 0};
            if (cols >= t->shallow_cols)
                t->shallow[p->k - 1](p, &at, rows, cols);
            else /* so few columns do not repay the tests that it makes for each row */
                fm_run_panel(t, p, i, rows, j);
        }
    }
}
