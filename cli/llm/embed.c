/* fulmen embed: a vector for each text. */
#include "command.h"
#include "llm/failure.h"
#include "llm/prompt.h"
#include "llm/session.h"
#include "llm/tokens.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char help[] =
    "Usage: fulmen embed MODEL [-p TEXT | -f FILE] [OPTION...]\n"
    "\n"
    "Prints an embedding of length 1 for each text, as a line of numbers. -p gives one text. In a\n"
    "file, or without either on standard input, each line that is not blank is a text.\n";

enum { TEXTS_AT_ONCE = 256 };

typedef struct embedder {
    session session;
    token_list tokens;
    int64_t *counts, texts; /* of tokens in each text */
} embedder;

static bool add_text(embedder *self, const char *text, size_t bytes, int64_t line) {
    const int64_t before = self->tokens.count;
    if (!tokens_append_text(&self->tokens, self->session.info.tokenizer, text, bytes, 0))
        return false;
    const int64_t count = self->counts[self->texts++] = self->tokens.count - before;
    return count <= self->session.length || FAIL("the text on line %" PRId64 " has %" PRId64
                                                 " tokens, but the model takes at most %" PRId64,
                                                 line, count, self->session.length);
}

/* All texts are checked before any result is printed. */
static bool read_texts(embedder *self, const char *text, size_t bytes, bool is_one) {
    size_t most = 1;
    for (size_t i = 1; !is_one && i < bytes; i++)
        most += text[i - 1] == '\n' && text[i] != '\n';
    self->counts = calloc(most, sizeof *self->counts);
    if (!self->counts) return FAIL("out of memory");
    if (is_one) return add_text(self, text, bytes, 1);
    for (int64_t line = 1; bytes; line++) {
        const char *end = memchr(text, '\n', bytes);
        const size_t length = end ? (size_t)(end - text) : bytes, step = length + !!end;
        if (length && strspn(text, " \t") < length && !add_text(self, text, length, line))
            return false;
        text += step, bytes -= step;
    }
    return self->texts || FAIL("there is no text to embed");
}

/* Nine digits give a float back exactly. */
static bool print_vector(const float *vector, int64_t width, bool is_json) {
    for (int64_t i = 0; i < width; i++)
        if (!isfinite(vector[i])) return FAIL("the model gave an embedding that is not finite");
    for (int64_t i = 0; i < width; i++)
        printf("%s%.9g", !i ? (is_json ? "[" : "") : is_json ? ", " : " ", vector[i]);
    puts(is_json ? "]" : "");
    return true;
}

static bool embed_texts(const embedder *self) {
    const int64_t width = self->session.info.embedding_width;
    float *vectors = malloc(TEXTS_AT_ONCE * (size_t)width * sizeof *vectors);
    bool done = vectors || FAIL("out of memory");
    const fulmen_token *ids = self->tokens.ids;
    for (int64_t first = 0; done && first < self->texts; first += TEXTS_AT_ONCE) {
        const int64_t texts =
            self->texts - first < TEXTS_AT_ONCE ? self->texts - first : TEXTS_AT_ONCE;
        done = succeeded(
            fulmen_context_embed(self->session.context, ids, self->counts + first, texts, vectors));
        for (int64_t i = 0; done && i < texts; ids += self->counts[first + i++])
            done = print_vector(vectors + i * width, width, self->session.options->json);
    }
    free(vectors);
    return done;
}

int embed_main(int argc, char **argv) {
    llm_options options;
    int status = 0;
    if (!parse_llm_options(EMBED, help, argc, argv, &options, &status)) return status;
    size_t bytes = 0;
    char *text = read_prompt("embed", &options, &bytes, &status);
    if (!text) return status;

    embedder self = {0};
    const bool done = session_open(&self.session, &options, true) &&
                      read_texts(&self, text, bytes, options.prompt) && embed_texts(&self);
    free(self.counts);
    free(self.tokens.ids);
    session_close(&self.session);
    free(text);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
