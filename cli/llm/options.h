/* The arguments of the commands that run a model. Names and defaults are llama.cpp's. */
#ifndef FULMEN_CLI_LLM_OPTIONS_H
#define FULMEN_CLI_LLM_OPTIONS_H

#include <fulmen/generate.h>

typedef enum llm_command {
    RUN = 1,
    CHAT = 2,
    PERPLEXITY = 4,
    BENCH = 8,
    EMBED = 16,
    SERVE = 32
} llm_command;

enum {
    NOT_GIVEN = -2, /* a setting of the sampler, which is then the model's */
    UNLIMITED = -1,
    DEFAULT_LENGTH = -1, /* the library's */
    TRAINED_LENGTH = 0,
    MAX_LENGTH = 1 << 24,
    MAX_REPETITIONS = 1000
};

typedef struct llm_options {
    llm_command command;
    bool is_on_hub; /* the model is a name for `fulmen pull`, and no path */
    const char *model, *prompt, *file, *chat_template, *draft; /* NULL if not given */
    char *system_prompt, *json_schema;
    int64_t length, predict, chunks, repeat_last_n;
    int64_t prefill, decode, depth, repetitions; /* of the benchmark */
    const char *host, *api_key;                  /* of the server, as are the next three */
    int64_t port, slots, timeout;
    int threads;
    fulmen_sampler_options sampling;
    fulmen_precision precision;
    fulmen_cache_type cache_type;
    bool pack_cache, ignore_eos, verbose_prompt, json, no_think, no_speculation, no_api_key;
} llm_options;

void print_llm_help(llm_command command, const char *introduction);

/* False if the command is over, after a usage error or its help, which `introduction` starts.
 * Then *status is its exit status. */
bool parse_llm_options(llm_command command, const char *introduction, int argc, char **argv,
                       llm_options *options, int *status);

#endif
