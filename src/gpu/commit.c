#include "gpu/commit.h"

#include "gpu/stage.h"

enum { BLOCK = 1 << 15 }; /* elements that a task takes */

typedef struct commit {
    const fm_call *call;
    float *results;
    int64_t rows, cols;   /* of a block */
    int64_t down, across; /* blocks in a product */
} commit;

static void commit_block(const void *argument, int64_t index, int thread) {
    (void)thread;
    const commit *job = argument;
    const int64_t item = index / job->across / job->down;
    const fm_product p = fm_batch_item(&job->call->product, &job->call->batch, item);
    const int64_t i = index / job->across % job->down * job->rows;
    const int64_t j = index % job->across * job->cols;
    const ptrdiff_t size = sizeof(float);
    const fm_operand from = {(char *)&job->results[(item * p.m + i) * p.n + j], p.n * size, size,
                             FULMEN_F32, 0};
    const fm_operand c = fm_from(&p.c, i, j);
    fm_f32_unit(job->call)->copy(&c, &from, fm_min(job->rows, p.m - i), fm_min(job->cols, p.n - j));
}

void fm_commit(const fm_call *call, float *results) {
    const fm_product *p = &call->product;
    /* A block that is transposed on its way is nearly square. */
    const int64_t cols = fm_min(p->n, fm_has_dense_rows(&p->c, p->n) ? BLOCK : 256);
    const int64_t rows = BLOCK / cols;
    const commit job = {
        call, results, rows, cols, fm_ceil_div(p->m, rows), fm_ceil_div(p->n, cols)};
    const fm_team team = fm_team_for_copy(call, call->batch.count * p->m * p->n);
    fm_parallel_for(&team, call->batch.count * job.down * job.across, commit_block, &job);
}
