#include "gemm/macro_kernel.h"

#include "gemm/cover.h"
#include "gemm/diagonal.h"

#include <assert.h>

/* One pass of the two loops over a block. */
typedef struct sweep {
    const fm_plan *plan;
    const fm_block *block;
    fm_lookahead *ahead;
    fm_meter *meter;
    const fm_tiling *tiling;
    const fm_tiling *copy_tiling; /* NULL unless the first row of tiles packs B */
    fm_product on_copy;           /* the product, with that copy for B */
    fm_prefetch *first_prefetch;  /* for the first row of tiles, if only those prefetch; or NULL */
} sweep;

/* What the next `tiles` tiles should prefetch: their share of the next blocks, and the rows × cols
 * of C at `c` unless C goes through a buffer. */
FM_INLINE fm_prefetch *next_prefetch(const sweep *s, int64_t tiles, const char *c, int rows,
                                     int cols) {
    fm_lookahead *ahead = s->ahead;
    if (!ahead) return NULL;
    if (s->plan->blocking.buffers_c) {
        fm_assign_share(ahead, FM_STREAM_C, tiles);
    } else if (s->plan->blocking.fetches_c) {
        const fm_operand *x = &s->block->product.c;
        fm_region part = fm_after_neighbour((fm_region){(uintptr_t)c, rows, cols * x->col, x->row});
        fm_prefetch_stream *stream = &ahead->prefetch.streams[FM_STREAM_C];
        int64_t pieces = fm_start_stream(stream, part, ahead->piece_shift);
        stream->due = pieces;
    }
    fm_assign_share(ahead, FM_STREAM_A, tiles), fm_assign_share(ahead, FM_STREAM_B, tiles);
    return &ahead->prefetch;
}

/* Packs the panel of the tile at (0, j). Returns whether it ran the tile in doing so. */
static bool pack_on_use(const sweep *s, int64_t j, int cols, fm_prefetch *prefetch) {
    const fm_product *p = &s->block->product;
    const fm_operand from = fm_plain_from(&p->b, 0, j), to = fm_plain_from(&s->on_copy.b, 0, j);
    if (cols < s->tiling->nr) {
        s->plan->kernel->unit->copy(&to, &from, p->k, cols);
        return false;
    }
    prefetch->b_copy = to.data;
    s->tiling->packing(p, p->a.data, from.data, fm_element(&p->c, 0, j), cols, prefetch);
    return true;
}

FM_INLINE void call_tile(const sweep *s, int64_t i, int rows, int64_t j, int cols) {
    const fm_product *p = &s->block->product;
    const fm_tiling *t = s->tiling;
    char *c = fm_element(&p->c, i, j);
    fm_prefetch *prefetch = next_prefetch(s, 1, c, rows, cols);
    if (s->first_prefetch) {
        if (i == 0 && !prefetch) prefetch = s->first_prefetch;
        if (prefetch) prefetch->b_ahead = i == 0 ? s->plan->blocking.b_ahead : 0;
    }
    if (s->copy_tiling) {
        if (i == 0 && pack_on_use(s, j, cols, prefetch)) return;
        p = &s->on_copy, t = s->copy_tiling;
    }
    fm_tiles_of_width(t, cols)[rows - 1](p, fm_element(&p->a, i, 0), fm_element(&p->b, 0, j), c,
                                         cols, prefetch);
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
    fm_prefetch *prefetch = next_prefetch(s, panels, (const char *)below, s->tiling->mr, cols);
    s->tiling->full[rows - 1](p, fm_element(&p->a, i, 0), p->b.data, c, cols, prefetch);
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
        s->block->product.a.panel || (s->copy_tiling && i == 0 && cols == s->tiling->nr);
    return must_be_whole ? (int)fm_min(left, s->tiling->mr) : fm_next_rows(left, tallest);
}

/* One panel of B meets every strip of A. */
static void sweep_panel(const sweep *s, int64_t j, int cols) {
    const int64_t m = s->block->product.m, start = fm_start(s->meter);
    const int tallest = tallest_tile(s, cols);
    if (s->tiling->fused) {
        const int64_t tiles_start = fm_start_tiles(s->meter);
        s->tiling->fused(&s->block->product, &s->block->epilogue, j, cols);
        fm_stop_tiles(s->meter, tiles_start, m, cols, s->block->product.k, fm_ceil_div(m, tallest));
    } else {
        for (int64_t i = 0, rows = 0; i < m; i += rows) {
            rows = rows_at(s, i, cols, tallest);
            run_tile(s, i, (int)rows, j, cols);
        }
    }
    finish(s, 0, m, j, cols, start);
}

static int64_t tiles_in_panel(const sweep *s, int64_t rows) {
    int cols = (int)fm_min(s->block->product.n, s->tiling->nr);
    return fm_ceil_div(rows, tallest_tile(s, cols));
}

static void set_pace(const sweep *s) {
    const int64_t k = s->block->product.k;
    const bool is_along_k = fm_runs_along_k(s->plan->summation.method.form);
    fm_set_pace(s->ahead, is_along_k ? k / s->plan->kernel->unit->lanes : k);
}

/* A strip of A meets every whole panel of B, which streams from L2. */
static void sweep_by_strips(const sweep *s) {
    const fm_block *block = s->block;
    const fm_product *p = &block->product;
    const int nr = s->tiling->nr;
    const int64_t panels = p->n / nr, whole = panels * nr;
    if (s->ahead) {
        if (block->next_b.runs)
            fm_aim_stream(s->ahead, FM_STREAM_B, fm_to_whole_lines(block->next_b));
        int64_t tiles = tiles_in_panel(s, block->rows_to_go) * fm_max(panels, 1);
        /* Fetched any earlier, the next block would push this one out of L2. */
        bool is_early = block->rows_to_go > p->m && tiles * p->k > 12 * s->ahead->left[FM_STREAM_B];
        if (!is_early) fm_spread(s->ahead, FM_STREAM_B, tiles);
        set_pace(s);
    }
    for (int64_t i = 0, rows = 0, start = fm_start(s->meter); whole && i < p->m; i += rows) {
        rows = rows_at(s, i, nr, s->tiling->mr);
        if (s->tiling->runs_strips && !s->first_prefetch)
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
    const fm_region panel = j >= p->n ? s->block->next_b : fm_block_region(&p->b, 0, j, p->k, nr);
    fm_aim_stream(s->ahead, FM_STREAM_B, fm_after_neighbour(panel));
    fm_spread(s->ahead, FM_STREAM_B, tiles_in_panel(s, p->m));
}

/* For few rows: each panel of B is read once, while the next is fetched. */
static void sweep_by_panels(const sweep *s) {
    const fm_product *p = &s->block->product;
    const int nr = s->tiling->nr;
    const bool fetches_panels = s->plan->blocking.fetches_b && s->plan->blocking.b != FM_PACKED;
    const int64_t start = fm_start(s->meter);
    int64_t j = fetches_panels || s->first_prefetch ? 0 : fm_run_wide_tiles(s->tiling, p);
    if (j) fm_stop_tiles(s->meter, start, p->m, j, p->k, 1);
    if (j) finish(s, 0, p->m, 0, j, start);
    if (s->ahead && !fetches_panels) {
        fm_aim_stream(s->ahead, FM_STREAM_B, fm_to_whole_lines(s->block->next_b));
        fm_spread(s->ahead, FM_STREAM_B, tiles_in_panel(s, p->m) * fm_ceil_div(p->n, nr));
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
    s->tiling->row(p);
    fm_stop_tiles(s->meter, start, 1, p->n, p->k, 1);
    finish(s, 0, 1, 0, p->n, start);
}

/* For a block of which every element is wanted. */
static void sweep_whole(const fm_plan *plan, const fm_block *block, fm_lookahead *ahead,
                        fm_meter *meter) {
    const fm_product *p = &block->product;
    sweep s;
    s.plan = plan, s.block = block, s.ahead = ahead, s.meter = meter;
    s.tiling = plan->kernel->tilings[plan->summation.method.form][p->b.type];
    assert(s.tiling && p->m > 0 && p->n > 0 && fm_has_dense_rows(&p->c, p->n));
    s.copy_tiling = NULL;
    if (block->b_copy.data) {
        assert(p->m >= s.tiling->mr); /* the packing tile's rows */
        s.copy_tiling = fm_main_tiling(plan->kernel);
        s.on_copy = *p;
        s.on_copy.b = block->b_copy;
    }
    fm_prefetch empty;
    const bool is_first_use = s.copy_tiling || (plan->blocking.b_ahead && !p->b.panel);
    s.first_prefetch = is_first_use ? memset(&empty, 0, sizeof empty) : NULL;
    if (ahead) {
        ahead->prefetch.b_ahead = 0;
        ahead->piece_shift = s.tiling->piece_shift;
        const int64_t tiles = tiles_in_panel(&s, p->m) * fm_max(p->n / s.tiling->nr, 1);
        fm_aim_stream(ahead, FM_STREAM_A, fm_to_whole_lines(block->next_a));
        fm_aim_stream(ahead, FM_STREAM_C, fm_to_whole_lines(block->next_c));
        fm_spread(ahead, FM_STREAM_A, tiles), fm_spread(ahead, FM_STREAM_C, tiles);
        if (plan->blocking.fetches_c && !plan->blocking.buffers_c)
            ahead->share[FM_STREAM_C] = s.tiling->mr;
    }
    if (fm_runs_as_row(s.tiling, p))
        sweep_one_row(&s);
    else if (!s.copy_tiling && fm_is_shallow(s.tiling, p))
        sweep_shallow(&s);
    else if (plan->blocking.by_panels)
        sweep_by_panels(&s);
    else
        sweep_by_strips(&s);
}

/* The panels that are wanted from top to bottom are a block like any other. */
FM_NOINLINE static void sweep_triangle(const fm_plan *plan, const fm_block *block,
                                       fm_lookahead *ahead, fm_meter *meter) {
    const fm_product *p = &block->product;
    const fm_triangle t = block->wanted;
    const bool is_lower = t.half == FM_LOWER;
    const int64_t edge = fm_clamp(fm_diagonal_col(t, is_lower ? 1 : p->m - 1), 0, p->n);
    const int64_t cut = edge == p->n ? edge
                        : is_lower   ? edge & -plan->nr
                                     : fm_min(fm_align(edge, plan->nr), p->n);
    fm_block left = *block, right = *block;
    left.product.n = cut, right.product.n -= cut;
    right.product.b = fm_from(&p->b, 0, cut), right.product.c = fm_from(&p->c, 0, cut);
    const fm_block *inside = is_lower ? &left : &right, *crossed = is_lower ? &right : &left;
    if (inside->product.n) sweep_whole(plan, inside, ahead, meter);
    if (crossed->product.n)
        fm_cover_triangle(plan->kernel, plan->summation.method.form, &crossed->product,
                          fm_triangle_from(t, 0, is_lower ? cut : 0));
}

void fm_run_macro_kernel(const fm_plan *plan, const fm_block *block, fm_lookahead *ahead,
                         fm_meter *meter) {
    (block->wanted.half ? sweep_triangle : sweep_whole)(plan, block, ahead, meter);
}
