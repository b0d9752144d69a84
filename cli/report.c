#include "report.h"

#include "command.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Control characters, and those that break lines or reorder the text around them. */
static bool is_control(uint32_t code) {
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

int printable_length(const unsigned char *text) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (text[0] < 0x80) return !is_control(text[0]);
    if (text[0] < 0xc0 || text[0] >= 0xf8) return 0;

    int length = 2 + (text[0] >= 0xe0) + (text[0] >= 0xf0);
    uint32_t code = text[0] & (0x7fU >> length);
    for (int i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80) return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    bool valid = code >= smallest[length] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
    return valid && !is_control(code) ? length : 0;
}

size_t print_escaped_bytes(FILE *stream, const char *text, size_t bytes) {
    const unsigned char *start = (const unsigned char *)text, *next = start;
    while (next < start + bytes) {
        int length = printable_length(next);
        if (length == 0) {
            fprintf(stream, "\\x%02x", *next++);
        } else {
            fwrite(next, 1, (size_t)length, stream);
            next += length;
        }
    }
    return (size_t)(next - start);
}

void print_escaped(FILE *stream, const char *text) {
    print_escaped_bytes(stream, text, strlen(text));
}

PRINTF_LIKE(2, 0) static void report(const char *prefix, const char *format, va_list arguments) {
    /* Room for two paths and a sentence, on the stack, since the news may be a lack of memory. */
    char message[10000];
    vsnprintf(message, sizeof message, format, arguments);
    fputs(prefix, stderr);
    print_escaped(stderr, message);
    fputc('\n', stderr);
}

void report_warning(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report("fulmen: warning: ", format, arguments);
    va_end(arguments);
}

int report_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report("fulmen: ", format, arguments);
    va_end(arguments);
    return EXIT_FAILURE;
}

int report_usage(const char *command, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report("fulmen: ", format, arguments);
    va_end(arguments);
    fprintf(stderr, "Try 'fulmen %s%s--help'.\n", command ? command : "", command ? " " : "");
    return EXIT_USAGE;
}
