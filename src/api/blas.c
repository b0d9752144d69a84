#include "api/blas.h"

#include "api/options.h"
#include "api/run.h"
#include "base/error.h"
#include "gemm/direct.h"
#include "gemm/gemm.h"
#include "gemm/strassen.h"
#include "gemm/workspace.h"
#include "profile/summary.h"

#include <stdlib.h>

static const fm_batch one = {.count = 1};

/* All but gemm needs tiles that take strides, which a baseline kernel's do not. */
FM_INLINE const fm_kernel *strided_kernel(const fm_settings *settings, fulmen_type type) {
    return settings->kernels[fm_real_type(type)]->unit->kernel;
}

/* Only gemm may run on a GPU, or by Strassen's algorithm. */
static void run(const fm_call *call, bool is_gemm) {
    if (!call->product.m || !call->product.n || !call->batch.count) return;
    const fm_settings *settings = fm_get_settings();
    const bool tries_strassen = is_gemm && settings->algorithm == FULMEN_ALGORITHM_STRASSEN;
    if (settings->is_plain && !(tries_strassen && fm_strassen_levels(call))) {
        fm_gemm(call);
        return;
    }
    fulmen_options options;
    (void)fm_read_options(NULL, &options);
    if (!is_gemm)
        options.backend = FULMEN_BACKEND_CPU, options.algorithm = FULMEN_ALGORITHM_CLASSICAL;
    const fulmen_status status = fm_run_call(call, &options);
    if (status == FULMEN_WRONG_RESULT) {
        fm_print_line("%s", fulmen_last_error());
    } else if (status != FULMEN_OK) {
        /* C is untouched, and the caller will take it for the result. */
        fm_print_line("%s; this call runs on the CPU, unguarded", fulmen_last_error());
        fm_gemm(call);
    }
}

FM_NOINLINE static void run_plain(const fm_product *p, const fm_batch *batch, bool is_gemv) {
    const fm_settings *settings = fm_get_settings();
    const fulmen_type type = p->c.type;
    run(&(fm_call){.product = *p,
                   .batch = *batch,
                   .kernel = is_gemv ? strided_kernel(settings, type) : settings->kernels[type],
                   .cpu = &settings->cpu,
                   .team.threads = settings->threads,
                   .is_gemv = is_gemv},
        !is_gemv);
}

FM_INLINE bool is_plain_work(const fm_settings *settings, const fm_product *p) {
    return settings->is_plain && ((p->m - 1) | (p->n - 1) | (p->k - 1)) >= 0 && p->alpha != 0;
}

void fulmen_private_gemm(const fm_product *p) {
    const fm_settings *settings = fm_get_settings();
    if (!is_plain_work(settings, p) ||
        !fm_try_direct(settings->kernels[p->c.type], p, FM_BOTH_HALVES, settings->threads))
        run_plain(p, &one, false);
}

void fulmen_private_gemm_batch(const fm_product *first, const fm_batch *batch) {
    run_plain(first, batch, false);
}

void fulmen_private_gemv(const fm_product *p) {
    const fm_settings *settings = fm_get_settings();
    if (!is_plain_work(settings, p) ||
        !fm_try_direct_row(strided_kernel(settings, p->c.type), p, settings->threads))
        run_plain(p, &one, true);
}

void fulmen_private_multiply(const fm_blas_call *given) {
    const fm_settings *settings = fm_get_settings();
    fm_call call = {.product = given->product,
                    .batch = given->batch.count ? given->batch : one,
                    .kernel = strided_kernel(settings, given->product.c.type),
                    .cpu = &settings->cpu,
                    .team.threads = given->is_alone ? 1 : settings->threads,
                    .half = given->half,
                    .structure = given->structure};
    const fm_product *p = &call.product;
    if (call.half && !fm_has_dense_rows(&p->c, p->n)) fm_swap_call(&call);
    if (!is_plain_work(settings, p) || fm_is_structured(&call) || call.batch.count > 1 ||
        !fm_try_direct(call.kernel, p, call.half, call.team.threads))
        run(&call, false);
}

const fm_vector_unit *fulmen_private_unit(fulmen_type type) {
    return fm_get_settings()->kernels[fm_real_type(type)]->unit;
}

fm_team fulmen_private_team(double cycles) {
    return fm_team_for((fm_team){.threads = fm_get_settings()->threads}, cycles);
}

void fulmen_private_parallel_for(const fm_team *team, int64_t count, fm_task_fn *task,
                                 const void *job) {
    fm_parallel_for(team, count, task, job);
}

char *fulmen_private_take_workspace(int64_t bytes) {
    return fm_take_workspace(bytes);
}

void fulmen_private_return_workspace(char *workspace) {
    fm_return_workspace(workspace);
}

void fulmen_private_promise_summary(void) {
    const char *verbosity = getenv("FULMEN_VERBOSE");
    if (verbosity && strcmp(verbosity, "summary") == 0) fm_start_summary();
}
