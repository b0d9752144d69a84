/* A template's strings, and any value as text. */
#ifndef FM_LLM_JINJA_TEXT_H
#define FM_LLM_JINJA_TEXT_H

#include "llm/jinja/value.h"

#include <string.h>

#define JINJA_EMPTY ((jinja_value){.kind = JINJA_STRING})

FM_INLINE int32_t jinja_code(jinja_value string, int64_t at) {
    return (int32_t)(string.chars[at] & JINJA_CODE);
}

FM_INLINE jinja_value jinja_substring(jinja_value string, int64_t start, int64_t end) {
    if (start) string.chars += start;
    string.length = end - start;
    return string;
}

/* Each lengthens *string, in amortized constant time a character. Other copies stay as they are. */
void jinja_append(jinja_run *run, jinja_value *string, jinja_value more);
void jinja_append_char(jinja_run *run, jinja_value *string, jinja_char more);
void jinja_append_ascii(jinja_run *run, jinja_value *string, const char *more);

/* From UTF-8, and back to it with a zero byte after. */
jinja_value jinja_decode(jinja_run *run, const char *text, size_t bytes, jinja_char origin);
char *jinja_encode(jinja_run *run, jinja_value string);

bool jinja_is_space(int32_t code);
bool jinja_has_at(jinja_run *run, jinja_value string, int64_t at, jinja_value part);
/* The first place from `start` on that has `part`, or -1. */
int64_t jinja_search(jinja_run *run, jinja_value string, int64_t start, jinja_value part);
jinja_value jinja_escape_html(jinja_run *run, jinja_value string);

/* print.c: as Python's str(). */
jinja_value jinja_to_string(jinja_run *run, jinja_value x);

typedef struct jinja_json_style {
    jinja_value indent, comma, colon; /* strings; an absent indent keeps to one line */
    bool is_ascii, sorts_keys;
} jinja_json_style;

/* As Python's json.dumps(). */
jinja_value jinja_to_json(jinja_run *run, jinja_value x, const jinja_json_style *style);

/* The number that a text spells as JSON would, or an absent value. */
jinja_value jinja_parse_number(const char *text);

#endif
