/* The tools of a request: checking them, making the model call them, and reading its calls. */
#ifndef FM_LLM_CHAT_TOOLS_H
#define FM_LLM_CHAT_TOOLS_H

#include "llm/chat/template.h"
#include "llm/schema/schema.h"

#include <fulmen/generate.h>

/* `tools` is an array, or NULL. */
fulmen_status fm_check_tools(const fm_template *t, const fulmen_request_options *options,
                             const json_t *tools);

/* *rule is what an answer without calls must match, or FM_NO_TEXT if it is free. It becomes what
 * the whole answer must match, and stays FM_NO_TEXT if the calls need no constraint either. */
fulmen_status fm_constrain_calls(fm_grammar *g, const fm_call_form *form,
                                 const fulmen_request_options *options, json_t *tools,
                                 fm_rule *rule);

/* Appends to `calls` those that a text starts with, as fulmen_piece has them, and sets *used to the
 * bytes that they take. */
fulmen_status fm_read_calls(const fm_call_form *form, const json_t *tools, fm_span text,
                            json_t *calls, int64_t *used);

#endif
