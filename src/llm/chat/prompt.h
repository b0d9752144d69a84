/* The tokens of a prompt, from a text or from a conversation. */
#ifndef FM_LLM_CHAT_PROMPT_H
#define FM_LLM_CHAT_PROMPT_H

#include "llm/chat/template.h"
#include "llm/json.h"

#include <fulmen/generate.h>

typedef struct fm_prompt {
    fm_tokens tokens;
    bool opens_thought; /* it ends with the tag that starts reasoning */
    int64_t forgotten_messages;
} fm_prompt;

/* Makes the prompt that the options give, for a context of `length` tokens. `tools` has passed
 * fm_check_tools(). *prompt starts as zeros, and its tokens need freeing even after a failure. */
fulmen_status fm_make_prompt(const fm_template *t, const fulmen_request_options *options,
                             json_t *tools, int64_t length, fm_prompt *prompt);

#endif
