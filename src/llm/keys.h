/* Reads the settings under an architecture's name, and remembers which, so that any other can be
 * refused. A key that is absent leaves its value as it is. */
#ifndef FM_LLM_KEYS_H
#define FM_LLM_KEYS_H

#include "llm/metadata.h"

enum { FM_MOST_KEYS = 96 };

typedef struct fm_keys {
    const fulmen_gguf *file;
    const char *prefix;
    char last[96]; /* the whole of the key that was asked for last */
    const char *suffixes[FM_MOST_KEYS];
    int count;
} fm_keys;

/* Returns the whole key. `suffix` must last. */
const char *fm_use_key(fm_keys *keys, const char *suffix);

/* That the last key is missing. */
fulmen_status fm_lacks_key(const fm_keys *keys);

fulmen_status fm_read_whole(fm_keys *keys, const char *suffix, int64_t most, int64_t *value);
/* The same for a number from 1 on. If its default is 0, it must be in the file. */
fulmen_status fm_read_size(fm_keys *keys, const char *suffix, int64_t most, int64_t *value);
fulmen_status fm_read_real(fm_keys *keys, const char *suffix, double least, double most,
                           double *value);

/* A setting that is one count for all layers, or a list with one for each. */
fulmen_status fm_read_for_layer(fm_keys *keys, const char *suffix, int64_t layer, int64_t most,
                                int64_t *value);

/* Refuses a key that was not asked for and may change the result. */
fulmen_status fm_refuse_other_keys(fm_keys *keys);

#endif
