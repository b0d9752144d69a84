/* Attention with grouped queries, a span of the cache at a time.
 *
 * Each span gives a query a partial result that depends on nothing else, and those are merged in
 * order. So neither the threads nor the other queries of a call change a bit. */
#ifndef FM_LLM_ATTENTION_H
#define FM_LLM_ATTENTION_H

#include "llm/cache.h"
#include "llm/rows.h"

typedef struct fm_attention {
    const fm_shape *shape;
    const fm_layer_shape *layer;
    const fm_cache *cache; /* it holds these tokens too */
    const float *sinks;    /* or NULL */
    float *scratch;
    int64_t position, tokens; /* of the first query, and their number */
    fm_rows queries, results;
} fm_attention;

/* The floats of scratch that a layer needs for a sequence of that length. */
int64_t fm_attention_scratch(const fm_layer_shape *layer, int64_t length, int threads);

void fm_attend(const fm_attention *attention, const fm_team *team);

#endif
