/* Reading a whole text. */
#ifndef FULMEN_CLI_LLM_INPUT_H
#define FULMEN_CLI_LLM_INPUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The contents of the file at `path`, or of standard input for "-", followed by a zero byte that
 * *bytes does not count. The caller frees them. NULL after reporting an error. */
char *read_input(const char *path, int64_t *bytes);

/* Checks that a text is UTF-8, and drops its byte order mark and the CR of each CRLF. It keeps the
 * zero byte at the end. False after reporting an error, which calls the text `name`. */
bool clean_text(const char *name, char *text, size_t *bytes);

#endif
