/* Metadata of an expected type. A key that is absent leaves *value as it is; one of another type,
 * or out of range, is FULMEN_BAD_FILE. */
#ifndef FM_LLM_METADATA_H
#define FM_LLM_METADATA_H

#include "llm/engine.h"

#include <fulmen/gguf.h>

/* Any integer type, or a bool. */
fulmen_status fm_llm_integer(const fulmen_gguf *file, const char *key, int64_t least, int64_t most,
                             int64_t *value);
/* The same for a value of that key, or an item of one. */
fulmen_status fm_llm_integer_of(const fulmen_gguf_value *found, const char *key, int64_t least,
                                int64_t most, int64_t *value);
fulmen_status fm_llm_real(const fulmen_gguf *file, const char *key, double least, double most,
                          double *value);
/* The file owns *value. */
fulmen_status fm_llm_text(const fulmen_gguf *file, const char *key, const char **value);

#endif
