/* The steps that tokenizer.json puts before its model: a normalizer and a pre-tokenizer. GGUF
 * cannot spell them out, so they must be among those that it has a name for. */
#ifndef FULMEN_CLI_LLM_CONVERT_PIPELINE_H
#define FULMEN_CLI_LLM_CONVERT_PIPELINE_H

#include "llm/convert/documents.h"
#include "llm/convert/header.h"

typedef enum spelling { BYTE_LEVEL, SENTENCE_PIECE, WORD_PIECE } spelling;

/* False after reporting what cannot be converted. */
bool put_pipeline(header *h, const json_t *tokenizer, spelling *found);

/* The step of that type, where `stage` is one step or a Sequence with a list named `list`. */
const json_t *find_step(const json_t *stage, const char *list, const char *type);

#endif
