/* Bytes and tokens that grow. Each starts as zeros, and ENGINE.free releases its array. */
#ifndef FM_LLM_LISTS_H
#define FM_LLM_LISTS_H

#include "llm/allocate.h"

#include <fulmen/tokenizer.h>

/* Makes room for `count` elements, and keeps the first `kept`. `array` is a pointer's address. */
fulmen_status fm_reserve(void *array, int64_t *room, int64_t count, int64_t kept, size_t size);
#define LLM_RESERVE(array, room, count, kept) fm_reserve(array, room, count, kept, sizeof **(array))

typedef struct fm_bytes {
    char *text; /* followed by a zero byte, after the first append */
    int64_t count, room;
} fm_bytes;

typedef struct fm_tokens {
    fulmen_token *ids;
    int64_t count, room;
} fm_tokens;

fulmen_status fm_add_bytes(fm_bytes *list, const char *text, int64_t count);
fulmen_status fm_add_tokens(fm_tokens *list, const fulmen_token *ids, int64_t count);

/* How many tokens two lists have alike at their starts. */
int64_t fm_common_start(const fm_tokens *a, const fm_tokens *b);

#endif
