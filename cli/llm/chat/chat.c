/* fulmen chat. Each turn renders the whole conversation anew, and the generator computes only what
 * differs from the last. So the model always sees just what its template would give. */
#include "command.h"
#include "llm/chat/editor.h"
#include "llm/chat/recognize.h"
#include "llm/chat/transcript.h"
#include "llm/failure.h"
#include "llm/generator.h"
#include "llm/input.h"
#include "llm/interrupt.h"

#include <inttypes.h>

static const char help[] =
    "Usage: fulmen chat MODEL [OPTION...]\n"
    "\n"
    "Talks with the language model in a GGUF file. Each line is a message, unless it ends with a\n"
    "backslash. Ctrl-C stops an answer, and Ctrl-D ends the chat.\n"
    "\n"
    "A template's NAME is " CHAT_FORMAT_NAMES ".\n";

typedef struct chat {
    generator writer;
    chat_template layout;
    transcript transcript;
    editor editor;
    token_list prompt;
    bool refused_one;
} chat;

/* Renders the prompt. If that leaves an answer less than an eighth of the context, the oldest turns
 * are left out until it has a quarter: the rest must be computed again, so it should be rare. Sets
 * *first to the first message that stays. */
static bool render_to_fit(chat *self, size_t *first) {
    int64_t length = self->writer.session.length, limit = length - 1 - length / 8;
    for (*first = 0;; *first += 2) {
        if (!transcript_render(&self->transcript, *first, &self->prompt)) return false;
        if (self->prompt.count <= limit || *first + 1 == self->transcript.count) return true;
        limit = length - 1 - length / 4;
    }
}

static void withdraw_question(chat *self) {
    transcript_remove(&self->transcript, self->transcript.count - 1, 1);
}

static bool write_answer(chat *self, printer *out, generation *done) {
    interrupt_catch(self->writer.session.context);
    *done = generate(&self->writer, &self->prompt, out);
    bool written = done->ending != FAILED && printer_end_line(out);
    report_generation(&self->writer, done);
    interrupt_release();
    return written;
}

static bool answer(chat *self) {
    message text = {0};
    printer out = {.copy = open_memstream(&text.text, &text.bytes), .skips_space = true};
    if (!out.copy) return FAIL("out of memory");
    generation done;
    bool ok = write_answer(self, &out, &done);
    if (fclose(out.copy) != 0) ok = FAIL("out of memory");
    if (ok && done.ending == INTERRUPTED && done.generated == 0) {
        report_warning("stopped before the answer began, so the message is withdrawn");
        withdraw_question(self);
    } else if (ok) {
        ok = transcript_add(&self->transcript, text.text, text.bytes);
    }
    free(text.text);
    return ok;
}

static bool take_turn(chat *self) {
    size_t first = 0;
    if (!transcript_add(&self->transcript, self->editor.text, self->editor.bytes) ||
        !render_to_fit(self, &first))
        return false;
    int64_t length = self->writer.session.length;
    if (self->prompt.count > length) {
        report_error("the message is left out: it needs %" PRId64
                     " tokens, but the context holds %" PRId64 "; -c sets a longer one",
                     self->prompt.count, length);
        withdraw_question(self);
        self->refused_one = true;
        return true;
    }
    if (first > 0) {
        report_warning("the context of %" PRId64 " tokens is full, so the model forgets the %zu "
                       "oldest of %zu turns; -c sets a longer one",
                       length, first / 2, self->transcript.count / 2);
        transcript_remove(&self->transcript, 0, first);
    }
    return answer(self);
}

static bool converse(chat *self) {
    if (self->editor.terminal) fputs("Ctrl-C stops an answer, and Ctrl-D ends the chat.\n", stderr);
    reading got = READ_END;
    while ((got = editor_read(&self->editor)) == READ_MESSAGE)
        if (!take_turn(self)) return false;
    /* A person has seen the refusal, and has gone on. A script must learn of it. */
    return got == READ_END && (self->editor.terminal || !self->refused_one);
}

int chat_main(int argc, char **argv) {
    llm_options options;
    int status = 0;
    if (!parse_llm_options(CHAT, help, argc, argv, &options, &status)) return status;
    size_t bytes = options.system_prompt ? strlen(options.system_prompt) : 0;
    if (bytes && !clean_text("the system prompt", options.system_prompt, &bytes))
        return EXIT_FAILURE;
    chat self = {0};
    if (options.chat_template) {
        const chat_format *named = parse_chat_format(options.chat_template);
        if (!named) return EXIT_USAGE;
        self.layout.format = *named;
    }
    const session *run = &self.writer.session;
    bool done = generator_open(&self.writer, &options) &&
                (options.chat_template ||
                 recognize_template(run->vocabulary.chat_template, &self.layout)) &&
                transcript_open(&self.transcript, run, &self.layout) && editor_open(&self.editor) &&
                converse(&self);
    editor_close(&self.editor);
    transcript_close(&self.transcript);
    free(self.prompt.ids);
    free(self.layout.default_system);
    generator_close(&self.writer);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
