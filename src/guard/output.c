#include "guard/output.h"

#include "base/arith.h"
#include "guard/reference.h"

enum { ELEMENTS_PER_TASK = 1 << 16 };

/* The call's C as a list of its rows, or of its columns if only those are dense. */
typedef struct lines {
    const fm_call *call;
    bool are_columns;
    int64_t count, length, per_task;
    char *copy;
    bool restores; /* the copy goes back to C */
} lines;

static lines lines_of(const fm_call *call, char *copy) {
    const fm_product *p = &call->product;
    const bool turns = p->n == 1 || (p->m > 1 && !fm_has_dense_rows(&p->c, p->n));
    const int64_t length = turns ? p->m : p->n;
    return (lines){call, turns, turns ? p->n : p->m, length, 1 + ELEMENTS_PER_TASK / length,
                   copy, false};
}

/* Lines are numbered through the whole batch. */
static fm_operand line_at(const lines *l, int64_t index) {
    fm_operand c = l->call->product.c;
    c.data += index / l->count * l->call->batch.c;
    if (l->are_columns) c = fm_transposed(&c);
    return fm_from(&c, index % l->count, 0);
}

static int64_t end_of_task(const lines *l, int64_t task) {
    return fm_min((task + 1) * l->per_task, l->count * l->call->batch.count);
}

static void for_lines(const lines *l, fm_task_fn *task) {
    fm_parallel_for(&l->call->team, fm_ceil_div(l->count * l->call->batch.count, l->per_task), task,
                    l);
}

static void copy_lines(const void *argument, int64_t task, int thread) {
    (void)thread;
    const lines *l = argument;
    for (int64_t index = task * l->per_task; index < end_of_task(l, task); index++) {
        const fm_operand line = line_at(l, index);
        const int64_t size = fm_size_of(line.type);
        const int64_t run = fm_has_dense_rows(&line, l->length) ? l->length : 1;
        for (int64_t j = 0; j < l->length; j += run) {
            char *saved = l->copy + (index * l->length + j) * size, *c = fm_element(&line, 0, j);
            memcpy(l->restores ? c : saved, l->restores ? saved : c, (size_t)(run * size));
        }
    }
}

void fm_save_c(const fm_call *call, char *copy) {
    const lines l = lines_of(call, copy);
    for_lines(&l, copy_lines);
}

void fm_restore_c(const fm_call *call, char *copy) {
    lines l = lines_of(call, copy);
    l.restores = true;
    for_lines(&l, copy_lines);
}

fm_operand fm_saved_c(const fm_call *call, char *copy, int64_t item) {
    const lines l = lines_of(call, copy);
    const fulmen_type type = call->product.c.type;
    const ptrdiff_t size = fm_size_of(type), line = l.length * size;
    const fm_operand saved = {copy + item * l.count * line, line, size, type, 0};
    return l.are_columns ? fm_transposed(&saved) : saved;
}

static void activate_lines(const void *argument, int64_t task, int thread) {
    (void)thread;
    const lines *l = argument;
    const fm_epilogue activation = {.activation = l->call->epilogue.activation};
    for (int64_t index = task * l->per_task; index < end_of_task(l, task); index++) {
        const fm_operand line = line_at(l, index), column = fm_transposed(&line);
        if (!l->call->kernel)
            fm_reference_gemm(&(fm_call){.product = {.m = 1, .n = l->length, .c = line, .beta = 1},
                                         .epilogue = activation,
                                         .batch.count = 1});
        else if (fm_has_dense_rows(&line, l->length))
            l->call->kernel->unit->finish(&line, &activation, 1, l->length);
        else
            l->call->kernel->unit->finish(&column, &activation, l->length, 1);
    }
}

void fm_activate_c(const fm_call *call) {
    const lines l = lines_of(call, NULL);
    if (call->epilogue.activation != FULMEN_IDENTITY) for_lines(&l, activate_lines);
}
