#include "llm/prompt.h"

#include "command.h"
#include "llm/input.h"
#include "report.h"

#include <string.h>
#include <unistd.h>

char *read_prompt(const char *command, const llm_options *options, size_t *bytes, int *status) {
    *status = EXIT_FAILURE;
    if (options->prompt && options->file) {
        *status = report_usage(command, "-p and -f both give the text; use one");
        return NULL;
    }
    if (!options->prompt && !options->file && isatty(STDIN_FILENO)) {
        *status = report_usage(command, "no text given, as an option or on standard input");
        return NULL;
    }
    const char *path = options->file ? options->file : "-";
    int64_t count = options->prompt ? (int64_t)strlen(options->prompt) : 0;
    char *text = options->prompt ? strdup(options->prompt) : read_input(path, &count);
    if (!text && options->prompt) report_error("out of memory");
    *bytes = (size_t)count;
    const char *name = options->prompt          ? "the prompt"
                       : strcmp(path, "-") != 0 ? path
                                                : "standard input";
    if (!text || !clean_text(name, text, bytes)) {
        free(text);
        return NULL;
    }
    if (!options->prompt && *bytes > 0 && text[*bytes - 1] == '\n') text[--*bytes] = '\0';
    return text;
}
