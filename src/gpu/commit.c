#include "gpu/commit.h"

#include "gpu/stage.h"

enum {
    BLOCK = 4096, /* elements that a task takes */
    BLOCK_COLS = 256,
    BLOCKS_PER_THREAD = 32
};

typedef struct commit {
    const fm_call *call;
    const fm_vector_unit *unit;
    float *sums;
    int64_t rows, cols;   /* of a block */
    int64_t down, across; /* blocks in a product */
} commit;

static void scale(const commit *job, const fm_operand *sums, const fm_operand *c, int64_t rows,
                  int64_t cols) {
    const float alpha = (float)job->call->product.alpha, beta = (float)job->call->product.beta;
    float old[BLOCK];
    const fm_operand dense = {(char *)old, cols * sums->col, sums->col, FULMEN_F32, 0};
    if (beta != 0) job->unit->copy(&dense, c, rows, cols);
    for (int64_t i = 0; i < rows; i++) {
        float *row = (float *)fm_element(sums, i, 0);
        for (int64_t j = 0; j < cols; j++)
            row[j] *= alpha;
        for (int64_t j = 0; beta != 0 && j < cols; j++)
            row[j] += beta * old[i * cols + j]; // NOLINT(clang-analyzer-core.*): copy filled it
    }
}

static void commit_block(const void *argument, int64_t index, int thread) {
    (void)thread;
    const commit *job = argument;
    const int64_t item = index / job->across / job->down;
    const fm_product p = fm_batch_item(&job->call->product, &job->call->batch, item);
    const int64_t i = index / job->across % job->down * job->rows;
    const int64_t j = index % job->across * job->cols;
    const int64_t rows = fm_min(job->rows, p.m - i), cols = fm_min(job->cols, p.n - j);

    const ptrdiff_t size = sizeof(float);
    const fm_operand sums = {(char *)&job->sums[(item * p.m + i) * p.n + j], p.n * size, size,
                             FULMEN_F32, 0};
    const fm_operand c = fm_from(&p.c, i, j);
    const fm_epilogue epilogue = fm_epilogue_from(&job->call->epilogue, i, j);
    if (p.alpha != 1 || p.beta != 0) scale(job, &sums, &c, rows, cols);
    if (fm_has_epilogue(&epilogue)) job->unit->finish(&sums, &epilogue, rows, cols);
    job->unit->copy(&c, &sums, rows, cols);
}

void fm_commit(const fm_call *call, float *sums) {
    const fm_product *p = &call->product;
    const int64_t cols = fm_min(p->n, BLOCK_COLS), rows = BLOCK / cols;
    const commit job = {call,
                        fm_f32_unit(call),
                        sums,
                        rows,
                        cols,
                        fm_ceil_div(p->m, rows),
                        fm_ceil_div(p->n, cols)};
    fm_team team = call->team;
    team.threads =
        (int)fm_clamp(call->batch.count * p->m * p->n / BLOCK / BLOCKS_PER_THREAD, 1, team.threads);
    fm_parallel_for(&team, call->batch.count * job.down * job.across, commit_block, &job);
}
