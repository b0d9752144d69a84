/* The forward pass of every architecture. Read from the bottom up. */
#include "llm/context.h"

#include <math.h>

static fulmen_status project(const fm_pass *p, fm_rows from, const fm_linear *linear, fm_rows to) {
    return fm_project(&p->team, p->rows, from, linear, 0, FULMEN_IDENTITY, to);
}

/* One segment, and the number of its first row. */
typedef struct located {
    const fm_segment *segment;
    int64_t first;
} located;

static void embed_token(const fm_pass *p, const void *job, int64_t index) {
    const located *at = job;
    const fm_shape *s = p->shape;
    const fm_weights *w = p->weights;
    const int64_t row = at->first + index, position = at->segment->position + index;
    const fulmen_token token = at->segment->tokens[index];
    float *x = fm_row(p->x->stream, row), *rotation = fm_row(p->x->rotations, row);
    ENGINE.unpack_column(w->embedding.parts, token, x);
    if (s->embedding_scale != 1) p->ops->scale(s->width, (float)s->embedding_scale, x, x);
    if (w->token_types) p->ops->add(s->width, w->token_types, x, x);
    if (w->positions) p->ops->add(s->width, w->positions + position * s->width, x, x);
    fm_normalize_row(p, &w->embedding_norm, s->width, x, x);
    if (s->layer_input)
        ENGINE.unpack_column(w->layer_embedding.parts, token, fm_row(p->x->layer_inputs, row));
    for (int rope = 0; rope < FM_ROPES; rotation += s->ropes[rope++].rotated)
        if (s->uses_rope[rope])
            fm_find_rotation(&s->ropes[rope], at->segment->sequence->turns[rope], position,
                             rotation);
}

/* A layer's own input is the mean, at an unchanged variance, of its embedding of the token and a
 * projection of the main one. */
static void blend_layer_inputs(const fm_pass *p, const void *projected, int64_t row) {
    const int64_t size = p->shape->layer_input;
    const float half = sqrtf(0.5F);
    for (int64_t at = 0; at < p->shape->layers * size; at += size) {
        float *x = fm_row(*(const fm_rows *)projected, row) + at;
        p->ops->scale(size, 1 / sqrtf((float)p->shape->width), x, x);
        fm_normalize_row(p, &p->weights->layer_input_norm, size, x, x);
        p->ops->combine(size, half, x, half * sqrtf((float)size),
                        fm_row(p->x->layer_inputs, row) + at);
    }
}

static fulmen_status embed(fm_pass *p) {
    for (const fm_segment *s = p->x->segments; s < p->x->segments + p->segment_count;
         p->rows += s++->count)
        fm_for_each_row(p, s->count, embed_token, &(located){s, p->rows});
    if (!p->shape->layer_input) return FULMEN_OK;
    const fm_rows projected = fm_rows_at(p->x->projected, p->x->layer_inputs.width);
    FM_TRY(project(p, p->x->stream, &p->weights->layer_projection, projected));
    fm_for_each_row(p, p->rows, blend_layer_inputs, &projected);
    return FULMEN_OK;
}

/* The stream as a block reads it. */
static fm_rows input_of(const fm_pass *p, const fm_block_weights *block) {
    if (!block->of_input.weight) return p->x->stream;
    fm_normalize(p, &block->of_input, p->x->stream, p->x->normed);
    return p->x->normed;
}

static void add_branch(const fm_pass *p, const void *job, int64_t row) {
    const fm_block_weights *block = job;
    const int64_t width = p->shape->width;
    float *branch = fm_row(p->x->branch, row), *x = fm_row(p->x->stream, row);
    fm_normalize_row(p, &block->of_branch, width, branch, branch);
    p->ops->combine(width, (float)p->shape->branch_scale, branch, 1, x);
    fm_normalize_row(p, &block->of_sum, width, x, x);
}

/* Ends a block with its last product, which adds to the stream by itself if it can. */
static fulmen_status add_to_stream(const fm_pass *p, fm_rows from, const fm_block_weights *block) {
    if (block->of_branch.weight || p->shape->branch_scale != 1) {
        FM_TRY(project(p, from, &block->out, p->x->branch));
        fm_for_each_row(p, p->rows, add_branch, block);
        return FULMEN_OK;
    }
    FM_TRY(fm_project(&p->team, p->rows, from, &block->out, 1, FULMEN_IDENTITY, p->x->stream));
    fm_normalize(p, &block->of_sum, p->x->stream, p->x->stream);
    return FULMEN_OK;
}

/* Past the last mixer, a token matters only for its own result. */
static void keep_wanted_rows(fm_pass *p, fm_rows mixed) {
    const fm_rows moved[] = {p->x->stream, p->x->layer_inputs, mixed};
    int64_t end = 0;
    p->rows = 0;
    for (const fm_segment *s = p->x->segments; s < p->x->segments + p->segment_count;
         p->rows += s++->wanted) {
        end += s->count;
        for (size_t i = 0; i < FM_COUNT(moved); i++)
            if (moved[i].width && end - s->wanted != p->rows)
                memmove(fm_row(moved[i], p->rows), fm_row(moved[i], end - s->wanted),
                        (size_t)(s->wanted * moved[i].stride) * sizeof(float));
    }
}

static fulmen_status mix(fm_pass *p) {
    const fm_block_weights *block = &p->layer->mixer;
    const fm_rows projected = fm_rows_at(p->x->projected, fm_mixer_inputs(p->shape, p->described));
    const fm_rows mixed = fm_rows_at(p->x->mixed, fm_mixer_outputs(p->shape, p->described));
    FM_TRY(project(p, input_of(p, block), &block->in, projected));
    switch (p->described->mixer) {
    case FM_ATTENTION: FM_TRY(fm_mix_by_attention(p, projected, mixed)); break;
    case FM_SHORT_CONVOLUTION: fm_mix_by_convolution(p, projected, mixed); break;
    case FM_DELTA_NET: fm_mix_by_delta_net(p, projected, mixed); break;
    }
    if (p->index == p->shape->layers - 1) keep_wanted_rows(p, mixed);
    return p->rows ? add_to_stream(p, mixed, block) : FULMEN_OK;
}

/* Each row of `gates` becomes its gated row of `values`. */
typedef struct gating {
    int64_t size;
    fm_rows gates, values;
} gating;

static void gate_row(const fm_pass *p, const void *job, int64_t row) {
    const gating *g = job;
    float *gates = fm_row(g->gates, row);
    p->ops->gate(p->shape->architecture->gate, g->size, gates, fm_row(g->values, row), gates);
}

/* The first half of the feed-forward that every token takes. An encoder's has no gates. */
static fulmen_status expand(const fm_pass *p, fm_rows input, fm_rows *hidden) {
    const fm_linear *in = &p->layer->feed_forward.in;
    const int64_t size = p->described->hidden;
    const bool is_gated = !fm_has(p->shape, FM_ENCODES);
    *hidden = fm_rows_at(p->x->projected, size << is_gated);
    if (!is_gated) return fm_project(&p->team, p->rows, input, in, 0, FULMEN_GELU, *hidden);
    FM_TRY(project(p, input, in, *hidden));
    fm_for_each_row(p, p->rows, gate_row, &(gating){size, *hidden, fm_columns_from(*hidden, size)});
    return FULMEN_OK;
}

static void weigh_shared_expert(const fm_pass *p, const void *unused, int64_t row) {
    (void)unused;
    const fm_experts *e = &p->layer->experts;
    const int64_t width = p->shape->width;
    float *shared = fm_row(p->x->branch, row);
    fm_normalize_row(p, &e->of_shared, width, shared, shared);
    if (!e->shared_gate) return;
    const float score = p->ops->dot(width, e->shared_gate, fm_row(p->x->normed, row));
    p->ops->scale(width, 1 / (1 + expf(-score)), shared, shared);
}

static void add_experts(const fm_pass *p, const void *block, int64_t row) {
    const int64_t width = p->shape->width;
    float *chosen = fm_row(p->x->normed, row), *branch = fm_row(p->x->branch, row);
    if (p->described->hidden)
        p->ops->add(width, chosen, branch, branch);
    else
        memcpy(branch, chosen, (size_t)width * sizeof *branch);
    add_branch(p, block, row);
}

static fulmen_status feed_forward(const fm_pass *p) {
    const fm_block_weights *block = &p->layer->feed_forward;
    const fm_rows input = input_of(p, block);
    fm_rows hidden = {0};
    if (p->described->hidden) FM_TRY(expand(p, input, &hidden));
    if (!p->shape->experts) return add_to_stream(p, hidden, block);
    if (p->described->hidden) {
        FM_TRY(project(p, hidden, &block->out, p->x->branch));
        fm_for_each_row(p, p->rows, weigh_shared_expert, NULL);
    }
    FM_TRY(fm_run_experts(p));
    fm_for_each_row(p, p->rows, add_experts, block);
    return FULMEN_OK;
}

static fulmen_status take_own_input(const fm_pass *p) {
    const int64_t size = p->shape->layer_input;
    const fm_rows gates = fm_rows_at(p->x->projected, size);
    FM_TRY(project(p, p->x->stream, &p->layer->own_input.in, gates));
    fm_for_each_row(p, p->rows, gate_row,
                    &(gating){size, gates, fm_columns_from(p->x->layer_inputs, p->index * size)});
    return add_to_stream(p, gates, &p->layer->own_input);
}

static void scale_stream(const fm_pass *p, const void *factor, int64_t row) {
    float *x = fm_row(p->x->stream, row);
    p->ops->scale(p->shape->width, *(const float *)factor, x, x);
}

static fulmen_status run_layer(fm_pass *p) {
    for (const fm_segment *s = p->x->segments; s < p->x->segments + p->segment_count; s++)
        if (s->sequence->is_cancelled && atomic_exchange(&s->sequence->is_cancelled, false))
            return LLM_FAIL(FULMEN_CANCELLED, "the feed was cancelled");
    p->described = &p->shape->layer[p->index], p->layer = &p->weights->layers[p->index];
    FM_TRY(mix(p));
    if (!p->rows) return FULMEN_OK;
    FM_TRY(feed_forward(p));
    if (p->shape->layer_input) FM_TRY(take_own_input(p));
    if (p->layer->output_scale) fm_for_each_row(p, p->rows, scale_stream, p->layer->output_scale);
    return FULMEN_OK;
}

static void temper_logits(const fm_pass *p, const void *job, int64_t row) {
    const fm_rows *logits = job;
    const fm_shape *s = p->shape;
    float *x = fm_row(*logits, row);
    if (s->logit_divisor != 1) p->ops->scale(logits->width, (float)(1 / s->logit_divisor), x, x);
    if (s->logit_cap != 0) p->ops->soft_cap(logits->width, (float)s->logit_cap, x, x);
}

/* All sequences share one product. If there are several, their logits are then copied apart. */
static fulmen_status write_logits(const fm_pass *p) {
    fm_workspace *x = p->x;
    const fm_segment *s = x->segments;
    while (!s->wanted)
        s++;
    const int64_t tokens = p->weights->tokens;
    const bool is_alone = s->wanted == p->rows;
    if (!is_alone) FM_TRY(fm_reserve_floats(&x->logits, &x->logit_floats, p->rows * tokens));
    fm_rows logits = {is_alone ? s->results : x->logits, tokens, tokens};
    fm_normalize(p, &p->weights->output_norm, x->stream, x->normed);
    FM_TRY(project(p, x->normed, &p->weights->output, logits));
    if (p->shape->logit_divisor != 1 || p->shape->logit_cap != 0)
        fm_for_each_row(p, p->rows, temper_logits, &logits);
    for (; !is_alone && s < x->segments + p->segment_count;
         logits = fm_rows_from(logits, s++->wanted))
        if (s->wanted)
            memcpy(s->results, logits.data, (size_t)(s->wanted * tokens) * sizeof *s->results);
    return FULMEN_OK;
}

/* A text's embedding has the length 1. */
static void pool(const fm_pass *p) {
    const int64_t width = p->shape->width, pooling = p->shape->pooling;
    fm_rows rows = p->x->stream;
    for (const fm_segment *s = p->x->segments; s < p->x->segments + p->segment_count;
         rows = fm_rows_from(rows, s++->count)) {
        memcpy(s->results, fm_row(rows, pooling == FM_POOL_LAST ? s->count - 1 : 0),
               (size_t)width * sizeof *s->results);
        for (int64_t i = 1; pooling == FM_POOL_MEAN && i < s->count; i++)
            p->ops->add(width, fm_row(rows, i), s->results, s->results);
        const float length = sqrtf(p->ops->dot(width, s->results, s->results));
        if (length > 0) p->ops->scale(width, 1 / length, s->results, s->results);
    }
}

fulmen_status fm_forward(fulmen_context *leader, int64_t segment_count) {
    fm_pass p = {.shape = &leader->model->shape,
                 .weights = &leader->model->weights,
                 .ops = leader->cache.kernel->unit->ops,
                 .team = leader->team,
                 .x = &leader->workspace,
                 .segment_count = segment_count};
    FM_TRY(embed(&p));
    for (p.index = 0; p.index < p.shape->layers; p.index++)
        FM_TRY(run_layer(&p));
    if (!fm_has(p.shape, FM_ENCODES)) return p.rows ? write_logits(&p) : FULMEN_OK;
    pool(&p);
    return FULMEN_OK;
}
