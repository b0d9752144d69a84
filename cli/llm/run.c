/* fulmen run: continues a text. Ctrl-C and a closed pipe end it as they end any filter, and lose
 * nothing, since each token is flushed. */
#include "command.h"
#include "llm/answer.h"
#include "llm/failure.h"
#include "llm/prompt.h"

#include <inttypes.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const char help[] =
    "Usage: fulmen run MODEL [-p TEXT | -f FILE] [OPTION...]\n"
    "\n"
    "Continues a text with the language model in a GGUF file, and prints only the continuation.\n"
    "Without -p or -f, the text comes from standard input. It gets no chat template: to ask an\n"
    "instruction-tuned model a question, use 'fulmen chat'.\n";

static void report_refusal(const session *run, fulmen_status status) {
    const int64_t trained = run->info.trained_length;
    if (status != FULMEN_TOO_LONG)
        report_error("%s", fulmen_last_error());
    else if (run->length < trained)
        report_error("%s; raise it with -c, up to the model's %" PRId64, fulmen_last_error(),
                     trained);
    else
        report_error("%s; -c raises it, though the model was trained for only %" PRId64,
                     fulmen_last_error(), trained);
}

/* It looks without waiting, since the writer of a pipe may never send anything. */
static void warn_of_unread_input(const llm_options *options) {
    int waiting = 0;
    if (options->prompt && !isatty(STDIN_FILENO) && ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 &&
        waiting > 0)
        report_warning("standard input was not read, since -p gives the text; 'fulmen chat -p' "
                       "reads it as a document");
}

static bool continue_text(const generator *writer, const char *text) {
    fulmen_request_options options = writer->defaults;
    options.text = text;
    answer done;
    const fulmen_status status = answer_open(&done, writer, &options);
    if (status != FULMEN_OK) {
        report_refusal(&writer->session, status);
        return false;
    }
    bool ok = answer_write(&done);
    /* The newline is no part of the text, but the report should start a line. */
    if (done.line_is_open && isatty(STDOUT_FILENO)) {
        putchar('\n');
    } else if (done.line_is_open && ok) {
        fputc('\n', stderr);
    }
    ok = ok && answer_report(&done);
    answer_close(&done);
    warn_of_unread_input(writer->session.options);
    return ok;
}

int run_main(int argc, char **argv) {
    llm_options options;
    int status = 0;
    if (!parse_llm_options(RUN, help, argc, argv, &options, &status)) return status;
    size_t bytes = 0;
    char *text = read_prompt("run", &options, &bytes, &status);
    if (!text) return status;

    generator writer;
    const bool done = generator_open(&writer, &options) && continue_text(&writer, text);
    generator_close(&writer);
    free(text);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
