/* A model as a list of layer descriptions, from its metadata. */
#ifndef FM_LLM_SHAPE_H
#define FM_LLM_SHAPE_H

#include "llm/architecture.h"
#include "llm/rope.h"

enum { FM_MOST_LAYERS = 512, FM_MOST_CHOSEN = 64, FM_LONGEST_CONTEXT = 1 << 24 };
enum { FM_NO_ROPE = -1, FM_MAIN_ROPE, FM_WINDOW_ROPE, FM_ROPES };

/* As numbered in the file. */
typedef enum fm_pooling { FM_POOL_MEAN = 1, FM_POOL_FIRST, FM_POOL_LAST } fm_pooling;

typedef struct fm_layer_shape {
    fm_mixer mixer;
    int64_t heads, kv_heads, head_size;
    int64_t window; /* the tokens that a query sees, itself included; 0 for all */
    int rope;
    bool borrows_keys; /* it has none, and reads those of an earlier layer */
    /* For attention, the elements that earlier layers cache for each position. For other mixers,
     * the floats of the earlier layers' states. */
    int64_t place;
    int64_t hidden; /* the width of the feed-forward that every token takes, or 0 */
} fm_layer_shape;

/* The layers that keep a state in place of a cache. */
typedef struct fm_recurrence {
    int64_t taps, channels;                    /* of the causal convolution */
    int64_t key_heads, value_heads, head_size; /* of a DeltaNet */
} fm_recurrence;

typedef struct fm_shape {
    const fm_architecture *architecture;
    int64_t width, trained_length;
    int64_t experts, chosen_experts, expert_hidden;
    int64_t layer_input; /* the width of each layer's own embedding, or 0 */
    int64_t pooling;
    int64_t cached_elements, state_floats; /* for each position, and in all */
    double epsilon, embedding_scale, branch_scale, logit_divisor;
    double score_scale;          /* or 0, for 1/√d */
    double score_cap, logit_cap; /* or 0 */
    double query_growth;         /* queries grow by this times the log of the position's stretch */
    fm_rope ropes[FM_ROPES];
    bool uses_rope[FM_ROPES];
    fm_recurrence recurrence;
    int64_t layers, stored_layers; /* the rest of those in the file only draft tokens */
    fm_layer_shape layer[FM_MOST_LAYERS];
} fm_shape;

FM_INLINE bool fm_has(const fm_shape *shape, unsigned trait) {
    return shape->architecture->traits & trait;
}

/* From one head's query to the next one's. */
FM_INLINE int64_t fm_query_stride(const fm_shape *shape, const fm_layer_shape *layer) {
    return layer->head_size << fm_has(shape, FM_GATES_ATTENTION);
}

/* The widths of what a mixer takes from its first product, and of what it gives to its last. */
int64_t fm_mixer_inputs(const fm_shape *shape, const fm_layer_shape *layer);
int64_t fm_mixer_outputs(const fm_shape *shape, const fm_layer_shape *layer);

/* Refuses, by name, whatever the forward pass would have to ignore. *shape starts as zeros. */
fulmen_status fm_read_shape(const fulmen_gguf *file, fm_shape *shape);

#endif
