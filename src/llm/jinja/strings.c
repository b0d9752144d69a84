/* The methods of a string, and the filters that first make their subject one. */
#include "llm/jinja/builtins.h"

#include <utf8proc.h>

enum { START = 1, END = 2 };

static bool is_given(jinja_value x) {
    return x.kind != JINJA_ABSENT && x.kind != JINJA_NONE;
}

static bool is_stripped(const jinja_call *c, int64_t at) {
    jinja_spend(c->run, 1);
    if (!is_given(c->given[0])) return jinja_is_space(jinja_code(c->self, at));
    const jinja_value set = jinja_need_string(c->run, c->given[0]);
    return jinja_search(c->run, set, 0, jinja_substring(c->self, at, at + 1)) >= 0;
}

static jinja_value strip(const jinja_call *c) {
    int64_t start = 0, end = c->self.length;
    while (c->variant & START && start < end && is_stripped(c, start))
        start++;
    while (c->variant & END && start < end && is_stripped(c, end - 1))
        end--;
    return jinja_substring(c->self, start, end);
}

static jinja_value has_affix(const jinja_call *c) {
    const bool are_many = c->given[0].flavor == JINJA_TUPLE;
    for (int64_t i = 0; i < (are_many ? c->given[0].length : 1); i++) {
        const jinja_value affix =
            jinja_need_string(c->run, are_many ? c->given[0].items[i] : c->given[0]);
        const int64_t at = c->variant == START ? 0 : c->self.length - affix.length;
        if (jinja_has_at(c->run, c->self, at, affix)) return jinja_boolean(true);
    }
    return jinja_boolean(false);
}

static jinja_value find(const jinja_call *c) {
    return jinja_integer(jinja_search(c->run, c->self, 0, jinja_need_string(c->run, c->given[0])));
}

static int64_t skip(jinja_run *run, jinja_value string, int64_t at, bool spaces) {
    for (; at < string.length && jinja_is_space(jinja_code(string, at)) == spaces; at++)
        jinja_spend(run, 1);
    return at;
}

/* Counts the parts, and writes them too if there is room. Without a separator, they are words. */
static int64_t cut(jinja_run *run, jinja_value string, jinja_value separator, int64_t most_cuts,
                   jinja_value *parts) {
    for (int64_t count = 0, start = 0;; count++) {
        if (!separator.length && (start = skip(run, string, start, true)) == string.length)
            return count;
        const int64_t end = count == most_cuts ? -1
                            : separator.length ? jinja_search(run, string, start, separator)
                                               : skip(run, string, start, false);
        if (parts) parts[count] = jinja_substring(string, start, end < 0 ? string.length : end);
        if (end < 0) return count + 1;
        start = end + separator.length;
    }
}

static jinja_value split_at(jinja_run *run, jinja_value string, jinja_value separator,
                            jinja_value limit) {
    if (is_given(separator) && !jinja_need_string(run, separator).length)
        jinja_fail(run, "an empty separator is not supported");
    const int64_t most_cuts = jinja_need_integer(run, limit, -1);
    jinja_value list = jinja_list(run, cut(run, string, separator, most_cuts, NULL), JINJA_PLAIN);
    list.length = cut(run, string, separator, most_cuts, list.items);
    return list;
}

static jinja_value split(const jinja_call *c) {
    return split_at(c->run, c->self, c->given[0], c->given[1]);
}

jinja_value jinja_join(jinja_run *run, jinja_value items, jinja_value separator) {
    jinja_value joined = JINJA_EMPTY;
    jinja_spend(run, items.length);
    for (int64_t i = 0; i < items.length; i++) {
        if (i) jinja_append(run, &joined, separator);
        jinja_append(run, &joined, jinja_to_string(run, items.items[i]));
    }
    return joined;
}

static jinja_value join(const jinja_call *c) {
    return jinja_join(c->run, jinja_items(c->run, c->given[0]), c->self);
}

static jinja_value replace(const jinja_call *c) {
    const jinja_value old = jinja_to_string(c->run, c->given[0]);
    return jinja_join(c->run, split_at(c->run, c->self, old, c->given[2]),
                      jinja_to_string(c->run, c->given[1]));
}

enum { LOWER, UPPER, CAPITALIZED, TITLE };

static jinja_value with_case(jinja_run *run, jinja_value string, int style) {
    jinja_value changed = JINJA_EMPTY;
    bool is_in_word = false;
    for (int64_t i = 0; i < string.length; i++) {
        const int32_t code = jinja_code(string, i);
        const int32_t upper = utf8proc_toupper(code), lower = utf8proc_tolower(code);
        const bool is_upper =
            style == UPPER || (style == CAPITALIZED && !i) || (style == TITLE && !is_in_word);
        const jinja_char origin = string.chars[i] ^ (jinja_char)code;
        jinja_append_char(run, &changed, (jinja_char)(is_upper ? upper : lower) | origin);
        is_in_word = upper != lower;
    }
    return changed;
}

jinja_value jinja_lower(jinja_run *run, jinja_value string) {
    return with_case(run, string, LOWER);
}

static jinja_value change_case(const jinja_call *c) {
    return with_case(c->run, c->self, c->variant);
}

static jinja_value format(const jinja_call *c) {
    jinja_value text = JINJA_EMPTY;
    for (int64_t i = 0, used = 0; i < c->self.length; i++) {
        const int32_t code = jinja_code(c->self, i);
        const int32_t next = i + 1 < c->self.length ? jinja_code(c->self, i + 1) : 0;
        const bool is_brace = code == '{' || code == '}';
        if (!is_brace || next == code)
            jinja_append_char(c->run, &text, c->self.chars[i]);
        else if (code == '{' && next == '}' && used < c->rest.count)
            jinja_append(c->run, &text, jinja_to_string(c->run, c->rest.values[used++]));
        else
            jinja_fail(c->run, "format supports only {}, with an argument for each");
        i += is_brace;
    }
    return text;
}

const jinja_builtin jinja_string_methods[] = {
    {"strip", strip, {"chars"}, START | END},
    {"lstrip", strip, {"chars"}, START},
    {"rstrip", strip, {"chars"}, END},
    {"startswith", has_affix, {"prefix"}, START},
    {"endswith", has_affix, {"suffix"}, END},
    {"find", find, {"sub"}, 0},
    {"split", split, {"sep", "maxsplit"}, 0},
    {"join", join, {"iterable"}, 0},
    {"replace", replace, {"old", "new", "count"}, 0},
    {"lower", change_case, {0}, LOWER},
    {"upper", change_case, {0}, UPPER},
    {"capitalize", change_case, {0}, CAPITALIZED},
    {"title", change_case, {0}, TITLE},
    {"format", format, {"*"}, 0},
    {0},
};

static jinja_value as_string(const jinja_call *c) {
    jinja_value string = c->self;
    if (c->variant) string.flavor = (jinja_flavor)c->variant;
    return string;
}

static jinja_value escape(const jinja_call *c) {
    return jinja_escape_html(c->run, c->self);
}

static jinja_value indent(const jinja_call *c) {
    jinja_value margin = c->given[0], text = JINJA_EMPTY;
    if (margin.kind != JINJA_STRING)
        margin = jinja_operate(c->run, jinja_decode(c->run, " ", 1, 0), "*",
                               jinja_integer(jinja_need_integer(c->run, margin, 4)));
    if (jinja_is_true(c->given[1])) jinja_append(c->run, &text, margin);
    for (int64_t i = 0; i < c->self.length; i++) {
        jinja_append_char(c->run, &text, c->self.chars[i]);
        const bool has_text_next = i + 1 < c->self.length && jinja_code(c->self, i + 1) != '\n';
        if (jinja_code(c->self, i) == '\n' && (has_text_next || jinja_is_true(c->given[2])))
            jinja_append(c->run, &text, margin);
    }
    return text;
}

const jinja_builtin jinja_string_filters[] = {
    {"string", as_string, {0}, JINJA_PLAIN},
    {"safe", as_string, {0}, JINJA_MARKUP},
    {"escape", escape, {0}, 0},
    {"e", escape, {0}, 0},
    {"trim", strip, {"chars"}, START | END},
    {"replace", replace, {"old", "new", "count"}, 0},
    {"lower", change_case, {0}, LOWER},
    {"upper", change_case, {0}, UPPER},
    {"capitalize", change_case, {0}, CAPITALIZED},
    {"indent", indent, {"width", "first", "blank"}, 0},
    {0},
};
