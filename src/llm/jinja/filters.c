/* The filters on lists, dicts and numbers. */
#include "llm/jinja/builtins.h"

#include <math.h>

static jinja_value or_else(jinja_value given, jinja_value otherwise) {
    return given.kind ? given : otherwise;
}

static jinja_value ascii(jinja_run *run, const char *text) {
    return jinja_decode(run, text, strlen(text), 0);
}

static jinja_value fall_back(const jinja_call *c) {
    const bool is_kept =
        jinja_is_true(c->given[1]) ? jinja_is_true(c->self) : c->self.kind != JINJA_UNDEFINED;
    return is_kept ? c->self : or_else(c->given[0], JINJA_EMPTY);
}

static jinja_value length(const jinja_call *c) {
    return jinja_integer(c->self.length ? c->self.length : jinja_items(c->run, c->self).length);
}

static jinja_value list(const jinja_call *c) {
    return jinja_items(c->run, c->self);
}

static jinja_value items(const jinja_call *c) {
    jinja_value pairs = c->self.kind == JINJA_UNDEFINED ? list(c) : jinja_pairs(c->run, c->self);
    pairs.flavor = JINJA_GENERATOR;
    return pairs;
}

static jinja_value item_at(const jinja_call *c) {
    return jinja_item(c->run, list(c), jinja_integer(c->variant));
}

static jinja_value reverse(const jinja_call *c) {
    const jinja_value bounds[3] = {[2] = jinja_integer(-1)};
    return jinja_slice(c->run, c->self.kind == JINJA_STRING ? c->self : list(c), bounds);
}

/* A path is an index, or keys and indexes with dots between them. */
static jinja_value follow(jinja_run *run, jinja_value x, jinja_value path) {
    if (path.kind <= JINJA_NONE) return x;
    if (path.kind != JINJA_STRING) return jinja_item(run, x, path);
    for (int64_t start = 0, end = 0; start <= path.length; start = ++end) {
        while (end < path.length && jinja_code(path, end) != '.')
            end++;
        const jinja_value key = jinja_substring(path, start, end);
        x = jinja_item(run, x, or_else(jinja_parse_number(jinja_encode(run, key)), key));
    }
    return x;
}

/* What each item has at the path. Filters that compare strings ignore case unless told not to. */
static jinja_value keys_of(jinja_run *run, jinja_value all, jinja_value path, bool keeps_case) {
    jinja_value keys = jinja_list(run, all.length, JINJA_PLAIN);
    for (; keys.length < all.length; keys.length++) {
        const jinja_value key = follow(run, all.items[keys.length], path);
        keys.items[keys.length] =
            key.kind == JINJA_STRING && !keeps_case ? jinja_lower(run, key) : key;
    }
    return keys;
}

static jinja_value join(const jinja_call *c) {
    return jinja_join(c->run, keys_of(c->run, list(c), c->given[1], true),
                      jinja_to_string(c->run, or_else(c->given[0], JINJA_EMPTY)));
}

static jinja_value sort(const jinja_call *c) {
    const jinja_value all = list(c);
    return jinja_sorted(c->run, all, keys_of(c->run, all, c->given[2], jinja_is_true(c->given[1])),
                        jinja_is_true(c->given[0]));
}

static jinja_value sort_dict(const jinja_call *c) {
    const jinja_value pairs = jinja_pairs(c->run, c->self);
    const jinja_value part =
        jinja_integer(jinja_equals(c->run, c->given[1], ascii(c->run, "value")));
    return jinja_sorted(c->run, pairs, keys_of(c->run, pairs, part, jinja_is_true(c->given[0])),
                        jinja_is_true(c->given[2]));
}

static jinja_value extreme(const jinja_call *c) {
    const jinja_value all = list(c);
    const jinja_value keys = keys_of(c->run, all, c->given[1], jinja_is_true(c->given[0]));
    return jinja_item(c->run, jinja_sorted(c->run, all, keys, c->variant), jinja_integer(0));
}

static jinja_value unique(const jinja_call *c) {
    const jinja_value all = list(c);
    const jinja_value keys = keys_of(c->run, all, c->given[1], jinja_is_true(c->given[0]));
    jinja_value kept = jinja_list(c->run, all.length, JINJA_GENERATOR), earlier = keys;
    for (earlier.length = 0; earlier.length < all.length; earlier.length++)
        if (jinja_holds(c->run, keys.items[earlier.length], "not in", earlier))
            kept.items[kept.length++] = all.items[earlier.length];
    return kept;
}

static jinja_value sum(const jinja_call *c) {
    const jinja_value terms = keys_of(c->run, list(c), c->given[0], true);
    jinja_value total = or_else(c->given[1], jinja_integer(0));
    for (int64_t i = 0; i < terms.length; i++)
        total = jinja_operate(c->run, total, "+", terms.items[i]);
    return total;
}

static jinja_value take_argument(jinja_arguments *rest) {
    if (!rest->count) return (jinja_value){0};
    rest->count--, rest->keywords++;
    return *rest->values++;
}

static const char *take_name(jinja_run *run, jinja_arguments *rest) {
    return jinja_encode(run, jinja_need_string(run, take_argument(rest)));
}

static jinja_value map_attribute(const jinja_call *c) {
    jinja_value mapped = keys_of(c->run, list(c), c->given[0], true);
    for (int64_t i = 0; c->given[1].kind > JINJA_NONE && i < mapped.length; i++)
        if (mapped.items[i].kind == JINJA_UNDEFINED) mapped.items[i] = c->given[1];
    mapped.flavor = JINJA_GENERATOR;
    return mapped;
}

/* Like the next, it takes anything false for an empty list. */
static jinja_value map(const jinja_call *c) {
    static const jinja_builtin by_attribute = {"map", map_attribute, {"attribute", "default"}, 0};
    if (!jinja_is_true(c->self)) return jinja_list(c->run, 0, JINJA_GENERATOR);
    jinja_arguments rest = c->rest;
    if (rest.count && rest.keywords[0]) return jinja_invoke(c->run, &by_attribute, c->self, rest);
    const char *filter = take_name(c->run, &rest);
    const jinja_value all = list(c);
    jinja_value mapped = jinja_list(c->run, all.length, JINJA_GENERATOR);
    for (; mapped.length < all.length; mapped.length++)
        mapped.items[mapped.length] = jinja_filter(c->run, filter, all.items[mapped.length], rest);
    return mapped;
}

enum { REJECTS = 1, BY_ATTRIBUTE = 2 };

static jinja_value pick(const jinja_call *c) {
    if (!jinja_is_true(c->self)) return jinja_list(c->run, 0, JINJA_GENERATOR);
    jinja_arguments rest = c->rest;
    const jinja_value all = list(c);
    const jinja_value path = c->variant & BY_ATTRIBUTE ? take_argument(&rest) : (jinja_value){0};
    const char *test = rest.count ? take_name(c->run, &rest) : NULL;
    jinja_value kept = jinja_list(c->run, all.length, JINJA_GENERATOR);
    for (int64_t i = 0; i < all.length; i++) {
        const jinja_value key = follow(c->run, all.items[i], path);
        const bool passes = test ? jinja_test(c->run, test, key, rest) : jinja_is_true(key);
        if (passes != (c->variant & REJECTS)) kept.items[kept.length++] = all.items[i];
    }
    return kept;
}

static jinja_value to_number(const jinja_call *c) {
    jinja_value x = c->self;
    if (x.kind == JINJA_UNDEFINED) jinja_misused(c->run, x, "a number");
    if (x.kind == JINJA_STRING) x = jinja_parse_number(jinja_encode(c->run, x));
    if (c->variant == JINJA_REAL)
        return jinja_is_number(x) ? jinja_real(jinja_as_real(x))
                                  : or_else(c->given[0], jinja_real(0));
    if (jinja_is_whole(x)) return jinja_integer(x.integer);
    if (x.kind != JINJA_REAL) return or_else(c->given[0], jinja_integer(0));
    if (!(fabs(x.real) < 0x1p63)) jinja_fail(c->run, "an integer exceeds 64 bits");
    return jinja_integer((int64_t)x.real);
}

static jinja_value absolute(const jinja_call *c) {
    const bool is_negative = jinja_compare(c->run, c->self, jinja_integer(0)) < 0;
    return jinja_operate(c->run, jinja_integer(0), is_negative ? "-" : "+", c->self);
}

static jinja_value to_json(const jinja_call *c) {
    jinja_run *run = c->run;
    const jinja_value indent = c->given[1], separators = c->given[2];
    jinja_json_style style = {.comma = ascii(run, indent.kind > JINJA_NONE ? "," : ", "),
                              .colon = ascii(run, ": "),
                              .is_ascii = jinja_is_true(c->given[0]),
                              .sorts_keys = jinja_is_true(c->given[3])};
    if (indent.kind > JINJA_NONE)
        style.indent =
            indent.kind == JINJA_STRING ? indent : jinja_operate(run, ascii(run, " "), "*", indent);
    if (separators.kind > JINJA_NONE) {
        style.comma = jinja_need_string(run, jinja_item(run, separators, jinja_integer(0)));
        style.colon = jinja_need_string(run, jinja_item(run, separators, jinja_integer(1)));
    }
    return jinja_to_json(run, c->self, &style);
}

const jinja_builtin jinja_filters[] = {
    {"tojson", to_json, {"ensure_ascii", "indent", "separators", "sort_keys"}, 0},
    {"length", length, {0}, 0},
    {"count", length, {0}, 0},
    {"default", fall_back, {"default_value", "boolean"}, 0},
    {"d", fall_back, {"default_value", "boolean"}, 0},
    {"list", list, {0}, 0},
    {"items", items, {0}, 0},
    {"first", item_at, {0}, 0},
    {"last", item_at, {0}, -1},
    {"reverse", reverse, {0}, 0},
    {"join", join, {"d", "attribute"}, 0},
    {"sort", sort, {"reverse", "case_sensitive", "attribute"}, 0},
    {"dictsort", sort_dict, {"case_sensitive", "by", "reverse"}, 0},
    {"min", extreme, {"case_sensitive", "attribute"}, false},
    {"max", extreme, {"case_sensitive", "attribute"}, true},
    {"unique", unique, {"case_sensitive", "attribute"}, 0},
    {"sum", sum, {"attribute", "start"}, 0},
    {"map", map, {"*"}, 0},
    {"select", pick, {"*"}, 0},
    {"reject", pick, {"*"}, REJECTS},
    {"selectattr", pick, {"*"}, BY_ATTRIBUTE},
    {"rejectattr", pick, {"*"}, REJECTS | BY_ATTRIBUTE},
    {"int", to_number, {"default"}, JINJA_INTEGER},
    {"float", to_number, {"default"}, JINJA_REAL},
    {"abs", absolute, {0}, 0},
    {0},
};
