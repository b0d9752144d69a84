/* A loaded model with one context. A function that returns false has reported why. */
#ifndef FULMEN_CLI_LLM_SESSION_H
#define FULMEN_CLI_LLM_SESSION_H

#include "llm/options.h"

#include <fulmen/llm.h>

typedef struct session {
    const llm_options *options;
    fulmen_model *model;
    fulmen_model_info info;
    fulmen_tokenizer_info vocabulary;
    fulmen_context *context;
    int64_t length; /* of the context */
} session;

/* Shows its progress on stderr. Close the session even if it fails. Without `for_text`, the model
 * needs no vocabulary. */
bool session_open(session *self, const llm_options *options, bool for_text);
void session_close(session *self);

/* Loads a model as the options say. The caller owns *model. */
bool load_model_file(const llm_options *options, const char *path, fulmen_model **model);

/* Room for `rows` rows of logits, to be freed; NULL after reporting. */
float *session_allocate_logits(const session *self, int64_t rows);

/* On a clock that never goes back. */
double seconds_now(void);

#endif
