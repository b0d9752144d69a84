/* Most products go through the packers of kernel/family/structured.h. Those write two reals for
 * each of B's, which a product with few rows cannot afford, and a small one cannot afford a blocked
 * plan. So there are two more ways, which restate only the small operand, in memory of its own, and
 * leave the rest to any plan of the real engine. The way follows from sizes and strides alone. */
#include "gemm/structured.h"

#include "gemm/direct.h"
#include "gemm/gemm.h"
#include "gemm/workspace.h"
#include "guard/reference.h"
#include "kernel/family/structured.h"
#include "plan/describe.h"

#include <stdio.h>

enum {
    FEW_LINES = 48,         /* rows or columns, for which the other operand is left where it lies */
    SMALL_SIDE = 64,        /* of an operand that is cheap to copy whole */
    MOST_ELEMENTS = 1 << 19 /* in an operand that is restated whole */
};

typedef enum way { BY_PACKERS, BY_EXPANDED_B, BY_PARTS_OF_A } way;

static bool is_small_matrix(int64_t rows, int64_t cols) {
    return rows <= MOST_ELEMENTS && cols <= MOST_ELEMENTS && rows * cols <= MOST_ELEMENTS;
}

/* Also turns the call the way round that the way needs. */
static way choose_way(fm_call *call) {
    const fm_product *p = &call->product;
    if (!fm_has_dense_rows(&p->c, p->n)) fm_swap_call(call);
    if (!fm_is_complex(p->c.type) || call->half || call->kc || call->structure.a.stored ||
        call->structure.b.stored || !p->k)
        return BY_PACKERS;
    const int64_t few = fm_min(p->m, p->n), many = fm_max(p->m, p->n);
    if (fm_max(many, p->k) <= SMALL_SIDE) return call->batch.count > 1 ? BY_PACKERS : BY_EXPANDED_B;
    if (few > FEW_LINES || p->k < few || !is_small_matrix(few, fm_max(many, p->k)))
        return BY_PACKERS;
    const bool has_few_rows = p->m == few;
    if (has_few_rows) fm_swap_call(call);
    if (fm_has_dense_rows(&p->a, p->k)) return BY_EXPANDED_B;
    const bool has_dense_cols = fm_has_dense_cols(&p->a, p->m);
    if (has_few_rows || has_dense_cols) fm_swap_call(call);
    return has_dense_cols ? BY_PARTS_OF_A : BY_PACKERS;
}

static void run_real(const fm_call *call, const fm_product *p) {
    if (!call->profiler && p->alpha != 0 &&
        fm_try_direct(call->kernel, p, FM_BOTH_HALVES, call->team.threads))
        return;
    fm_call real = *call;
    real.product = *p, real.structure = (fm_structure){0}, real.batch = (fm_batch){.count = 1};
    fm_gemm(&real);
}

/* C has dense rows. The blocks of k are made even, as a plan would make them for real tiles. */
static void run_by_packers(const fm_call *call) {
    fm_structured_kernel made;
    fm_call real = *call;
    real.product = fm_make_structured_kernel(&made, call->kernel, &call->product, &call->structure);
    real.kernel = &made.kernel, real.structure = (fm_structure){0};
    real.has_paired_columns = fm_is_complex(call->product.c.type);
    if (!call->kc) real.kc = fm_even_blocks(real.product.k, call->kernel->tuning->kc);
    fm_gemm(&real);
}

/* Takes room for a matrix with dense rows. Without memory it only counts the bytes. */
static fm_operand take_matrix(char *memory, int64_t *used, fulmen_type type, int64_t rows,
                              int64_t cols) {
    const fm_operand x = fm_placed(fm_rows_layout(type, cols), memory ? memory + *used : NULL);
    *used += rows * x.row;
    return x;
}

/* The 1m method with all of B expanded at once. Returns the bytes that it needs. */
static int64_t run_by_expanded_b(const fm_call *call, const fm_product *p, char *memory) {
    const fm_vector_unit *unit = call->kernel->unit;
    const bool copies_a = !fm_has_dense_rows(&p->a, p->k);
    int64_t used = 0;
    const fm_operand b = take_matrix(memory, &used, unit->type, 2 * p->k, 2 * p->n);
    const fm_operand a = copies_a ? take_matrix(memory, &used, p->a.type, p->m, p->k) : p->a;
    const bool copies_c = !fm_has_dense_rows(&p->c, p->n);
    const fm_operand c = copies_c ? take_matrix(memory, &used, p->c.type, p->m, p->n) : p->c;
    if (!memory) return used;
    fm_expansion how;
    const double alpha = fm_choose_expansion(p->alpha, &call->structure, &how);
    fm_expand_block(unit, &b, &(fm_source_matrix){.matrix = p->b}, 0, 0, p->k, p->n, &how);
    if (copies_a) fm_copy(unit, &a, &p->a, p->m, p->k, false);
    if (copies_c && p->beta != 0) fm_copy(unit, &c, &p->c, p->m, p->n, false);
    run_real(call, &(fm_product){p->m, 2 * p->n, 2 * p->k, fm_as_reals(&a), b, fm_as_reals(&c),
                                 alpha, p->beta});
    if (copies_c) fm_copy(unit, &p->c, &c, p->m, p->n, false);
    return used;
}

/* A·B = (re A)·B + i·(im A)·B. B has dense rows, so both terms are one real product, in which the
 * two parts of a row of A are two rows. Returns the bytes that it needs. */
static int64_t run_by_parts_of_a(const fm_call *call, const fm_product *p, char *memory) {
    const fm_vector_unit *unit = call->kernel->unit;
    const fm_structure *s = &call->structure;
    int64_t used = 0;
    const fm_operand turned = take_matrix(memory, &used, p->a.type, p->k, p->m);
    const fm_operand terms = take_matrix(memory, &used, p->c.type, 2 * p->m, p->n);
    if (!memory) return used;
    const fm_operand a = fm_transposed(&p->a), parts = fm_as_reals(&turned);
    fm_copy(unit, &turned, &a, p->k, p->m, s->a.conjugates);
    run_real(call, &(fm_product){2 * p->m, 2 * p->n, p->k, fm_transposed(&parts),
                                 fm_as_reals(&p->b), fm_as_reals(&terms), 1, 0});
    const fm_loops *loops = &unit->loops[1];
    const fm_scalar weights[] = {{p->alpha, s->alpha_im}, {-s->alpha_im, p->alpha}};
    for (int64_t i = 0; i < p->m; i++) {
        const fm_vector c = fm_row_of(&p->c, i, 0);
        fm_apply_beta(loops, c, p->n, (fm_scalar){p->beta, 0}, p->c.type);
        for (int part = 0; part < 2; part++)
            loops->add_multiple(c, fm_row_of(&terms, 2 * i + part, 0), p->n, weights[part],
                                s->b.conjugates);
    }
    return used;
}

/* For a C with no unit stride. Returns the bytes that it needs. */
static int64_t run_through_copy_of_c(const fm_call *call, const fm_product *p, char *memory) {
    const fm_vector_unit *unit = call->kernel->unit;
    int64_t used = 0;
    fm_call dense = *call;
    dense.product = *p, dense.batch = (fm_batch){.count = 1};
    dense.product.c = take_matrix(memory, &used, p->c.type, p->m, p->n);
    if (!memory) return used;
    if (p->beta != 0) fm_copy(unit, &dense.product.c, &p->c, p->m, p->n, false);
    run_by_packers(&dense);
    fm_copy(unit, &p->c, &dense.product.c, p->m, p->n, false);
    return used;
}

static fm_call on_strided_kernel(const fm_call *given) {
    fm_call call = *given;
    call.kernel = given->kernel->unit->kernel;
    if (!fm_has_sums(&call)) call.product.k = 0;
    return call;
}

/* Returns false, with C untouched, if it cannot get memory. */
static bool multiply(const fm_call *given) {
    fm_call call = on_strided_kernel(given);
    call.epilogue = (fm_epilogue){0};
    const fm_product *p = &call.product;
    const way chosen = choose_way(&call);
    /* A restated operand is in this core's cache, and another would take longer to fetch it. */
    if (chosen != BY_PACKERS && fm_max(fm_max(p->m, p->n), p->k) <= FEW_LINES)
        call.team.threads = 1;
    if (chosen == BY_PACKERS && fm_has_dense_rows(&p->c, p->n)) {
        run_by_packers(&call);
        return true;
    }
    int64_t (*const run)(const fm_call *, const fm_product *, char *) =
        chosen == BY_EXPANDED_B   ? run_by_expanded_b
        : chosen == BY_PARTS_OF_A ? run_by_parts_of_a
                                  : run_through_copy_of_c;
    char *memory = fm_take_workspace(run(&call, p, NULL));
    if (!memory) return false;
    for (int64_t i = 0; i < call.batch.count; i++) {
        const fm_product item = fm_batch_item(p, &call.batch, i);
        run(&call, &item, memory);
    }
    fm_return_workspace(memory);
    return true;
}

/* As reals, since a complex weight of 1 would turn an infinite bias into a NaN. */
static void add_bias(const fm_call *call, const fm_product *p) {
    const fm_loops *reals = call->kernel->unit->loops;
    const ptrdiff_t part = fm_size_of(p->c.type) / 2;
    const int passes = fm_has_dense_rows(&p->c, p->n) ? 1 : 2;
    for (int64_t i = 0; i < p->m; i++) {
        for (int pass = 0; pass < passes; pass++) {
            const fm_vector bias = {call->epilogue.bias.data + pass * part, passes * part};
            const fm_vector c = {fm_element(&p->c, i, 0) + pass * part,
                                 passes > 1 ? p->c.col : part};
            reals->add_multiple(c, bias, 2 * p->n / passes, (fm_scalar){1, 0}, false);
        }
    }
}

void fm_structured_gemm(const fm_call *call) {
    if (!multiply(call)) {
        fm_reference_gemm(call);
        return;
    }
    for (int64_t i = 0; call->epilogue.bias.data && i < call->batch.count; i++) {
        const fm_product item = fm_batch_item(&call->product, &call->batch, i);
        add_bias(call, &item);
    }
}

void fm_describe_structured_run(const fm_call *given, char *text, size_t size) {
    static const char *const ways[] = {"restated by the packers", "B expanded to reals",
                                       "the parts of A apart"};
    if (!given->kernel) {
        fm_describe_cpu_run(given, text, size);
        return;
    }
    fm_call call = on_strided_kernel(given);
    (void)snprintf(text, size, "%s, %s", call.kernel->name, ways[choose_way(&call)]);
}
