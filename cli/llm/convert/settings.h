/* From config.json to an architecture and its keys. */
#ifndef FULMEN_CLI_LLM_CONVERT_SETTINGS_H
#define FULMEN_CLI_LLM_CONVERT_SETTINGS_H

#include "llm/convert/documents.h"
#include "llm/convert/header.h"

enum { MOST_ROTATED_PAIRS = 512, MOST_TOKENS = 1 << 22 };

/* What the conversion of the tensors and the vocabulary has to know. */
typedef struct model_settings {
    bool is_encoder, rotates_pairs;
    int64_t layers, head_size, tokens;
    int factor_count; /* of Llama 3's RoPE, which GGUF holds as a tensor */
    float factors[MOST_ROTATED_PAIRS];
} model_settings;

/* False after reporting what cannot be converted. */
bool put_settings(header *h, json_t *const documents[DOCUMENTS], model_settings *settings);

#endif
