#include "llm/cache.h"

#include "llm/allocate.h"

#include <math.h>

enum { BLOCK = 32 };

int64_t fm_cache_bytes(fulmen_cache_type type, int64_t elements) {
    if (type == FULMEN_CACHE_Q8_0) return elements + elements / BLOCK * (int64_t)sizeof(float);
    return elements * (type == FULMEN_CACHE_F32 ? 4 : 2);
}

fulmen_status fm_start_cache(fm_cache *cache, const fm_shape *s, int64_t length) {
    for (int64_t i = 0; cache->type == FULMEN_CACHE_Q8_0 && i < s->layers; i++)
        if (s->layer[i].head_size % BLOCK)
            return LLM_UNSUPPORTED(
                "a q8_0 cache needs heads of a multiple of %d elements, and this "
                "model's have %" PRId64,
                BLOCK, s->layer[i].head_size);
    cache->page_bytes = fm_cache_bytes(cache->type, s->cached_elements * FM_SPAN);
    FM_TRY(LLM_ALLOCATE(&cache->pages, fm_ceil_div(length, FM_SPAN), "the KV cache"));
    return fm_grow_cache(cache, 1);
}

fulmen_status fm_grow_cache(fm_cache *cache, int64_t length) {
    for (; cache->page_count * FM_SPAN < length; cache->page_count++)
        FM_TRY(LLM_ALLOCATE(&cache->pages[cache->page_count], cache->page_bytes, "the KV cache"));
    return FULMEN_OK;
}

fulmen_status fm_copy_cache(fm_cache *to, const fm_cache *from, int64_t start, int64_t end) {
    FM_TRY(fm_grow_cache(to, end));
    for (int64_t page = start / FM_SPAN; page * FM_SPAN < end; page++)
        memcpy(to->pages[page], from->pages[page], (size_t)to->page_bytes);
    return FULMEN_OK;
}

void fm_free_cache(fm_cache *cache) {
    for (int64_t i = 0; i < cache->page_count; i++)
        ENGINE.free(cache->pages[i]);
    ENGINE.free(cache->pages);
}

fm_cached_head fm_head_in(const fm_cache *cache, const fm_layer_shape *layer, int64_t kv_head) {
    const int64_t before = layer->place + 2 * kv_head * layer->head_size;
    return (fm_cached_head){cache, fm_cache_bytes(cache->type, before * FM_SPAN), layer->head_size};
}

/* These two take any position within the panel or the span. */
static char *panel_of_keys(fm_cached_head head, int64_t position) {
    const int64_t before = position % FM_SPAN / FM_PANEL * FM_PANEL * head.size;
    return head.cache->pages[position / FM_SPAN] + head.offset +
           fm_cache_bytes(head.cache->type, before);
}

static char *span_of_values(fm_cached_head head, int64_t position) {
    return head.cache->pages[position / FM_SPAN] + head.offset +
           fm_cache_bytes(head.cache->type, FM_SPAN * head.size);
}

/* Where a key or a value goes within its matrix of `count`: its element i is at first + i·step. */
typedef struct line {
    char *matrix;
    int64_t count, first, step;
} line;

static bool store_f16(const fm_ops *ops, line to, int64_t size, const float *x) {
    uint16_t rounded[FM_LARGEST_HEAD], *codes = (uint16_t *)to.matrix + to.first;
    ops->to_f16(size, x, rounded);
    int carries = 0;
    for (int64_t i = 0; i < size; i++)
        codes[i * to.step] = rounded[i], carries |= (rounded[i] & 0x7fff) + 0x400;
    /* Only the exponent of an infinity or a NaN carries into the sign's place. */
    return !(carries & 0x8000) || !isfinite(ops->sum(size, x));
}

static void store_q8_0(line to, int64_t size, const float *x) {
    float *scales =
        (float *)(to.matrix + to.count * size) + (to.step == 1 ? to.first / BLOCK : to.first);
    for (int64_t block = 0; block < size / BLOCK; block++, x += BLOCK) {
        float largest = 0;
        for (int i = 0; i < BLOCK; i++)
            largest = fabsf(x[i]) > largest || isnan(x[i]) ? fabsf(x[i]) : largest;
        scales[block * to.step] = largest / 127;
        const bool is_usable = isfinite(largest) && largest > 0x1p-100F;
        for (int i = 0; i < BLOCK; i++) {
            const float steps = is_usable ? x[i] * (127 / largest) : 0;
            ((int8_t *)to.matrix)[to.first + (block * BLOCK + i) * to.step] =
                (int8_t)(steps + copysignf(0.5F, steps));
        }
    }
}

static bool store(const fm_cache *cache, line to, int64_t size, const float *x) {
    if (cache->type == FULMEN_CACHE_F16) return store_f16(cache->kernel->unit->ops, to, size, x);
    if (cache->type == FULMEN_CACHE_Q8_0) {
        store_q8_0(to, size, x);
        return true;
    }
    for (int64_t i = 0; i < size; i++)
        ((float *)to.matrix)[to.first + i * to.step] = x[i];
    return true;
}

bool fm_remember(fm_cached_head head, int64_t position, const float *key, const float *value) {
    const line keys = {panel_of_keys(head, position), FM_PANEL, position % FM_PANEL, FM_PANEL};
    const line values = {span_of_values(head, position), FM_SPAN, position % FM_SPAN * head.size,
                         1};
    return store(head.cache, keys, head.size, key) && store(head.cache, values, head.size, value);
}

/* The first rows × cols of a dense matrix of height × width. */
static fm_operand readable(const fm_cache *cache, char *matrix, int64_t height, int64_t width,
                           int64_t rows, int64_t cols, bool holds_keys, float *room) {
    const fm_kernel *kernel = cache->kernel;
    const fm_operand wide = {(char *)room, width * (ptrdiff_t)sizeof *room, sizeof *room,
                             FULMEN_F32, 0};
    if (cache->type == FULMEN_CACHE_F32) return fm_placed(wide, matrix);
    if (cache->type == FULMEN_CACHE_Q8_0) {
        kernel->unit->ops->widen(rows, width, (const int8_t *)matrix,
                                 (const float *)(matrix + height * width), holds_keys, room);
        return wide;
    }
    const fm_operand narrow = {matrix, 2 * width, 2, FULMEN_F16, 0};
    if (kernel->tilings[FM_OUTER][FULMEN_F16]) return narrow;
    kernel->unit->copy(&wide, &narrow, rows, cols);
    return wide;
}

fm_operand fm_cached_keys(fm_cached_head head, int64_t position, int64_t count, float *room) {
    return readable(head.cache, panel_of_keys(head, position), head.size, FM_PANEL, head.size,
                    count, true, room);
}

fm_operand fm_cached_values(fm_cached_head head, int64_t position, int64_t count, float *room) {
    return readable(head.cache, span_of_values(head, position), FM_SPAN, head.size, count,
                    head.size, false, room);
}
