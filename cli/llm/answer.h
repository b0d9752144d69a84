/* One request, whose text goes to stdout as it comes. On a terminal, control characters but newline
 * and tab are escaped. */
#ifndef FULMEN_CLI_LLM_ANSWER_H
#define FULMEN_CLI_LLM_ANSWER_H

#include "llm/generator.h"

#include <stdio.h>

typedef struct answer {
    const generator *writer;
    fulmen_request *request;
    fulmen_request_info info;
    FILE *copy; /* may be set before writing, and then also gets the text, never escaped */
    bool line_is_open, has_failed;
    fulmen_ending ending;
    double start, first_piece, last_piece; /* in seconds */
} answer;

/* A failure is not reported, and leaves nothing to close. *self must stay where it is. */
fulmen_status answer_open(answer *self, const generator *writer,
                          const fulmen_request_options *given);
void answer_close(answer *self);

/* False after reporting why. A cancelled request is no failure. */
bool answer_write(answer *self);
/* The same for a newline, unless the text ends with one. */
bool answer_end_line(answer *self);

/* On stderr: the speeds, and a warning if the context is full. False after reporting that the JSON
 * of a schema was cut short. */
bool answer_report(const answer *self);

#endif
