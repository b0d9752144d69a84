/* fulmen run: continues a text. Ctrl-C and a closed pipe end it as they end any filter, and lose
 * nothing, since each token is flushed. */
#include "command.h"
#include "llm/failure.h"
#include "llm/generator.h"
#include "llm/prompt.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
    "Usage: fulmen run MODEL [-p TEXT | -f FILE] [OPTION...]\n"
    "\n"
    "Continues a text with the language model in a GGUF file, and prints only the continuation.\n"
    "Without -p or -f, the text comes from standard input. It gets no chat template: to ask an\n"
    "instruction-tuned model a question, use 'fulmen chat'.\n";

static bool check_fit(const session *run, int64_t count) {
    if (count <= run->length) return true;
    if (count <= run->info.trained_length)
        return FAIL("the prompt has %" PRId64 " tokens, but the context holds %" PRId64
                    "; raise it with -c, up to the model's %" PRId64,
                    count, run->length, run->info.trained_length);
    return FAIL("the prompt has %" PRId64 " tokens, but the context holds %" PRId64
                "; -c raises it, though the model was trained for only %" PRId64,
                count, run->length, run->info.trained_length);
}

static bool tokenize_prompt(const session *run, const char *text, size_t bytes,
                            token_list *prompt) {
    /* A text that is to be continued gets no EOS, and no second BOS if it was pasted with one. */
    const fulmen_token bos = run->vocabulary.bos;
    const unsigned flags = FULMEN_TOKENIZE_SPECIAL | FULMEN_TOKENIZE_NO_BOS;
    if ((run->vocabulary.adds_bos && !tokens_append(prompt, &bos, 1)) ||
        !tokens_append_text(prompt, run->info.tokenizer, text, bytes, flags))
        return false;
    if (run->vocabulary.adds_bos && prompt->count > 1 && prompt->ids[1] == bos)
        memmove(prompt->ids, prompt->ids + 1, (size_t)--prompt->count * sizeof bos);
    if (prompt->count > 0) return check_fit(run, prompt->count);
    if (run->vocabulary.bos >= 0) return tokens_append(prompt, &run->vocabulary.bos, 1);
    return FAIL("the prompt is empty, and the model has no BOS token to start from");
}

static bool continue_text(generator *writer, const token_list *prompt) {
    printer out = {0};
    generation done = generate(writer, prompt, &out);
    /* The newline is no part of the text, but the report should start a line. */
    if (out.line_is_open && isatty(STDOUT_FILENO)) {
        putchar('\n');
    } else if (out.line_is_open && done.ending != FAILED) {
        fputc('\n', stderr);
    }
    report_generation(writer, &done);
    return done.ending != FAILED;
}

int run_main(int argc, char **argv) {
    llm_options options;
    int status = 0;
    if (!parse_llm_options(RUN, help, argc, argv, &options, &status)) return status;
    size_t bytes = 0;
    char *text = read_prompt("run", &options, &bytes, &status);
    if (!text) return status;

    generator writer;
    token_list prompt = {0};
    bool done = generator_open(&writer, &options) &&
                tokenize_prompt(&writer.session, text, bytes, &prompt) &&
                continue_text(&writer, &prompt);
    free(prompt.ids);
    generator_close(&writer);
    free(text);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
