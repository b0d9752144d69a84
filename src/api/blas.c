#include "api/blas.h"

#include "api/options.h"
#include "api/run.h"
#include "base/error.h"
#include "gemm/direct.h"
#include "gemm/gemm.h"
#include "gemm/strassen.h"
#include "profile/summary.h"

#include <stdlib.h>

static const fm_batch one = {.count = 1};

/* gemv and syrk need tiles that take strides, which a baseline kernel's do not. */
FM_INLINE const fm_kernel *strided_kernel(const fm_settings *settings, const fm_product *p) {
    return settings->kernels[p->c.type]->unit->kernel;
}

FM_NOINLINE static void run(const fm_product *p, const fm_batch *batch, bool is_gemv,
                            fm_half half) {
    if (!p->m || !p->n || !batch->count) return;
    const fm_settings *settings = fm_get_settings();
    const bool is_gemm = !is_gemv && !half;
    const fm_call call = {.product = *p,
                          .batch = *batch,
                          .kernel =
                              is_gemm ? settings->kernels[p->c.type] : strided_kernel(settings, p),
                          .cpu = &settings->cpu,
                          .team.threads = settings->threads,
                          .is_gemv = is_gemv,
                          .half = half};
    if (settings->is_plain &&
        (settings->algorithm != FULMEN_ALGORITHM_STRASSEN || !fm_strassen_levels(&call))) {
        fm_gemm(&call);
        return;
    }
    fulmen_options options;
    (void)fm_read_options(NULL, &options);
    if (!is_gemm) options.backend = FULMEN_BACKEND_CPU;
    const fulmen_status status = fm_run_call(&call, &options);
    if (status == FULMEN_WRONG_RESULT) {
        fm_print_line("%s", fulmen_last_error());
    } else if (status != FULMEN_OK) {
        /* C is untouched, and the caller will take it for the result. */
        fm_print_line("%s; this call runs on the CPU, unguarded", fulmen_last_error());
        fm_gemm(&call);
    }
}

FM_INLINE bool is_plain_work(const fm_settings *settings, const fm_product *p) {
    return settings->is_plain && ((p->m - 1) | (p->n - 1) | (p->k - 1)) >= 0 && p->alpha != 0;
}

void fulmen_private_gemm(const fm_product *p) {
    const fm_settings *settings = fm_get_settings();
    if (!is_plain_work(settings, p) ||
        !fm_try_direct(settings->kernels[p->c.type], p, FM_BOTH_HALVES, settings->threads))
        run(p, &one, false, FM_BOTH_HALVES);
}

void fulmen_private_gemm_batch(const fm_product *first, const fm_batch *batch) {
    run(first, batch, false, FM_BOTH_HALVES);
}

void fulmen_private_gemv(const fm_product *p) {
    const fm_settings *settings = fm_get_settings();
    if (!is_plain_work(settings, p) ||
        !fm_try_direct_row(strided_kernel(settings, p), p, settings->threads))
        run(p, &one, true, FM_BOTH_HALVES);
}

void fulmen_private_syrk(const fm_product *p, fm_half half) {
    const fm_settings *settings = fm_get_settings();
    if (!is_plain_work(settings, p) ||
        !fm_try_direct(strided_kernel(settings, p), p, half, settings->threads))
        run(p, &one, false, half);
}

void fulmen_private_promise_summary(void) {
    const char *verbosity = getenv("FULMEN_VERBOSE");
    if (verbosity && strcmp(verbosity, "summary") == 0) fm_start_summary();
}
