/* A string that grows. Start from {0}. Running out of memory sticks in `failed`, and later appends
 * do nothing, so a writer checks once, at the end. */
#ifndef FM_BASE_TEXT_H
#define FM_BASE_TEXT_H

#include "base/compiler.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct fm_text {
    char *data; /* from malloc and NUL-terminated, or NULL before the first append */
    size_t length, capacity;
    bool failed;
} fm_text;

void fm_text_append(fm_text *text, const char *bytes, size_t count);
void fm_text_add(fm_text *text, const char *string);
FM_PRINTF(2) void fm_text_printf(fm_text *text, const char *format, ...);

/* Never NULL. It lasts until the next change. */
const char *fm_text_string(const fm_text *text);

/* Leaves the text as {0}. */
void fm_text_free(fm_text *text);

/* Whether `string` has `phrase` in it, in any case. The phrase is in small letters of ASCII. */
bool fm_contains_phrase(const char *string, const char *phrase);

#endif
