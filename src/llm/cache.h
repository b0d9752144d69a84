/* The keys and values of past positions, laid out as the B of attention's two products.
 *
 * A page holds one span of positions, counted from position 0, for every layer and KV head. Pages
 * are allocated as a sequence reaches them. Within one, a head has its keys, transposed in panels
 * of [head_size][FM_PANEL], and then its values, as [FM_SPAN][head_size]. In a q8_0 cache, each of
 * those matrices is followed by a scale for every 32 elements of a key or a value. */
#ifndef FM_LLM_CACHE_H
#define FM_LLM_CACHE_H

#include "llm/shape.h"

#include <fulmen/llm.h>

enum { FM_PANEL = 64, FM_SPAN = 256 };

typedef struct fm_cache {
    fulmen_cache_type type;
    const fm_kernel *kernel;
    int64_t page_bytes, page_count;
    char **pages; /* with room for those of the whole context */
} fm_cache;

/* One KV head of one layer. */
typedef struct fm_cached_head {
    const fm_cache *cache;
    int64_t offset, size;
} fm_cached_head;

int64_t fm_cache_bytes(fulmen_cache_type type, int64_t elements);

/* *cache has its type and its kernel. It needs fm_free_cache even after a failure. */
fulmen_status fm_start_cache(fm_cache *cache, const fm_shape *shape, int64_t length);
fulmen_status fm_grow_cache(fm_cache *cache, int64_t length);
void fm_free_cache(fm_cache *cache);

/* Copies the pages with the positions from `start` to `end`, from a cache of the same kind that
 * agrees with this one before `start`. */
fulmen_status fm_copy_cache(fm_cache *to, const fm_cache *from, int64_t start, int64_t end);

fm_cached_head fm_head_in(const fm_cache *cache, const fm_layer_shape *layer, int64_t kv_head);

/* Returns false if a finite element is too large for the cache's type. */
bool fm_remember(fm_cached_head head, int64_t position, const float *key, const float *value);

/* The keys of the panel, or the values of the span, that starts at a position. If the kernel's
 * tiles cannot read the cache's type, `count` of them are converted into `room`, which holds a
 * span. */
fm_operand fm_cached_keys(fm_cached_head head, int64_t position, int64_t count, float *room);
fm_operand fm_cached_values(fm_cached_head head, int64_t position, int64_t count, float *room);

#endif
