/* The forward pass of every architecture. Each step treats a token's row on its own, so the bits
 * do not depend on which other tokens are in the pass. */
#include "llm/attention.h"
#include "llm/context.h"

#include <math.h>

enum { TOKENS_PER_TASK = 32 }; /* their f16 keys fill a cache line */

/* Some consecutive tokens, on their way through a layer. */
typedef struct pass {
    const fulmen_context *context;
    const fm_shape *shape;
    const fm_ops *ops;
    const fulmen_token *tokens;
    int64_t position, count;
    fm_activations x;
    const fm_layer *layer;
    fm_cache cache;
} pass;

typedef void token_fn(const pass *p, int64_t token);

typedef struct step {
    const pass *pass;
    token_fn *run;
} step;

static void run_step(const void *job, int64_t index, int thread) {
    (void)thread;
    const step *s = job;
    const int64_t end = fm_min((index + 1) * TOKENS_PER_TASK, s->pass->count);
    for (int64_t token = index * TOKENS_PER_TASK; token < end; token++)
        s->run(s->pass, token);
}

static void for_each_token(const pass *p, token_fn *run) {
    ENGINE.parallel_for(&p->context->team, fm_ceil_div(p->count, TOKENS_PER_TASK), run_step,
                        &(step){p, run});
}

/* to = activation(from·weights + beta·to + bias) */
static fulmen_status project(const pass *p, fm_rows from, const fm_linear *linear, double beta,
                             fulmen_activation activation, fm_rows to) {
    const fm_team *team = &p->context->team;
    const fulmen_options options = {.size = sizeof options,
                                    .threads = team->threads,
                                    .parallel_for = team->host_for,
                                    .parallel_host = team->host,
                                    .backend = FULMEN_BACKEND_CPU,
                                    .packed_b = linear->weights,
                                    .bias = linear->bias,
                                    .activation = activation};
    const fulmen_matrix a = {from.data, FULMEN_F32, p->count, from.width, from.stride, 1},
                        c = {to.data, FULMEN_F32, p->count, to.width, to.stride, 1};
    return fulmen_matmul(1, &a, NULL, beta, &c, &options);
}

static void embed(const pass *p, int64_t token) {
    const fulmen_model *model = p->context->model;
    ENGINE.unpack_column(model->weights.embedding, p->tokens[token], fm_row(p->x.stream, token));
    const int64_t pairs = p->shape->head_size / 2;
    float *rotation = fm_row(p->x.rotation, token);
    for (int64_t i = 0; i < pairs; i++) {
        const double angle = (double)(p->position + token) * model->turns[i];
        rotation[i] = (float)cos(angle), rotation[pairs + i] = (float)sin(angle);
    }
}

static void normalize(const pass *p, int64_t token, const float *weight) {
    p->ops->rms_norm(p->shape->width, fm_row(p->x.stream, token), weight, (float)p->shape->epsilon,
                     fm_row(p->x.normed, token));
}

static void normalize_for_attention(const pass *p, int64_t token) {
    normalize(p, token, p->layer->attention_norm);
}

static void normalize_for_hidden(const pass *p, int64_t token) {
    normalize(p, token, p->layer->hidden_norm);
}

static void normalize_for_output(const pass *p, int64_t token) {
    normalize(p, token, p->context->model->weights.output_norm);
}

/* RoPE on each head of a token's row, after the head's norm if there is one. */
static void rotate(const pass *p, int64_t token, fm_rows rows, const float *norm) {
    const fm_shape *s = p->shape;
    const int64_t pairs = s->head_size / 2;
    const bool by_halves = s->architecture->rotates_halves;
    const int64_t stride = by_halves ? 1 : 2, partner = by_halves ? pairs : 1;
    const float *cosines = fm_row(p->x.rotation, token), *sines = cosines + pairs;
    float *row = fm_row(rows, token);
    for (float *head = row; head < row + rows.width; head += s->head_size) {
        if (norm) p->ops->rms_norm(s->head_size, head, norm, (float)s->epsilon, head);
        for (int64_t i = 0; i < pairs; i++) {
            float *pair = head + i * stride;
            const float x = pair[0], y = pair[partner];
            pair[0] = x * cosines[i] - y * sines[i];
            pair[partner] = x * sines[i] + y * cosines[i];
        }
    }
}

static void rotate_queries(const pass *p, int64_t token) {
    rotate(p, token, p->x.queries, p->layer->query_norm);
}

/* Even the newest token attends to its own key and value as the cache rounds them. */
static void remember(const pass *p, int64_t token) {
    rotate(p, token, p->x.keys, p->layer->key_norm);
    const int64_t size = p->shape->head_size, position = p->position + token;
    for (int64_t head = 0; head < p->shape->kv_heads; head++) {
        const fm_cache cache = fm_cache_from(p->cache, head);
        uint16_t rounded[FM_LARGEST_HEAD], *key = fm_cached_key(&cache, position);
        p->ops->to_f16(size, fm_row(p->x.keys, token) + head * size, rounded);
        for (int64_t i = 0; i < size; i++)
            key[i * FM_PANEL] = rounded[i];
        p->ops->to_f16(size, fm_row(p->x.values, token) + head * size,
                       fm_cached_value(&cache, position));
    }
}

static void apply_gate(const pass *p, int64_t token) {
    float *up = fm_row(p->x.up, token);
    p->ops->multiply(p->shape->hidden, fm_row(p->x.gate, token), up, up);
}

static fulmen_status fill_cache(const pass *p) {
    for_each_token(p, normalize_for_attention);
    FM_TRY(project(p, p->x.normed, &p->layer->key, 0, FULMEN_IDENTITY, p->x.keys));
    FM_TRY(project(p, p->x.normed, &p->layer->value, 0, FULMEN_IDENTITY, p->x.values));
    for_each_token(p, remember);
    return FULMEN_OK;
}

static fulmen_status attend(const pass *p) {
    const fulmen_context *c = p->context;
    FM_TRY(project(p, p->x.normed, &p->layer->query, 0, FULMEN_IDENTITY, p->x.queries));
    for_each_token(p, rotate_queries);
    fm_attend(&(fm_attention){p->shape, c->kernel, p->cache, c->attention_scratch, p->position,
                              p->count, p->x.queries},
              &c->team);
    return project(p, p->x.queries, &p->layer->attention_out, 1, FULMEN_IDENTITY, p->x.stream);
}

static fulmen_status feed_forward(const pass *p) {
    for_each_token(p, normalize_for_hidden);
    FM_TRY(project(p, p->x.normed, &p->layer->gate, 0, FULMEN_SILU, p->x.gate));
    FM_TRY(project(p, p->x.normed, &p->layer->up, 0, FULMEN_IDENTITY, p->x.up));
    for_each_token(p, apply_gate);
    return project(p, p->x.up, &p->layer->down, 1, FULMEN_IDENTITY, p->x.stream);
}

static void keep_last(pass *p, int64_t count) {
    const int64_t dropped = p->count - count;
    p->position += dropped, p->count = count;
    p->x.stream = fm_rows_from(p->x.stream, dropped);
    p->x.normed = fm_rows_from(p->x.normed, dropped);
    p->x.rotation = fm_rows_from(p->x.rotation, dropped);
}

fulmen_status fm_forward(fulmen_context *c, const fulmen_token *tokens, int64_t count,
                         float *logits, int64_t rows) {
    const fm_shape *s = &c->model->shape;
    const fm_weights *w = &c->model->weights;
    pass p = {c, s, c->kernel->unit->ops, tokens, c->position, count, c->activations, NULL, {0}};
    for_each_token(&p, embed);
    for (int64_t layer = 0; layer < s->layers; layer++) {
        if (c->is_cancelled && atomic_exchange(&c->is_cancelled, false))
            return LLM_FAIL(FULMEN_CANCELLED, "the feed was cancelled");
        p.layer = &w->layers[layer];
        p.cache = fm_cache_from(c->cache, layer * s->kv_heads);
        FM_TRY(fill_cache(&p));
        /* Past the last layer's cache, a token matters only for its own logits. */
        if (layer == s->layers - 1) keep_last(&p, rows);
        if (!p.count) return FULMEN_OK;
        FM_TRY(attend(&p));
        FM_TRY(feed_forward(&p));
    }
    for_each_token(&p, normalize_for_output);
    return project(&p, p.x.normed, &w->output, 0, FULMEN_IDENTITY,
                   (fm_rows){logits, w->tokens, w->tokens});
}
