/* The tokens within a template's tags. */
#include "llm/jinja/syntax.h"

#include <utf8proc.h>

static bool is_digit(int32_t code) {
    return code >= '0' && code <= '9';
}

static bool is_in_word(int32_t code) {
    return is_digit(code) || code == '_' || ((code | 0x20) >= 'a' && (code | 0x20) <= 'z');
}

bool jinja_is_next(const jinja_parser *p, const char *ascii) {
    for (int64_t i = 0; ascii[i]; i++)
        if (jinja_peek(p, i) != ascii[i]) return false;
    return true;
}

static void count_lines(jinja_parser *p) {
    for (; p->counted < fm_min(p->at, p->source.length); p->counted++)
        p->run->line += jinja_code(p->source, p->counted) == '\n';
}

void jinja_skip_space(jinja_parser *p) {
    while (jinja_is_space(jinja_peek(p, 0)))
        p->at++;
    count_lines(p);
}

jinja_node *jinja_new_node(jinja_parser *p, jinja_form form) {
    count_lines(p);
    jinja_node *node = jinja_allocate(p->run, 1, sizeof *node);
    *node = (jinja_node){.form = form, .line = p->run->line};
    return node;
}

jinja_node *jinja_constant(jinja_parser *p, jinja_value value) {
    jinja_node *node = jinja_new_node(p, JINJA_IS_CONSTANT);
    node->constant = value;
    return node;
}

/* A symbol must not be the start of a longer one, such as - is of the end of a tag. */
static bool starts_longer_symbol(const jinja_parser *p, size_t length) {
    static const char *const longer[] = {"-%}", "+%}", "-}}", "%}", "**", "//", "==", "<=", ">="};
    for (size_t i = 0; i < FM_COUNT(longer); i++)
        if (strlen(longer[i]) > length && jinja_is_next(p, longer[i])) return true;
    return false;
}

bool jinja_accept(jinja_parser *p, const char *token) {
    jinja_skip_space(p);
    const size_t length = strlen(token);
    if (!jinja_is_next(p, token) || (is_in_word(*token) ? is_in_word(jinja_peek(p, (int64_t)length))
                                                        : starts_longer_symbol(p, length)))
        return false;
    p->at += (int64_t)length;
    return true;
}

_Noreturn static void fail_for_lack_of(jinja_parser *p, const char *what) {
    const jinja_value rest =
        jinja_substring(p->source, p->at, fm_min(p->at + 16, p->source.length));
    if (!rest.length) jinja_fail(p->run, "it ends where %s should follow", what);
    jinja_fail(p->run, "%s should come before %s", what, QUOTED(jinja_encode(p->run, rest)));
}

void jinja_expect(jinja_parser *p, const char *token) {
    if (!jinja_accept(p, token)) fail_for_lack_of(p, QUOTED(token));
}

static char *taken_since(jinja_parser *p, int64_t start) {
    return jinja_encode(p->run, jinja_substring(p->source, start, p->at));
}

const char *jinja_read_name(jinja_parser *p) {
    enum { LONGEST = 128 };
    jinja_skip_space(p);
    const int64_t start = p->at;
    while (is_in_word(jinja_peek(p, 0)))
        p->at++;
    if (p->at == start) fail_for_lack_of(p, "a name or a value");
    if (p->at - start > LONGEST) jinja_fail(p->run, "a name exceeds %d characters", LONGEST);
    return taken_since(p, start);
}

static void skip_digits(jinja_parser *p, int64_t after) {
    if (!is_digit(jinja_peek(p, after))) return;
    for (p->at += after; is_digit(jinja_peek(p, 0));)
        p->at++;
}

static jinja_value read_number(jinja_parser *p) {
    const int64_t start = p->at;
    skip_digits(p, 0);
    if (jinja_peek(p, 0) == '.') skip_digits(p, 1);
    if ((jinja_peek(p, 0) | 0x20) == 'e')
        skip_digits(p, jinja_peek(p, 1) == '-' || jinja_peek(p, 1) == '+' ? 2 : 1);
    const jinja_value number = jinja_parse_number(taken_since(p, start));
    if (!number.kind) jinja_fail(p->run, "a number is too large");
    return number;
}

static jinja_char read_code(jinja_parser *p, int base, int least, int most) {
    int64_t code = 0;
    for (int count = 0; count < most; count++, p->at++) {
        const int32_t next = jinja_peek(p, 0);
        const int digit = is_digit(next) ? next - '0' : (next | 0x20) - 'a' + 10;
        if (is_in_word(next) && digit < base)
            code = code * base + digit;
        else if (count < least)
            jinja_fail(p->run, "an escape in a string lacks digits");
        else
            break;
    }
    if (code > JINJA_CODE || !utf8proc_codepoint_valid((int32_t)code))
        jinja_fail(p->run, "an escape in a string names no character");
    return (jinja_char)code;
}

/* What follows a backslash. One that starts no escape stands for itself. */
static jinja_char read_escape(jinja_parser *p) {
    static const char letters[] = "\\'\"abfnrtv", meanings[] = "\\'\"\a\b\f\n\r\t\v";
    const int32_t next = jinja_peek(p, 0);
    if (next >= '0' && next <= '7') return read_code(p, 8, 1, 3);
    const int digits = next == 'x' ? 2 : next == 'u' ? 4 : next == 'U' ? 8 : 0;
    const char *letter = next && next < 0x80 ? strchr(letters, next) : NULL;
    if (!digits && !letter) return '\\';
    p->at++;
    return letter ? (jinja_char)meanings[letter - letters] : read_code(p, 16, digits, digits);
}

static void read_string(jinja_parser *p, jinja_value *string) {
    const int32_t quote = jinja_code(p->source, p->at++);
    for (;;) {
        if (p->at == p->source.length) jinja_fail(p->run, "a string is never closed");
        const int32_t code = jinja_code(p->source, p->at++);
        if (code == quote) return;
        if (code == '\\' && jinja_peek(p, 0) == '\n')
            p->at++;
        else
            jinja_append_char(p->run, string, code == '\\' ? read_escape(p) : (jinja_char)code);
    }
}

jinja_node *jinja_read_literal(jinja_parser *p) {
    jinja_skip_space(p);
    if (is_digit(jinja_peek(p, 0))) return jinja_constant(p, read_number(p));
    jinja_node *node = NULL;
    for (; jinja_peek(p, 0) == '\'' || jinja_peek(p, 0) == '"'; jinja_skip_space(p)) {
        if (!node) node = jinja_constant(p, JINJA_EMPTY);
        read_string(p, &node->constant);
        node->constant.spare = NULL; /* or renderings would write into the template */
    }
    return node;
}
