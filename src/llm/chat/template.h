/* A chat template for one vocabulary, and the tags that its model writes in an answer. */
#ifndef FM_LLM_CHAT_TEMPLATE_H
#define FM_LLM_CHAT_TEMPLATE_H

#include "llm/jinja/jinja.h"
#include "llm/tokenizer/vocabulary.h"

typedef struct fm_thought_tags {
    const char *opener, *closer;
} fm_thought_tags;

/* How a model calls tools. A call is a JSON object with the tool's name and its arguments. */
typedef struct fm_call_form {
    const char *openers[2]; /* the second may be NULL */
    const char *closer;     /* NULL if there is none, and so only one opener in an answer */
    const char *arguments_key;
    bool is_list; /* the calls are the items of an array */
    bool is_bare; /* an answer that starts with a brace is a call too */
} fm_call_form;

typedef struct fm_template {
    const fulmen_tokenizer *tokenizer;
    jinja_template *parsed; /* NULL after a failure, which these two keep */
    fulmen_status status;
    char failure[400];
    fm_warnings warnings;
    bool *is_spelled;  /* by token: it is a marker that the template's source has */
    bool takes_effort; /* it reads the variable reasoning_effort */
    fm_thought_tags thought;
    const fm_call_form *calls; /* NULL if the template has none that we can read */
} fm_template;

/* `given` is as in fulmen_scheduler_options. *t starts as zeros, and always needs freeing. */
void fm_start_template(fm_template *t, const fulmen_tokenizer *tokenizer, const char *given);
void fm_free_template(fm_template *t);

/* Whether a text is one of the tags of reasoning or, `with_calls`, of tool calls. */
bool fm_is_tag(const fm_template *t, const char *text, bool with_calls);

#endif
