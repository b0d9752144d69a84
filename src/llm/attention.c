#include "llm/attention.h"

#include <math.h>

enum { TILE_ROWS = 48 }; /* queries that pass by a span together, while it is in cache */

/* The queries of some consecutive tokens for one KV head, a row each, and room to work on them. */
typedef struct tile {
    const fm_attention *of;
    const fm_ops *ops;
    fm_cached_head cached;
    int64_t kv_head, first, tokens, group;
    fm_rows queries, scores;
    /* Partial results. A row has Σ weight·value, then Σ weight, then the score of weight 1. */
    fm_rows total, next;
    float *widened; /* part of a span, for a cache that the tiles cannot read */
} tile;

static int64_t group_of(const fm_layer_shape *l) {
    return l->heads / l->kv_heads;
}

static int64_t tokens_per_tile(const fm_layer_shape *l) {
    return fm_max(TILE_ROWS / group_of(l), 1);
}

static int64_t partial_stride(const fm_layer_shape *l) {
    return fm_stride_for(l->head_size + 2);
}

static int64_t floats_per_thread(const fm_layer_shape *l) {
    const int64_t rows = tokens_per_tile(l) * group_of(l);
    return rows * (3 * partial_stride(l) + fm_stride_for(FM_SPAN)) + FM_SPAN * l->head_size;
}

/* Each thread's own scratch comes first, then one token's partial results for every span. */
int64_t fm_attention_scratch(const fm_layer_shape *l, int64_t length, int threads) {
    return threads * floats_per_thread(l) +
           fm_ceil_div(length, FM_SPAN) * l->heads * partial_stride(l);
}

/* A token sees the positions from the first of these two up to the second. */
static int64_t first_seen(const fm_attention *a, int64_t token) {
    return a->layer->window ? fm_max(a->position + token + 1 - a->layer->window, 0) : 0;
}

static int64_t end_of_seen(const fm_attention *a, int64_t token) {
    return a->position + (fm_has(a->shape, FM_ENCODES) ? a->tokens : token + 1);
}

static int64_t head_of(const tile *t, int64_t row) {
    return t->kv_head * t->group + row % t->group;
}

static tile gather(const fm_attention *a, int64_t kv_head, int64_t first, int thread) {
    const fm_layer_shape *l = a->layer;
    const int64_t size = l->head_size, stride = partial_stride(l);
    const int64_t room = tokens_per_tile(l) * group_of(l);
    tile t = {.of = a,
              .ops = a->cache->kernel->unit->ops,
              .cached = fm_head_in(a->cache, l, kv_head),
              .kv_head = kv_head,
              .first = first,
              .tokens = fm_min(a->tokens - first, tokens_per_tile(l)),
              .group = group_of(l),
              .queries = {a->scratch + thread * floats_per_thread(l), size, stride}};
    t.total = fm_rows_from(t.queries, room);
    t.next = fm_rows_from(t.total, room);
    t.scores = (fm_rows){fm_row(t.next, room), FM_SPAN, fm_stride_for(FM_SPAN)};
    t.widened = fm_row(t.scores, room);
    const float factor =
        a->shape->score_scale != 0 ? (float)a->shape->score_scale : 1 / sqrtf((float)size);
    for (int64_t row = 0; row < t.tokens * t.group; row++) {
        const float *queries = fm_row(a->queries, first + row / t.group);
        t.ops->scale(size, factor, queries + head_of(&t, row) * fm_query_stride(a->shape, l),
                     fm_row(t.queries, row));
    }
    return t;
}

static fm_operand operand_of(fm_rows rows) {
    const ptrdiff_t size = sizeof(float);
    return (fm_operand){(char *)rows.data, rows.stride * size, size, FULMEN_F32, 0};
}

/* c = a·b, where b is k×n. */
static void multiply(const tile *t, int64_t m, int64_t n, int64_t k, fm_rows a, fm_operand b,
                     fm_rows c) {
    const fm_product p = {m, n, k, operand_of(a), b, operand_of(c), 1, 0};
    ENGINE.cover(t->of->cache->kernel->tilings[FM_OUTER][b.type], &p);
}

/* Turns a row of `length` scores into weights, of which only those in [from, to) are not 0. */
static void weigh(const tile *t, float *scores, int64_t from, int64_t to, int64_t length,
                  float *partial) {
    const int64_t size = t->cached.size;
    const float cap = (float)t->of->shape->score_cap;
    if (cap != 0) t->ops->soft_cap(to - from, cap, scores + from, scores + from);
    partial[size] =
        t->ops->exponentiate(to - from, scores + from, scores + from, &partial[size + 1]);
    if (from) memset(scores, 0, (size_t)from * sizeof *scores);
    if (to < length) memset(scores + to, 0, (size_t)(length - to) * sizeof *scores);
}

typedef struct row_range {
    int64_t first, end;
} row_range;

/* The partial results of one span, for the rows that see any of it, which it returns. */
static row_range attend_to_span(const tile *t, int64_t span, fm_rows partials) {
    const fm_attention *a = t->of;
    const int64_t size = t->cached.size, start = span * FM_SPAN;
    int64_t first = t->first, end = t->first + t->tokens;
    while (end_of_seen(a, first) <= start)
        first++;
    while (first_seen(a, end - 1) >= start + FM_SPAN)
        end--;
    const int64_t first_row = (first - t->first) * t->group, rows = (end - first) * t->group;
    const int64_t length = fm_min(end_of_seen(a, end - 1) - start, FM_SPAN);

    for (int64_t at = fm_max(first_seen(a, first) - start, 0) & -FM_PANEL; at < length;
         at += FM_PANEL) {
        const int64_t count = fm_min(length - at, FM_PANEL);
        multiply(t, rows, count, size, fm_rows_from(t->queries, first_row),
                 fm_cached_keys(t->cached, start + at, count, t->widened),
                 (fm_rows){t->scores.data + at, FM_PANEL, t->scores.stride});
    }
    for (int64_t token = first, row = 0; token < end; token++) {
        const int64_t from = fm_max(first_seen(a, token) - start, 0);
        const int64_t to = fm_min(end_of_seen(a, token) - start, FM_SPAN);
        for (int64_t head = 0; head < t->group; head++, row++)
            weigh(t, fm_row(t->scores, row), from, to, length, fm_row(partials, first_row + row));
    }
    multiply(t, rows, size, length, t->scores,
             fm_cached_values(t->cached, start, length, t->widened),
             fm_rows_from(partials, first_row));
    return (row_range){first_row, first_row + rows};
}

/* A sink is a score whose value is 0. */
static void start_total(const fm_attention *a, int64_t head, float *total) {
    const int64_t size = a->layer->head_size;
    memset(total, 0, (size_t)size * sizeof *total);
    total[size] = a->sinks ? 1 : 0, total[size + 1] = a->sinks ? a->sinks[head] : -INFINITY;
}

static void merge(const fm_attention *a, const float *next, float *total) {
    const int64_t size = a->layer->head_size;
    if (total[size] == 0) {
        memcpy(total, next, (size_t)(size + 2) * sizeof *total);
        return;
    }
    const float gap = next[size + 1] - total[size + 1], fade = expf(-fabsf(gap));
    a->cache->kernel->unit->ops->combine(size + 1, gap > 0 ? 1 : fade, next, gap > 0 ? fade : 1,
                                         total);
    if (gap > 0) total[size + 1] = next[size + 1];
}

static void finish(const fm_attention *a, const float *total, int64_t token, int64_t head) {
    const fm_ops *ops = a->cache->kernel->unit->ops;
    const int64_t size = a->layer->head_size;
    float *result = fm_row(a->results, token) + head * size;
    ops->scale(size, 1 / total[size], total, result);
    if (fm_has(a->shape, FM_GATES_ATTENTION))
        ops->gate(FM_GATE_SIGMOID, size, fm_row(a->queries, token) + (2 * head + 1) * size, result,
                  result);
}

/* Later tiles see more, so they start first. */
static void run_tile(const void *job, int64_t index, int thread) {
    const fm_attention *a = job;
    const int64_t height = tokens_per_tile(a->layer), tiles = fm_ceil_div(a->tokens, height);
    const tile t = gather(a, index / tiles, (tiles - 1 - index % tiles) * height, thread);
    const int64_t rows = t.tokens * t.group, end = end_of_seen(a, t.first + t.tokens - 1);
    for (int64_t row = 0; row < rows; row++)
        start_total(a, head_of(&t, row), fm_row(t.total, row));
    for (int64_t span = first_seen(a, t.first) / FM_SPAN; span * FM_SPAN < end; span++) {
        const row_range seeing = attend_to_span(&t, span, t.next);
        for (int64_t row = seeing.first; row < seeing.end; row++)
            merge(a, fm_row(t.next, row), fm_row(t.total, row));
    }
    for (int64_t row = 0; row < rows; row++)
        finish(a, fm_row(t.total, row), t.first + row / t.group, head_of(&t, row));
}

/* A lone token has too few tiles to share, so its spans are shared. */
typedef struct lone_token {
    const fm_attention *attention;
    int64_t first_span;
    fm_rows partials; /* by span, then head */
} lone_token;

static void run_span(const void *job, int64_t index, int thread) {
    const lone_token *lone = job;
    const fm_layer_shape *l = lone->attention->layer;
    const int64_t kv_head = index % l->kv_heads, span = index / l->kv_heads;
    const tile t = gather(lone->attention, kv_head, 0, thread);
    attend_to_span(&t, lone->first_span + span,
                   fm_rows_from(lone->partials, span * l->heads + kv_head * t.group));
}

void fm_attend(const fm_attention *a, const fm_team *team) {
    const fm_layer_shape *l = a->layer;
    if (a->tokens > 1) {
        ENGINE.parallel_for(team, l->kv_heads * fm_ceil_div(a->tokens, tokens_per_tile(l)),
                            run_tile, a);
        return;
    }
    const lone_token lone = {
        a,
        first_seen(a, 0) / FM_SPAN,
        {a->scratch + team->threads * floats_per_thread(l), l->head_size, partial_stride(l)}};
    const int64_t spans = a->position / FM_SPAN + 1 - lone.first_span;
    ENGINE.parallel_for(team, l->kv_heads * spans, run_span, &lone);
    float *total = a->scratch; /* the threads are done with it */
    for (int64_t head = 0; head < l->heads; head++) {
        start_total(a, head, total);
        for (int64_t span = 0; span < spans; span++)
            merge(a, fm_row(lone.partials, span * l->heads + head), total);
        finish(a, total, 0, head);
    }
}
