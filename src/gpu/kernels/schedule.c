#include "gpu/kernels/schedule.h"

#include "base/arith.h"
#include "gpu/kernels/families.h"

#include <string.h>

enum { LINE_ALIGNMENT = 128 }; /* bytes, of what is laid out in the workspace */

typedef struct planner {
    const fm_gpu_machine *machine;
    uint64_t workspace;
    fm_gpu_schedule *schedule;
} planner;

/* Room for so many lines. *between is their stride, in elements. */
static uint64_t take_lines(const planner *s, int64_t count, int64_t length, int element_bytes,
                           int64_t *between) {
    const uint64_t address = s->workspace + (uint64_t)s->schedule->workspace_bytes;
    *between = fm_align(length, LINE_ALIGNMENT / element_bytes);
    if (!fm_add_product(&s->schedule->workspace_bytes, count, *between * element_bytes))
        s->schedule->workspace_bytes = INT64_MAX;
    return address;
}

static const fm_gpu_kernel *only_kernel_of(const fm_gpu_family *family) {
    const fm_gpu_kernel *kernel = fm_gpu_kernels;
    while (kernel->family != family)
        kernel++;
    return kernel;
}

static fm_gpu_launch *add_launch(const planner *s, const fm_gpu_kernel *kernel,
                                 fm_gpu_arguments x) {
    const fm_gpu_shape *shape = kernel->shape;
    const int64_t tiles = fm_ceil_div(x.m, shape->rows) * fm_ceil_div(x.n, shape->cols);
    fm_gpu_launch *launch = &s->schedule->launches[s->schedule->count++];
    *launch = (fm_gpu_launch){.kernel = kernel,
                              .grid = {(uint32_t)tiles, 1, 1},
                              .block = {(uint32_t)shape->threads, 1, 1},
                              .dynamic_shared_bytes =
                                  fm_gpu_dynamic_shared_bytes(kernel, s->machine->target->sm),
                              .arguments = x};
    return launch;
}

static void realign(const planner *s, const fm_gpu_kernel *reader, int operand, fm_gpu_problem *x) {
    const fm_gpu_lines from = fm_gpu_lines_of(x, reader, operand);
    int64_t between = 0;
    const uint64_t to = take_lines(s, from.count, from.length, 2, &between);
    const fm_gpu_view by_rows = {to, between, 1, 0}, by_columns = {to, 1, between, 0};
    add_launch(s, only_kernel_of(&fm_gpu_realign),
               (fm_gpu_arguments){.a = {from.address, from.between, from.along, 0},
                                  .b = by_columns,
                                  .m = (uint32_t)from.count,
                                  .n = (uint32_t)from.length,
                                  .k = (uint32_t)from.length});
    if (operand == 0)
        x->a = reader->a_along_k ? by_rows : by_columns;
    else
        x->b = reader->b_along_k ? by_columns : by_rows;
}

static void multiply(const planner *s, const fm_gpu_kernel *kernel, const fm_gpu_problem *x,
                     int64_t parts) {
    fm_gpu_launch *launch =
        add_launch(s, kernel,
                   (fm_gpu_arguments){x->a, x->b, x->c, (uint32_t)x->m, (uint32_t)x->n,
                                      (uint32_t)x->k, x->alpha, x->beta});
    launch->grid[2] = (uint32_t)parts;
}

static void finish(const planner *s, const fm_gpu_problem *x, fm_gpu_view sums, int64_t parts) {
    const fm_gpu_arguments arguments = {sums,
                                        x->bias,
                                        x->c,
                                        (uint32_t)x->m,
                                        (uint32_t)x->n,
                                        (uint32_t)parts,
                                        parts ? x->alpha : 0,
                                        parts ? x->beta : 1};
    add_launch(s, only_kernel_of(&fm_gpu_finish), arguments)->activation = x->activation;
}

void fm_gpu_make_schedule(const fm_gpu_machine *machine, const fm_gpu_problem *problem,
                          const fm_gpu_choice *choice, uint64_t workspace,
                          fm_gpu_schedule *schedule) {
    const planner s = {machine, workspace, schedule};
    const fm_gpu_kernel *kernel = choice->kernel;
    fm_gpu_problem x = *problem;
    schedule->count = 0, schedule->workspace_bytes = 0;
    for (int operand = 0; choice->realigns && operand < 2; operand++)
        if (!fm_gpu_is_aligned(&x, kernel, operand)) realign(&s, kernel, operand, &x);

    const int64_t parts = fm_gpu_count_parts(kernel, x.k, choice->parts);
    if (parts == 1) {
        multiply(&s, kernel, &x, 1);
        if (x.bias.address || x.activation) finish(&s, &x, (fm_gpu_view){0}, 0);
        return;
    }
    fm_gpu_problem partial = x;
    partial.alpha = 1, partial.beta = 0;
    partial.c.address = take_lines(&s, parts * x.m, x.n, sizeof(float), &partial.c.row);
    partial.c.col = 1, partial.c.batch = x.m * partial.c.row;
    multiply(&s, kernel, &partial, parts);
    finish(&s, &x, partial.c, parts);
}

void fm_gpu_parameters(fm_gpu_launch *launch, void *parameters[FM_GPU_MAX_PARAMETERS]) {
    fm_gpu_arguments *x = &launch->arguments;
    void *const all[FM_GPU_MAX_PARAMETERS] = {
        &x->a.address, &x->a.row,   &x->a.col,     &x->a.batch, &x->b.address, &x->b.row,
        &x->b.col,     &x->b.batch, &x->c.address, &x->c.row,   &x->c.col,     &x->c.batch,
        &x->m,         &x->n,       &x->k,         &x->alpha,   &x->beta,      &launch->activation};
    memcpy(parameters, all, sizeof all);
}
