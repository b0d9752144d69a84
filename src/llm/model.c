/* Loading a model. */
#include "llm/model.h"

#include "llm/allocate.h"
#include "llm/metadata.h"

#include <math.h>

static fulmen_status read_tokenizer(const fulmen_gguf *file, fulmen_model *model) {
    const char *kind = "none";
    FM_TRY(fm_llm_text(file, "tokenizer.ggml.model", &kind));
    if (strcmp(kind, "none") == 0 || strcmp(kind, "no_vocab") == 0) return FULMEN_OK;
    FM_TRY(fulmen_tokenizer_create(file, &model->tokenizer));
    fulmen_tokenizer_info info = {.size = sizeof info};
    FM_TRY(fulmen_get_tokenizer(model->tokenizer, &info));
    if (info.tokens == model->weights.tokens) return FULMEN_OK;
    return LLM_BAD_FILE("the vocabulary has %" PRId64 " tokens, but token_embd.weight has %" PRId64,
                        info.tokens, model->weights.tokens);
}

static fulmen_status set_turns(fulmen_model *model) {
    const fm_shape *s = &model->shape;
    for (int64_t pair = 0; pair < s->head_size / 2; pair++) {
        const double factor = model->weights.rope_factors ? model->weights.rope_factors[pair] : 1;
        if (!(factor > 0))
            return LLM_BAD_FILE("rope_freqs.weight holds %g; its values must be positive", factor);
        const double power = -2 * (double)pair / (double)s->head_size;
        model->turns[pair] = pow(s->rope_base, power) / factor / s->rope_stretch;
    }
    return FULMEN_OK;
}

/* All that can be refused from the header is refused before the first tensor is read. */
static fulmen_status fill(const fulmen_gguf *file, const fulmen_model_options *options,
                          fulmen_model *model) {
    FM_TRY(fm_read_shape(file, &model->shape));
    FM_TRY(fm_find_weights(file, &model->shape, &model->weights));
    FM_TRY(read_tokenizer(file, model));
    FM_TRY(fm_pack_weights(file, options, &model->weights));
    return set_turns(model);
}

static fulmen_status load_and_close(fulmen_gguf *file, const fulmen_model_options *options,
                                    fulmen_model **model) {
    fulmen_model *made = NULL;
    fulmen_status status = LLM_ALLOCATE_ZEROS(&made, 1, "the model");
    if (status == FULMEN_OK) status = fill(file, options, made);
    fulmen_gguf_close(file);
    if (status == FULMEN_OK)
        *model = made;
    else
        fulmen_model_free(made);
    return status;
}

static fulmen_status check_arguments(const fulmen_model_options *given,
                                     fulmen_model_options *options, fulmen_model **model) {
    if (!model) return LLM_INVALID("model is NULL");
    FM_TRY(ENGINE.read_struct("options", options, sizeof *options, given));
    FM_TRY(ENGINE.check_range("options.threads", options->threads, FULMEN_MAX_THREADS));
    return ENGINE.check_range("options.precision", (int)options->precision, FULMEN_PRECISION_INT8);
}

fulmen_status fulmen_model_load(const char *path, const fulmen_model_options *given,
                                fulmen_model **model) {
    fulmen_model_options options;
    fulmen_gguf *file = NULL;
    FM_TRY(check_arguments(given, &options, model));
    FM_TRY(fulmen_gguf_open(path, &file));
    return load_and_close(file, &options, model);
}

fulmen_status fulmen_model_load_memory(const void *data, size_t bytes,
                                       const fulmen_model_options *given, fulmen_model **model) {
    fulmen_model_options options;
    fulmen_gguf *file = NULL;
    FM_TRY(check_arguments(given, &options, model));
    FM_TRY(fulmen_gguf_open_memory(data, bytes, &file));
    return load_and_close(file, &options, model);
}

void fulmen_model_free(fulmen_model *model) {
    if (!model) return;
    fm_free_weights(&model->weights);
    fulmen_tokenizer_free(model->tokenizer);
    ENGINE.free(model);
}

fulmen_status fulmen_get_model(const fulmen_model *model, fulmen_model_info *info) {
    if (!model) return LLM_INVALID("model is NULL");
    const fm_shape *s = &model->shape;
    const int64_t keys = s->layers * s->kv_heads * s->head_size;
    const char *slow_types = model->weights.slow_types;
    const fulmen_model_info known = {.architecture = s->architecture->name,
                                     .tokenizer = model->tokenizer,
                                     .tokens = model->weights.tokens,
                                     .trained_length = s->trained_length,
                                     .parameters = model->weights.parameters,
                                     .weight_bytes = model->weights.bytes,
                                     .cache_bytes_per_token = 2 * keys * (int64_t)sizeof(uint16_t),
                                     .slow_types = *slow_types ? slow_types : NULL};
    return ENGINE.write_struct("info", info, &known, sizeof known);
}
