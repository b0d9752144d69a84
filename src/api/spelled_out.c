#include "api/spelled_out.h"

#include "api/run.h"
#include "base/error.h"
#include "base/try.h"
#include "gemm/gemm.h"
#include "guard/guard.h"
#include "kernel/family/structured.h"
#include "os/memory.h"

#include <stdio.h>

typedef struct spelling {
    fm_call given; /* one product of the batch */
    const fulmen_options *options;
    const fm_vector_unit *unit;
    fm_call plain;
    fm_operand a, c; /* those of `plain`, in the given type */
} spelling;

/* Places a dense matrix at *used, which becomes negative if the size overflows. */
static fm_operand place(char *memory, int64_t *used, fulmen_type type, int64_t rows, int64_t cols) {
    const ptrdiff_t size = fm_size_of(type);
    const fm_operand x = {memory ? memory + *used : NULL, cols * size, size, type, 0};
    if (*used >= 0 && !fm_add_product(used, rows, x.row)) *used = -1;
    return x;
}

/* Returns the bytes that the copies take. */
static int64_t lay_out(spelling *s, char *memory) {
    const fm_product *p = &s->given.product;
    const int shift = fm_is_complex(p->c.type);
    const int64_t k = fm_has_sums(&s->given) ? p->k : 0;
    int64_t used = 0;
    s->a = place(memory, &used, p->c.type, p->m, k);
    s->c = place(memory, &used, p->c.type, p->m, p->n);
    const fm_operand b = place(memory, &used, s->unit->type, k << shift, p->n << shift);
    s->plain = s->given;
    s->plain.product = (fm_product){p->m, p->n << shift,      k << shift, fm_as_reals(&s->a),
                                    b,    fm_as_reals(&s->c), p->alpha,   p->beta};
    s->plain.half = FM_BOTH_HALVES, s->plain.structure = (fm_structure){0};
    s->plain.kernel = s->given.kernel ? s->unit->kernel : NULL;
    s->plain.profiler = NULL;
    if (s->given.epilogue.bias.data) s->plain.epilogue.bias = fm_as_reals(&s->given.epilogue.bias);
    return used;
}

static void copy_wanted_c(const spelling *s) {
    const fm_product *p = &s->given.product;
    for (int64_t i = 0; i < p->m; i++) {
        const fm_range cols =
            fm_wanted_cols((fm_triangle){.half = s->given.half}, (fm_range){i, 1}, p->n);
        const fm_operand to = fm_from(&s->c, i, cols.first), from = fm_from(&p->c, i, cols.first);
        fm_copy(s->unit, &to, &from, 1, cols.count, false);
    }
}

static void fill_copies(spelling *s) {
    const fm_product *p = &s->given.product;
    fm_product *plain = &s->plain.product;
    const fm_structure *structure = &s->given.structure;
    memset(s->c.data, 0, (size_t)(p->m * s->c.row));
    if (p->beta != 0) copy_wanted_c(s);
    if (!plain->k) return;
    const fm_source_matrix a = {p->a, structure->a}, b = {p->b, structure->b};
    fm_expansion how;
    plain->alpha = fm_choose_expansion(p->alpha, structure, &how);
    fm_fill_block(s->unit, &s->a, &a, 0, 0, p->m, p->k);
    if (fm_is_complex(p->c.type))
        fm_expand_block(s->unit, &plain->b, &b, 0, 0, p->k, p->n, &how);
    else
        fm_fill_block(s->unit, &plain->b, &b, 0, 0, p->k, p->n);
}

/* The half of the copy that the call does not want is computed too, so that its sums add up. */
static fulmen_status run(const void *context, fm_author *author) {
    const spelling *s = context;
    FM_TRY(fm_run_on_backend(&s->given, s->options));
    if (s->given.half) fm_gemm(&s->plain);
    copy_wanted_c(s);
    *author =
        (fm_author){s->given.kernel ? s->given.kernel->name : "reference", s->plain.product.k, 0};
    return FULMEN_OK;
}

/* The guard saw two reals for each element, and two rows for each of B's. */
static void count_in_complex_elements(fulmen_guard_report *report) {
    char message[320];
    (void)snprintf(message, sizeof message, "%s", fulmen_last_error());
    fm_set_error("%s; these count reals, of which a complex element is 2 columns, and in B 2 rows",
                 message);
    report->col /= 2;
    if (report->input_col > 0) report->input_col /= 2;
    if (report->fault == FULMEN_FAULT_IN_B) report->input_row /= 2;
}

fulmen_status fm_guard_spelled_out(const fm_call *call, const fulmen_options *options,
                                   fulmen_guard_report *report) {
    const fulmen_type type = call->product.c.type;
    spelling s = {.given = *call,
                  .options = options,
                  .unit = fm_best_kernel(fm_real_type(type), call->cpu->features)->unit};
    s.given.batch = (fm_batch){.count = 1};
    const int64_t bytes = lay_out(&s, NULL);
    char *memory = bytes >= 0 ? fm_allocate(bytes) : NULL;
    if (!memory)
        return FM_FAIL(FULMEN_OUT_OF_MEMORY,
                       "the guard cannot get memory for copies of a, b and c");
    fulmen_status first_failure = FULMEN_OK;
    for (int64_t item = 0; item < call->batch.count; item++) {
        s.given.product = fm_batch_item(&call->product, &call->batch, item);
        if (first_failure == FULMEN_WRONG_RESULT) { /* C is still written whole */
            (void)fm_run_on_backend(&s.given, options);
            continue;
        }
        lay_out(&s, memory);
        fill_copies(&s);
        first_failure = fm_guard(&s.plain, options, NULL, run, &s, report);
        if (report->fault) report->batch_index = item;
        if (report->fault && fm_is_complex(type)) count_in_complex_elements(report);
        if (first_failure != FULMEN_OK && first_failure != FULMEN_WRONG_RESULT) break;
    }
    fm_free(memory);
    return first_failure;
}
