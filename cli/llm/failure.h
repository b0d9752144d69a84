/* Reporting an error from a function that returns whether it succeeded. */
#ifndef FULMEN_CLI_LLM_FAILURE_H
#define FULMEN_CLI_LLM_FAILURE_H

#include "report.h"

#include <fulmen/status.h>

#include <stdbool.h>
#include <string.h>

#define FAIL(...) (report_error(__VA_ARGS__), false)

/* Reports the library's message unless `status` is FULMEN_OK. */
static inline bool succeeded(fulmen_status status) {
    return status == FULMEN_OK || FAIL("%s", fulmen_last_error());
}

/* The `warnings` of a model or a tokenizer. */
static inline void report_warnings(const char *lines) {
    for (; lines && *lines; lines += strcspn(lines, "\n") + 1)
        report_warning("%.*s", (int)strcspn(lines, "\n"), lines);
}

#endif
