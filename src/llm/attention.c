#include "llm/attention.h"

#include <math.h>

enum { TILE_ROWS = 48 }; /* queries that pass by a span together, while it is in cache */

/* The queries of some consecutive tokens for one KV head, a row each, and room to work on them. */
typedef struct tile {
    const fm_attention *of;
    fm_cache cache;
    int64_t kv_head, first, tokens, group;
    fm_rows queries, scores;
    /* Partial results. A row has Σ weight·value, then Σ weight, then the score of weight 1. */
    fm_rows total, next;
    float *widened; /* part of a span, for kernels that cannot read f16 */
} tile;

static int64_t group_of(const fm_shape *s) {
    return s->heads / s->kv_heads;
}

static int64_t tokens_per_tile(const fm_shape *s) {
    return fm_max(TILE_ROWS / group_of(s), 1);
}

static int64_t partial_stride(const fm_shape *s) {
    return fm_stride_for(s->head_size + 2);
}

static int64_t floats_per_thread(const fm_shape *s) {
    const int64_t rows = tokens_per_tile(s) * group_of(s);
    return rows * (3 * partial_stride(s) + fm_stride_for(FM_SPAN)) + FM_SPAN * s->head_size;
}

/* Each thread's own scratch comes first, then one token's partial results for every span. */
int64_t fm_attention_scratch(const fm_shape *s, int64_t spans, int threads) {
    return threads * floats_per_thread(s) + spans * s->heads * partial_stride(s);
}

static float *query_of(const tile *t, int64_t row) {
    const int64_t head = t->kv_head * t->group + row % t->group;
    return fm_row(t->of->queries, t->first + row / t->group) + head * t->cache.head_size;
}

static tile gather(const fm_attention *a, int64_t kv_head, int64_t first, int thread) {
    const fm_shape *s = a->shape;
    const int64_t size = s->head_size, stride = partial_stride(s);
    const int64_t room = tokens_per_tile(s) * group_of(s);
    tile t = {.of = a,
              .cache = fm_cache_from(a->cache, kv_head),
              .kv_head = kv_head,
              .first = first,
              .tokens = fm_min(a->tokens - first, tokens_per_tile(s)),
              .group = group_of(s),
              .queries = {a->scratch + thread * floats_per_thread(s), size, stride}};
    t.total = fm_rows_from(t.queries, room);
    t.next = fm_rows_from(t.total, room);
    t.scores = (fm_rows){fm_row(t.next, room), FM_SPAN, fm_stride_for(FM_SPAN)};
    t.widened = fm_row(t.scores, room);
    const float factor = 1 / sqrtf((float)size);
    for (int64_t row = 0; row < t.tokens * t.group; row++)
        a->kernel->unit->ops->scale(size, factor, query_of(&t, row), fm_row(t.queries, row));
    return t;
}

static fm_operand operand_of(fm_rows rows) {
    const ptrdiff_t size = sizeof(float);
    return (fm_operand){(char *)rows.data, rows.stride * size, size, FULMEN_F32, 0};
}

/* c = a·b, where b is k×n and lies in the cache with rows of `stride`. */
static void multiply(const tile *t, int64_t m, int64_t n, int64_t k, fm_rows a, const uint16_t *b,
                     int64_t stride, fm_rows c) {
    const fm_kernel *kernel = t->of->kernel;
    const ptrdiff_t size = sizeof *b;
    fm_product p = {
        m, n, k, operand_of(a), {(char *)b, stride * size, size, FULMEN_F16, 0}, operand_of(c),
        1, 0};
    if (!kernel->tilings[FM_OUTER][FULMEN_F16]) {
        const fm_operand wide = operand_of((fm_rows){t->widened, n, n});
        kernel->unit->copy(&wide, &p.b, k, n);
        p.b = wide;
    }
    ENGINE.cover(kernel->tilings[FM_OUTER][p.b.type], &p);
}

/* The partial results of one span, for the rows that see any of it. Returns the first of those. */
static int64_t attend_to_span(const tile *t, int64_t span, fm_rows partials) {
    const int64_t size = t->cache.head_size, start = span * FM_SPAN;
    const int64_t seen_by_first = t->of->position + t->first + 1 - start;
    const int64_t first_row = fm_max(1 - seen_by_first, 0) * t->group;
    const int64_t rows = t->tokens * t->group - first_row;
    const int64_t length = fm_min(seen_by_first + t->tokens - 1, FM_SPAN);
    const fm_rows queries = fm_rows_from(t->queries, first_row);

    for (int64_t at = 0; at < length; at += FM_PANEL) {
        const fm_rows scores = {t->scores.data + at, FM_PANEL, t->scores.stride};
        multiply(t, rows, fm_min(length - at, FM_PANEL), size, queries,
                 fm_cached_key(&t->cache, start + at), FM_PANEL, scores);
    }
    for (int64_t row = 0; row < rows; row++) {
        const int64_t seen = fm_min(seen_by_first + (first_row + row) / t->group, FM_SPAN);
        float *weights = fm_row(t->scores, row), *partial = fm_row(partials, first_row + row);
        partial[size] =
            t->of->kernel->unit->ops->exponentiate(seen, weights, weights, &partial[size + 1]);
        if (seen < length) memset(weights + seen, 0, (size_t)(length - seen) * sizeof *weights);
    }
    multiply(t, rows, size, length, t->scores, fm_cached_value(&t->cache, start), size,
             fm_rows_from(partials, first_row));
    return first_row;
}

static void merge(const fm_attention *a, const float *next, float *total) {
    const int64_t size = a->shape->head_size;
    const float gap = next[size + 1] - total[size + 1], fade = expf(-fabsf(gap));
    a->kernel->unit->ops->combine(size + 1, gap > 0 ? 1 : fade, next, gap > 0 ? fade : 1, total);
    if (gap > 0) total[size + 1] = next[size + 1];
}

static void finish(const fm_attention *a, const float *total, float *result) {
    const int64_t size = a->shape->head_size;
    a->kernel->unit->ops->scale(size, 1 / total[size], total, result);
}

/* Later tiles see more, so they start first. */
static void run_tile(const void *job, int64_t index, int thread) {
    const fm_attention *a = job;
    const int64_t height = tokens_per_tile(a->shape), tiles = fm_ceil_div(a->tokens, height);
    const tile t = gather(a, index / tiles, (tiles - 1 - index % tiles) * height, thread);
    const int64_t rows = t.tokens * t.group;
    attend_to_span(&t, 0, t.total);
    for (int64_t span = 1; span * FM_SPAN < a->position + t.first + t.tokens; span++)
        for (int64_t row = attend_to_span(&t, span, t.next); row < rows; row++)
            merge(a, fm_row(t.next, row), fm_row(t.total, row));
    for (int64_t row = 0; row < rows; row++)
        finish(a, fm_row(t.total, row), query_of(&t, row));
}

/* A lone token has too few tiles to share, so its spans are shared. */
typedef struct lone_token {
    const fm_attention *attention;
    int64_t spans;
    fm_rows partials; /* by span, then head */
} lone_token;

static void run_span(const void *job, int64_t index, int thread) {
    const lone_token *lone = job;
    const fm_shape *s = lone->attention->shape;
    const int64_t kv_head = index % s->kv_heads, span = index / s->kv_heads;
    const tile t = gather(lone->attention, kv_head, 0, thread);
    attend_to_span(&t, span, fm_rows_from(lone->partials, span * s->heads + kv_head * t.group));
}

void fm_attend(const fm_attention *a, const fm_team *team) {
    const fm_shape *s = a->shape;
    if (a->tokens > 1) {
        const int64_t tiles = fm_ceil_div(a->tokens, tokens_per_tile(s));
        ENGINE.parallel_for(team, s->kv_heads * tiles, run_tile, a);
        return;
    }
    const lone_token lone = {
        a,
        a->position / FM_SPAN + 1,
        {a->scratch + team->threads * floats_per_thread(s), s->head_size, partial_stride(s)}};
    ENGINE.parallel_for(team, s->kv_heads * lone.spans, run_span, &lone);
    for (int64_t head = 0; head < s->heads; head++) {
        float *total = fm_row(lone.partials, head);
        for (int64_t span = 1; span < lone.spans; span++)
            merge(a, fm_row(lone.partials, span * s->heads + head), total);
        finish(a, total, a->queries.data + head * s->head_size);
    }
}
