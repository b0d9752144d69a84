/* fulmen tokenize */
#include "args.h"
#include "command.h"
#include "llm/failure.h"
#include "llm/input.h"
#include "llm/tokens.h"
#include "report.h"

#include <string.h>

static const char help[] =
    "Usage: fulmen tokenize MODEL [-f FILE | -p TEXT] [--no-bos] [--special]\n"
    "\n"
    "Prints the ids of a text's tokens on one line. MODEL is a GGUF file, and needs\n"
    "only a vocabulary. Without -f or -p, the text comes from standard input.\n"
    "\n"
    "Options:\n"
    "  -m, --model MODEL  The GGUF file\n"
    "  -f, --file FILE    Read the text from FILE, byte for byte; - is standard input\n"
    "  -p, --prompt TEXT  Take TEXT as it is\n"
    "  --no-bos           Add no token at the start or the end\n"
    "  --special          Turn markers such as <s> into their control tokens\n"
    "  -h, --help         Show this help";

static int print_tokens(const fulmen_tokenizer *tokenizer, const char *text, int64_t bytes,
                        unsigned flags) {
    token_list tokens = {0};
    const bool done = tokens_append_text(&tokens, tokenizer, text, (size_t)bytes, flags);
    for (int64_t i = 0; i < tokens.count; i++)
        printf(i ? " %d" : "%d", tokens.ids[i]);
    if (done) putchar('\n');
    free(tokens.ids);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int print_file(const fulmen_tokenizer *tokenizer, const char *path, unsigned flags) {
    int64_t bytes = 0;
    char *text = read_input(path, &bytes);
    const int status = text ? print_tokens(tokenizer, text, bytes, flags) : EXIT_FAILURE;
    free(text);
    return status;
}

/* NULL after reporting an error. */
static fulmen_tokenizer *load_tokenizer(const char *path) {
    fulmen_gguf *file = NULL;
    fulmen_tokenizer *tokenizer = NULL;
    if (fulmen_gguf_open(path, &file) != FULMEN_OK) {
        report_error("%s", fulmen_last_error());
    } else if (fulmen_tokenizer_create(file, &tokenizer) != FULMEN_OK) {
        report_error("%s: %s", path, fulmen_last_error());
    }
    fulmen_gguf_close(file);
    return tokenizer;
}

int tokenize_main(int argc, char **argv) {
    static const struct option options[] = {
        {"file", required_argument, NULL, 'f'},
        {"prompt", required_argument, NULL, 'p'},
        {"no-bos", no_argument, NULL, 'b'},
        {"special", no_argument, NULL, 's'},
        {"model", required_argument, NULL, 'm'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    const char *path = "-", *prompt = NULL, *model = NULL;
    unsigned flags = 0;
    int texts = 0, models = 0;
    for (int option; (option = next_option(argc, argv, ":f:m:p:h", options)) != -1;) {
        texts += option == 'f' || option == 'p';
        switch (option) {
        case 'f': path = optarg; break;
        case 'm': model = optarg, models++; break;
        case 'p': prompt = optarg; break;
        case 'b': flags |= FULMEN_TOKENIZE_NO_BOS; break;
        case 's': flags |= FULMEN_TOKENIZE_SPECIAL; break;
        case 'h': puts(help); return EXIT_SUCCESS;
        default: return EXIT_USAGE;
        }
    }
    models += argc - optind;
    if (models != 1) return report_usage(argv[0], "expected one model, not %d", models);
    if (texts > 1) return report_usage(argv[0], "expected one text, from -f or -p, not %d", texts);

    fulmen_tokenizer *tokenizer = load_tokenizer(model ? model : argv[optind]);
    if (!tokenizer) return EXIT_FAILURE;
    fulmen_tokenizer_info info = {.size = sizeof info};
    if (fulmen_get_tokenizer(tokenizer, &info) == FULMEN_OK) report_warnings(info.warnings);
    const int status = prompt ? print_tokens(tokenizer, prompt, (int64_t)strlen(prompt), flags)
                              : print_file(tokenizer, path, flags);
    fulmen_tokenizer_free(tokenizer);
    return status;
}
