/* A model's tensors, by their roles. A pointer is NULL where the model has no such tensor. */
#ifndef FM_LLM_WEIGHTS_H
#define FM_LLM_WEIGHTS_H

#include "llm/shape.h"
#include "llm/tensors.h"

/* An RMSNorm, or with a bias a LayerNorm. */
typedef struct fm_norm {
    float *weight, *bias;
} fm_norm;

/* A block reads the stream through `in`, and adds a branch to it through `out`. */
typedef struct fm_block_weights {
    fm_linear in, out;
    fm_norm of_input, of_branch, of_sum;
} fm_block_weights;

typedef struct fm_experts {
    fm_linear router, *in, *out; /* the last two have one for each expert */
    float *scales;
    float
        *shared_gate; /* its product with the input weighs the feed-forward that all tokens take */
    fm_norm of_router_input, of_input, of_shared, of_chosen;
} fm_experts;

typedef struct fm_layer {
    fm_block_weights mixer, feed_forward, own_input;
    float *query_norm, *key_norm, *sinks;
    bool has_values; /* otherwise the keys stand in for them */
    float *taps;     /* of the convolution, a row each, from the oldest input on */
    float *decay_rates, *decay_biases, *head_norm; /* of a DeltaNet */
    fm_experts experts;
    float *output_scale;
} fm_layer;

typedef struct fm_weights {
    int64_t tokens;
    fm_linear embedding, output; /* the latter may be the former */
    fm_norm embedding_norm, output_norm;
    float *positions, *token_types; /* an encoder's; a text has the first type */
    float *rope_factors, *long_rope_factors;
    fm_linear layer_embedding, layer_projection;
    fm_norm layer_input_norm;
    fm_layer *layers;
    fm_tensors tensors;
} fm_weights;

/* Checks that the file has the tensors of this shape, and no others. It reads no matrix. *weights
 * starts as zeros but for its precision, must not move, and needs fm_free_tensors even after a
 * failure. */
fulmen_status fm_find_weights(const fulmen_gguf *file, const fm_shape *shape, fm_weights *weights);

#endif
