/* The part of Jinja that chat templates use, as transformers sets it up: with trim_blocks,
 * lstrip_blocks, loop controls and values that cannot be changed. docs/chat.md lists it. */
#ifndef FM_LLM_JINJA_JINJA_H
#define FM_LLM_JINJA_JINJA_H

#include "llm/engine.h"

#include <jansson.h>

/* A code point, whose high bits say who wrote it. They stay with it through whatever a template
 * does, so that a marker in a message can be told from the template's own. */
typedef uint32_t jinja_char;
enum { JINJA_CODE = (1 << 21) - 1, JINJA_FROM_MODEL = 1 << 29, JINJA_FROM_USER = 1 << 30 };

typedef struct jinja_template jinja_template;

/* A parsed template never changes, so any number of threads may render it. */
fulmen_status jinja_parse(const char *source, jinja_template **parsed);
void jinja_free(jinja_template *parsed);

typedef struct jinja_client {
    const json_t *variables; /* an object */
    /* The origin of a string: 0, or one of the two bits. `variable` is the one that holds it,
     * `parent` the object in which it has `key`; the last two are NULL for an item of an array. */
    jinja_char (*origin_of)(const char *variable, const json_t *parent, const char *key);
    /* Gets the output, which lasts until it returns. */
    fulmen_status (*take)(void *host, const jinja_char *output, int64_t length);
    void *host;
} jinja_client;

/* A template that raises an exception gives FULMEN_INVALID_ARGUMENT. Any other failure of its own,
 * such as a construct that we lack or a limit, gives FULMEN_UNSUPPORTED. */
fulmen_status jinja_render(const jinja_template *parsed, const jinja_client *client);

#endif
