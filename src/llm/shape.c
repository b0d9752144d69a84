#include "llm/shape.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

enum { MOST_HEADS = 1024, MOST_EXPERTS = 1024, MOST_TAPS = 64, WIDEST = 1 << 20 };

int64_t fm_mixer_inputs(const fm_shape *s, const fm_layer_shape *layer) {
    const fm_recurrence *r = &s->recurrence;
    if (layer->mixer == FM_SHORT_CONVOLUTION) return 3 * s->width;
    if (layer->mixer == FM_DELTA_NET) return r->channels + r->value_heads * (r->head_size + 2);
    return layer->heads * fm_query_stride(s, layer) + 2 * layer->kv_heads * layer->head_size;
}

int64_t fm_mixer_outputs(const fm_shape *s, const fm_layer_shape *layer) {
    if (layer->mixer == FM_SHORT_CONVOLUTION) return s->width;
    if (layer->mixer == FM_DELTA_NET) return s->recurrence.value_heads * s->recurrence.head_size;
    return layer->heads * layer->head_size;
}

static fulmen_status read_scales(fm_keys *keys, fm_shape *s) {
    s->epsilon = -1, s->branch_scale = s->logit_divisor = 1;
    s->embedding_scale = fm_has(s, FM_SCALES_EMBEDDING) ? sqrt((double)s->width) : 1;
    FM_TRY(fm_read_real(keys,
                        fm_has(s, FM_ENCODES) ? "attention.layer_norm_epsilon"
                                              : "attention.layer_norm_rms_epsilon",
                        0, 1, &s->epsilon));
    if (s->epsilon < 0) return fm_lacks_key(keys);
    if (fm_has(s, FM_NORMS_VALUES)) s->score_scale = 1;
    if (fm_has(s, FM_HAS_MULTIPLIERS)) {
        FM_TRY(fm_read_real(keys, "embedding_scale", FLT_MIN, FLT_MAX, &s->embedding_scale));
        FM_TRY(fm_read_real(keys, "attention.scale", 0, FLT_MAX, &s->score_scale));
        FM_TRY(fm_read_real(keys, "residual_scale", FLT_MIN, FLT_MAX, &s->branch_scale));
        FM_TRY(fm_read_real(keys, "logit_scale", FLT_MIN, FLT_MAX, &s->logit_divisor));
    }
    FM_TRY(fm_read_real(keys, "attention.temperature_scale", 0, 1000, &s->query_growth));
    FM_TRY(fm_read_real(keys, "attn_logit_softcapping", 0, FLT_MAX, &s->score_cap));
    return fm_read_real(keys, "final_logit_softcapping", 0, FLT_MAX, &s->logit_cap);
}

static fulmen_status read_encoder(fm_keys *keys, fm_shape *s) {
    int64_t is_causal = 0;
    FM_TRY(fm_read_whole(keys, "attention.causal", 0, &is_causal));
    FM_TRY(fm_read_whole(keys, "pooling_type", INT32_MAX, &s->pooling));
    if (s->pooling > FM_POOL_LAST)
        return LLM_UNSUPPORTED("%s is %" PRId64
                               "; Fulmen pools by the mean, the first token or the last",
                               keys->last, s->pooling);
    if (!s->pooling) s->pooling = FM_POOL_MEAN;
    return fm_read_size(keys, "context_length", FM_LONGEST_CONTEXT, &s->trained_length);
}

static fulmen_status read_experts(fm_keys *keys, fm_shape *s) {
    FM_TRY(
        fm_read_whole(keys, "expert_count", fm_has(s, FM_ENCODES) ? 0 : MOST_EXPERTS, &s->experts));
    FM_TRY(fm_read_whole(keys, "expert_used_count", fm_min(s->experts, FM_MOST_CHOSEN),
                         &s->chosen_experts));
    if (s->experts && !s->chosen_experts) return fm_lacks_key(keys);
    FM_TRY(fm_read_whole(keys, "expert_feed_forward_length", WIDEST, &s->expert_hidden));
    if (s->experts && !s->expert_hidden)
        FM_TRY(fm_read_size(keys, "feed_forward_length", WIDEST, &s->expert_hidden));
    return FULMEN_OK;
}

static fulmen_status read_hidden(fm_keys *keys, const fm_shape *s, int64_t index, int64_t *hidden) {
    int64_t dense = 0, shared = 0;
    FM_TRY(fm_read_whole(keys, "expert_shared_feed_forward_length", WIDEST, &shared));
    FM_TRY(fm_read_for_layer(keys, "feed_forward_length", index, WIDEST, &dense));
    const bool needs_one = !s->experts || fm_has(s, FM_HAS_LAYER_INPUTS | FM_SHARES_AN_EXPERT);
    *hidden = s->experts && shared ? shared : needs_one ? dense : 0;
    return *hidden || !needs_one ? FULMEN_OK : fm_lacks_key(keys);
}

static fulmen_status read_recurrence(fm_keys *keys, fm_shape *s) {
    fm_recurrence *r = &s->recurrence;
    if (s->architecture->other_mixer == FM_SHORT_CONVOLUTION) {
        r->channels = s->width;
        return fm_read_size(keys, "shortconv.l_cache", MOST_TAPS, &r->taps);
    }
    if (s->architecture->other_mixer != FM_DELTA_NET) return FULMEN_OK;
    FM_TRY(fm_read_size(keys, "ssm.conv_kernel", MOST_TAPS, &r->taps));
    FM_TRY(fm_read_size(keys, "ssm.state_size", FM_LARGEST_HEAD, &r->head_size));
    FM_TRY(fm_read_size(keys, "ssm.group_count", MOST_HEADS, &r->key_heads));
    FM_TRY(fm_read_size(keys, "ssm.time_step_rank", MOST_HEADS, &r->value_heads));
    int64_t values = r->value_heads * r->head_size;
    FM_TRY(fm_read_size(keys, "ssm.inner_size", WIDEST, &values));
    if (values != r->value_heads * r->head_size)
        return LLM_UNSUPPORTED("%s is %" PRId64
                               "; Fulmen implements only values as long as the keys",
                               keys->last, values);
    r->channels = 2 * r->key_heads * r->head_size + values;
    return FULMEN_OK;
}

/* LFM2 gives its convolutions no key heads, and Qwen3.5 has attention at an interval. */
static fulmen_status read_mixer(fm_keys *keys, const fm_shape *s, int64_t index,
                                fm_layer_shape *layer) {
    const fm_mixer other = s->architecture->other_mixer;
    FM_TRY(fm_read_for_layer(keys, "attention.head_count", index, MOST_HEADS, &layer->heads));
    if (!layer->heads) return fm_lacks_key(keys);
    layer->kv_heads = layer->heads;
    FM_TRY(fm_read_for_layer(keys, "attention.head_count_kv", index, MOST_HEADS, &layer->kv_heads));
    int64_t is_other = other == FM_SHORT_CONVOLUTION && !layer->kv_heads, interval = 4;
    if (other == FM_DELTA_NET) {
        FM_TRY(fm_read_size(keys, "full_attention_interval", FM_MOST_LAYERS, &interval));
        is_other = (index + 1) % interval != 0;
        FM_TRY(fm_read_for_layer(keys, "attention.recurrent_layers", index, 1, &is_other));
    }
    layer->mixer = is_other ? other : FM_ATTENTION;
    if (is_other || (layer->kv_heads && layer->heads % layer->kv_heads == 0)) return FULMEN_OK;
    return LLM_BAD_FILE("%s.attention.head_count is %" PRId64 ", which is no multiple of "
                        "head_count_kv, %" PRId64,
                        keys->prefix, layer->heads, layer->kv_heads);
}

/* The pattern is a period, or a list that says of each layer whether it has the window. */
static fulmen_status read_window(fm_keys *keys, const fm_shape *s, int64_t index,
                                 fm_layer_shape *layer) {
    const char *suffix = "attention.sliding_window_pattern";
    int64_t window = s->architecture->default_window, pattern = s->architecture->window_period;
    FM_TRY(fm_read_whole(keys, "attention.sliding_window", fm_has(s, FM_ENCODES) ? 0 : INT32_MAX,
                         &window));
    FM_TRY(fm_read_for_layer(keys, suffix, index, FM_MOST_LAYERS, &pattern));
    const fulmen_gguf_value *given = fulmen_gguf_find_value(keys->file, keys->last);
    const bool is_list = given && given->type == FULMEN_GGUF_ARRAY;
    layer->window = (is_list ? pattern : !pattern || (index + 1) % pattern) ? window : 0;
    return FULMEN_OK;
}

/* `sizes` are those of a head without a window, and with one. */
static fulmen_status read_head_sizes(fm_keys *keys, const fm_shape *s, int64_t sizes[FM_ROPES]) {
    static const char *const suffixes[FM_ROPES][2] = {
        {"attention.key_length", "attention.value_length"},
        {"attention.key_length_swa", "attention.value_length_swa"}};
    const int64_t share = s->width / s->layer[0].heads;
    for (int kind = 0; kind < FM_ROPES; kind++) {
        sizes[kind] = kind ? sizes[0] : share <= FM_LARGEST_HEAD ? share : 0;
        FM_TRY(fm_read_size(keys, suffixes[kind][0], FM_LARGEST_HEAD, &sizes[kind]));
        int64_t value_size = sizes[kind];
        FM_TRY(fm_read_size(keys, suffixes[kind][1], FM_LARGEST_HEAD, &value_size));
        if (value_size != sizes[kind])
            return LLM_UNSUPPORTED("%s is %" PRId64 " and key_length is %" PRId64
                                   "; Fulmen implements only equal ones",
                                   keys->last, value_size, sizes[kind]);
    }
    return FULMEN_OK;
}

static fulmen_status read_ropes(fm_keys *keys, fm_shape *s, const int64_t sizes[FM_ROPES]) {
    fm_rope *main = &s->ropes[FM_MAIN_ROPE], *windowed = &s->ropes[FM_WINDOW_ROPE];
    FM_TRY(fm_read_rope(keys, sizes[0], s->trained_length, main));
    *windowed = *main;
    if (s->architecture->window_rope_base != 0)
        *windowed = (fm_rope){main->rotated, s->architecture->window_rope_base, .stretch = 1,
                              .magnitude = 1};
    FM_TRY(fm_read_real(keys, "rope.freq_base_swa", 1, FLT_MAX, &windowed->base));
    const bool is_alike =
        sizes[1] == sizes[0] &&
        !fulmen_gguf_find_value(keys->file, fm_use_key(keys, "rope.dimension_count_swa"));
    return is_alike ? FULMEN_OK
                    : fm_read_rotated(keys, "rope.dimension_count_swa", sizes[1], windowed);
}

/* A layer without keys of its own reads those of the last one that has some, and the same window.
 */
static fulmen_status borrow_keys(const fm_shape *s, int64_t owners, fm_layer_shape *layer) {
    const fm_layer_shape *owner = &s->layer[owners - 1];
    while (owner > s->layer && owner->window != layer->window)
        owner--;
    if (owner->window != layer->window || owner->kv_heads != layer->kv_heads)
        return LLM_BAD_FILE("%s.attention.shared_kv_layers leaves a layer none to share with",
                            s->architecture->name);
    layer->borrows_keys = true, layer->place = owner->place;
    return FULMEN_OK;
}

static fulmen_status describe_attention(fm_keys *keys, fm_shape *s) {
    int64_t sizes[FM_ROPES] = {0}, borrowers = 0, rotates = !fm_has(s, FM_ENCODES);
    FM_TRY(read_head_sizes(keys, s, sizes));
    if (rotates) FM_TRY(read_ropes(keys, s, sizes));
    if (fm_has(s, FM_HAS_MULTIPLIERS)) /* Granite's way to say that it has no RoPE */
        FM_TRY(fm_read_whole(keys, "rope.scaling.finetuned", 1, &rotates));
    if (fm_has(s, FM_HAS_LAYER_INPUTS)) {
        FM_TRY(fm_read_whole(keys, "attention.shared_kv_layers", s->layers - 1, &borrowers));
        FM_TRY(fm_read_whole(keys, "embedding_length_per_layer_input", WIDEST / s->layers,
                             &s->layer_input));
    }
    if (s->layers == s->architecture->layers_of_27b)
        s->score_scale = sqrt((double)s->layer[0].heads / (double)s->width);
    const int period = s->architecture->unrotated_period;
    for (int64_t index = 0; index < s->layers; index++) {
        fm_layer_shape *layer = &s->layer[index];
        if (layer->mixer != FM_ATTENTION) continue;
        const int kind = layer->window ? FM_WINDOW_ROPE : FM_MAIN_ROPE;
        layer->head_size = sizes[kind];
        layer->rope = !rotates || (period && (index + 1) % period == 0) ? FM_NO_ROPE : kind;
        s->uses_rope[kind] |= layer->rope == kind;
        layer->place = s->cached_elements;
        if (index >= s->layers - borrowers)
            FM_TRY(borrow_keys(s, s->layers - borrowers, layer));
        else
            s->cached_elements += 2 * layer->kv_heads * layer->head_size;
    }
    return FULMEN_OK;
}

static fulmen_status describe_layers(fm_keys *keys, fm_shape *s) {
    int64_t drafting = 0;
    FM_TRY(fm_read_size(keys, "block_count", FM_MOST_LAYERS, &s->stored_layers));
    FM_TRY(fm_read_whole(keys, "nextn_predict_layers", s->stored_layers - 1, &drafting));
    s->layers = s->stored_layers - drafting;
    const fm_recurrence *r = &s->recurrence;
    for (int64_t index = 0; index < s->layers; index++) {
        fm_layer_shape *layer = &s->layer[index];
        FM_TRY(read_mixer(keys, s, index, layer));
        FM_TRY(read_window(keys, s, index, layer));
        FM_TRY(read_hidden(keys, s, index, &layer->hidden));
        if (layer->mixer == FM_ATTENTION) continue;
        layer->place = s->state_floats;
        s->state_floats += r->taps * r->channels + r->value_heads * r->head_size * r->head_size;
    }
    return describe_attention(keys, s);
}

fulmen_status fm_read_shape(const fulmen_gguf *file, fm_shape *s) {
    FM_TRY(fm_find_architecture(file, &s->architecture));
    if (!fulmen_gguf_tensor_at(file, 0))
        return LLM_BAD_FILE("the file has no tensors: it is a vocabulary at most, and no model");
    fm_keys keys = {.file = file, .prefix = s->architecture->name};
    FM_TRY(fm_read_size(&keys, "context_length", INT64_MAX, &s->trained_length));
    FM_TRY(fm_read_size(&keys, "embedding_length", WIDEST, &s->width));
    if (fm_has(s, FM_ENCODES)) FM_TRY(read_encoder(&keys, s));
    FM_TRY(read_scales(&keys, s));
    FM_TRY(read_experts(&keys, s));
    FM_TRY(read_recurrence(&keys, s));
    FM_TRY(describe_layers(&keys, s));
    return fm_refuse_other_keys(&keys);
}
