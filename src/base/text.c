#include "base/text.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Makes room for `count` more bytes and the NUL. */
static bool reserve(fm_text *text, size_t count) {
    if (text->failed) return false;
    if (count < text->capacity - text->length) return true;
    const size_t capacity = 2 * (text->length + count) + 256;
    char *data = count < SIZE_MAX / 4 - text->length ? realloc(text->data, capacity) : NULL;
    if (!data) {
        text->failed = true;
        return false;
    }
    text->data = data;
    text->capacity = capacity;
    return true;
}

void fm_text_append(fm_text *text, const char *bytes, size_t count) {
    if (!reserve(text, count)) return;
    memcpy(text->data + text->length, bytes, count);
    text->length += count;
    text->data[text->length] = '\0';
}

void fm_text_add(fm_text *text, const char *string) {
    fm_text_append(text, string, strlen(string));
}

void fm_text_printf(fm_text *text, const char *format, ...) {
    /* The first try uses whatever room there is, and tells a second how much it needs. */
    for (size_t needed = 0; reserve(text, needed);) {
        const size_t room = text->capacity - text->length;
        va_list arguments;
        va_start(arguments, format);
        needed = (size_t)vsnprintf(text->data + text->length, room, format, arguments);
        va_end(arguments);
        if (needed < room) {
            text->length += needed;
            return;
        }
        text->data[text->length] = '\0';
    }
}

const char *fm_text_string(const fm_text *text) {
    return text->data ? text->data : "";
}

void fm_text_free(fm_text *text) {
    free(text->data);
    *text = (fm_text){0};
}

static int small_letter(char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

bool fm_contains_phrase(const char *string, const char *phrase) {
    for (;; string++) {
        size_t same = 0;
        while (phrase[same] && small_letter(string[same]) == phrase[same])
            same++;
        if (!phrase[same]) return true;
        if (!*string) return false;
    }
}
