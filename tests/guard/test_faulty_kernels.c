/* Each real kernel, with a fault wrapped around its tiles. */
#include "guard/guarded.h"

#include <stdatomic.h>

typedef enum fault { NONE, FLIPPED_BIT, DROPPED_BLOCK, SWAPPED_COLUMNS, CANCELLING, STALE } fault;

enum { KC = 64, DEPTH = 3 * KC, STRUCK_CALL = 5 };

static const fm_tiling *sound;
static fault active;
static atomic_int calls;
static char *struck_tile;

static void add(const fulmen_matrix *c, int i, int j, double x) {
    set_element(c, i, j, element(c, i, j) + x);
}

static void damage(const fulmen_matrix *c) {
    if (active == FLIPPED_BIT) { /* the exponent's lowest */
        if (c->type == FULMEN_F32) *(uint32_t *)element_at(c, 1, 1) ^= UINT32_C(1) << 23;
        if (c->type == FULMEN_F64) *(uint64_t *)element_at(c, 1, 1) ^= UINT64_C(1) << 52;
    }
    for (int i = 0; active == SWAPPED_COLUMNS && i < c->rows; i++) {
        const double first = element(c, i, 0);
        set_element(c, i, 0, element(c, i, 1));
        set_element(c, i, 1, first);
    }
    if (active == CANCELLING) add(c, 0, 0, 1), add(c, 0, 1, -1), add(c, 1, 0, -1), add(c, 1, 1, 1);
}

/* It strikes once, in a block of k that adds to C. */
static void faulty_tile(const fm_product *p, const char *a, const char *b, char *c, int cols,
                        fm_prefetch *prefetch) {
    const bool strikes = p->beta == 1 && ++calls == STRUCK_CALL;
    if (strikes) struck_tile = c;
    if (!strikes || active != DROPPED_BLOCK) sound->full[sound->mr - 1](p, a, b, c, cols, prefetch);
    if (strikes)
        damage(
            &(fulmen_matrix){c, p->c.type, sound->mr, cols, p->c.row / fm_size_of(p->c.type), 1});
}

/* The last column of C keeps what it held. */
static void stale_tile(const fm_product *p, const char *a, const char *b, char *c, int cols,
                       fm_prefetch *prefetch) {
    (void)p, (void)a, (void)b, (void)c, (void)cols, (void)prefetch;
}

static fulmen_status run_faulty(const product *p, const fulmen_options *options) {
    fm_call call = call_of(p);
    fulmen_packed *packed = p->recipe.prepack ? prepack_for(&call, p) : NULL;
    fm_kernel kernel = *call.kernel;
    sound = fm_main_tiling(call.kernel);
    fm_tiling tiling = *sound;
    tiling.runs_strips = false, tiling.packing = NULL;
    tiling.full[tiling.mr - 1] = faulty_tile;
    for (int rows = 0; active == STALE && rows < FM_MAX_TILE_ROWS; rows++)
        tiling.ragged[0][rows] = stale_tile;
    kernel.name = "faulty", kernel.tilings[FM_OUTER][kernel.unit->type] = &tiling;
    fm_vector_unit unit = *kernel.unit;
    if (fm_takes_strides(call.kernel)) unit.kernel = &kernel;
    kernel.unit = &unit;
    call.kernel = &kernel;
    calls = 0;
    struck_tile = NULL;
    const fulmen_status status = fm_run_call(&call, options);
    fulmen_packed_free(packed);
    return status;
}

static void assert_blames_the_tile(const product *p, const fulmen_guard_report *report) {
    const recipe *r = &p->recipe;
    assert_int_equal(report->fault, FULMEN_FAULT_DIVERGED);
    assert_string_equal(report->kernel, "faulty");
    assert_true(mentions(fulmen_last_error(), "faulty"));
    if (active == STALE) {
        assert_int_equal(report->col, r->n - 1);
        return;
    }
    const int64_t corner = (struck_tile - (char *)p->c.view.data) / fm_size_of(r->c_type);
    assert_in_range(report->row, corner / r->n, corner / r->n + sound->mr - 1);
    assert_in_range(report->col, corner % r->n, corner % r->n + sound->nr - 1);
}

static void try_fault(const fulmen_kernel_info *kernel, fault chosen) {
    const fm_tiling *t = fm_main_tiling(fm_find_kernel(kernel->name));
    active = chosen;
    for (int variant = 0; variant < 2 * COUNT(modes); variant++) {
        recipe r = plain_recipe(kernel, 12 * (int64_t)t->mr, 2 * t->nr + (chosen == STALE), DEPTH);
        r.options.kc = KC;
        r.prepack = variant % 2 || chosen == STALE; /* so that the plan cannot transpose C */
        if (variant % 2) { /* ReLU alone would hide the fault in most elements */
            r.alpha = -2, r.beta = 0.5, r.bias = true;
            r.options.activation = FULMEN_RELU, r.options.threads = 2;
        }
        product p = product_create(r);
        if (r.bias) matrix_rescale(&p.bias.view, 1, -20);
        product_reset(&p);
        if (r.beta == 0) matrix_fill(&p.c.view, 0.25);
        fulmen_guard_report report;
        const fulmen_options options = options_for(modes[variant / 2], &report);
        const fulmen_status status = run_faulty(&p, &options);
        assert_int_equal(status, chosen == NONE ? FULMEN_OK : FULMEN_WRONG_RESULT);
        if (chosen == NONE)
            assert_true(struck_tile && product_matches(&p));
        else
            assert_blames_the_tile(&p, &report);
        product_free(&p);
    }
}

static void no_fault(void **state) {
    try_fault(*state, NONE);
}

static void one_flipped_exponent_bit(void **state) {
    try_fault(*state, FLIPPED_BIT);
}

static void a_dropped_block_of_k(void **state) {
    try_fault(*state, DROPPED_BLOCK);
}

static void swapped_columns(void **state) {
    try_fault(*state, SWAPPED_COLUMNS);
}

static void four_errors_that_cancel_in_every_row_and_column(void **state) {
    try_fault(*state, CANCELLING);
}

static void a_stale_edge_tile(void **state) {
    try_fault(*state, STALE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_fault),
        cmocka_unit_test(one_flipped_exponent_bit),
        cmocka_unit_test(a_dropped_block_of_k),
        cmocka_unit_test(swapped_columns),
        cmocka_unit_test(four_errors_that_cancel_in_every_row_and_column),
        cmocka_unit_test(a_stale_edge_tile),
    };
    return run_on_each_kernel(tests, COUNT(tests), REGISTERED);
}
