/* What sets each architecture apart. All else follows from a file's settings and tensors. */
#ifndef FM_LLM_ARCHITECTURE_H
#define FM_LLM_ARCHITECTURE_H

#include "llm/engine.h"

#include <fulmen/gguf.h>

/* How a layer mixes the tokens. */
typedef enum fm_mixer { FM_ATTENTION, FM_SHORT_CONVOLUTION, FM_DELTA_NET } fm_mixer;

enum {
    FM_ROTATES_HALVES =
        1 << 0,               /* RoPE pairs element i with i + d/2, and otherwise 2i with 2i + 1 */
    FM_NORMS_HEADS = 1 << 1,  /* each query and key passes through an RMSNorm */
    FM_NORMS_VALUES = 1 << 2, /* each value too, and scores are not divided by √d */
    FM_NORMS_BRANCHES = 1 << 3,      /* so does what a block adds to the stream; and see the next */
    FM_SCALES_EMBEDDING = 1 << 4,    /* by the root of the width */
    FM_HAS_MULTIPLIERS = 1 << 5,     /* of the embedding, the scores, the branches and the logits */
    FM_GATES_ATTENTION = 1 << 6,     /* each query comes with a gate for its head's result */
    FM_HAS_SINKS = 1 << 7,           /* each head has a score that stands for no token */
    FM_SHARES_AN_EXPERT = 1 << 8,    /* every token takes it, through a gate of its own */
    FM_KEEPS_EXPERT_SHARES = 1 << 9, /* the chosen experts' weights need not add up to 1 */
    FM_RENAMES_SECOND_NORM = 1 << 10, /* the feed-forward's is called post_attention_norm */
    FM_HAS_LAYER_INPUTS = 1 << 11,    /* Gemma 4's embeddings by layer, shared keys and experts */
    FM_ENCODES = 1 << 12 /* as BERT: positions are learned, tokens see all others, and a LayerNorm
                            follows each block */
};

typedef struct fm_architecture {
    const char *name;
    unsigned traits;
    fm_gate gate;            /* of the feed-forward */
    fm_mixer other_mixer;    /* of the layers without attention */
    int window_period;       /* the last of each so many layers has no window; 0 if all may */
    int default_window;      /* if the file names none */
    double window_rope_base; /* if not 0, layers with a window have an unscaled RoPE of their own */
    int unrotated_period;    /* the last of each so many layers has no RoPE */
    int layers_of_27b;       /* that size divides its scores by the root of width over heads */
    const char *output_norm; /* if it has another name than that */
} fm_architecture;

fulmen_status fm_find_architecture(const fulmen_gguf *file, const fm_architecture **found);

#endif
