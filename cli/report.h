/* Messages for people. All of it is safe on a terminal: control characters, and bytes that are not
 * UTF-8, come out as \xNN, so users' text can be passed as it is. */
#ifndef FULMEN_CLI_REPORT_H
#define FULMEN_CLI_REPORT_H

#include <stdio.h>

/* Without nonnull, gcc warns about a null format on the path that UBSan adds to check for one. */
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first), nonnull(string)))

/* Each prints one line on stderr. `format` has no newline. */
PRINTF_LIKE(1, 2) void report_warning(const char *format, ...);
/* Returns EXIT_FAILURE. */
PRINTF_LIKE(1, 2) int report_error(const char *format, ...);
/* Also points to the help of `command` (NULL for the top level). Returns EXIT_USAGE. */
PRINTF_LIKE(2, 3) int report_usage(const char *command, const char *format, ...);

/* The length of the UTF-8 character that starts `text`; 0 if it is malformed or a control. */
int printable_length(const unsigned char *text);

void print_escaped(FILE *stream, const char *text);
/* The same for the characters that start in the first `bytes` of a text, which may hold zero bytes
 * besides the one that ends it. Returns the number of bytes that they take. */
size_t print_escaped_bytes(FILE *stream, const char *text, size_t bytes);

#endif
