/* From a model's name on the hub to a GGUF file in the cache. */
#ifndef FULMEN_CLI_LLM_HUB_PULL_H
#define FULMEN_CLI_LLM_HUB_PULL_H

/* `name` is OWNER/NAME[:TYPE]. A model that is in the cache needs no network. Returns its path,
 * which the caller frees, or NULL after reporting an error. */
char *pull_model(const char *name);

#endif
