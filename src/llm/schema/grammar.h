/* Regular expressions over bytes, matched by Brzozowski's derivatives: what may follow a byte is
 * itself an expression. Equal expressions are stored once, so a rule's number serves as the state
 * of an automaton that is built as it runs.
 *
 * Every rule but FM_NO_TEXT matches some text. So a text that has not been refused can always be
 * completed, and sampling never reaches a dead end. */
#ifndef FM_LLM_SCHEMA_GRAMMAR_H
#define FM_LLM_SCHEMA_GRAMMAR_H

#include "llm/lists.h"

typedef int32_t fm_rule;
enum { FM_NO_TEXT = 0, FM_EMPTY_TEXT = 1, FM_UNBOUNDED = INT32_MAX };

typedef struct fm_grammar {
    struct fm_expression *expressions;
    int64_t count, room, most;
    fm_rule *table; /* a hash table of 2·room places */
    struct fm_transition *transitions;
    /* A failure sticks here, and makes every later rule FM_NO_TEXT. */
    fulmen_status status;
} fm_grammar;

/* *g starts as zeros, and needs fm_free_grammar even after a failure. */
fulmen_status fm_start_grammar(fm_grammar *g);
void fm_free_grammar(fm_grammar *g);

/* Allows for the further rules that matching makes. */
void fm_finish_grammar(fm_grammar *g);

fm_rule fm_byte_range(fm_grammar *g, int low, int high);
fm_rule fm_literal(fm_grammar *g, const char *text);
fm_rule fm_sequence(fm_grammar *g, const fm_rule *rules, int64_t count);
fm_rule fm_choice(fm_grammar *g, const fm_rule *rules, int64_t count);

#define FM_RULES(...) (const fm_rule[]){__VA_ARGS__}, FM_COUNT(((const fm_rule[]){__VA_ARGS__}))
#define FM_SEQUENCE(g, ...) fm_sequence(g, FM_RULES(__VA_ARGS__))
#define FM_CHOICE(g, ...) fm_choice(g, FM_RULES(__VA_ARGS__))
#define FM_OPTIONAL(g, rule) FM_CHOICE(g, rule, FM_EMPTY_TEXT)

/* The rule must not match the empty text. */
fm_rule fm_repeat(fm_grammar *g, fm_rule rule, int32_t least, int32_t most);

/* Any text up to the end of the first tag, and any text without the tag. The tag is a literal or
 * a choice of them, whose first byte does not come again within them. */
fm_rule fm_text_through(fm_grammar *g, fm_rule tag);
fm_rule fm_text_without(fm_grammar *g, fm_rule tag);

/* What may follow those bytes. */
fm_rule fm_after_byte(fm_grammar *g, fm_rule rule, uint8_t byte);
fm_rule fm_after_text(fm_grammar *g, fm_rule rule, const char *text, int64_t bytes);
bool fm_may_end(const fm_grammar *g, fm_rule rule);

#endif
