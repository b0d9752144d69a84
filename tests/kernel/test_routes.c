/* Which route and which tile each kind of product takes, so that none goes untested. */
#include "gemm/cover.h"
#include "gemm/gemm.h"
#include "guard/guarded.h"
#include "plan/describe.h"

typedef enum tile_kind { FULL, RAGGED, PACKING, WIDE_TILE, SHALLOW, ROW, TILE_KINDS } tile_kind;

typedef struct expectation {
    const char *words; /* in the plan's description */
    fm_tile_form form;
    tile_kind kind;
    int64_t m, n, k;
    int orientation;
    bool has_bf16_b, is_prepacked;
} expectation;

static const fm_tiling *real;
static int real_index;
static atomic_int runs;

static void spy_on_full(const fm_product *p, const char *a, const char *b, char *c, int cols,
                        fm_prefetch *prefetch) {
    runs++;
    real->full[real_index](p, a, b, c, cols, prefetch);
}

static void spy_on_ragged(const fm_product *p, const char *a, const char *b, char *c, int cols,
                          fm_prefetch *prefetch) {
    runs++;
    real->ragged[0][real_index](p, a, b, c, cols, prefetch);
}

static void spy_on_packing(const fm_product *p, const char *a, const char *b, char *c, int cols,
                           fm_prefetch *prefetch) {
    runs++;
    real->packing(p, a, b, c, cols, prefetch);
}

static void spy_on_wide(const fm_product *p, const char *a, const char *b, char *c, int cols,
                        fm_prefetch *prefetch) {
    runs++;
    real->wide[real_index](p, a, b, c, cols, prefetch);
}

static void spy_on_shallow(const fm_product *p, const fm_shallow_place *at, int64_t rows,
                           int cols) {
    runs++;
    real->shallow[real_index](p, at, rows, cols);
}

static void spy_on_row(const fm_product *p) {
    runs++;
    real->row(p);
}

static fm_tiling with_spy(const expectation *e) {
    fm_tiling t = *real;
    const int tallest = e->kind == RAGGED ? t.tallest[0] : t.mr;
    real_index = (int)(e->kind == SHALLOW ? e->k : fm_min(e->m, tallest)) - 1;
    if (e->kind == FULL) t.full[real_index] = spy_on_full;
    if (e->kind == RAGGED) t.ragged[0][real_index] = spy_on_ragged;
    if (e->kind == PACKING) t.packing = spy_on_packing;
    if (e->kind == WIDE_TILE) t.wide[real_index] = spy_on_wide;
    if (e->kind == SHALLOW) t.shallow[real_index] = spy_on_shallow;
    if (e->kind == ROW) t.row = spy_on_row;
    return t;
}

/* Runs the product on a copy of the kernel that counts the calls of the expected tile. */
static void check(const fulmen_kernel_info *info, const expectation *e) {
    recipe r = plain_recipe(info, e->m, e->n, e->k);
    orient(&r, e->orientation);
    if (e->has_bf16_b) r.b_type = FULMEN_BF16;
    product p = product_create(r);
    fm_call call = call_of(&p);
    fulmen_packed *packed = e->is_prepacked ? prepack_for(&call, &p) : NULL;
    fm_kernel kernel = *call.kernel;
    fm_vector_unit unit = *kernel.unit;
    real = kernel.tilings[e->form][r.b_type];
    const fm_tiling spied = with_spy(e);
    kernel.tilings[e->form][r.b_type] = &spied;
    unit.kernel = &kernel, kernel.unit = &unit, call.kernel = &kernel;
    char plan[FM_PLAN_TEXT];
    fm_describe_cpu_run(&call, plan, sizeof plan);
    runs = 0;
    product_reset(&p);
    fm_gemm(&call);
    if (!runs || !strstr(plan, e->words))
        fail_msg("%ldx%ldx%ld: tile %d of form %d ran %d times; expected \"%s\" in: %s", (long)e->m,
                 (long)e->n, (long)e->k, e->kind, e->form, runs, e->words, plan);
    assert_true(product_matches(&p));
    fulmen_packed_free(packed);
    product_free(&p);
}

static void each_kind_of_product_takes_its_route_and_tile(void **state) {
    enum { NN, TN, NT, C_BY_COLUMNS = 7 };
    const fm_kernel *kernel = fm_find_kernel(((const fulmen_kernel_info *)*state)->name);
    if (!fm_takes_strides(kernel)) skip();
    const int64_t lanes = kernel->unit->lanes, nr = fm_main_tiling(kernel)->nr;
    const expectation cases[] = {
        {"outer tiles, direct", FM_OUTER, FULL, 60, 64, 40, NN, false, false},
        {"outer tiles, direct", FM_OUTER, FULL, 60, 64, 40, NN, false, true},
        {"outer tiles, direct", FM_OUTER, RAGGED, 5, lanes, 40, NN, false, false},
        {"on the transposed product, direct", FM_OUTER, FULL, 64, 60, 40, C_BY_COLUMNS, false,
         false},
        {"outer tiles, direct", FM_OUTER, WIDE_TILE, 2, 8 * nr, 40, NN, false, false},
        {"paired tiles, direct", FM_PAIRED, RAGGED, 2, lanes, 300, NN, false, false},
        {"dot tiles, direct", FM_DOT, FULL, 2, 8, 500, NT, false, false},
        {"last 1 columns apart", FM_DOT, RAGGED, 60, 4 * nr + 1, 100, NN, false, false},
        {"short dots, direct", FM_SHORT_DOTS, ROW, 1, 50, 2 * lanes, NT, false, false},
        {"long dots, direct", FM_LONG_DOTS, ROW, 1, 50, 500, NT, false, false},
        {"long dots on the transposed product", FM_LONG_DOTS, ROW, 50, 1, 500, NN, false, false},
        {"narrow sums, direct", FM_NARROW_SUMS, ROW, 1, 2 * lanes, 100, NN, false, false},
        {"wide sums, direct", FM_WIDE_SUMS, ROW, 1, 300, 50, NN, false, false},
        {"banded sums, direct, k in", FM_BANDED_SUMS, ROW, 1, 300, 500, NN, false, false},
        {"A in place, B packed on use", FM_OUTER, PACKING, 300, 128, 200, NN, false, false},
        {"A in place, B packed", FM_OUTER, FULL, 120, 128, 200, NT, false, false},
        {"A in place, B prepacked", FM_OUTER, FULL, 120, 128, 200, NN, false, true},
        {"A packed", FM_OUTER, FULL, 120, 320, 200, TN, false, false},
        {"dot tiles, mc", FM_DOT, FULL, 2, 400, 500, NT, false, false},
        {"outer tiles, mc", FM_OUTER, SHALLOW, 300, 256, 3, NN, false, false},
        {"outer tiles, mc", FM_OUTER, ROW, 1, 700, 200, NN, true, false},
    };
    bool forms[FM_FORMS] = {0}, kinds[TILE_KINDS] = {0};
    for (const expectation *e = cases; e < cases + COUNT(cases); e++) {
        forms[e->form] = kinds[e->kind] = true;
        /* A tail does not pay where a vector is so short that few of its lanes can idle. */
        if (strstr(e->words, "apart") && lanes * fm_size_of(kernel->unit->type) == 16) continue;
        if (e->kind == SHALLOW && !fm_main_tiling(kernel)->shallow_steps) continue;
        if (!e->has_bf16_b || kernel->tilings[e->form][FULMEN_BF16]) check(*state, e);
    }
    for (int form = 0; form < FM_FORMS; form++)
        assert_true(forms[form]);
    for (int kind = 0; kind < TILE_KINDS; kind++)
        assert_true(kinds[kind]);
}

static void check_tile(const fulmen_kernel_info *info, fm_tile_form form, const fm_tiling *t,
                       int rows, int cols) {
    recipe r = plain_recipe(info, rows, cols, 37 + cols);
    r.b_type = t->b_type, r.b.column_major = fm_runs_along_k(form);
    r.alpha = -2, r.beta = 0.5, r.place = BEFORE_GUARD_PAGE;
    product p = product_create(r);
    const fm_product x = call_of(&p).product;
    /* Once without prefetching and once with, for which most tiles have a second body. */
    fm_prefetch prefetch = {.streams[FM_STREAM_A] = {.due = 2, .length = 8}, .gap = 1};
    for (int i = 0; i < 2; i++) {
        product_reset(&p);
        fm_tiles_of_width(t, cols)[rows - 1](&x, x.a.data, x.b.data, x.c.data, cols,
                                             i ? &prefetch : NULL);
        assert_true(product_matches(&p));
    }
    product_free(&p);
}

/* The main tile has a body for a strip of few steps, which these three pairs of scalars select. */
static void a_strip_has_the_bits_of_its_tiles(void **state) {
    const fm_kernel *kernel = fm_find_kernel(((const fulmen_kernel_info *)*state)->name);
    const fm_tiling *t = fm_main_tiling(kernel);
    if (!t->runs_strips) skip();
    for (int i = 0; i < 3 * 70; i++) {
        recipe r = plain_recipe(*state, t->mr, 3 * (int64_t)t->nr, 1 + i / 3);
        r.alpha = i % 3 == 2 ? -1 : 1, r.beta = i % 3 > 0, r.place = BEFORE_GUARD_PAGE;
        product p = product_create(r);
        const fm_product x = call_of(&p).product;
        product_reset(&p);
        for (int j = 0; j < r.n; j += t->nr)
            t->full[t->mr - 1](&x, x.a.data, fm_element(&x.b, 0, j), fm_element(&x.c, 0, j), t->nr,
                               NULL);
        assert_true(product_matches(&p));
        operand by_tiles = matrix_clone(&p.c.view);
        product_reset(&p);
        t->full[t->mr - 1](&x, x.a.data, x.b.data, x.c.data, (int)r.n, NULL);
        assert_true(matrix_same_bits(&p.c.view, &by_tiles.view));
        operand_free(&by_tiles);
        product_free(&p);
    }
}

/* The planner would never choose some of these tiles for a product of just their size. */
static void every_tile_of_every_tiling(void **state) {
    const fm_kernel *kernel = fm_find_kernel(((const fulmen_kernel_info *)*state)->name);
    if (!fm_takes_strides(kernel)) skip();
    for (int i = 0; i < FM_SHORT_DOTS * FM_TYPE_COUNT; i++) {
        const fm_tile_form form = (fm_tile_form)(i / FM_TYPE_COUNT);
        const fm_tiling *t = kernel->tilings[form][i % FM_TYPE_COUNT];
        for (int cols = 1; t && cols <= t->nr; cols++) {
            const int width = 1 << t->width_shift;
            if (cols % width > 1 && cols % width < width - 1) continue;
            for (int rows = 1; rows <= t->tallest[(cols - 1) >> t->width_shift]; rows++)
                check_tile(*state, form, t, rows, cols);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_product_takes_its_route_and_tile),
        cmocka_unit_test(a_strip_has_the_bits_of_its_tiles),
        cmocka_unit_test(every_tile_of_every_tiling),
    };
    return run_on_each_kernel(tests, COUNT(tests), REGISTERED);
}
