#include "llm/pass.h"

enum { ROWS_PER_TASK = 32 }; /* their f16 keys fill a cache line */

typedef struct step {
    const fm_pass *pass;
    int64_t rows;
    fm_token_fn *run;
    const void *job;
} step;

static void run_step(const void *job, int64_t index, int thread) {
    (void)thread;
    const step *s = job;
    const int64_t end = fm_min((index + 1) * ROWS_PER_TASK, s->rows);
    for (int64_t row = index * ROWS_PER_TASK; row < end; row++)
        s->run(s->pass, s->job, row);
}

void fm_for_each_row(const fm_pass *p, int64_t rows, fm_token_fn *run, const void *job) {
    ENGINE.parallel_for(&p->team, fm_ceil_div(rows, ROWS_PER_TASK), run_step,
                        &(step){p, rows, run, job});
}

fulmen_status fm_project(const fm_team *team, int64_t rows, fm_rows from, const fm_linear *linear,
                         double beta, fulmen_activation activation, fm_rows to) {
    fulmen_options options = {.size = sizeof options,
                              .threads = team->threads,
                              .parallel_for = team->host_for,
                              .parallel_host = team->host,
                              .backend = FULMEN_BACKEND_CPU,
                              .activation = activation};
    int64_t first = 0;
    for (const fulmen_packed *part = linear->parts; part < linear->parts + linear->count; part++) {
        options.packed_b = part, options.bias = linear->bias ? linear->bias + first : NULL;
        const fulmen_matrix a = {from.data, FULMEN_F32, rows, part->k, from.stride, 1},
                            c = {to.data + first, FULMEN_F32, rows, part->n, to.stride, 1};
        FM_TRY(fulmen_matmul(1, &a, NULL, beta, &c, &options));
        first += part->n;
    }
    return FULMEN_OK;
}

void fm_normalize_row(const fm_pass *p, const fm_norm *norm, int64_t width, const float *from,
                      float *to) {
    const float epsilon = (float)p->shape->epsilon;
    if (norm->bias)
        p->ops->layer_norm(width, from, norm->weight, norm->bias, epsilon, to);
    else if (norm->weight)
        p->ops->rms_norm(width, from, norm->weight, epsilon, to);
    else if (from != to)
        memcpy(to, from, (size_t)width * sizeof *to);
}

typedef struct norming {
    const fm_norm *norm;
    fm_rows from, to;
} norming;

static void normalize_row(const fm_pass *p, const void *job, int64_t row) {
    const norming *n = job;
    fm_normalize_row(p, n->norm, n->from.width, fm_row(n->from, row), fm_row(n->to, row));
}

void fm_normalize(const fm_pass *p, const fm_norm *norm, fm_rows from, fm_rows to) {
    if (norm->weight || from.data != to.data)
        fm_for_each_row(p, p->rows, normalize_row, &(norming){norm, from, to});
}
