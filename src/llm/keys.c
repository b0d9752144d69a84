#include "llm/keys.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* Settings that do not change the logits of a text. The sections of RoPE place images. */
static const char *const idle_keys[] = {"vocab_size",
                                        "tensor_data_layout",
                                        "pooling_type",
                                        "rope.dimension_sections",
                                        "rope.scaling.original_context_length",
                                        "rope.scaling.finetuned"};

/* Settings that we implement at one value only, unless the architecture has read them. */
static const struct {
    const char *key;
    double value;
} fixed_keys[] = {
    {"attention.causal", 1},
    {"attention.clamp_kqv", 0},
    {"attention.max_alibi_bias", 0},
    {"expert_weights_scale", 1},
    {"rope.scaling.yarn_ext_factor", 1},
    {"rope.scaling.yarn_attn_factor", 1},
};

/* Outside the architecture's own name, most keys only describe the file, and tools add more of
 * those at will. These are the families that change what is computed. */
static const char *const active_prefixes[] = {"prism.", "adapter.", "xielu.", "diffusion."};

static bool was_asked_for(const fm_keys *keys, const char *suffix) {
    for (int i = 0; i < keys->count; i++)
        if (strcmp(suffix, keys->suffixes[i]) == 0) return true;
    return false;
}

const char *fm_use_key(fm_keys *keys, const char *suffix) {
    if (!was_asked_for(keys, suffix) && keys->count < FM_MOST_KEYS)
        keys->suffixes[keys->count++] = suffix;
    (void)snprintf(keys->last, sizeof keys->last, "%s.%s", keys->prefix, suffix);
    return keys->last;
}

fulmen_status fm_lacks_key(const fm_keys *keys) {
    return LLM_BAD_FILE("the model lacks the setting %s", keys->last);
}

fulmen_status fm_read_whole(fm_keys *keys, const char *suffix, int64_t most, int64_t *value) {
    return fm_llm_integer(keys->file, fm_use_key(keys, suffix), 0, most, value);
}

fulmen_status fm_read_size(fm_keys *keys, const char *suffix, int64_t most, int64_t *value) {
    FM_TRY(fm_llm_integer(keys->file, fm_use_key(keys, suffix), 1, most, value));
    return *value ? FULMEN_OK : fm_lacks_key(keys);
}

fulmen_status fm_read_real(fm_keys *keys, const char *suffix, double least, double most,
                           double *value) {
    return fm_llm_real(keys->file, fm_use_key(keys, suffix), least, most, value);
}

fulmen_status fm_read_for_layer(fm_keys *keys, const char *suffix, int64_t layer, int64_t most,
                                int64_t *value) {
    const char *key = fm_use_key(keys, suffix);
    const fulmen_gguf_value *found = fulmen_gguf_find_value(keys->file, key);
    if (!found || found->type != FULMEN_GGUF_ARRAY)
        return fm_llm_integer(keys->file, key, 0, most, value);
    if (layer >= found->length)
        return LLM_BAD_FILE("%s has %" PRId64 " items; it needs one for each layer", key,
                            found->length);
    fulmen_gguf_value item;
    FM_TRY(fulmen_gguf_item(found, layer, &item));
    return fm_llm_integer_of(&item, key, 0, most, value);
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static bool is_understood(const fm_keys *keys, const char *key) {
    const size_t length = strlen(keys->prefix);
    if (starts_with(key, keys->prefix) && key[length] == '.')
        return was_asked_for(keys, key + length + 1);
    for (size_t i = 0; i < FM_COUNT(active_prefixes); i++)
        if (starts_with(key, active_prefixes[i])) return false;
    return true;
}

fulmen_status fm_refuse_other_keys(fm_keys *keys) {
    for (size_t i = 0; i < FM_COUNT(idle_keys); i++)
        fm_use_key(keys, idle_keys[i]);
    for (size_t i = 0; i < FM_COUNT(fixed_keys); i++) {
        if (was_asked_for(keys, fixed_keys[i].key)) continue;
        double value = fixed_keys[i].value;
        FM_TRY(fm_read_real(keys, fixed_keys[i].key, -INFINITY, INFINITY, &value));
        if (value != fixed_keys[i].value)
            return LLM_UNSUPPORTED("%s is %g; Fulmen implements only %g", keys->last, value,
                                   fixed_keys[i].value);
    }
    const char *key = NULL;
    for (int64_t index = 0; (key = fulmen_gguf_key_at(keys->file, index)); index++)
        if (!is_understood(keys, key))
            return LLM_UNSUPPORTED("the model has the setting %s, which Fulmen does not implement",
                                   QUOTED(key));
    return FULMEN_OK;
}
