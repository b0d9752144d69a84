/* fulmen chat. Each turn sends the whole conversation anew, and the scheduler computes only what
 * differs from the last. So the model always sees just what its template would give. */
#include "command.h"
#include "llm/answer.h"
#include "llm/chat/editor.h"
#include "llm/failure.h"
#include "llm/input.h"
#include "llm/interrupt.h"
#include "llm/prompt.h"
#include "llm/text.h"

#include <inttypes.h>
#include <jansson.h>
#include <unistd.h>

#define TEMPLATE_NAMES "chatml, llama2, llama3, mistral-v1, mistral-v3 or zephyr"
#define BLANKS " \t\r\n\v\f"

static const char help[] =
    "Usage: fulmen chat MODEL [-p TEXT | -f FILE] [OPTION...]\n"
    "\n"
    "Talks with the language model in a GGUF file. Each line is a message, unless it ends with a\n"
    "backslash or is part of a paste. Ctrl-C stops an answer, /clear forgets the conversation, "
    "and\n"
    "/exit or Ctrl-D ends it. With -p or -f it answers one question, and exits.\n"
    "\n"
    "A template's NAME is " TEMPLATE_NAMES ".\n";

typedef struct chat {
    generator writer;
    editor editor;
    json_t *messages; /* the system prompt if there is one, then questions and answers by turns */
    size_t first_question;
    bool failed_one;
} chat;

static bool add_message(chat *self, const char *role, const char *text) {
    return !json_array_append_new(self->messages,
                                  json_pack("{ssss}", "role", role, "content", text)) ||
           FAIL("out of memory");
}

static void withdraw_question(chat *self) {
    json_array_remove(self->messages, json_array_size(self->messages) - 1);
}

static void forget(chat *self, size_t messages) {
    while (messages-- > 0)
        json_array_remove(self->messages, self->first_question);
}

/* From a pipe, Ctrl-C ends the command, as it would any filter. */
static bool write_answer(chat *self, answer *reply) {
    if (self->editor.terminal) interrupt_catch(reply->request);
    const bool written = answer_write(reply) && answer_end_line(reply);
    if (written && !answer_report(reply)) self->failed_one = true;
    if (self->editor.terminal) interrupt_release();
    return written;
}

static bool record_answer(chat *self, answer *reply) {
    char *text = NULL;
    size_t bytes = 0;
    reply->copy = open_memstream(&text, &bytes);
    if (!reply->copy) return FAIL("out of memory");
    bool ok = write_answer(self, reply);
    if (fclose(reply->copy) != 0) ok = FAIL("out of memory");
    if (ok && reply->ending == FULMEN_ABORTED && !reply->info.answer_tokens) {
        report_warning("stopped before the answer began, so the message is withdrawn");
        withdraw_question(self);
    } else if (ok) {
        while (bytes && strchr(BLANKS, text[bytes - 1]))
            text[--bytes] = '\0';
        ok = add_message(self, "assistant", text);
    }
    free(text);
    return ok;
}

static bool take_turn(chat *self, const char *question) {
    if (!add_message(self, "user", question)) return false;
    char *messages = json_dumps(self->messages, JSON_COMPACT);
    if (!messages) return FAIL("out of memory");
    fulmen_request_options options = self->writer.defaults;
    options.messages = messages, options.flags |= FULMEN_FORGETS_TURNS;
    answer reply;
    const fulmen_status status = answer_open(&reply, &self->writer, &options);
    free(messages);
    if (status == FULMEN_TOO_LONG) {
        report_error("the message is left out: %s; -c sets a longer one", fulmen_last_error());
        withdraw_question(self);
        self->failed_one = true;
        return true;
    }
    if (!succeeded(status)) return false;
    const size_t forgotten = (size_t)reply.info.forgotten_messages;
    if (forgotten)
        report_warning("the context of %" PRId64 " tokens is full, so the model forgets the %zu "
                       "oldest of %zu turns; -c sets a longer one",
                       self->writer.session.length, forgotten / 2,
                       (json_array_size(self->messages) - self->first_question) / 2);
    forget(self, forgotten);
    const bool ok = record_answer(self, &reply);
    answer_close(&reply);
    return ok;
}

static bool is_command(const char *text, const char *command) {
    const size_t length = strlen(command);
    return strncmp(text, command, length) == 0 && !text[length + strspn(text + length, BLANKS)];
}

static bool converse(chat *self) {
    if (!editor_open(&self->editor)) return false;
    if (self->editor.terminal)
        fputs("Ctrl-C stops an answer, /clear starts afresh, and /exit or Ctrl-D ends the chat.\n",
              stderr);
    reading got = READ_END;
    while ((got = editor_read(&self->editor)) == READ_MESSAGE &&
           !is_command(self->editor.text, "/exit"))
        if (is_command(self->editor.text, "/clear"))
            forget(self, json_array_size(self->messages) - self->first_question);
        else if (!take_turn(self, self->editor.text))
            return false;
    /* A person has seen the error, and has gone on. A script must learn of it. */
    return got != READ_ERROR && (self->editor.terminal || !self->failed_one);
}

static bool start(chat *self, const llm_options *options) {
    if (!generator_open(&self->writer, options)) return false;
    const char *failure = try_chat_template(&self->writer);
    if (failure) return FAIL("%s; name one with --chat-template (" TEMPLATE_NAMES ")", failure);
    self->messages = json_array();
    self->first_question = options->system_prompt && *options->system_prompt;
    return !self->first_question || add_message(self, "system", options->system_prompt);
}

/* The question of -p or -f, after the document on standard input if there is one. */
static char *read_question(const llm_options *options, int *status) {
    size_t bytes = 0;
    char *question = read_prompt("chat", options, &bytes, status);
    if (!question || isatty(STDIN_FILENO) || (options->file && strcmp(options->file, "-") == 0))
        return question;
    char *document = read_prompt("chat", &(llm_options){0}, &bytes, status);
    const bool is_blank = document && !document[strspn(document, BLANKS)];
    char *both =
        document ? format_text("%s%s%s", is_blank ? "" : document, is_blank ? "" : "\n\n", question)
                 : NULL;
    free(document);
    free(question);
    return both;
}

int chat_main(int argc, char **argv) {
    llm_options options;
    int status = 0;
    if (!parse_llm_options(CHAT, help, argc, argv, &options, &status)) return status;
    size_t bytes = options.system_prompt ? strlen(options.system_prompt) : 0;
    if (bytes && !clean_text("the system prompt", options.system_prompt, &bytes))
        return EXIT_FAILURE;
    const bool asks_once = options.prompt || options.file;
    char *question = asks_once ? read_question(&options, &status) : NULL;
    if (asks_once && !question) return status;
    chat self = {0};
    const bool done =
        start(&self, &options) &&
        (asks_once ? take_turn(&self, question) && !self.failed_one : converse(&self));
    editor_close(&self.editor);
    json_decref(self.messages);
    generator_close(&self.writer);
    free(question);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
