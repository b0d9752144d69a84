/* A context's memory and position. */
#include "llm/context.h"

#include "llm/allocate.h"

enum { DEFAULT_LENGTH = 4096 };

static void set_turns(fulmen_context *c) {
    const fm_shape *s = &c->model->shape;
    const fm_weights *w = &c->model->weights;
    const bool is_long = w->long_rope_factors && c->length > s->ropes[FM_MAIN_ROPE].original_length;
    const float *factors = is_long ? w->long_rope_factors : w->rope_factors;
    const bool are_alike =
        s->architecture->window_rope_base == 0 && s->ropes[0].rotated == s->ropes[1].rotated;
    fm_find_turns(&s->ropes[FM_MAIN_ROPE], factors, c->turns[FM_MAIN_ROPE]);
    fm_find_turns(&s->ropes[FM_WINDOW_ROPE], are_alike ? factors : NULL, c->turns[FM_WINDOW_ROPE]);
}

static fulmen_status fill(fulmen_context *c, const fulmen_context_options *options) {
    const fm_shape *s = &c->model->shape;
    const bool encodes = fm_has(s, FM_ENCODES);
    c->team = ENGINE.team_of(&(fulmen_options){.threads = options->threads,
                                               .parallel_for = options->parallel_for,
                                               .parallel_host = options->parallel_host});
    c->length = options->length ? options->length : fm_min(s->trained_length, DEFAULT_LENGTH);
    if (encodes) c->length = fm_min(c->length, s->trained_length);
    c->cache.kernel = ENGINE.strided_kernel();
    c->cache.type = options->cache_type ? options->cache_type
                    : encodes           ? FULMEN_CACHE_F32
                                        : FULMEN_CACHE_F16;
    set_turns(c);
    FM_TRY(fm_start_cache(&c->cache, s, c->length));
    FM_TRY(fm_start_state(&c->state, s, c->length));
    FM_TRY(fm_start_workspace(&c->workspace, s, c->length));
    return fm_reserve_attention(&c->workspace, s, 1, c->team.threads);
}

fulmen_status fulmen_context_create(const fulmen_model *model, const fulmen_context_options *given,
                                    fulmen_context **context) {
    if (!model || !context) return LLM_INVALID("%s is NULL", model ? "context" : "model");
    fulmen_context_options options;
    FM_TRY(ENGINE.read_struct("options", &options, sizeof options, given));
    FM_TRY(ENGINE.check_range("options.threads", options.threads, FULMEN_MAX_THREADS));
    FM_TRY(ENGINE.check_range("options.length", options.length, FM_LONGEST_CONTEXT));
    FM_TRY(ENGINE.check_range("options.cache_type", (int)options.cache_type, FULMEN_CACHE_Q8_0));
    fulmen_context *made = NULL;
    FM_TRY(LLM_ALLOCATE_ZEROS(&made, 1, "the context"));
    made->model = model;
    const fulmen_status status = fill(made, &options);
    if (status == FULMEN_OK)
        *context = made;
    else
        fulmen_context_free(made);
    return status;
}

void fulmen_context_free(fulmen_context *context) {
    if (!context) return;
    fm_free_workspace(&context->workspace);
    fm_free_state(&context->state);
    fm_free_cache(&context->cache);
    ENGINE.free(context);
}

fulmen_status fulmen_get_context(const fulmen_context *context, fulmen_context_info *info) {
    if (!context) return LLM_INVALID("context is NULL");
    const fulmen_context_info known = {.length = context->length, .position = context->position};
    return ENGINE.write_struct("info", info, &known, sizeof known);
}

fulmen_status fm_check_tokens(const fulmen_model *model, const fulmen_token *tokens,
                              int64_t count) {
    if (count && !tokens) return LLM_INVALID("tokens is NULL");
    for (int64_t i = 0; i < count; i++)
        if (tokens[i] < 0 || tokens[i] >= model->weights.tokens)
            return LLM_INVALID("tokens[%" PRId64 "] is %" PRId32 "; it must be from 0 to %" PRId64,
                               i, tokens[i], model->weights.tokens - 1);
    return FULMEN_OK;
}

fulmen_status fulmen_context_rewind(fulmen_context *context, int64_t position) {
    if (!context) return LLM_INVALID("context is NULL");
    FM_TRY(ENGINE.check_range("position", position, context->position));
    context->position = position;
    fm_rewind_state(&context->state, position);
    context->is_cancelled = false;
    return FULMEN_OK;
}

void fulmen_context_cancel(fulmen_context *context) {
    if (context) context->is_cancelled = true;
}
