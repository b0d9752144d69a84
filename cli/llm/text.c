#include "llm/text.h"

#include <stdarg.h>

char *format_text(const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *text = NULL;
    const int bytes = vasprintf(&text, format, values);
    va_end(values);
    if (bytes < 0) report_error("out of memory");
    return bytes < 0 ? NULL : text;
}
