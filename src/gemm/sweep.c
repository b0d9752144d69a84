#include "gemm/sweep.h"

#include "gemm/shallow.h"
#include "gemm/tiles.h"

typedef struct sweep {
    const fm_plan *plan;
    const fm_block *block;
    fm_lookahead *ahead;
    fm_meter *meter;
    const fm_tiling *tiling;
    const fm_tiling *copy_tiling; /* NULL unless the first row of tiles packs B */
    fm_product on_copy;           /* the product, with that copy for B */
    fm_errand *first_errand; /* an empty one, or NULL if the first row of tiles is like the rest */
} sweep;

/* For so many tiles, which fetch the rows × cols of C at `c` unless it goes through a buffer. */
FM_INLINE fm_errand *next_errand(const sweep *s, int64_t tiles, const char *c, int rows, int cols) {
    fm_lookahead *ahead = s->ahead;
    if (!ahead) return NULL;
    if (s->plan->blocking.buffers_c) {
        fm_deal(ahead, FM_FETCH_C, tiles);
    } else if (s->plan->blocking.fetches_c) {
        const fm_operand *x = &s->block->product.c;
        fm_region part = fm_after_neighbour((fm_region){(uintptr_t)c, rows, cols * x->col, x->row});
        fm_fetch *fetch = &ahead->errand.fetches[FM_FETCH_C];
        int64_t pieces = fm_walk_region(fetch, part, ahead->piece_shift);
        fetch->due = pieces;
    }
    fm_deal(ahead, FM_FETCH_A, tiles), fm_deal(ahead, FM_FETCH_B, tiles);
    return &ahead->errand;
}

/* Packs the panel of the tile at (0, j). Returns whether it ran the tile in doing so. */
static bool pack_on_use(const sweep *s, int64_t j, int cols, fm_errand *errand) {
    const fm_product *p = &s->block->product;
    fm_operand from = fm_from(&p->b, 0, j), to = fm_from(&s->on_copy.b, 0, j);
    if (cols < s->tiling->nr) {
        from.col = fm_size_of(from.type), to.col = fm_size_of(to.type); /* within one panel */
        s->plan->kernel->unit->copy(&to, &from, p->k, cols);
        return false;
    }
    errand->b_copy = to.data;
    s->tiling->copying(p, p->a.data, from.data, fm_element(&p->c, 0, j), cols, errand);
    return true;
}

FM_INLINE void call_tile(const sweep *s, int64_t i, int rows, int64_t j, int cols) {
    const fm_product *p = &s->block->product;
    const fm_tiling *t = s->tiling;
    char *c = fm_element(&p->c, i, j);
    fm_errand *errand = next_errand(s, 1, c, rows, cols);
    if (s->first_errand) {
        if (i == 0 && !errand) errand = s->first_errand;
        if (errand) errand->b_ahead = i == 0 ? s->plan->blocking.b_ahead : 0;
    }
    if (s->copy_tiling) {
        if (i == 0 && pack_on_use(s, j, cols, errand)) return;
        p = &s->on_copy, t = s->copy_tiling;
    }
    fm_tiles_of_width(t, cols)[rows - 1](p, fm_element(&p->a, i, 0), fm_element(&p->b, 0, j), c,
                                         cols, errand);
}

FM_INLINE void run_tile(const sweep *s, int64_t i, int rows, int64_t j, int cols) {
    const int64_t start = fm_start_tiles(s->meter);
    call_tile(s, i, rows, j, cols);
    fm_stop_tiles(s->meter, start, rows, cols, s->block->product.k, 1);
}

/* All the whole tiles of a strip, in one call. They fetch the next strip of C. */
FM_INLINE void run_strip(const sweep *s, int64_t i, int rows, int64_t panels) {
    const fm_product *p = &s->block->product;
    const int cols = (int)panels * s->tiling->nr;
    const int64_t start = fm_start_tiles(s->meter);
    char *c = fm_element(&p->c, i, 0);
    const uintptr_t below = (uintptr_t)c + (uintptr_t)(rows * p->c.row);
    fm_errand *errand = next_errand(s, panels, (const char *)below, s->tiling->mr, cols);
    s->tiling->full[rows - 1](p, fm_element(&p->a, i, 0), p->b.data, c, cols, errand);
    fm_stop_tiles(s->meter, start, rows, cols, p->k, panels);
}

/* Ends a row or column of tiles, which began at `start`. Returns the time now. */
FM_INLINE int64_t finish(const sweep *s, int64_t i, int64_t rows, int64_t j, int64_t cols,
                         int64_t start) {
    if (fm_has_epilogue(&s->block->epilogue)) {
        fm_operand c = fm_from(&s->block->product.c, i, j);
        fm_epilogue epilogue = fm_epilogue_from(&s->block->epilogue, i, j);
        s->plan->kernel->unit->finish(&c, &epilogue, rows, cols);
    }
    return FM_UNLIKELY(s->meter) ? fm_add_strip(s->meter, start, &s->block->product, rows, cols)
                                 : 0;
}

static int tallest_tile(const sweep *s, int cols) {
    return fm_tallest_tile(s->tiling, &s->block->product, cols);
}

FM_INLINE int rows_at(const sweep *s, int64_t i, int cols, int tallest) {
    int64_t left = s->block->product.m - i;
    bool must_be_whole =
        s->plan->kernel->needs_panels || (s->copy_tiling && i == 0 && cols == s->tiling->nr);
    return must_be_whole ? (int)fm_min(left, s->tiling->mr) : fm_next_rows(left, tallest);
}

/* One panel of B meets every strip of A. */
static void sweep_panel(const sweep *s, int64_t j, int cols) {
    const int64_t m = s->block->product.m, start = fm_start(s->meter);
    const int tallest = tallest_tile(s, cols);
    for (int64_t i = 0, rows = 0; i < m; i += rows) {
        rows = rows_at(s, i, cols, tallest);
        run_tile(s, i, (int)rows, j, cols);
    }
    finish(s, 0, m, j, cols, start);
}

static int64_t tiles_in_panel(const sweep *s, int64_t rows) {
    int cols = (int)fm_min(s->block->product.n, s->tiling->nr);
    return fm_ceil_div(rows, tallest_tile(s, cols));
}

static void set_pace(const sweep *s) {
    int64_t k = s->block->product.k;
    fm_set_pace(s->ahead, s->plan->arithmetic.uses_dot ? k / s->plan->kernel->unit->lanes : k);
}

/* A strip of A meets every whole panel of B, which streams from L2. */
static void sweep_by_rows(const sweep *s) {
    const fm_block *block = s->block;
    const fm_product *p = &block->product;
    const int nr = s->tiling->nr;
    const int64_t panels = p->n / nr, whole = panels * nr;
    if (s->ahead) {
        if (block->next_b.runs) fm_look_at(s->ahead, FM_FETCH_B, fm_to_whole_lines(block->next_b));
        int64_t tiles = tiles_in_panel(s, block->rows_to_go) * fm_max(panels, 1);
        /* Fetched any earlier, the next block would push this one out of L2. */
        bool is_early = block->rows_to_go > p->m && tiles * p->k > 12 * s->ahead->left[FM_FETCH_B];
        if (!is_early) fm_spread(s->ahead, FM_FETCH_B, tiles);
        set_pace(s);
    }
    for (int64_t i = 0, rows = 0, start = fm_start(s->meter); whole && i < p->m; i += rows) {
        rows = rows_at(s, i, nr, s->tiling->mr);
        if (s->tiling->runs_strips && !s->first_errand)
            run_strip(s, i, (int)rows, panels);
        else
            for (int64_t j = 0; j < whole; j += nr)
                run_tile(s, i, (int)rows, j, nr);
        start = finish(s, i, rows, 0, whole, start);
    }
    if (whole < p->n) sweep_panel(s, whole, (int)(p->n - whole)); /* with taller tiles */
}

static void look_at_panel(const sweep *s, int64_t j) {
    const fm_product *p = &s->block->product;
    const int64_t nr = s->tiling->nr;
    fm_region panel = j >= p->n               ? s->block->next_b
                      : s->block->b_is_packed ? fm_panels_region(&p->b, nr, 0, j, p->k, nr)
                                              : fm_block_region(&p->b, 0, j, p->k, nr);
    fm_look_at(s->ahead, FM_FETCH_B, fm_after_neighbour(panel));
    fm_spread(s->ahead, FM_FETCH_B, tiles_in_panel(s, p->m));
}

/* For few rows: each panel of B is read once, while the next is fetched. */
static void sweep_by_columns(const sweep *s) {
    const fm_product *p = &s->block->product;
    const int nr = s->tiling->nr;
    const bool fetches_panels = s->plan->blocking.fetches_b && s->plan->blocking.b != FM_PACKED;
    const int64_t start = fm_start(s->meter);
    int64_t j = fetches_panels || s->first_errand
                    ? 0
                    : fm_run_wide_tiles(s->tiling, p, s->block->b_is_packed);
    if (j) fm_stop_tiles(s->meter, start, p->m, j, p->k, 1);
    if (j) finish(s, 0, p->m, 0, j, start);
    if (s->ahead && !fetches_panels) {
        fm_look_at(s->ahead, FM_FETCH_B, fm_to_whole_lines(s->block->next_b));
        fm_spread(s->ahead, FM_FETCH_B, tiles_in_panel(s, p->m) * fm_ceil_div(p->n, nr));
        set_pace(s);
    }
    const int width = s->plan->blocking.panel_width ? s->plan->blocking.panel_width : nr;
    for (; j < p->n; j += width) {
        if (s->ahead && fetches_panels) look_at_panel(s, j + nr), set_pace(s);
        sweep_panel(s, j, (int)fm_min(p->n - j, width));
    }
}

/* An epilogue follows each few rows, while they are in the cache. */
static void sweep_shallow(const sweep *s) {
    const fm_product *p = &s->block->product;
    const int64_t height = fm_has_epilogue(&s->block->epilogue) ? FM_SHALLOW_STRIP : p->m;
    fm_product strip = *p;
    for (int64_t i = 0, start = fm_start(s->meter); i < p->m; i += height) {
        strip.m = fm_min(height, p->m - i);
        strip.a.data = fm_element(&p->a, i, 0), strip.c.data = fm_element(&p->c, i, 0);
        const int64_t tiles_start = fm_start_tiles(s->meter);
        fm_cover_shallow(s->tiling, &strip, true);
        fm_stop_tiles(s->meter, tiles_start, strip.m, p->n, p->k, 1);
        start = finish(s, i, strip.m, 0, p->n, start);
    }
}

static void sweep_one_row(const sweep *s) {
    const fm_product *p = &s->block->product;
    const int64_t start = fm_start(s->meter);
    fm_blas_unit_of(s->plan->kernel)->loops[s->plan->arithmetic.row_loop](p);
    fm_stop_tiles(s->meter, start, 1, p->n, p->k, 1);
    finish(s, 0, 1, 0, p->n, start);
}

void fm_sweep(const fm_plan *plan, const fm_block *block, fm_lookahead *ahead, fm_meter *meter) {
    const fm_product *p = &block->product;
    sweep s;
    s.plan = plan, s.block = block, s.ahead = ahead, s.meter = meter;
    s.tiling = fm_tiling_for(plan, p->b.type);
    s.copy_tiling = NULL;
    if (block->b_copy.data) {
        s.copy_tiling = fm_main_tiling(plan->kernel);
        s.on_copy = *p;
        s.on_copy.b = block->b_copy;
    }
    fm_errand empty;
    const bool is_first_use = s.copy_tiling || (plan->blocking.b_ahead && !block->b_is_packed);
    s.first_errand = is_first_use ? memset(&empty, 0, sizeof empty) : NULL;
    if (ahead) {
        ahead->errand.b_ahead = 0;
        ahead->piece_shift = s.tiling->piece_shift;
        const int64_t tiles = tiles_in_panel(&s, p->m) * fm_max(p->n / s.tiling->nr, 1);
        fm_look_at(ahead, FM_FETCH_A, fm_to_whole_lines(block->next_a));
        fm_look_at(ahead, FM_FETCH_C, fm_to_whole_lines(block->next_c));
        fm_spread(ahead, FM_FETCH_A, tiles), fm_spread(ahead, FM_FETCH_C, tiles);
        if (plan->blocking.fetches_c && !plan->blocking.buffers_c)
            ahead->share[FM_FETCH_C] = s.tiling->mr;
    }
    if (plan->arithmetic.uses_row_loop)
        sweep_one_row(&s);
    else if (!s.copy_tiling && fm_is_shallow(s.tiling, p))
        sweep_shallow(&s);
    else if (plan->blocking.holds_b_panel)
        sweep_by_columns(&s);
    else
        sweep_by_rows(&s);
}
