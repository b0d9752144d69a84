/* Turns the bytes that a model writes into the parts of an answer: reasoning, text and tool calls.
 * The result does not depend on how the bytes were cut into tokens. */
#ifndef FM_LLM_CHAT_REPLY_H
#define FM_LLM_CHAT_REPLY_H

#include "llm/chat/tools.h"

enum { FM_MOST_STOPS = 16, FM_LONGEST_STOP = 256 };

typedef enum fm_reply_part {
    FM_BEFORE_ALL, /* reasoning may yet begin */
    FM_IN_THOUGHT,
    FM_BEFORE_TEXT, /* white space is dropped */
    FM_IN_TEXT,
    FM_IN_CALLS, /* which are read at the end */
    FM_STOPPED
} fm_reply_part;

/* Start from zeros, and set the first fields. */
typedef struct fm_reply {
    fm_reply_part part;
    const fm_thought_tags *thought; /* NULL if reasoning is not set apart */
    const fm_call_form *calls;      /* NULL if none are looked for */
    const json_t *tools;
    bool takes_one_call;
    char stops[FM_MOST_STOPS][FM_LONGEST_STOP + 1]; /* those that are not used are empty */

    fm_bytes text, reasoning, tool_calls; /* the results; the caller empties them as it likes */
    fm_bytes held;                        /* characters that might be the start of a tag */
    bool has_reasoned;
    uint8_t character[4]; /* the first bytes of one */
    int character_bytes;
} fm_reply;

fulmen_status fm_add_to_reply(fm_reply *reply, fm_span bytes);

/* Gives out what was held back, but for an incomplete character. */
fulmen_status fm_end_reply(fm_reply *reply);

void fm_free_reply(fm_reply *reply);

#endif
