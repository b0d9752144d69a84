/* Continuing a prompt, token by token. */
#ifndef FULMEN_CLI_LLM_GENERATOR_H
#define FULMEN_CLI_LLM_GENERATOR_H

#include "llm/printer.h"
#include "llm/session.h"
#include "llm/tokens.h"

typedef struct generator {
    session session;
    fulmen_sampler *sampler;
    float *logits;
    int64_t choices;   /* the tokens that have both a logit and a text */
    int64_t recent;    /* the tokens that the repeat penalty applies to, or UNLIMITED */
    token_list banned; /* by the file, or by --ignore-eos */
    token_list held;   /* what the context holds */
} generator;

typedef enum ending {
    FINISHED, /* by the model, or by -n */
    CONTEXT_FULL,
    INTERRUPTED,
    FAILED /* and reported */
} ending;

typedef struct generation {
    ending ending;
    int64_t cached, prefilled, generated, decoded; /* counts of tokens */
    double prefill_seconds, decode_seconds;
} generation;

/* Opens the session too. False after reporting why. Close the generator even then. */
bool generator_open(generator *self, const llm_options *options);
void generator_close(generator *self);

/* `prompt` has at least one token, and fits the context. As much of its start as the context
 * already holds is not computed again. After interrupt_catch(), Ctrl-C ends it. */
generation generate(generator *self, const token_list *prompt, printer *out);

/* On stderr: the speeds, and a warning if the context is full. */
void report_generation(const generator *self, const generation *done);

#endif
