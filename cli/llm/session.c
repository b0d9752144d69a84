#include "llm/session.h"

#include "llm/failure.h"
#include "llm/hub/folders.h"
#include "llm/hub/pull.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static bool show_progress(void *host, double done) {
    int *shown = host, percent = (int)(100 * done);
    if (percent != *shown) fprintf(stderr, "\rLoading %3d%%", percent);
    *shown = percent;
    return true;
}

/* Reading a mapped file beyond its end raises SIGBUS, from which no thread can go on. */
static void report_shrunken_file(int number) {
    static const char message[] = "\nfulmen: the model's file, or its pack cache, was cut short or "
                                  "could not be read while in use\n";
    (void)number;
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(EXIT_FAILURE);
}

bool load_model_file(const llm_options *given, const char *path, fulmen_model **model) {
    int shown = -1;
    char *cache = given->pack_cache ? pack_cache_path(path, given->precision) : NULL;
    if (given->pack_cache && !cache) return false;
    fulmen_model_options options = {.size = sizeof options,
                                    .threads = given->threads,
                                    .precision = given->precision,
                                    .progress = isatty(STDERR_FILENO) ? show_progress : NULL,
                                    .progress_host = &shown,
                                    .pack_cache = cache};
    signal(SIGBUS, report_shrunken_file);
    fulmen_status status = fulmen_model_load(path, &options, model);
    if (shown >= 0) fputs("\r            \r", stderr);
    free(cache);
    return succeeded(status);
}

static bool load_model(session *self) {
    const llm_options *options = self->options;
    char *pulled = options->is_on_hub ? pull_model(options->model) : NULL;
    const bool is_loaded = (pulled || !options->is_on_hub) &&
                           load_model_file(options, pulled ? pulled : options->model, &self->model);
    free(pulled);
    if (!is_loaded || !succeeded(fulmen_get_model(self->model, &self->info))) return false;
    report_warnings(self->info.warnings);
    if (options->command == EMBED && !self->info.embedding_width)
        return FAIL("%s is a %s model, which predicts tokens; only a bert model embeds texts",
                    options->model, self->info.architecture);
    if (options->command != EMBED && options->command != SERVE && self->info.embedding_width)
        return FAIL("%s predicts no tokens; it is for 'fulmen embed'", options->model);
    return true;
}

static bool create_context(session *self) {
    int64_t length = self->options->length;
    if (length == TRAINED_LENGTH || self->info.embedding_width) length = self->info.trained_length;
    fulmen_context_options options = {.size = sizeof options,
                                      .threads = self->options->threads,
                                      .length = length == DEFAULT_LENGTH ? 0 : length,
                                      .cache_type = self->options->cache_type};
    fulmen_context_info info = {.size = sizeof info};
    if (!succeeded(fulmen_context_create(self->model, &options, &self->context)) ||
        !succeeded(fulmen_get_context(self->context, &info)))
        return false;
    self->length = info.length;
    return true;
}

bool session_open(session *self, const llm_options *options, bool for_text) {
    *self = (session){.options = options,
                      .info = {.size = sizeof self->info},
                      .vocabulary = {.size = sizeof self->vocabulary}};
    double start = seconds_now();
    if (!load_model(self)) return false;
    const fulmen_model_info *info = &self->info;
    if (for_text && !info->tokenizer)
        return FAIL("%s has no vocabulary, so it cannot read or write text", options->model);
    if (for_text && !succeeded(fulmen_get_tokenizer(info->tokenizer, &self->vocabulary)))
        return false;
    if (!create_context(self)) return false;

    fprintf(stderr, "Loaded %s in %.2f s: %.1f M parameters, %.1f MiB, a context of %" PRId64 "\n",
            info->architecture, seconds_now() - start, 1e-6 * (double)info->parameters,
            (double)info->weight_bytes / (1 << 20), self->length);
    if (info->slow_types)
        report_warning("the %s weights will be slow: the CPU, or the kernel that FULMEN_KERNEL "
                       "names, has no int8 arithmetic for them",
                       info->slow_types);
    if (for_text && self->length > info->trained_length)
        report_warning("the context of %" PRId64 " tokens exceeds the %" PRId64
                       " that the model was trained for, so results past that may be poor",
                       self->length, info->trained_length);
    return true;
}

void session_close(session *self) {
    fulmen_context_free(self->context);
    fulmen_model_free(self->model);
}

float *session_allocate_logits(const session *self, int64_t rows) {
    float *logits = malloc((size_t)(rows * self->info.tokens) * sizeof *logits);
    if (!logits) report_error("out of memory");
    return logits;
}
