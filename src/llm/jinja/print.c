/* Values as Python writes them: by str(), by repr() within a list, and as JSON. */
#include "llm/jinja/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <utf8proc.h>

typedef struct printer {
    jinja_run *run;
    const jinja_json_style *json; /* NULL for repr() */
    jinja_value text;
    int64_t level;
} printer;

static void put(printer *p, const char *ascii) {
    jinja_append_ascii(p->run, &p->text, ascii);
}

static void put_number(printer *p, const char *before, int digits, int base, int64_t number) {
    char text[32];
    (void)snprintf(text, sizeof text, base == 16 ? "%s%0*" PRIx64 : "%s%0*" PRId64, before, digits,
                   number);
    put(p, text);
}

/* The fewest digits that give the number back. The locale's decimal point is left behind. */
static void put_real(printer *p, double real) {
    if (!isfinite(real)) jinja_fail(p->run, "a float that is not finite cannot be written");
    char text[40], digits[20] = {0};
    for (int precision = 0; precision < 17; precision++) {
        (void)snprintf(text, sizeof text, "%.*e", precision, fabs(real));
        if (strtod(text, NULL) == fabs(real)) break;
    }
    int count = 0;
    const char *at = text;
    for (; *at != 'e'; at++)
        if (*at >= '0' && *at <= '9') digits[count++] = *at;
    const int64_t exponent = strtol(at + 1, NULL, 10);
    const bool is_plain = exponent >= -4 && exponent < 16;
    const int64_t ones = is_plain ? exponent : 0;
    if (signbit(real)) put(p, "-");
    for (int64_t i = fm_min(ones, 0); i < fm_max(count, is_plain ? ones + 2 : 0); i++) {
        if (i == ones + 1) put(p, ".");
        jinja_append_char(p->run, &p->text, i >= 0 && i < count ? (jinja_char)digits[i] : '0');
    }
    if (!is_plain) put(p, at);
}

static bool is_printable(const printer *p, int32_t code) {
    if (p->json) return code >= ' ' && (code < 0x7f || !p->json->is_ascii);
    const utf8proc_category_t category = utf8proc_category(code);
    return code == ' ' || (category != UTF8PROC_CATEGORY_CN && category < UTF8PROC_CATEGORY_ZS);
}

static void put_escape(printer *p, int32_t code) {
    static const char *const names[] = {
        ['\b'] = "\\b", ['\t'] = "\\t", ['\n'] = "\\n", ['\f'] = "\\f", ['\r'] = "\\r"};
    if (code <= '\r' && names[code] && (p->json || (code != '\b' && code != '\f'))) {
        put(p, names[code]);
    } else if (code <= 0xff && !p->json) {
        put_number(p, "\\x", 2, 16, code);
    } else if (code <= 0xffff) {
        put_number(p, "\\u", 4, 16, code);
    } else if (!p->json) {
        put_number(p, "\\U", 8, 16, code);
    } else {
        put_number(p, "\\u", 4, 16, 0xd800 + ((code - 0x10000) >> 10));
        put_number(p, "\\u", 4, 16, 0xdc00 + (code & 0x3ff));
    }
}

static bool has_code(jinja_value string, int32_t code) {
    for (int64_t i = 0; i < string.length; i++)
        if (jinja_code(string, i) == code) return true;
    return false;
}

static void put_quoted(printer *p, jinja_value string) {
    const char *quote = p->json || (has_code(string, '\'') && !has_code(string, '"')) ? "\"" : "'";
    put(p, quote);
    for (int64_t i = 0; i < string.length; i++) {
        const int32_t code = jinja_code(string, i);
        if (code == *quote || code == '\\') put(p, "\\");
        if (is_printable(p, code))
            jinja_append_char(p->run, &p->text, string.chars[i]);
        else
            put_escape(p, code);
    }
    put(p, quote);
}

static void start_line(printer *p) {
    if (!p->json || !p->json->indent.kind) return;
    put(p, "\n");
    for (int64_t i = 0; i < p->level; i++)
        jinja_append(p->run, &p->text, p->json->indent);
}

static void put_value(printer *p, jinja_value x);

static void put_pair(printer *p, jinja_value pair) {
    const bool needs_quotes = p->json && pair.items[0].kind != JINJA_STRING;
    put(p, needs_quotes ? "\"" : "");
    put_value(p, pair.items[0]);
    put(p, needs_quotes ? "\"" : "");
    p->json ? jinja_append(p->run, &p->text, p->json->colon) : put(p, ": ");
    put_value(p, pair.items[1]);
}

static void put_container(printer *p, jinja_value x) {
    const bool is_dict = x.kind == JINJA_DICT, is_tuple = x.flavor == JINJA_TUPLE && !p->json;
    jinja_value items = is_dict ? jinja_pairs(p->run, x) : x;
    if (is_dict && p->json && p->json->sorts_keys)
        items = jinja_sorted(p->run, items, jinja_items(p->run, x), false);
    put(p, is_dict ? "{" : is_tuple ? "(" : "[");
    p->level++;
    for (int64_t i = 0; i < items.length; i++) {
        if (i) p->json ? jinja_append(p->run, &p->text, p->json->comma) : put(p, ", ");
        start_line(p);
        (is_dict ? put_pair : put_value)(p, items.items[i]);
    }
    p->level--;
    if (items.length) start_line(p);
    put(p, is_dict ? "}" : !is_tuple ? "]" : items.length == 1 ? ",)" : ")");
}

static void put_value(printer *p, jinja_value x) {
    static const char *const truths[2][2] = {{"False", "True"}, {"false", "true"}};
    jinja_enter(p->run);
    switch (x.kind) {
    case JINJA_NONE: put(p, p->json ? "null" : "None"); break;
    case JINJA_BOOLEAN: put(p, truths[p->json != NULL][x.integer]); break;
    case JINJA_INTEGER: put_number(p, "", 1, 10, x.integer); break;
    case JINJA_REAL: put_real(p, x.real); break;
    case JINJA_STRING: put_quoted(p, x); break;
    case JINJA_LIST:
    case JINJA_DICT: put_container(p, x); break;
    default:
        if (p->json || x.kind != JINJA_UNDEFINED) jinja_misused(p->run, x, "written");
        put(p, "Undefined");
    }
    jinja_leave(p->run);
}

jinja_value jinja_to_json(jinja_run *run, jinja_value x, const jinja_json_style *style) {
    printer p = {run, style, JINJA_EMPTY, 0};
    put_value(&p, x);
    return p.text;
}

jinja_value jinja_to_string(jinja_run *run, jinja_value x) {
    if (x.kind == JINJA_STRING) return x;
    return x.kind == JINJA_UNDEFINED ? JINJA_EMPTY : jinja_to_json(run, x, NULL);
}

jinja_value jinja_parse_number(const char *text) {
    while (text[0] == '0' && text[1] >= '0' && text[1] <= '9')
        text++;
    json_t *number = json_loads(text, JSON_DECODE_ANY, NULL);
    jinja_value found = {0};
    if (json_is_integer(number)) found = jinja_integer(json_integer_value(number));
    if (json_is_real(number)) found = jinja_real(json_real_value(number));
    json_decref(number);
    return found;
}
