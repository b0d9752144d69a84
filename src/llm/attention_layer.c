/* The mixer of a transformer: it places each query and key, and remembers the keys and values. */
#include "llm/attention.h"
#include "llm/context.h"

#include <inttypes.h>
#include <math.h>

/* One segment's rows. Each has its queries, then its keys, then its values. */
typedef struct placing {
    const fm_segment *segment;
    fm_rows projected, rotations;
    int64_t first_query; /* the rows before it need none */
    atomic_bool *overflows;
} placing;

/* RoPE on a head, after its norm if there is one. */
static void place(const fm_pass *p, const placing *job, int64_t row, const float *norm,
                  float *head) {
    const fm_shape *s = p->shape;
    const int rope = p->described->rope;
    if (norm) p->ops->rms_norm(p->described->head_size, head, norm, (float)s->epsilon, head);
    if (rope == FM_NO_ROPE) return;
    const float *rotation = fm_row(job->rotations, row) + rope * s->ropes[0].rotated;
    fm_rotate(&s->ropes[rope], fm_has(s, FM_ROTATES_HALVES), rotation, head);
}

static void place_queries(const fm_pass *p, const placing *job, int64_t row) {
    const fm_shape *s = p->shape;
    const fm_layer_shape *l = p->described;
    float growth = 1;
    if (s->query_growth != 0) {
        const int64_t stretch =
            (job->segment->position + row) / fm_max(s->ropes[FM_MAIN_ROPE].original_length, 1);
        growth = (float)(1 + s->query_growth * log1p((double)stretch));
    }
    for (int64_t head = 0; head < l->heads; head++) {
        float *query = fm_row(job->projected, row) + head * fm_query_stride(s, l);
        place(p, job, row, p->layer->query_norm, query);
        if (growth != 1) p->ops->scale(l->head_size, growth, query, query);
    }
}

/* Even the newest token attends to its own key and value as the cache rounds them. */
static void remember(const fm_pass *p, const placing *job, int64_t row) {
    const fm_layer_shape *l = p->described;
    const int64_t size = l->head_size;
    float *key = fm_row(job->projected, row) + l->heads * fm_query_stride(p->shape, l);
    for (int64_t head = 0; head < l->kv_heads; head++, key += size) {
        float *value = key + l->kv_heads * size;
        if (fm_has(p->shape, FM_NORMS_VALUES))
            p->ops->rms_norm(size, p->layer->has_values ? value : key, NULL,
                             (float)p->shape->epsilon, value);
        place(p, job, row, p->layer->key_norm, key);
        const fm_cached_head cached = fm_head_in(&job->segment->sequence->cache, l, head);
        if (!fm_remember(cached, job->segment->position + row, key, value)) *job->overflows = true;
    }
}

static void place_row(const fm_pass *p, const void *argument, int64_t row) {
    const placing *job = argument;
    if (row >= job->first_query) place_queries(p, job, row);
    if (!p->described->borrows_keys) remember(p, job, row);
}

fulmen_status fm_mix_by_attention(const fm_pass *p, fm_rows projected, fm_rows mixed) {
    atomic_bool overflows = false;
    int64_t first = 0;
    for (const fm_segment *s = p->x->segments; s < p->x->segments + p->segment_count;
         first += s++->count) {
        /* Past the last layer's cache, a token matters only for its own result. */
        const int64_t skipped = p->index == p->shape->layers - 1 ? s->count - s->wanted : 0;
        const placing job = {s, fm_rows_from(projected, first),
                             fm_rows_from(p->x->rotations, first), skipped, &overflows};
        fm_for_each_row(p, s->count, place_row, &job);
        if (overflows)
            return LLM_UNSUPPORTED("a key or a value of layer %" PRId64
                                   " overflows the f16 cache; use an f32 one, "
                                   "by --cache-type f32 or FULMEN_CACHE_F32",
                                   p->index);
        if (skipped == s->count) continue;
        fm_attend(&(fm_attention){p->shape, p->described, &s->sequence->cache, p->layer->sinks,
                                  p->x->attention, s->position + skipped, s->count - skipped,
                                  fm_rows_from(projected, first + skipped),
                                  fm_rows_from(mixed, first + skipped)},
                  &p->team);
    }
    return FULMEN_OK;
}
