#include "api/settings.h"

#include "api/threads.h"
#include "base/decimal.h"
#include "base/error.h"
#include "os/thread.h"
#include "profile/summary.h"

#include <stdlib.h>

const fm_settings *_Atomic fm_known_settings;

static fm_settings settings;

/* NULL if it is unset or empty. */
static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static void choose_kernels(void) {
    settings.kernels[FULMEN_F32] = fm_best_kernel(FULMEN_F32, settings.cpu.features);
    settings.kernels[FULMEN_F64] = fm_best_kernel(FULMEN_F64, settings.cpu.features);
    const char *name = variable("FULMEN_KERNEL");
    if (!name) return;
    const fm_kernel *kernel = fm_find_kernel(name);
    if (kernel && fm_can_run(kernel, settings.cpu.features))
        settings.kernels[kernel->unit->type] = kernel;
    else
        fm_print_line("ignoring FULMEN_KERNEL=%s: %s", fm_quote(name).text,
                      kernel ? "this CPU cannot run it" : "`fulmen info` lists the kernels");
}

/* The index of the variable's value among `words`, which are separated by commas; else 0. */
static int choose_word(const char *name, const char *words) {
    const char *value = variable(name);
    if (!value) return 0;
    const char *word = words;
    for (int index = 0; *word; index++) {
        size_t length = strcspn(word, ",");
        if (strlen(value) == length && strncmp(word, value, length) == 0) return index;
        word += length + strspn(word + length, ", ");
    }
    fm_print_line("ignoring %s=%s: expected one of %s", name, fm_quote(value).text, words);
    return 0;
}

static double choose_tolerance(void) {
    const char *value = variable("FULMEN_GUARD_TOLERANCE");
    double tolerance = value ? fm_parse_decimal(value) : 0;
    if (tolerance > 0 && tolerance <= 1) return tolerance;
    if (value)
        fm_print_line("ignoring FULMEN_GUARD_TOLERANCE=%s: expected a number above 0, up to 1",
                      fm_quote(value).text);
    return 1e-3;
}

static void read_settings(void) {
    settings.cpu = fm_probe_cpu();
    fm_init_threads(&settings.threads);
    choose_kernels();
    settings.backend = FULMEN_BACKEND_CPU + choose_word("FULMEN_BACKEND", "cpu, wgpu, cuda, auto");
    settings.algorithm = FULMEN_ALGORITHM_CLASSICAL + choose_word("FULMEN_STRASSEN", "0, 1");
    settings.guard = FULMEN_GUARD_OFF + choose_word("FULMEN_GUARD", "off, fast, full");
    settings.guard_tolerance = choose_tolerance();
    settings.verbosity = (fm_verbosity)choose_word("FULMEN_VERBOSE", "0, 1, summary");
    if (settings.verbosity == FM_SUMMARY) fm_start_summary();
    settings.is_plain = settings.backend == FULMEN_BACKEND_CPU &&
                        settings.guard == FULMEN_GUARD_OFF && settings.verbosity == FM_QUIET;
    for (fulmen_type type = FULMEN_F32; settings.is_plain && type <= FULMEN_F64; type++) {
        const fm_kernel *kernel = settings.kernels[type];
        if (kernel->tiny) fm_install_tiny(kernel);
    }
    fm_known_settings = &settings;
}

const fm_settings *fm_read_settings(void) {
    static fm_once once = FM_ONCE_INIT;
    fm_run_once(&once, read_settings);
    return &settings;
}
