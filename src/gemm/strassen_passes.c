#include "gemm/strassen_passes.h"

#include "profile/profiler.h"

#include <stdatomic.h>

/* Of each matrix. A task's share of four of them stays in L2 from one sum to the next. */
#define BYTES_PER_TASK (64 * FM_KIB)

/* A sum that transposes reads one matrix down and another across, so its tasks are squarer. */
enum { TURNED_ROWS = 512, TURNED_ROW_BYTES = 512 };

static bool is_turned(const fm_operand *x) {
    return x->col != fm_size_of(x->type);
}

/* So many rows of a matrix make one task. */
static int64_t rows_per_task(fulmen_type type, int64_t cols) {
    return fm_align(fm_ceil_div(BYTES_PER_TASK, cols * fm_size_of(type)), 4);
}

static void run_pass(const fm_call *call, int64_t tasks, fm_task_fn *task, const void *job) {
    if (call->profiler) fm_enlist_threads(call->profiler, (int)fm_min(call->team.threads, tasks));
    fm_team team = call->team;
    team.threads = (int)fm_min(team.threads, tasks);
    fm_parallel_for(&team, tasks, task, job);
}

/* Each task takes one block of the grid from every sum. */
typedef struct summing {
    const fm_call *call;
    const fm_sum *sums;
    int count;
    int64_t rows, cols, across;
} summing;

static void sum_blocks(const void *argument, int64_t task, int thread) {
    const summing *job = argument;
    const int64_t i = task / job->across * job->rows, j = task % job->across * job->cols;
    const int64_t rows = fm_min(job->rows, job->sums->rows - i);
    const int64_t cols = fm_min(job->cols, job->sums->cols - j);
    fm_meter *meter = fm_meter_of(job->call->profiler, thread);
    fm_resume(meter);
    const int64_t start = fm_start(meter);
    for (const fm_sum *s = job->sums; s < job->sums + job->count; s++) {
        const fm_operand to = fm_from(s->to, i, j);
        const fm_operand x = fm_from(s->x, i, j), y = fm_from(s->y, i, j);
        job->call->kernel->unit->additions.add(&to, &x, s->factor, &y, rows, cols);
    }
    fm_stop_copy(meter, job->sums->part, start, job->sums->to, 2 * rows * job->count, cols);
    fm_idle(meter);
}

void fm_run_sums(const fm_call *call, const fm_sum *sums, int count) {
    const fulmen_type type = sums->to->type;
    summing job = {call, sums, count, rows_per_task(type, sums->cols), sums->cols, 1};
    if (is_turned(sums->x) || is_turned(sums->y)) {
        job.rows = TURNED_ROWS, job.cols = TURNED_ROW_BYTES / fm_size_of(type);
        job.across = fm_ceil_div(sums->cols, job.cols);
    }
    run_pass(call, fm_ceil_div(sums->rows, job.rows) * job.across, sum_blocks, &job);
}

typedef struct screening {
    const fm_call *call;
    fm_operand x; /* with dense rows */
    int64_t rows, cols, rows_per_task;
    double limit;
    atomic_bool *is_within;
} screening;

static void screen_rows(const void *argument, int64_t task, int thread) {
    const screening *job = argument;
    if (!*job->is_within) return;
    const int64_t i = task * job->rows_per_task, rows = fm_min(job->rows_per_task, job->rows - i);
    const fm_operand x = fm_from(&job->x, i, 0);
    fm_meter *meter = fm_meter_of(job->call->profiler, thread);
    fm_resume(meter);
    const int64_t start = fm_start(meter);
    if (!job->call->kernel->unit->additions.is_within(&x, rows, job->cols, job->limit))
        *job->is_within = false;
    fm_stop_copy(meter, FULMEN_PART_PLAN, start, &x, rows, job->cols);
    fm_idle(meter);
}

static bool is_within(const fm_call *call, const fm_operand *x, int64_t rows, int64_t cols,
                      double limit) {
    atomic_bool result = true;
    screening job = {call, *x, rows, cols, 0, limit, &result};
    if (is_turned(x)) job.x = fm_transposed(x), job.rows = cols, job.cols = rows;
    job.rows_per_task = 4 * rows_per_task(x->type, job.cols);
    run_pass(call, fm_ceil_div(job.rows, job.rows_per_task), screen_rows, &job);
    return result;
}

bool fm_has_factors_within(const fm_call *call, const fm_product *p, double limit) {
    return is_within(call, &p->a, p->m, p->k, limit) && is_within(call, &p->b, p->k, p->n, limit);
}
