/* The rules for JSON's strings, numbers and white space. */
#ifndef FM_LLM_SCHEMA_SCALARS_H
#define FM_LLM_SCHEMA_SCALARS_H

#include "llm/schema/grammar.h"

/* Nothing, a space, or a new line with an indent. Allowing more lets a model write blanks forever.
 */
fm_rule fm_json_space(fm_grammar *g);

/* One character of a string, as it is or escaped. */
fm_rule fm_json_character(fm_grammar *g);

fm_rule fm_json_number(fm_grammar *g);

/* The numbers from low to high, which count in units of the last of so many decimals. */
#define FM_LARGEST_UNITS INT64_C(999999999999999999)
fm_rule fm_json_range(fm_grammar *g, int64_t low, int64_t high, int decimals);

#endif
