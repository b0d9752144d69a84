#include "llm/convert/settings.h"

#include "llm/failure.h"

#include <math.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { MOST_LAYERS = 1024, POOL_MEAN = 1, POOL_FIRST = 2, POOL_LAST = 3 };

static const struct family {
    const char *model_type, *architecture;
    bool rotates_pairs;
} families[] = {{"llama", "llama", true},
                {"mistral", "llama", true},
                {"smollm3", "smollm3", true},
                {"granite", "granite", true},
                {"granitemoe", "granitemoe", true},
                {"granitemoehybrid", "granite", true},
                {"qwen2", "qwen2", false},
                {"qwen3", "qwen3", false},
                {"bert", "bert", false}};

typedef enum kind { NEEDED_COUNT, OPTIONAL_COUNT, REAL } kind;

typedef struct renaming {
    const char *from, *to;
    kind kind;
} renaming;

static const renaming of_model[] = {
    {"max_position_embeddings", ".context_length", NEEDED_COUNT},
    {"hidden_size", ".embedding_length", NEEDED_COUNT},
    {"num_hidden_layers", ".block_count", NEEDED_COUNT},
    {"num_attention_heads", ".attention.head_count", NEEDED_COUNT},
    {"vocab_size", ".vocab_size", NEEDED_COUNT},
    {"num_key_value_heads", ".attention.head_count_kv", OPTIONAL_COUNT},
    {"head_dim", ".attention.key_length", OPTIONAL_COUNT},
    {"head_dim", ".attention.value_length", OPTIONAL_COUNT},
    {"num_local_experts", ".expert_count", OPTIONAL_COUNT},
    {"num_experts_per_tok", ".expert_used_count", OPTIONAL_COUNT},
    {"rms_norm_eps", ".attention.layer_norm_rms_epsilon", REAL},
    {"layer_norm_eps", ".attention.layer_norm_epsilon", REAL},
    {"attention_multiplier", ".attention.scale", REAL},
    {"embedding_multiplier", ".embedding_scale", REAL},
    {"residual_multiplier", ".residual_scale", REAL},
    {"logits_scaling", ".logit_scale", REAL},
    {0}};
static const renaming of_scaling[] = {
    {"factor", ".rope.scaling.factor", REAL},
    {"original_max_position_embeddings", ".rope.scaling.original_context_length", OPTIONAL_COUNT},
    {"beta_fast", ".rope.scaling.yarn_beta_fast", REAL},
    {"beta_slow", ".rope.scaling.yarn_beta_slow", REAL},
    {0}};
static const renaming of_sampling[] = {
    {"temperature", "general.sampling.temp", REAL},
    {"top_p", "general.sampling.top_p", REAL},
    {"min_p", "general.sampling.min_p", REAL},
    {"repetition_penalty", "general.sampling.penalty_repeat", REAL},
    {"top_k", "general.sampling.top_k", OPTIONAL_COUNT},
    {0}};

static bool put_renamed(header *h, const json_t *object, const renaming *r) {
    for (; r->from; r++) {
        const json_t *value = member(object, r->from);
        if (!value && r->kind != NEEDED_COUNT) continue;
        const json_int_t count = json_integer_value(value);
        if (r->kind == REAL
                ? !json_is_number(value)
                : !json_is_integer(value) || count < (r->kind == NEEDED_COUNT) || count > INT32_MAX)
            return FAIL("the model's setting %s is %s", r->from,
                        value ? "not a number in its range" : "missing");
        if (r->kind == REAL)
            put_real(h, r->to, json_number_value(value));
        else
            put_count(h, r->to, (uint32_t)count);
    }
    return true;
}

static double number_of(const json_t *object, const char *key, double otherwise) {
    const json_t *value = member(object, key);
    return json_is_number(value) ? json_number_value(value) : otherwise;
}

static bool refuse(const char *key) {
    return FAIL("config.json sets %s to something that Fulmen cannot convert", key);
}

static bool refuse_other_designs(const json_t *config, bool is_encoder) {
    const char *activation = is_encoder ? "gelu" : "silu",
               *positions = is_encoder ? "absolute" : "rope";
    if (member(config, "quantization_config")) return refuse("quantization_config");
    if (strcmp(text_of(config, "hidden_act", activation), activation) != 0)
        return refuse("hidden_act");
    if (strcmp(text_of(config, "position_embedding_type", positions), positions) != 0 &&
        !(says(config, "position_embedding_type", "nope") &&
          says(config, "model_type", "granitemoehybrid")))
        return refuse("position_embedding_type");
    if (json_is_true(member(config, "is_decoder")) && is_encoder) return refuse("is_decoder");
    if (json_is_true(member(config, "use_sliding_window"))) return refuse("use_sliding_window");
    if (says(config, "model_type", "granitemoehybrid") &&
        number_of(config, "num_local_experts", 0) != 0)
        return refuse("num_local_experts");
    if (number_of(config, "no_rope_layer_interval", 4) != 4)
        return refuse("no_rope_layer_interval");
    const json_t *layers = member(config, "layer_types"),
                 *rotated = member(config, "no_rope_layers");
    for (size_t i = 0; i < json_array_size(layers); i++) {
        const char *type = json_string_value(json_array_get(layers, i));
        if (!type || (strcmp(type, "attention") != 0 && strcmp(type, "full_attention") != 0))
            return refuse("layer_types");
    }
    for (size_t i = 0; i < json_array_size(rotated); i++)
        if (json_integer_value(json_array_get(rotated, i)) != (i % 4 != 3))
            return refuse("no_rope_layers");
    return true;
}

/* Llama 3 slows the pairs that turn rarely within the original context, and blends those between.
 */
static void find_factors(const json_t *scaling, double base, model_settings *s) {
    const double factor = number_of(scaling, "factor", 8),
                 length = number_of(scaling, "original_max_position_embeddings", 8192);
    const double few = number_of(scaling, "low_freq_factor", 1),
                 many = number_of(scaling, "high_freq_factor", 4);
    s->factor_count = (int)s->head_size / 2;
    for (int pair = 0; pair < s->factor_count; pair++) {
        const double turns = length * pow(base, -(double)pair / s->factor_count) / (2 * M_PI);
        const double kept = fmin(fmax((turns - few) / (many - few), 0), 1);
        s->factors[pair] = (float)(1 / (kept + (1 - kept) / factor));
    }
}

static bool put_rope(header *h, const json_t *config, model_settings *s) {
    static const char *const unknown[] = {"attention_factor", "mscale", "mscale_all_dim",
                                          "truncate"};
    const json_t *newer = member(config, "rope_parameters"),
                 *scaling = newer ? newer : member(config, "rope_scaling");
    const double base = number_of(scaling, "rope_theta", number_of(config, "rope_theta", 10000));
    const char *type = text_of(scaling, "rope_type", text_of(scaling, "type", "default"));
    if (number_of(scaling, "partial_rotary_factor",
                  number_of(config, "partial_rotary_factor", 1)) != 1)
        return refuse("partial_rotary_factor");
    for (size_t i = 0; i < COUNT(unknown); i++)
        if (member(scaling, unknown[i])) return refuse(unknown[i]);
    put_real(h, ".rope.freq_base", base);
    put_count(h, ".rope.dimension_count", (uint32_t)s->head_size);
    if (says(config, "model_type", "granitemoehybrid"))
        put_switch(h, ".rope.scaling.finetuned", !says(config, "position_embedding_type", "nope"));
    if (strcmp(type, "llama3") == 0) find_factors(scaling, base, s);
    if (strcmp(type, "default") == 0 || strcmp(type, "llama3") == 0) return true;
    if (strcmp(type, "linear") != 0 && strcmp(type, "yarn") != 0) return refuse("rope_type");
    put_text(h, ".rope.scaling.type", type);
    return put_renamed(h, scaling, of_scaling);
}

static bool put_pooling(header *h, const json_t *pooling) {
    const bool is_first = json_is_true(member(pooling, "pooling_mode_cls_token")) ||
                          says(pooling, "pooling_mode", "cls");
    const bool is_last = json_is_true(member(pooling, "pooling_mode_lasttoken")) ||
                         says(pooling, "pooling_mode", "lasttoken");
    const bool is_mean = !pooling || json_is_true(member(pooling, "pooling_mode_mean_tokens")) ||
                         says(pooling, "pooling_mode", "mean");
    put_switch(h, ".attention.causal", false);
    put_count(h, ".pooling_type", is_first ? POOL_FIRST : is_last ? POOL_LAST : POOL_MEAN);
    return is_first + is_last + is_mean == 1 ||
           FAIL(POOLING_FOLDER
                "/config.json must pool by one of the mean, the first token and the last");
}

bool put_settings(header *h, json_t *const documents[DOCUMENTS], model_settings *s) {
    const json_t *config = documents[CONFIG];
    const struct family *family = families;
    while (family < families + COUNT(families) && !says(config, "model_type", family->model_type))
        family++;
    if (family == families + COUNT(families))
        return FAIL("the model_type is '%s'; Fulmen converts llama, mistral, qwen2, qwen3, "
                    "granite, granitemoe, smollm3 and bert, and needs a GGUF file of any other",
                    text_of(config, "model_type", ""));
    h->architecture = family->architecture;
    put_text(h, "general.architecture", h->architecture);
    const renaming hidden[] = {{says(config, "model_type", "granitemoehybrid")
                                    ? "shared_intermediate_size"
                                    : "intermediate_size",
                                ".feed_forward_length", NEEDED_COUNT},
                               {0}};
    if (!put_renamed(h, config, of_model) || !put_renamed(h, config, hidden) ||
        !put_renamed(h, documents[GENERATION_CONFIG], of_sampling))
        return false;

    static const renaming window[] = {
        {"sliding_window", ".attention.sliding_window", OPTIONAL_COUNT}, {0}};
    if (says(config, "model_type", "mistral") && !put_renamed(h, config, window)) return false;

    const double share =
        number_of(config, "hidden_size", 1) / number_of(config, "num_attention_heads", 1);
    *s = (model_settings){.is_encoder = says(config, "model_type", "bert"),
                          .rotates_pairs = family->rotates_pairs,
                          .layers = (int64_t)number_of(config, "num_hidden_layers", 0),
                          .head_size = (int64_t)number_of(config, "head_dim", share),
                          .tokens = (int64_t)number_of(config, "vocab_size", 0)};
    if (s->layers > MOST_LAYERS || s->tokens > MOST_TOKENS || s->head_size < 2 ||
        s->head_size / 2 > MOST_ROTATED_PAIRS)
        return FAIL(
            "the model must have at most %d layers and %d tokens, and heads of 2 to %d elements",
            MOST_LAYERS, MOST_TOKENS, 2 * MOST_ROTATED_PAIRS);
    return refuse_other_designs(config, s->is_encoder) &&
           (s->is_encoder ? put_pooling(h, documents[POOLING_CONFIG]) : put_rope(h, config, s));
}
