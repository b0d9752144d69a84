/* The planning half of tensors.h. */
#include "llm/convert/tensors.h"
#include "llm/failure.h"

#include <fnmatch.h>
#include <stdlib.h>

enum { NEEDED = 1, STAYS_F32 = 2, BLOCK = 32, NAME_BYTES = 128 };

/* Names lack ".weight" and ".bias". Those of a layer lack its number too. */
typedef struct rule {
    const char *from, *to;
    int traits;
    row_order order;
} rule;

static const rule decoder_ends[] = {{"model.embed_tokens", "token_embd", .traits = NEEDED},
                                    {"model.norm", "output_norm", .traits = NEEDED},
                                    {"lm_head", "output", .traits = 0},
                                    {0}};
static const rule decoder_layer[] = {
    {"input_layernorm", "attn_norm", .traits = NEEDED},
    {"self_attn.q_proj", "attn_q", NEEDED, PAIRED_ROWS},
    {"self_attn.k_proj", "attn_k", NEEDED, PAIRED_ROWS},
    {"self_attn.v_proj", "attn_v", .traits = NEEDED},
    {"self_attn.q_norm", "attn_q_norm", .traits = 0},
    {"self_attn.k_norm", "attn_k_norm", .traits = 0},
    {"self_attn.o_proj", "attn_output", .traits = NEEDED},
    {"post_attention_layernorm", "ffn_norm", .traits = NEEDED},
    {"mlp.gate_proj", "ffn_gate", .traits = 0},
    {"mlp.up_proj", "ffn_up", .traits = 0},
    {"mlp.down_proj", "ffn_down", .traits = 0},
    {"shared_mlp.input_linear", "ffn_gate", .order = FIRST_HALF},
    {"shared_mlp.input_linear", "ffn_up", .order = SECOND_HALF},
    {"shared_mlp.output_linear", "ffn_down", .traits = 0},
    {"block_sparse_moe.router.layer", "ffn_gate_inp", .traits = STAYS_F32},
    {"block_sparse_moe.input_linear", "ffn_gate_exps", .order = FIRST_HALF},
    {"block_sparse_moe.input_linear", "ffn_up_exps", .order = SECOND_HALF},
    {"block_sparse_moe.output_linear", "ffn_down_exps", .traits = 0},
    {0}};
static const rule encoder_ends[] = {
    {"embeddings.word_embeddings", "token_embd", .traits = NEEDED},
    {"embeddings.position_embeddings", "position_embd", .traits = NEEDED | STAYS_F32},
    {"embeddings.token_type_embeddings", "token_types", .traits = STAYS_F32},
    {"embeddings.LayerNorm", "token_embd_norm", .traits = NEEDED},
    {0}};
static const rule encoder_layer[] = {
    {"attention.self.query", "attn_q", .traits = NEEDED},
    {"attention.self.key", "attn_k", .traits = NEEDED},
    {"attention.self.value", "attn_v", .traits = NEEDED},
    {"attention.output.dense", "attn_output", .traits = NEEDED},
    {"attention.output.LayerNorm", "attn_output_norm", .traits = NEEDED},
    {"intermediate.dense", "ffn_up", .traits = NEEDED},
    {"output.dense", "ffn_down", .traits = NEEDED},
    {"output.LayerNorm", "layer_output_norm", .traits = NEEDED},
    {0}};
/* Buffers that follow from the settings, and heads that only train BERT. */
static const char *const idle_tensors[] = {"*.inv_freq",    "*.position_ids", "pooler.*",
                                           "bert.pooler.*", "cls.*",          NULL};

typedef struct planner {
    header *header;
    safetensors *sources;
    const model_settings *settings;
    fulmen_type type;
    tensor_plan *plan;
    char from[NAME_BYTES / 2], to[16]; /* what goes before a rule's names */
} planner;

/* Rows that no block divides stay in f16. Logits suffer most from Q4_0, so their matrix gets Q8_0.
 */
static fulmen_type type_for(const planner *p, const rule *r, const source_tensor *t) {
    if (t->dimensions == 1 || r->traits & STAYS_F32) return FULMEN_F32;
    if (p->type != FULMEN_Q4_0 && p->type != FULMEN_Q8_0) return p->type;
    return t->cols % BLOCK ? FULMEN_F16 : *p->to ? p->type : FULMEN_Q8_0;
}

static bool plan_tensor(const planner *p, const rule *r, const char *ending) {
    char name[NAME_BYTES];
    snprintf(name, sizeof name, "%s%s%s", p->from, r->from, ending);
    if (!member(p->sources->untaken, name))
        return !(r->traits & NEEDED) || strcmp(ending, ".bias") == 0 ||
               FAIL("the model lacks the tensor %s", name);
    planned_tensor *t = &p->plan->tensors[p->plan->count++];
    source_tensor *source = &t->source;
    if (!safetensors_describe(p->sources, name, source)) return false;
    snprintf(t->name, sizeof t->name, "%s%s%s", p->to, r->to, ending);
    t->type = type_for(p, r, source);
    t->order = r->order == PAIRED_ROWS && !p->settings->rotates_pairs ? SAME_ROWS : r->order;
    if (t->order != SAME_ROWS && source->dimensions == 1)
        source->rows = source->cols, source->cols = 1;
    int64_t *rows = &source->shape[source->dimensions > 1 ? source->dimensions - 2 : 0];
    t->period = t->order == PAIRED_ROWS ? p->settings->head_size : *rows;
    if (t->order != SAME_ROWS && (t->period % 2 || *rows % t->period))
        return FAIL("the shape of the tensor %s does not fit the model's settings", name);
    if (t->order >= FIRST_HALF) *rows /= 2;
    put_tensor(p->header, t->name, source->dimensions, source->shape, t->type);
    if (t->order != FIRST_HALF) json_object_del(p->sources->untaken, name);
    return true;
}

static bool follow_rules(const planner *p, const rule *rules) {
    for (; rules->from; rules++)
        if (!plan_tensor(p, rules, ".weight") || !plan_tensor(p, rules, ".bias")) return false;
    return true;
}

static bool refuse_leftovers(json_t *untaken) {
    for (void *at = json_object_iter(untaken); at; at = json_object_iter_next(untaken, at)) {
        const char *const *idle = idle_tensors, *name = json_object_iter_key(at);
        while (*idle && fnmatch(*idle, name, 0) != 0)
            idle++;
        if (!*idle) return FAIL("the model has the tensor %s, which Fulmen cannot convert", name);
    }
    return true;
}

bool plan_tensors(header *h, safetensors *sources, const model_settings *s, fulmen_type type,
                  tensor_plan *plan) {
    *plan =
        (tensor_plan){calloc(2 * json_object_size(sources->untaken) + 1, sizeof *plan->tensors), 0};
    if (!plan->tensors) return FAIL("out of memory");
    planner p = {h, sources, s, type, .plan = plan};
    const char *root =
        member(sources->untaken, "bert.embeddings.word_embeddings.weight") ? "bert." : "";
    snprintf(p.from, sizeof p.from, "%s", root);
    bool done = follow_rules(&p, s->is_encoder ? encoder_ends : decoder_ends);
    for (int layer = 0; done && layer < s->layers; layer++) {
        snprintf(p.from, sizeof p.from, "%s%s.%d.", root,
                 s->is_encoder ? "encoder.layer" : "model.layers", layer);
        snprintf(p.to, sizeof p.to, "blk.%d.", layer);
        done = follow_rules(&p, s->is_encoder ? encoder_layer : decoder_layer);
    }
    return done && refuse_leftovers(sources->untaken);
}
