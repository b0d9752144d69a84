/* A session with its scheduler, and what the flags ask of every request. */
#ifndef FULMEN_CLI_LLM_GENERATOR_H
#define FULMEN_CLI_LLM_GENERATOR_H

#include "llm/session.h"

typedef struct generator {
    session session;
    fulmen_model *draft;
    fulmen_scheduler *scheduler; /* NULL for a model that embeds texts, which has a context */
    fulmen_sampler_options sampling;
    fulmen_request_options defaults; /* all but the prompt and the callback */
} generator;

/* Opens the session too. False after reporting why. Close the generator even then. */
bool generator_open(generator *self, const llm_options *options);
void generator_close(generator *self);

/* Tries the chat template on a short conversation, and reports its warnings. Returns NULL, or why
 * it fails, which lasts until the library's next failure. */
const char *try_chat_template(const generator *self);

#endif
