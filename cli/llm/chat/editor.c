#include "llm/chat/editor.h"

#include "llm/failure.h"
#include "llm/input.h"
#include "llm/interrupt.h"

#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { HISTORY_LINES = 1000, PASTE_MILLISECONDS = 15 };

/* Ctrl-^, which we bind to what Enter usually does. */
#define ACCEPT_KEY "\x1e"

static char *prompt(EditLine *terminal) {
    static char first[] = "> ", further[] = "  ";
    editor *self = NULL;
    el_get(terminal, EL_CLIENTDATA, &self);
    return self->bytes == 0 ? first : further;
}

/* Nobody types so fast, so a newline that more input follows at once is within a pasted block. */
static unsigned char on_enter(EditLine *terminal, int key) {
    (void)key;
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    if (poll(&input, 1, PASTE_MILLISECONDS) == 1 && input.revents == POLLIN)
        return el_insertstr(terminal, "\n") == 0 ? CC_REFRESH : CC_ERROR;
    el_push(terminal, ACCEPT_KEY);
    return CC_NORM;
}

/* Models read UTF-8, and in the C locale libedit would drop all but ASCII. */
static void use_utf8(void) {
    if (!setlocale(LC_CTYPE, "") || strcmp(nl_langinfo(CODESET), "UTF-8") != 0)
        setlocale(LC_CTYPE, "C.UTF-8");
}

bool editor_open(editor *self) {
    *self = (editor){0};
    if (!isatty(STDIN_FILENO)) return true;
    use_utf8();
    /* With stdout in a file, that gets the answers alone. */
    FILE *screen = isatty(STDOUT_FILENO) ? stdout : stderr;
    self->terminal = el_init("fulmen", stdin, screen, stderr);
    self->history = history_init();
    if (!self->terminal || !self->history) return FAIL("out of memory");
    HistEvent event;
    history(self->history, &event, H_SETSIZE, HISTORY_LINES);
    el_set(self->terminal, EL_CLIENTDATA, self);
    el_set(self->terminal, EL_PROMPT, prompt);
    el_set(self->terminal, EL_EDITOR, "emacs");
    el_set(self->terminal, EL_HIST, history, self->history);
    el_set(self->terminal, EL_SIGNAL, 1); /* it restores the terminal's mode */
    el_set(self->terminal, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_set(self->terminal, EL_BIND, "\\e[3~", "ed-delete-next-char", NULL);
    el_set(self->terminal, EL_BIND, "^I", "ed-insert", NULL);
    /* The narrow form of this call would leak copies of the two texts. */
    el_wset(self->terminal, EL_ADDFN, L"fulmen-enter", L"End the message, unless within a paste",
            on_enter);
    el_set(self->terminal, EL_BIND, "^J", "fulmen-enter", NULL);
    el_set(self->terminal, EL_BIND, "^M", "fulmen-enter", NULL);
    el_set(self->terminal, EL_BIND, ACCEPT_KEY, "ed-newline", NULL);
    el_source(self->terminal, NULL);
    return true;
}

void editor_close(editor *self) {
    if (self->terminal) el_end(self->terminal);
    if (self->history) history_end(self->history);
    free(self->line);
    free(self->text);
}

static const char *edit_line(editor *self, size_t *bytes, int *error) {
    for (;;) {
        int count = 0;
        interrupt_catch(NULL);
        const char *line = el_gets(self->terminal, &count);
        *error = !line && count < 0 ? errno : 0;
        interrupt_release();
        if (line) {
            HistEvent event;
            if (line[0] != '\n') history(self->history, &event, H_ENTER, line);
            *bytes = strlen(line);
            return line;
        }
        fputc('\n', stderr);
        if (*error != EINTR) return NULL;
        self->bytes = 0;
    }
}

/* NULL at the end of the input, or with *error set. */
static const char *read_line(editor *self, size_t *bytes, int *error) {
    if (self->terminal) return edit_line(self, bytes, error);
    ssize_t count = getline(&self->line, &self->line_room, stdin);
    *error = count < 0 && !feof(stdin) ? errno : 0;
    *bytes = (size_t)count;
    return count < 0 ? NULL : self->line;
}

static bool is_blank(const editor *self) {
    return self->bytes == 0 || strspn(self->text, " \t\r\n\v\f") == self->bytes;
}

/* Sets *goes_on if the line ends with a backslash, which becomes a newline. */
static bool append_line(editor *self, const char *line, size_t bytes, bool *goes_on) {
    bytes -= bytes > 0 && line[bytes - 1] == '\n';
    bytes -= bytes > 0 && line[bytes - 1] == '\r';
    char *text = realloc(self->text, self->bytes + bytes + 1);
    if (!text) return FAIL("out of memory");
    self->text = text;
    memcpy(text + self->bytes, line, bytes);
    self->bytes += bytes;
    text[self->bytes] = '\0';
    *goes_on = bytes > 0 && line[bytes - 1] == '\\';
    if (*goes_on) text[self->bytes - 1] = '\n';
    return true;
}

reading editor_read(editor *self) {
    self->bytes = 0;
    for (;;) {
        size_t bytes = 0;
        int error = 0;
        const char *line = read_line(self, &bytes, &error);
        if (error) {
            report_error("cannot read standard input: %s", strerror(error));
            return READ_ERROR;
        }
        bool goes_on = false;
        if (line && !append_line(self, line, bytes, &goes_on)) return READ_ERROR;
        if (goes_on) continue;
        if (self->bytes && !clean_text("the message", self->text, &self->bytes)) return READ_ERROR;
        if (!is_blank(self)) return READ_MESSAGE;
        if (!line) return READ_END;
        self->bytes = 0;
    }
}
