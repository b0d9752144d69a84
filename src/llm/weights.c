/* The names and shapes of the tensors that a shape asks for. Matrices are found in the order of
 * their use, which becomes their order in memory. */
#include "llm/weights.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_TOKENS = 1 << 24 };

static fulmen_status find_vector(const fm_finder *f, const char *stem, fm_presence need,
                                 int64_t length, float **vector) {
    return fm_find_floats(f, stem, ".weight", need, 1, length, vector);
}

static fulmen_status find_norm(const fm_finder *f, const fm_shape *s, const char *stem,
                               fm_norm *norm) {
    FM_TRY(find_vector(f, stem, FM_REQUIRED, s->width, &norm->weight));
    if (!fm_has(s, FM_ENCODES)) return FULMEN_OK;
    return fm_find_floats(f, stem, ".bias", FM_REQUIRED, 1, s->width, &norm->bias);
}

static fulmen_status find_linear(const fm_finder *f, const char *stem, int64_t inputs,
                                 int64_t outputs, fm_linear *linear) {
    return fm_find_linears(f, inputs, PIECES({stem, outputs}), 1, linear);
}

/* The queries, the keys and the values, in that order. Phi has them in one tensor. */
static fulmen_status find_attention(const fm_finder *f, const fm_shape *s, const fm_layer_shape *l,
                                    fm_layer *layer) {
    const int64_t queries = l->heads * fm_query_stride(s, l), keys = l->kv_heads * l->head_size;
    fm_piece_of_linear pieces[4] = {{"attn_q", queries}, {"attn_k", keys}, {"attn_v", keys}};
    const bool may_lack = fm_has(s, FM_HAS_LAYER_INPUTS);
    layer->has_values = true;
    if (fm_has_tensor(f, "attn_qkv", ".weight"))
        pieces[0] = (fm_piece_of_linear){"attn_qkv", queries + 2 * keys}, pieces[1].stem = NULL;
    else if (l->borrows_keys && !fm_has_tensor(f, "attn_k", ".weight"))
        pieces[1].stem = NULL;
    else if (may_lack && !fm_has_tensor(f, "attn_v", ".weight"))
        pieces[2].stem = NULL, layer->has_values = false;
    FM_TRY(fm_find_linears(f, s->width, pieces, 1, &layer->mixer.in));
    if (fm_has(s, FM_NORMS_HEADS)) {
        const fm_presence need = l->borrows_keys ? FM_OPTIONAL : FM_REQUIRED;
        FM_TRY(find_vector(f, "attn_q_norm", FM_REQUIRED, l->head_size, &layer->query_norm));
        FM_TRY(find_vector(f, "attn_k_norm", need, l->head_size, &layer->key_norm));
    }
    if (fm_has(s, FM_HAS_SINKS))
        FM_TRY(find_vector(f, "attn_sinks", FM_REQUIRED, l->heads, &layer->sinks));
    return find_linear(f, "attn_output", fm_mixer_outputs(s, l), s->width, &layer->mixer.out);
}

/* The file has a row for each channel. */
static fulmen_status find_taps(const fm_finder *f, const char *stem, const fm_recurrence *r,
                               float **taps) {
    float *stored = NULL;
    FM_TRY(fm_find_floats(f, stem, ".weight", FM_REQUIRED, r->channels, r->taps, &stored));
    *taps = fm_keep(f->tensors, r->taps * r->channels * (int64_t)sizeof **taps);
    if (!*taps) return FULMEN_OUT_OF_MEMORY;
    for (int64_t i = 0; i < r->taps * r->channels; i++)
        (*taps)[i % r->taps * r->channels + i / r->taps] = stored[i];
    return FULMEN_OK;
}

static fulmen_status find_short_convolution(const fm_finder *f, const fm_shape *s,
                                            fm_layer *layer) {
    FM_TRY(find_linear(f, "shortconv.in_proj", s->width, 3 * s->width, &layer->mixer.in));
    FM_TRY(find_taps(f, "shortconv.conv", &s->recurrence, &layer->taps));
    return find_linear(f, "shortconv.out_proj", s->width, s->width, &layer->mixer.out);
}

static fulmen_status find_delta_net(const fm_finder *f, const fm_shape *s, fm_layer *layer) {
    const fm_recurrence *r = &s->recurrence;
    const int64_t heads = r->value_heads, values = heads * r->head_size;
    FM_TRY(fm_find_linears(f, s->width,
                           PIECES({"attn_qkv", r->channels}, {"attn_gate", values},
                                  {"ssm_beta", heads}, {"ssm_alpha", heads}),
                           1, &layer->mixer.in));
    FM_TRY(find_taps(f, "ssm_conv1d", r, &layer->taps));
    FM_TRY(fm_find_floats(f, "ssm_a", "", FM_REQUIRED, 1, heads, &layer->decay_rates));
    FM_TRY(fm_find_floats(f, "ssm_dt", ".bias", FM_REQUIRED, 1, heads, &layer->decay_biases));
    FM_TRY(find_vector(f, "ssm_norm", FM_REQUIRED, r->head_size, &layer->head_norm));
    return find_linear(f, "ssm_out", values, s->width, &layer->mixer.out);
}

typedef struct feed_forward_names {
    const char *gate, *up, *both, *down;
} feed_forward_names;

/* The gates come first, and then what they gate. */
static fulmen_status find_feed_forward(const fm_finder *f, const fm_shape *s,
                                       feed_forward_names names, int64_t hidden, int64_t copies,
                                       fm_linear *in, fm_linear *out) {
    const fulmen_status status =
        fm_has(s, FM_ENCODES) ? find_linear(f, names.up, s->width, hidden, in)
        : !fm_has_tensor(f, names.gate, ".weight") && fm_has_tensor(f, names.both, ".weight")
            ? fm_find_linears(f, s->width, PIECES({names.both, 2 * hidden}), copies, in)
            : fm_find_linears(f, s->width, PIECES({names.gate, hidden}, {names.up, hidden}), copies,
                              in);
    FM_TRY(status);
    return fm_find_linears(f, hidden, PIECES({names.down, s->width}), copies, out);
}

/* Gemma 4 norms each of the three ways from the stream, and both results. */
static fulmen_status find_norms_of_experts(const fm_finder *f, const fm_shape *s, fm_experts *e) {
    FM_TRY(fm_find_floats(f, "ffn_gate_inp", ".scale", FM_REQUIRED, 1, s->width,
                          &e->of_router_input.weight));
    for (int64_t i = 0; i < s->width; i++)
        e->of_router_input.weight[i] /= sqrtf((float)s->width);
    FM_TRY(find_norm(f, s, "pre_ffw_norm_2", &e->of_input));
    FM_TRY(find_norm(f, s, "post_ffw_norm_1", &e->of_shared));
    return find_norm(f, s, "post_ffw_norm_2", &e->of_chosen);
}

static fulmen_status find_experts(const fm_finder *f, const fm_shape *s, fm_experts *e) {
    static const feed_forward_names names = {"ffn_gate_exps", "ffn_up_exps", "ffn_gate_up_exps",
                                             "ffn_down_exps"};
    FM_TRY(find_linear(f, "ffn_gate_inp", s->width, s->experts, &e->router));
    e->in = fm_keep(f->tensors, 2 * s->experts * (int64_t)sizeof *e->in);
    if (!e->in) return FULMEN_OUT_OF_MEMORY;
    e->out = e->in + s->experts;
    FM_TRY(find_feed_forward(f, s, names, s->expert_hidden, s->experts, e->in, e->out));
    FM_TRY(fm_find_floats(f, names.down, ".scale", FM_OPTIONAL, 1, s->experts, &e->scales));
    if (fm_has(s, FM_SHARES_AN_EXPERT))
        FM_TRY(find_vector(f, "ffn_gate_inp_shexp", FM_REQUIRED, s->width, &e->shared_gate));
    return fm_has(s, FM_HAS_LAYER_INPUTS) ? find_norms_of_experts(f, s, e) : FULMEN_OK;
}

static fulmen_status find_norms(const fm_finder *f, const fm_shape *s, fm_layer *layer) {
    if (fm_has(s, FM_ENCODES)) {
        FM_TRY(find_norm(f, s, "attn_output_norm", &layer->mixer.of_sum));
        return find_norm(f, s, "layer_output_norm", &layer->feed_forward.of_sum);
    }
    const char *second = fm_has(s, FM_RENAMES_SECOND_NORM) ? "post_attention_norm" : "ffn_norm";
    FM_TRY(find_norm(f, s, "attn_norm", &layer->mixer.of_input));
    FM_TRY(find_norm(f, s, second, &layer->feed_forward.of_input));
    if (!fm_has(s, FM_NORMS_BRANCHES)) return FULMEN_OK;
    FM_TRY(find_norm(f, s, "post_attention_norm", &layer->mixer.of_branch));
    return find_norm(f, s, "post_ffw_norm", &layer->feed_forward.of_branch);
}

static fulmen_status find_layer(const fm_finder *f, const fm_shape *s, fm_layer *layer) {
    static const feed_forward_names dense = {"ffn_gate", "ffn_up", "ffn_up", "ffn_down"},
                                    shared = {"ffn_gate_shexp", "ffn_up_shexp", "ffn_gate_up_shexp",
                                              "ffn_down_shexp"};
    const fm_layer_shape *l = &s->layer[f->layer];
    FM_TRY(find_norms(f, s, layer));
    FM_TRY(l->mixer == FM_ATTENTION   ? find_attention(f, s, l, layer)
           : l->mixer == FM_DELTA_NET ? find_delta_net(f, s, layer)
                                      : find_short_convolution(f, s, layer));
    const bool is_shared = s->experts && !fm_has(s, FM_HAS_LAYER_INPUTS);
    if (l->hidden)
        FM_TRY(find_feed_forward(f, s, is_shared ? shared : dense, l->hidden, 1,
                                 &layer->feed_forward.in, &layer->feed_forward.out));
    if (s->experts) FM_TRY(find_experts(f, s, &layer->experts));
    if (s->layer_input) {
        FM_TRY(find_linear(f, "inp_gate", s->width, s->layer_input, &layer->own_input.in));
        FM_TRY(find_linear(f, "proj", s->layer_input, s->width, &layer->own_input.out));
        FM_TRY(find_norm(f, s, "post_norm", &layer->own_input.of_branch));
    }
    return find_vector(f, "layer_output_scale", FM_OPTIONAL, 1, &layer->output_scale);
}

static fulmen_status count_rows(const fulmen_gguf *file, const char *name, int64_t *rows) {
    const fulmen_gguf_tensor *table = fulmen_gguf_find_tensor(file, name);
    if (!table) return LLM_BAD_FILE("the model lacks the tensor %s", name);
    *rows = table->dimensions > 1 ? table->shape[table->dimensions - 2] : 1;
    if (*rows >= 1 && *rows <= MOST_TOKENS) return FULMEN_OK;
    return LLM_BAD_FILE("tensor %s has %" PRId64 " tokens; it must have from 1 to %d", name, *rows,
                        MOST_TOKENS);
}

static fulmen_status find_factors(const fm_finder *f, const fm_shape *s, const char *stem,
                                  float **factors) {
    const int64_t pairs = s->ropes[FM_MAIN_ROPE].rotated / 2;
    FM_TRY(find_vector(f, stem, FM_OPTIONAL, pairs, factors));
    for (int64_t i = 0; *factors && i < pairs; i++)
        if (!((*factors)[i] > 0))
            return LLM_BAD_FILE("%s.weight holds %g; its values must be positive", stem,
                                (*factors)[i]);
    return FULMEN_OK;
}

static fulmen_status find_ends_of_decoder(const fm_finder *f, const fm_shape *s, fm_weights *w) {
    if (fm_has_tensor(f, "output", ".weight")) {
        FM_TRY(find_linear(f, "output", s->width, w->tokens, &w->output));
    } else {
        w->output = w->embedding, f->tensors->slots->is_looked_up = false;
        FM_TRY(fm_find_floats(f, "output", ".bias", FM_OPTIONAL, 1, w->tokens, &w->output.bias));
    }
    const char *norm = s->architecture->output_norm;
    FM_TRY(find_norm(f, s, norm ? norm : "output_norm", &w->output_norm));
    FM_TRY(find_factors(f, s, "rope_freqs", &w->rope_factors));
    if (!w->rope_factors) {
        FM_TRY(find_factors(f, s, "rope_factors_short", &w->rope_factors));
        FM_TRY(find_factors(f, s, "rope_factors_long", &w->long_rope_factors));
    }
    if (!s->layer_input) return FULMEN_OK;
    const int64_t all = s->layers * s->layer_input;
    FM_TRY(fm_find_table(f, "per_layer_token_embd", w->tokens, all, &w->layer_embedding));
    FM_TRY(find_linear(f, "per_layer_model_proj", s->width, all, &w->layer_projection));
    return find_vector(f, "per_layer_proj_norm", FM_REQUIRED, s->layer_input,
                       &w->layer_input_norm.weight);
}

static fulmen_status find_start_of_encoder(const fm_finder *f, const fm_shape *s, fm_weights *w) {
    FM_TRY(fm_find_floats(f, "position_embd", ".weight", FM_REQUIRED, s->trained_length, s->width,
                          &w->positions));
    int64_t types = 0;
    if (fm_has_tensor(f, "token_types", ".weight"))
        FM_TRY(count_rows(f->file, "token_types.weight", &types));
    FM_TRY(
        fm_find_floats(f, "token_types", ".weight", FM_OPTIONAL, types, s->width, &w->token_types));
    return find_norm(f, s, "token_embd_norm", &w->embedding_norm);
}

fulmen_status fm_find_weights(const fulmen_gguf *file, const fm_shape *s, fm_weights *w) {
    FM_TRY(count_rows(file, "token_embd.weight", &w->tokens));
    w->layers = fm_keep(&w->tensors, s->layers * (int64_t)sizeof *w->layers);
    if (!w->layers) return FULMEN_OUT_OF_MEMORY;
    /* A tensor is in memory twice while it is packed, so the largest go first. */
    fm_finder f = {file, &w->tensors, FM_NO_LAYER};
    FM_TRY(fm_find_table(&f, "token_embd", w->tokens, s->width, &w->embedding));
    FM_TRY(fm_has(s, FM_ENCODES) ? find_start_of_encoder(&f, s, w)
                                 : find_ends_of_decoder(&f, s, w));
    for (f.layer = 0; f.layer < s->layers; f.layer++)
        FM_TRY(find_layer(&f, s, &w->layers[f.layer]));
    return fm_refuse_other_tensors(&f, s->layers, s->stored_layers);
}
