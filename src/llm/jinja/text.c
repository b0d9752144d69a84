#include "llm/jinja/text.h"

#include <utf8proc.h>

enum { MOST_CHARS = 1 << 24 };

/* The unused end of the memory that some strings share. One that reaches it may take from it. */
typedef struct jinja_spare {
    jinja_char *start;
    int64_t count;
} spare;

static jinja_char *lengthen(jinja_run *run, jinja_value *string, int64_t more) {
    const int64_t length = string->length + more;
    if (length > MOST_CHARS)
        jinja_fail(run, "a text exceeds %d characters, which is the limit", MOST_CHARS);
    spare *s = string->spare;
    if (!s || s->start != string->chars + string->length || s->count < more) {
        const int64_t room = length + string->length / 2 + 8;
        jinja_char *chars = jinja_allocate(run, room, sizeof *chars);
        if (string->length) memcpy(chars, string->chars, (size_t)string->length * sizeof *chars);
        string->chars = chars, string->spare = s = jinja_allocate(run, 1, sizeof *s);
        *s = (spare){chars + string->length, room - string->length};
    }
    jinja_spend(run, more);
    s->start += more, s->count -= more, string->length = length;
    return s->start - more;
}

void jinja_append(jinja_run *run, jinja_value *string, jinja_value more) {
    if (more.length)
        memcpy(lengthen(run, string, more.length), more.chars,
               (size_t)more.length * sizeof *more.chars);
}

void jinja_append_char(jinja_run *run, jinja_value *string, jinja_char more) {
    *lengthen(run, string, 1) = more;
}

void jinja_append_ascii(jinja_run *run, jinja_value *string, const char *more) {
    for (; *more; more++)
        jinja_append_char(run, string, (jinja_char)*more);
}

jinja_value jinja_decode(jinja_run *run, const char *text, size_t bytes, jinja_char origin) {
    jinja_value string = JINJA_EMPTY;
    string.chars = jinja_allocate(run, (int64_t)bytes, sizeof *string.chars);
    const utf8proc_ssize_t length =
        bytes ? utf8proc_decompose((const uint8_t *)text, (utf8proc_ssize_t)bytes,
                                   (int32_t *)string.chars, (utf8proc_ssize_t)bytes, 0)
              : 0;
    if (length < 0) jinja_fail(run, "it is not UTF-8");
    for (; string.length < length; string.length++)
        string.chars[string.length] |= origin;
    return string;
}

char *jinja_encode(jinja_run *run, jinja_value string) {
    uint8_t *text = jinja_allocate(run, string.length + 1, sizeof(jinja_char)), *end = text;
    for (int64_t i = 0; i < string.length; i++)
        end += utf8proc_encode_char(jinja_code(string, i), end);
    *end = '\0';
    return (char *)text;
}

bool jinja_is_space(int32_t code) {
    if (code < 0x80) return (code >= '\t' && code <= '\r') || (code >= 0x1c && code <= ' ');
    const utf8proc_category_t category = utf8proc_category(code);
    return code == 0x85 || (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP);
}

bool jinja_has_at(jinja_run *run, jinja_value string, int64_t at, jinja_value part) {
    if (at < 0 || at + part.length > string.length) return false;
    int64_t same = 0;
    while (same < part.length && jinja_code(string, at + same) == jinja_code(part, same))
        same++;
    jinja_spend(run, 1 + same);
    return same == part.length;
}

int64_t jinja_search(jinja_run *run, jinja_value string, int64_t start, jinja_value part) {
    for (int64_t at = start; at + part.length <= string.length; at++)
        if (jinja_has_at(run, string, at, part)) return at;
    return -1;
}

jinja_value jinja_escape_html(jinja_run *run, jinja_value string) {
    static const char *const entities[] = {
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&#34;", ['\''] = "&#39;"};
    if (string.flavor == JINJA_MARKUP) return string;
    jinja_value escaped = {.kind = JINJA_STRING, .flavor = JINJA_MARKUP};
    for (int64_t i = 0; i < string.length; i++) {
        const int32_t code = jinja_code(string, i);
        if (code <= '>' && entities[code])
            jinja_append_ascii(run, &escaped, entities[code]);
        else
            jinja_append_char(run, &escaped, string.chars[i]);
    }
    return escaped;
}
