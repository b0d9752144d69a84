/* Making strings. */
#ifndef FULMEN_CLI_LLM_TEXT_H
#define FULMEN_CLI_LLM_TEXT_H

#include "report.h"

/* A new string, which the caller frees. NULL after reporting that there is no memory. */
PRINTF_LIKE(1, 2) char *format_text(const char *format, ...);

#endif
