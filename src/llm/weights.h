/* A model's tensors, packed. */
#ifndef FM_LLM_WEIGHTS_H
#define FM_LLM_WEIGHTS_H

#include "llm/shape.h"

#include <fulmen/llm.h>

/* y = x·weights + bias. The bias may be NULL. */
typedef struct fm_linear {
    fulmen_packed *weights;
    float *bias;
} fm_linear;

typedef struct fm_layer {
    float *attention_norm, *query_norm, *key_norm, *hidden_norm;
    fm_linear query, key, value, attention_out, gate, up, down;
} fm_layer;

/* A tensor that the model uses, and where it goes: one of the two places is NULL. */
typedef struct fm_slot {
    const fulmen_gguf_tensor *tensor;
    fulmen_matrix view;
    fulmen_packed **matrix;
    float **vector;
} fm_slot;

typedef struct fm_weights {
    int64_t tokens, parameters, bytes;
    fulmen_packed *embedding; /* a token is a column */
    fm_layer *layers;
    float *output_norm;
    fm_linear output;                   /* its weights are the embedding, if they are tied */
    float *rope_factors;                /* optional; each divides the angle of a pair */
    char slow_types[8 * FM_TYPE_COUNT]; /* as in fulmen_model_info, or empty */

    char *memory;   /* holds all those tensors */
    fm_slot *slots; /* valid only while the file is open */
    int64_t slot_count;
} fm_weights;

/* Checks that the file has the tensors of this shape, and no others. It reads none of them.
 * *weights starts as zeros, must not move, and needs fm_free_weights even after a failure. */
fulmen_status fm_find_weights(const fulmen_gguf *file, const fm_shape *shape, fm_weights *weights);

/* Packs those, and gives their pages of the file back as it goes. */
fulmen_status fm_pack_weights(const fulmen_gguf *file, const fulmen_model_options *options,
                              fm_weights *weights);

void fm_free_weights(fm_weights *weights);

#endif
