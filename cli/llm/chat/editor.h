/* Reading the user's messages: from a terminal with editing and history, else line by line. A
 * backslash at the end of a line joins the next one to it, and a pasted block is one message. */
#ifndef FULMEN_CLI_LLM_CHAT_EDITOR_H
#define FULMEN_CLI_LLM_CHAT_EDITOR_H

#include <histedit.h>
#include <stdbool.h>

typedef struct editor {
    EditLine *terminal; /* NULL if the input is none */
    History *history;
    char *line; /* from a pipe or a file */
    size_t line_room;
    char *text; /* the message that was read last */
    size_t bytes;
} editor;

typedef enum reading { READ_MESSAGE, READ_END, READ_ERROR /* reported */ } reading;

/* False after reporting why. Close it even then. */
bool editor_open(editor *self);
void editor_close(editor *self);

/* A message is never blank. On a terminal, Ctrl-C starts it afresh. */
reading editor_read(editor *self);

#endif
