/* From tokenizer.json to GGUF's tokenizer keys. */
#ifndef FULMEN_CLI_LLM_CONVERT_VOCABULARY_H
#define FULMEN_CLI_LLM_CONVERT_VOCABULARY_H

#include "llm/convert/documents.h"
#include "llm/convert/header.h"

/* `count` is that of the embedding's rows. False after reporting what cannot be converted. */
bool put_vocabulary(header *h, json_t *const documents[DOCUMENTS], int64_t count);

#endif
