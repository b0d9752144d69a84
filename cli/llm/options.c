#include "llm/options.h"

#include "args.h"
#include "command.h"
#include "report.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    ANSWERING = RUN | CHAT,
    GENERATING = ANSWERING | SERVE,
    PREDICTING = GENERATING | PERPLEXITY | BENCH,
    ALL = PREDICTING | EMBED
};

/* The keys of the flags that have no letter. */
enum {
    SYSTEM_PROMPT = UCHAR_MAX + 1,
    HUB_NAME,
    CACHE_TYPE,
    PACK_CACHE,
    CHAT_TEMPLATE,
    TEMP,
    TOP_K,
    TOP_P,
    MIN_P,
    REPEAT_PENALTY,
    REPEAT_LAST_N,
    IGNORE_EOS,
    VERBOSE_PROMPT,
    CHUNKS,
    PRECISION,
    JSON,
    NO_THINK,
    DRAFT,
    NO_SPECULATION,
    HOST,
    PORT,
    API_KEY,
    NO_API_KEY,
    PARALLEL,
    TIMEOUT
};

static const struct flag {
    unsigned commands;
    int key;
    const char *name, *value, *help;
} flags[] = {
    {ALL, 'm', "model", "MODEL", "The GGUF file"},
    {ALL, HUB_NAME, "hf-repo", "NAME", "Or a model for 'fulmen pull': OWNER/NAME[:TYPE]"},
    {RUN, 'p', "prompt", "TEXT", "The text to continue"},
    {CHAT, 'p', "prompt", "TEXT", "Ask this one question; piped input is its document"},
    {EMBED, 'p', "prompt", "TEXT", "The text to embed"},
    {ANSWERING | PERPLEXITY | EMBED, 'f', "file", "FILE",
     "Read the text from FILE; - is standard input"},
    {CHAT, SYSTEM_PROMPT, "system-prompt", "TEXT", "Replace the template's system prompt"},
    {CHAT | SERVE, CHAT_TEMPLATE, "chat-template", "NAME",
     "A name or Jinja, in place of the model's"},
    {CHAT | SERVE, NO_THINK, "no-think", NULL, "Make a reasoning model answer at once"},
    {ANSWERING, 'j', "json-schema", "SCHEMA", "Write only JSON that satisfies this schema"},
    {SERVE, HOST, "host", "HOST", "The address to listen on (default: 127.0.0.1)"},
    {SERVE, PORT, "port", "N", "Its port; 0 is any that is free (default: 8080)"},
    {SERVE, API_KEY, "api-key", "KEY", "Require this key (default: $FULMEN_API_KEY)"},
    {SERVE, NO_API_KEY, "no-api-key", NULL, "Serve beyond loopback without a key"},
    {SERVE, PARALLEL, "parallel", "N", "Requests that run at once (default: 8)"},
    {SERVE, TIMEOUT, "timeout", "N", "Seconds that a client may be idle (default: 60)"},
    {GENERATING, 'n', "n-predict", "N", "The most tokens to generate (default: -1, no limit)"},
    {GENERATING, 'c', "ctx-size", "N", "Tokens of context; 0 is the model's (default: up to 4096)"},
    {PERPLEXITY, 'c', "ctx-size", "N", "Tokens in a chunk (default: 512)"},
    {PERPLEXITY, CHUNKS, "chunks", "N", "The most chunks to score (default: -1, all)"},
    {BENCH, 'p', "n-prompt", "N", "Tokens to prefill; 0 skips it (default: 512)"},
    {BENCH, 'n', "n-gen", "N", "Tokens to decode; 0 skips it (default: 128)"},
    {BENCH, 'd', "n-depth", "N", "Tokens in the context before each test (default: 0)"},
    {BENCH, 'r', "repetitions", "N", "Times to run each test (default: 5)"},
    {GENERATING, TEMP, "temp", "X", "Temperature; 0 takes the likeliest token (default: 0.8)"},
    {GENERATING, TOP_K, "top-k", "N", "Keep the N likeliest tokens; 0 is off (default: 40)"},
    {GENERATING, TOP_P, "top-p", "X", "Keep those that add up to X; 1 is off (default: 0.95)"},
    {GENERATING, MIN_P, "min-p", "X", "Keep those with X of the top probability (default: 0.05)"},
    {GENERATING, REPEAT_PENALTY, "repeat-penalty", "X", "Penalize recent tokens (default: 1, off)"},
    {GENERATING, REPEAT_LAST_N, "repeat-last-n", "N",
     "How many are recent; -1 is all (default: 64)"},
    {ANSWERING, 's', "seed", "N", "The seed of the draws (default: -1, a new one)"},
    {ANSWERING, IGNORE_EOS, "ignore-eos", NULL, "Never draw a token that ends the text"},
    {ANSWERING, VERBOSE_PROMPT, "verbose-prompt", NULL, "Print the prompt's ids on stderr"},
    {GENERATING, DRAFT, "draft", "MODEL", "A small model that guesses ahead, for speed alone"},
    {GENERATING, NO_SPECULATION, "no-speculation", NULL, "Guess no tokens ahead"},
    {ALL, 't', "threads", "N", "Threads to use (default: as in 'fulmen info')"},
    {ALL, PRECISION, "precision", "MODE", "int8 (default), or exact, which rounds no activation"},
    {PREDICTING, CACHE_TYPE, "cache-type", "TYPE",
     "Of the keys and values: f16 (default), f32 or q8_0"},
    {ALL, PACK_CACHE, "pack-cache", NULL,
     "Keep the packed weights in a file that later runs share"},
    {BENCH, JSON, "json", NULL, "Print JSON"},
    {EMBED, JSON, "json", NULL, "Print each embedding as a JSON array"},
    {ALL, 'h', "help", NULL, "Show this help"},
};
enum { FLAG_COUNT = sizeof flags / sizeof *flags };

/* llama.cpp has flags of several letters after one dash, which getopt would read as a letter with a
 * value. We have the first few. Of the rest we say what to do without them. */
static const struct foreign_flag {
    const char *names;
    int key;
    const char *advice;
} foreign_flags[] = {
    {" -sys ", SYSTEM_PROMPT, NULL},
    {" -hf -hfr ", HUB_NAME, NULL},
    {" -md --model-draft ", DRAFT, NULL},
    {" -np ", PARALLEL, NULL},
    {" -ngl --n-gpu-layers --gpu-layers -sm -ts -mg -dev --device -ot -nkvo -cmoe -ncmoe ", 0,
     "models run on the CPU"},
    {" -no-cnv -cnv --no-conversation --conversation -i -if -st --single-turn --jinja ", 0,
     "'fulmen run' continues a text, and 'fulmen chat' converses"},
    {" -ctk -ctv --cache-type-k --cache-type-v ", 0, "--cache-type sets both"},
    {" -fa --flash-attn -b -ub --batch-size --ubatch-size -tb --mlock --no-mmap -cb "
     "--no-warmup ",
     0, "leave it out"},
    {" -hff -hft -mu -mm -sp -sysf -spf -mli -co -cl -dt -fit -fitt -rea -lv -pg -pc -sf ", 0,
     "see the help"},
};

static const struct foreign_flag *find_foreign_flag(const char *word) {
    char spaced[32];
    if (word[0] != '-' || strchr(word, ' ') || strlen(word) + 3 > sizeof spaced) return NULL;
    snprintf(spaced, sizeof spaced, " %.*s ", (int)strcspn(word, "="), word);
    for (size_t i = 0; i < sizeof foreign_flags / sizeof *foreign_flags; i++)
        if (strstr(foreign_flags[i].names, spaced)) return &foreign_flags[i];
    return NULL;
}

typedef struct parser {
    llm_command command;
    const char *name;        /* the command's */
    const struct flag *flag; /* the one whose value is in optarg */
} parser;

void print_llm_help(llm_command command, const char *introduction) {
    printf("%s\nOptions:\n", introduction);
    for (const struct flag *flag = flags; flag < flags + FLAG_COUNT; flag++) {
        if (!(flag->commands & command)) continue;
        char letter[] = {'-', (char)flag->key, ',', ' ', '\0'};
        const char *brief = flag->key == SYSTEM_PROMPT ? "-sys, "
                            : flag->key == HUB_NAME    ? "-hf, "
                                                       : "";
        int width = printf("  %s--%s %s", flag->key <= UCHAR_MAX ? letter : brief, flag->name,
                           flag->value ? flag->value : "");
        printf("%*s%s\n", 30 - width, "", flag->help);
    }
    if (command & GENERATING) puts("\nA model's file may give other defaults for sampling.");
}

static bool parse_whole(const parser *self, int64_t min, int64_t max, int64_t *value) {
    if (min == -1 && strcmp(optarg, "-1") == 0) {
        *value = -1;
        return true;
    }
    if (parse_integer(optarg, min, max, value)) return true;
    report_usage(self->name, "--%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'",
                 self->flag->name, min, max, optarg);
    return false;
}

static bool parse_real(const parser *self, double min, double max, double *value) {
    char *end = NULL;
    *value = strtod(optarg, &end);
    if (end != optarg && !*end && *value >= min && *value <= max) return true;
    report_usage(self->name, "--%s takes a number from %g to %g, not '%s'", self->flag->name, min,
                 max, optarg);
    return false;
}

static bool parse_seed(const parser *self, uint64_t *seed) {
    int64_t value = 0;
    if (!parse_whole(self, -1, INT64_MAX, &value)) return false;
    if (value >= 0) *seed = (uint64_t)value;
    return true;
}

static bool parse_model(const parser *self, const char *path, llm_options *options) {
    if (options->model) {
        report_usage(self->name, "unexpected argument '%s': the model is '%s'", path,
                     options->model);
        return false;
    }
    options->model = path;
    return true;
}

static bool parse_cache_type(const parser *self, fulmen_cache_type *type) {
    static const char *const words[] = {
        [FULMEN_CACHE_F16] = "f16", [FULMEN_CACHE_F32] = "f32", [FULMEN_CACHE_Q8_0] = "q8_0"};
    const int place =
        parse_word(self->name, "--cache-type", optarg, words, sizeof words / sizeof *words);
    if (place >= 0) *type = (fulmen_cache_type)place;
    return place >= 0;
}

static bool parse_template(const parser *self, const char **chosen) {
    static const char *const names[] = {FULMEN_TEMPLATE_NAMES};
    *chosen = optarg;
    if (strstr(optarg, "{{") || strstr(optarg, "{%")) return true;
    const int place =
        parse_word(self->name, "--chat-template", optarg, names, sizeof names / sizeof *names);
    if (place >= 0) *chosen = names[place];
    return place >= 0;
}

static bool parse_value(const parser *self, llm_options *options) {
    fulmen_sampler_options *sampling = &options->sampling;
    switch (self->flag->key) {
    case 'm': return parse_model(self, optarg, options);
    case HUB_NAME: return options->is_on_hub = parse_model(self, optarg, options);
    case CACHE_TYPE: return parse_cache_type(self, &options->cache_type);
    case PACK_CACHE: options->pack_cache = true; return true;
    case 'p':
        if (self->command == BENCH) return parse_whole(self, 0, MAX_LENGTH, &options->prefill);
        options->prompt = optarg;
        return true;
    case 'n':
        if (self->command == BENCH) return parse_whole(self, 0, MAX_LENGTH, &options->decode);
        return parse_whole(self, UNLIMITED, INT32_MAX, &options->predict);
    case 'c': /* a shorter chunk has no token to score */
        return parse_whole(self, self->command == PERPLEXITY ? 3 : 0, MAX_LENGTH, &options->length);
    case 'd': return parse_whole(self, 0, MAX_LENGTH, &options->depth);
    case 'r': return parse_whole(self, 1, MAX_REPETITIONS, &options->repetitions);
    case 's': return parse_seed(self, &sampling->seed);
    case 't': return parse_threads(self->name, optarg, &options->threads);
    case CHUNKS: return parse_whole(self, UNLIMITED, INT32_MAX, &options->chunks);
    case TEMP: return parse_real(self, 0, 1000, &sampling->temperature);
    case TOP_K: return parse_whole(self, 0, INT32_MAX, &sampling->top_k);
    case TOP_P: return parse_real(self, 0, 1, &sampling->top_p);
    case MIN_P: return parse_real(self, 0, 1, &sampling->min_p);
    case REPEAT_PENALTY: return parse_real(self, 0.001, 1000, &sampling->repeat_penalty);
    case REPEAT_LAST_N: return parse_whole(self, UNLIMITED, INT32_MAX, &options->repeat_last_n);
    case 'f': options->file = optarg; return true;
    case SYSTEM_PROMPT: options->system_prompt = optarg; return true;
    case CHAT_TEMPLATE: return parse_template(self, &options->chat_template);
    case IGNORE_EOS: options->ignore_eos = true; return true;
    case VERBOSE_PROMPT: options->verbose_prompt = true; return true;
    case PRECISION: return parse_precision(self->name, optarg, &options->precision);
    case 'j': options->json_schema = optarg; return true;
    case NO_THINK: options->no_think = true; return true;
    case DRAFT: options->draft = optarg; return true;
    case NO_SPECULATION: options->no_speculation = true; return true;
    case HOST: options->host = optarg; return true;
    case PORT: return parse_whole(self, 0, UINT16_MAX, &options->port);
    case API_KEY: options->api_key = optarg; return true;
    case NO_API_KEY: options->no_api_key = true; return true;
    case PARALLEL: return parse_whole(self, 1, 256, &options->slots);
    case TIMEOUT: return parse_whole(self, 1, 86400, &options->timeout);
    case JSON: options->json = true; return true;
    default: return false;
    }
}

static const struct flag *find_flag(llm_command command, int key) {
    for (const struct flag *flag = flags; flag < flags + FLAG_COUNT; flag++)
        if ((flag->commands & command) && flag->key == key) return flag;
    return NULL;
}

/* Whether a word is one of our flags, whose value is then the next word. */
static bool awaits_value(llm_command command, const char *word) {
    for (const struct flag *flag = flags; word[0] == '-' && flag < flags + FLAG_COUNT; flag++) {
        const bool is_it =
            word[1] == '-' ? strcmp(word + 2, flag->name) == 0 : word[1] == flag->key && !word[2];
        if (is_it && (flag->commands & command)) return flag->value;
    }
    return false;
}

/* Spells out those of llama.cpp's flags that we have. False after reporting one that we lack. */
static bool translate_flags(llm_command command, int argc, char **argv) {
    static char spelled[FLAG_COUNT][24];
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0;
         i += 1 + awaits_value(command, argv[i])) {
        const struct foreign_flag *foreign = find_foreign_flag(argv[i]);
        if (!foreign) continue;
        const struct flag *ours = find_flag(command, foreign->key);
        char *name = ours ? spelled[ours - flags] : NULL;
        if (foreign->advice)
            report_usage(argv[0], "'%s' is a flag of llama.cpp's that Fulmen lacks: %s", argv[i],
                         foreign->advice);
        else if (!ours || strchr(argv[i], '='))
            report_usage(argv[0], "unknown option '%s'", argv[i]);
        else if (i + 1 == argc)
            report_usage(argv[0], "option '%s' needs a value", argv[i]);
        else
            snprintf(argv[i] = name, sizeof *spelled, "--%s", ours->name);
        if (argv[i] != name) return false;
    }
    return true;
}

/* The next flag's key; -1 after the last, and '?' after reporting a usage error. */
static int next_key(llm_command command, int argc, char **argv) {
    struct option options[FLAG_COUNT + 1] = {{0}}, *option = options;
    char letters[2 * FLAG_COUNT + 2] = ":", *letter = letters + 1;
    for (const struct flag *flag = flags; flag < flags + FLAG_COUNT; flag++) {
        if (!(flag->commands & command)) continue;
        *option++ = (struct option){flag->name, flag->value ? required_argument : no_argument, NULL,
                                    flag->key};
        if (flag->key > UCHAR_MAX) continue;
        *letter++ = (char)flag->key;
        if (flag->value) *letter++ = ':';
    }
    return next_option(argc, argv, letters, options);
}

static llm_options defaults(llm_command command) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t nanoseconds = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    return (llm_options){.command = command,
                         .length = command == PERPLEXITY ? 512 : DEFAULT_LENGTH,
                         .predict = UNLIMITED,
                         .chunks = UNLIMITED,
                         .repeat_last_n = NOT_GIVEN,
                         .prefill = 512,
                         .decode = 128,
                         .repetitions = 5,
                         .host = "127.0.0.1",
                         .port = 8080,
                         .slots = command == SERVE ? 8 : 1,
                         .timeout = 60,
                         .precision = FULMEN_PRECISION_INT8,
                         .sampling = {.size = sizeof(fulmen_sampler_options),
                                      .repeat_penalty = NOT_GIVEN,
                                      .top_k = NOT_GIVEN,
                                      .top_p = NOT_GIVEN,
                                      .min_p = NOT_GIVEN,
                                      .temperature = NOT_GIVEN,
                                      .seed = nanoseconds ^ (uint64_t)getpid() << 32}};
}

bool parse_llm_options(llm_command command, const char *introduction, int argc, char **argv,
                       llm_options *options, int *status) {
    parser self = {.command = command, .name = argv[0]};
    *options = defaults(command);
    *status = EXIT_USAGE;
    if (!translate_flags(command, argc, argv)) return false;
    for (int key; (key = next_key(command, argc, argv)) != -1;) {
        if (key == 'h') {
            print_llm_help(command, introduction);
            *status = EXIT_SUCCESS;
            return false;
        }
        self.flag = find_flag(command, key);
        if (!self.flag || !parse_value(&self, options)) return false;
    }
    for (int i = optind; i < argc; i++)
        if (!parse_model(&self, argv[i], options)) return false;
    /* The fewest tokens that add up to nothing are one, whereas the sampler reads 0 as off. */
    if (options->sampling.top_p == 0) options->sampling.top_k = 1;
    if (!options->model) report_usage(self.name, "no model given");
    return options->model != NULL;
}
