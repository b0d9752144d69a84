/* What was odd in a file, but did not stop it from loading. */
#ifndef FM_LLM_WARNINGS_H
#define FM_LLM_WARNINGS_H

#include "base/compiler.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Lines that each end in a newline. Any that do not fit are dropped. */
typedef struct fm_warnings {
    char text[1024];
} fm_warnings;

FM_PRINTF(2) static inline void fm_warn(fm_warnings *warnings, const char *format, ...) {
    char *end = warnings->text + strlen(warnings->text);
    const size_t room = (size_t)(warnings->text + sizeof warnings->text - end);
    va_list arguments;
    va_start(arguments, format);
    const size_t length = (size_t)vsnprintf(end, room, format, arguments);
    va_end(arguments);
    if (length + 1 < room)
        end[length] = '\n', end[length + 1] = '\0';
    else
        *end = '\0';
}

#endif
