/* The text that `run`, `perplexity` and `embed` start from. */
#ifndef FULMEN_CLI_LLM_PROMPT_H
#define FULMEN_CLI_LLM_PROMPT_H

#include "llm/options.h"

/* That of -p, else of -f, else standard input, as clean_text() leaves it. The last two lose one
 * final newline, as in llama.cpp. The caller frees it. NULL after reporting an error, whose exit
 * status is *status. */
char *read_prompt(const char *command, const llm_options *options, size_t *bytes, int *status);

#endif
