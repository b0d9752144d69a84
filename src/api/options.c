#include "api/options.h"

#include "api/check.h"
#include "api/settings.h"
#include "api/threads.h"
#include "base/error.h"

enum { LARGEST_BLOCK = 65536 };

fulmen_status fm_read_options(const fulmen_options *given, fulmen_options *options) {
    FM_TRY(fm_read_struct("options", options, sizeof *options, given));
    FM_TRY(fm_check_range("options.threads", options->threads, FULMEN_MAX_THREADS));
    FM_TRY(fm_check_range("options.activation", (int)options->activation, FULMEN_SILU));
    FM_TRY(fm_check_range("options.batch", options->batch, INT64_C(1) << 56));
    FM_TRY(fm_check_range("options.mc", options->mc, LARGEST_BLOCK));
    FM_TRY(fm_check_range("options.kc", options->kc, LARGEST_BLOCK));
    FM_TRY(fm_check_range("options.nc", options->nc, LARGEST_BLOCK));
    FM_TRY(fm_check_range("options.backend", (int)options->backend, FULMEN_BACKEND_AUTO));
    FM_TRY(fm_check_range("options.precision", (int)options->precision, FULMEN_PRECISION_INT8));
    FM_TRY(fm_check_range("options.guard", (int)options->guard, FULMEN_GUARD_FULL));
    FM_TRY(fm_check_range("options.algorithm", (int)options->algorithm, FULMEN_ALGORITHM_STRASSEN));
    if (!(options->guard_tolerance >= 0 && options->guard_tolerance <= 1))
        return FM_INVALID("options.guard_tolerance is %g; it must be from 0 to 1",
                          options->guard_tolerance);
    const fm_settings *settings = fm_get_settings();
    if (!options->backend) options->backend = settings->backend;
    if (!options->algorithm) options->algorithm = settings->algorithm;
    if (!options->guard) options->guard = settings->guard;
    if (options->guard_tolerance == 0) options->guard_tolerance = settings->guard_tolerance;
    return FULMEN_OK;
}

fm_team fm_team_of(const fulmen_options *options) {
    (void)fm_get_settings(); /* the first use chooses the default threads */
    if (!options->parallel_for) return (fm_team){.threads = fm_usable_threads(options->threads)};
    /* Only the host knows where its own threads may run, so their number is not capped. */
    return (fm_team){.threads = options->threads ? options->threads : fm_default_threads().threads,
                     .host_for = options->parallel_for,
                     .host = options->parallel_host};
}

fulmen_status fm_choose_kernel(const char *name, fulmen_type type, const fm_kernel **kernel) {
    const fm_settings *settings = fm_get_settings();
    *kernel = name ? fm_find_kernel(name) : settings->kernels[type];
    if (!name || strcmp(name, "reference") == 0) return FULMEN_OK;
    if (!*kernel)
        return FM_INVALID("options.kernel is %s, which is no kernel in this build",
                          fm_quote(name).text);
    const fm_vector_unit *unit = (*kernel)->unit;
    if (unit->type != type)
        return FM_INVALID("options.kernel is \"%s\", which sums in %s; these operands need %s",
                          name, fm_types[unit->type].name, fm_types[type].name);
    if (!fm_can_run(*kernel, settings->cpu.features))
        return FM_FAIL(FULMEN_UNSUPPORTED, "options.kernel is \"%s\", which needs a CPU with %s",
                       name, fm_feature_names((*kernel)->features));
    return FULMEN_OK;
}
