/* Loading a model. */
#include "llm/model.h"

#include "llm/allocate.h"
#include "llm/metadata.h"

static fulmen_status read_tokenizer(const fulmen_gguf *file, fulmen_model *model) {
    const char *kind = "none";
    FM_TRY(fm_llm_text(file, "tokenizer.ggml.model", &kind));
    if (strcmp(kind, "none") == 0 || strcmp(kind, "no_vocab") == 0) return FULMEN_OK;
    FM_TRY(fulmen_tokenizer_create(file, &model->tokenizer));
    fulmen_tokenizer_info info = {.size = sizeof info};
    FM_TRY(fulmen_get_tokenizer(model->tokenizer, &info));
    if (info.warnings)
        (void)snprintf(model->warnings.text, sizeof model->warnings.text, "%s", info.warnings);
    if (info.tokens == model->weights.tokens) return FULMEN_OK;
    return LLM_BAD_FILE("the vocabulary has %" PRId64 " tokens, but token_embd.weight has %" PRId64,
                        info.tokens, model->weights.tokens);
}

/* The file's own, and else llama.cpp's. These only suggest, so a bad one is passed over. */
static void read_sampling(const fulmen_gguf *file, fulmen_model *model) {
    static const char *const other_samplers[] = {"general.sampling.mirostat",
                                                 "general.sampling.xtc_probability"};
    fulmen_sampler_options *s = &model->sampling;
    *s = (fulmen_sampler_options){sizeof *s,     .repeat_penalty = 1, .top_k = 40,
                                  .top_p = 0.95, .min_p = 0.05,       .temperature = 0.8};
    model->repeat_last_n = 64;
    const struct {
        const char *key;
        double least, most, *real;
        int64_t *whole;
    } settings[] = {
        {"general.sampling.temp", 0, 1000, &s->temperature, NULL},
        {"general.sampling.top_p", 0, 1, &s->top_p, NULL},
        {"general.sampling.min_p", 0, 1, &s->min_p, NULL},
        {"general.sampling.penalty_repeat", 0.001, 1000, &s->repeat_penalty, NULL},
        {"general.sampling.top_k", -1, INT32_MAX, NULL, &s->top_k},
        {"general.sampling.penalty_last_n", -1, INT32_MAX, NULL, &model->repeat_last_n}};
    for (size_t i = 0; i < FM_COUNT(settings); i++) {
        const char *key = settings[i].key;
        const double least = settings[i].least, most = settings[i].most;
        if (settings[i].real
                ? fm_llm_real(file, key, least, most, settings[i].real)
                : fm_llm_integer(file, key, (int64_t)least, (int64_t)most, settings[i].whole))
            fm_warn(&model->warnings, "%s, so it is not used", fulmen_last_error());
    }
    s->top_k = s->top_p == 0 ? 1 : fm_max(s->top_k, 0);
    for (size_t i = 0; i < FM_COUNT(other_samplers); i++) {
        double value = 0;
        if (fm_llm_real(file, other_samplers[i], 0, 0, &value) != FULMEN_OK)
            fm_warn(&model->warnings, "%s asks for a sampler that Fulmen lacks", other_samplers[i]);
    }
}

/* All that can be refused is refused before the first matrix is read. */
static fulmen_status fill(const fulmen_gguf *file, const fulmen_model_options *options,
                          fulmen_model *model) {
    model->weights.tensors.precision =
        options->precision ? options->precision : FULMEN_PRECISION_INT8;
    FM_TRY(fm_read_shape(file, &model->shape));
    FM_TRY(fm_find_weights(file, &model->shape, &model->weights));
    FM_TRY(read_tokenizer(file, model));
    read_sampling(file, model);
    return fm_pack_weights(file, options, model);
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
    if (options.pack_cache) return LLM_INVALID("options.pack_cache is only for a model in a file");
    FM_TRY(fulmen_gguf_open_memory(data, bytes, &file));
    return load_and_close(file, &options, model);
}

void fulmen_model_free(fulmen_model *model) {
    if (!model) return;
    fm_free_tensors(&model->weights.tensors);
    ENGINE.free(model->memory);
    ENGINE.unmap_file(model->mapping);
    fulmen_tokenizer_free(model->tokenizer);
    ENGINE.free(model);
}

fulmen_status fulmen_get_model(const fulmen_model *model, fulmen_model_info *info) {
    if (!model) return LLM_INVALID("model is NULL");
    const fm_shape *s = &model->shape;
    const char *slow_types = model->slow_types;
    const fulmen_model_info known = {
        .architecture = s->architecture->name,
        .tokenizer = model->tokenizer,
        .tokens = model->weights.tokens,
        .trained_length = s->trained_length,
        .parameters = model->weights.tensors.parameters,
        .weight_bytes = model->weights.tensors.stored_bytes,
        .cache_bytes_per_token = s->cached_elements * (int64_t)sizeof(uint16_t),
        .slow_types = *slow_types ? slow_types : NULL,
        .embedding_width = fm_has(s, FM_ENCODES) ? s->width : 0,
        .sampling = &model->sampling,
        .repeat_last_n = model->repeat_last_n,
        .warnings = *model->warnings.text ? model->warnings.text : NULL};
    return ENGINE.write_struct("info", info, &known, sizeof known);
}
