#ifndef FM_LLM_MODEL_H
#define FM_LLM_MODEL_H

#include "llm/warnings.h"
#include "llm/weights.h"
#include "os/mapping.h"

#include <fulmen/llm.h>

struct fulmen_model {
    fm_shape shape;
    fm_weights weights;
    char *memory;       /* holds the packed weights, unless they are in this */
    fm_mapping mapping; /* of the pack cache */
    fulmen_tokenizer *tokenizer;
    fulmen_sampler_options sampling;
    int64_t repeat_last_n;
    char slow_types[8 * FM_TYPE_COUNT]; /* as in fulmen_model_info, or empty */
    fm_warnings warnings;
};

/* Packs the matrices, and gives their pages of the file back as it goes; or maps them from the pack
 * cache. */
fulmen_status fm_pack_weights(const fulmen_gguf *file, const fulmen_model_options *options,
                              fulmen_model *model);

#endif
