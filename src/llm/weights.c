/* Finding the tensors that a shape asks for. */
#include "llm/weights.h"

#include "llm/allocate.h"

#include <stdio.h>

enum { SLOTS_PER_LAYER = 4 + 2 * 7, OTHER_SLOTS = 5, NO_LAYER = -1, MOST_TOKENS = 1 << 24 };

typedef enum need { OPTIONAL, REQUIRED } need;

typedef struct finder {
    const fulmen_gguf *file;
    fm_weights *weights;
    int64_t layer;
} finder;

static fulmen_status check_tensor(const fm_slot *slot, int64_t rows, int64_t cols) {
    const fulmen_gguf_tensor *tensor = slot->tensor;
    const fulmen_matrix view = slot->view;
    if (view.rows != rows || view.cols != cols)
        return LLM_BAD_FILE("tensor %s is %" PRId64 "x%" PRId64
                            ", but the model's settings make it %" PRId64 "x%" PRId64,
                            tensor->name, view.rows, view.cols, rows, cols);
    if (view.type == FULMEN_F64 || (slot->vector && fm_is_quantized(view.type)))
        return LLM_UNSUPPORTED("tensor %s has the type %s, which Fulmen does not implement there",
                               tensor->name, tensor->type_name);
    return FULMEN_OK;
}

static fulmen_status find(const finder *f, const char *stem, const char *kind, need need,
                          int64_t rows, int64_t cols, fm_slot slot) {
    char name[64];
    if (f->layer == NO_LAYER)
        (void)snprintf(name, sizeof name, "%s.%s", stem, kind);
    else
        (void)snprintf(name, sizeof name, "blk.%" PRId64 ".%s.%s", f->layer, stem, kind);
    slot.tensor = fulmen_gguf_find_tensor(f->file, name);
    if (!slot.tensor)
        return need == OPTIONAL ? FULMEN_OK : LLM_BAD_FILE("the model lacks the tensor %s", name);
    FM_TRY(fulmen_gguf_matrix(f->file, name, &slot.view));
    FM_TRY(check_tensor(&slot, rows, cols));
    fm_weights *w = f->weights;
    w->slots[w->slot_count++] = slot;
    w->parameters += rows * cols;
    w->bytes += slot.tensor->bytes;
    return FULMEN_OK;
}

static fulmen_status find_vector(const finder *f, const char *stem, need need, int64_t length,
                                 float **vector) {
    return find(f, stem, "weight", need, 1, length, (fm_slot){.vector = vector});
}

static fulmen_status find_linear(const finder *f, const char *stem, need need, int64_t inputs,
                                 int64_t outputs, fm_linear *linear) {
    FM_TRY(find(f, stem, "weight", need, outputs, inputs, (fm_slot){.matrix = &linear->weights}));
    return find(f, stem, "bias", OPTIONAL, 1, outputs, (fm_slot){.vector = &linear->bias});
}

/* In the order of use, which becomes their order in memory. */
static fulmen_status find_layer(const finder *f, const fm_shape *s, fm_layer *layer) {
    const int64_t queries = s->heads * s->head_size, keys = s->kv_heads * s->head_size;
    FM_TRY(find_vector(f, "attn_norm", REQUIRED, s->width, &layer->attention_norm));
    FM_TRY(find_linear(f, "attn_k", REQUIRED, s->width, keys, &layer->key));
    FM_TRY(find_linear(f, "attn_v", REQUIRED, s->width, keys, &layer->value));
    FM_TRY(find_linear(f, "attn_q", REQUIRED, s->width, queries, &layer->query));
    if (s->architecture->norms_heads) {
        FM_TRY(find_vector(f, "attn_q_norm", REQUIRED, s->head_size, &layer->query_norm));
        FM_TRY(find_vector(f, "attn_k_norm", REQUIRED, s->head_size, &layer->key_norm));
    }
    FM_TRY(find_linear(f, "attn_output", REQUIRED, queries, s->width, &layer->attention_out));
    FM_TRY(find_vector(f, "ffn_norm", REQUIRED, s->width, &layer->hidden_norm));
    FM_TRY(find_linear(f, "ffn_gate", REQUIRED, s->width, s->hidden, &layer->gate));
    FM_TRY(find_linear(f, "ffn_up", REQUIRED, s->width, s->hidden, &layer->up));
    return find_linear(f, "ffn_down", REQUIRED, s->hidden, s->width, &layer->down);
}

static fulmen_status refuse_other_tensors(const fulmen_gguf *file, const fm_weights *w) {
    if (!fulmen_gguf_tensor_at(file, w->slot_count)) return FULMEN_OK;
    for (int64_t index = 0;; index++) {
        const fulmen_gguf_tensor *tensor = fulmen_gguf_tensor_at(file, index);
        int64_t slot = 0;
        while (slot < w->slot_count && w->slots[slot].tensor != tensor)
            slot++;
        if (slot == w->slot_count)
            return LLM_UNSUPPORTED("the model has the tensor %s, which Fulmen does not implement",
                                   QUOTED(tensor->name));
    }
}

static fulmen_status count_tokens(const fulmen_gguf *file, int64_t *tokens) {
    const char *name = "token_embd.weight";
    const fulmen_gguf_tensor *embedding = fulmen_gguf_find_tensor(file, name);
    if (!embedding) return LLM_BAD_FILE("the model lacks the tensor %s", name);
    *tokens = embedding->dimensions > 1 ? embedding->shape[embedding->dimensions - 2] : 1;
    if (*tokens < 1 || *tokens > MOST_TOKENS)
        return LLM_BAD_FILE("tensor %s has %" PRId64 " tokens; it must have from 1 to %d", name,
                            *tokens, MOST_TOKENS);
    return FULMEN_OK;
}

fulmen_status fm_find_weights(const fulmen_gguf *file, const fm_shape *s, fm_weights *w) {
    FM_TRY(count_tokens(file, &w->tokens));
    FM_TRY(LLM_ALLOCATE_ZEROS(&w->layers, s->layers, "the layers"));
    FM_TRY(LLM_ALLOCATE_ZEROS(&w->slots, s->layers * SLOTS_PER_LAYER + OTHER_SLOTS, "the layers"));
    /* A tensor is in memory twice while it is packed, so the largest go first. */
    finder f = {file, w, NO_LAYER};
    FM_TRY(find(&f, "token_embd", "weight", REQUIRED, w->tokens, s->width,
                (fm_slot){.matrix = &w->embedding}));
    FM_TRY(find_linear(&f, "output", OPTIONAL, s->width, w->tokens, &w->output));
    FM_TRY(find_vector(&f, "output_norm", REQUIRED, s->width, &w->output_norm));
    FM_TRY(find_vector(&f, "rope_freqs", OPTIONAL, s->head_size / 2, &w->rope_factors));
    for (f.layer = 0; f.layer < s->layers; f.layer++)
        FM_TRY(find_layer(&f, s, &w->layers[f.layer]));
    return refuse_other_tensors(file, w);
}

void fm_free_weights(fm_weights *w) {
    for (int64_t i = 0; i < w->slot_count; i++)
        if (w->slots[i].matrix) ENGINE.drop_checksums(*w->slots[i].matrix);
    ENGINE.free(w->memory);
    ENGINE.free(w->slots);
    ENGINE.free(w->layers);
}
