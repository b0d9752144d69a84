/* Checks messages in OpenAI's form, and changes them to the one that templates expect. */
#ifndef FM_LLM_CHAT_MESSAGES_H
#define FM_LLM_CHAT_MESSAGES_H

#include "llm/json.h"

/* Content becomes one string, the arguments of a call an object, and "developer" "system". Fields
 * that are null are dropped. */
fulmen_status fm_adapt_messages(json_t *messages);

/* Whether a message has that role; or with NULL, any that we know. */
bool fm_has_role(const json_t *message, const char *role);

#endif
