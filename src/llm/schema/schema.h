/* A JSON schema as a rule. Every text that the rule matches is valid, though not every valid text
 * matches: properties come in their declared order, for one. docs/chat.md lists the keywords. */
#ifndef FM_LLM_SCHEMA_SCHEMA_H
#define FM_LLM_SCHEMA_SCHEMA_H

#include "llm/json.h"
#include "llm/schema/grammar.h"

/* `name` is that of the option, for messages. A keyword that we cannot enforce is
 * FULMEN_UNSUPPORTED. The grammar's own status may fail too. */
fulmen_status fm_compile_schema(fm_grammar *g, const char *name, json_t *schema, fm_rule *rule);

#endif
