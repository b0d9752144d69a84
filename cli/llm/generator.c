#include "llm/generator.h"

#include "llm/failure.h"
#include "llm/input.h"

/* A flag overrides what the model's file suggests. */
static fulmen_sampler_options choose_sampling(const session *run) {
    const fulmen_sampler_options *given = &run->options->sampling;
    fulmen_sampler_options chosen = *run->info.sampling;
    chosen.seed = given->seed;
    if (given->repeat_penalty != NOT_GIVEN) chosen.repeat_penalty = given->repeat_penalty;
    if (given->top_k != NOT_GIVEN) chosen.top_k = given->top_k;
    if (given->top_p != NOT_GIVEN) chosen.top_p = given->top_p;
    if (given->min_p != NOT_GIVEN) chosen.min_p = given->min_p;
    if (given->temperature != NOT_GIVEN) chosen.temperature = given->temperature;
    if (run->options->repeat_last_n == 0) chosen.repeat_penalty = 1;
    return chosen;
}

/* In the library, 0 is the default. So the flags' -1 and 0 for a limit change places. */
static void set_defaults(generator *self) {
    const llm_options *options = self->session.options;
    self->sampling = choose_sampling(&self->session);
    self->defaults = (fulmen_request_options){
        .size = sizeof self->defaults,
        .json_schema = options->json_schema,
        .sampling = &self->sampling,
        .repeat_last_n = options->repeat_last_n == NOT_GIVEN ? 0 : options->repeat_last_n,
        .max_tokens = options->predict > 0 ? options->predict : -1 - options->predict,
        .flags = (options->ignore_eos ? FULMEN_NEVER_ENDS : 0) |
                 (options->no_think ? FULMEN_NO_THINKING : 0)};
}

bool generator_open(generator *self, const llm_options *options) {
    *self = (generator){0};
    session *run = &self->session;
    size_t bytes = options->json_schema ? strlen(options->json_schema) : 0;
    if (bytes && !clean_text("the schema", options->json_schema, &bytes)) return false;
    if (!session_open(run, options, true)) return false;
    if (run->info.embedding_width) return true;
    if (options->draft && !load_model_file(options, options->draft, &self->draft)) return false;
    set_defaults(self);
    fulmen_context_free(run->context); /* the scheduler makes its own */
    run->context = NULL;
    const fulmen_context_options context = {.size = sizeof context,
                                            .threads = options->threads,
                                            .length = run->length,
                                            .cache_type = options->cache_type};
    const fulmen_scheduler_options wanted = {.size = sizeof wanted,
                                             .context = &context,
                                             .slots = (int)options->slots,
                                             .never_speculates = options->no_speculation,
                                             .draft = self->draft,
                                             .chat_template = options->chat_template};
    return succeeded(fulmen_scheduler_create(run->model, &wanted, &self->scheduler));
}

void generator_close(generator *self) {
    fulmen_scheduler_free(self->scheduler);
    fulmen_model_free(self->draft);
    session_close(&self->session);
}

const char *try_chat_template(const generator *self) {
    const fulmen_request_options options = {
        .size = sizeof options, .messages = "[{\"role\": \"user\", \"content\": \"Hi\"}]"};
    fulmen_request *request = NULL;
    fulmen_request_info info = {.size = sizeof info};
    const fulmen_status status = fulmen_request_create(self->scheduler, &options, &request);
    if (status == FULMEN_OK && fulmen_get_request(request, &info) == FULMEN_OK)
        report_warnings(info.warnings);
    fulmen_request_free(request);
    return status == FULMEN_OK || status == FULMEN_TOO_LONG ? NULL : fulmen_last_error();
}
