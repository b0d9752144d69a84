/* The parameters of a request's body. Each is honoured, or else refused by name. */
#ifndef FULMEN_CLI_LLM_SERVE_PARAMETERS_H
#define FULMEN_CLI_LLM_SERVE_PARAMETERS_H

#include "llm/serve/server.h"

enum { MOST_STOPS = 16 };

/* The library's options, with all that they point to. Some of that is in the body. */
typedef struct parameters {
    job *job;
    fulmen_request_options options;
    fulmen_sampler_options sampling;
    const char *stops[MOST_STOPS];
    char *messages, *tools, *schema, *variables;
    fulmen_scored_token *biases;
    token_list prompt;
    json_t *input; /* of embeddings */
} parameters;

/* Also sets the job's own. False after filling *no. Free them even then. */
bool read_parameters(parameters *self, job *owner, json_t *body, refusal *no);
void free_parameters(parameters *self);

/* Fills *no from the library's message, in the names of the API. */
void refuse_as_library(refusal *no, endpoint kind, fulmen_status status);

#endif
