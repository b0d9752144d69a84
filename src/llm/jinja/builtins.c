/* Calling a builtin; and the tests, the methods of a dict and the global functions. */
#include "llm/jinja/builtins.h"

#include <time.h>

const jinja_builtin *jinja_find_builtin(const jinja_builtin *table, const char *name) {
    for (; table->name; table++)
        if (*table->name == *name && strcmp(table->name, name) == 0) return table;
    return NULL;
}

static int64_t place_of_parameter(const jinja_builtin *builtin, const char *keyword) {
    int64_t place = 0;
    while (place < JINJA_MOST_PARAMETERS && builtin->parameters[place] &&
           strcmp(builtin->parameters[place], keyword) != 0)
        place++;
    return place;
}

jinja_value jinja_invoke(jinja_run *run, const jinja_builtin *builtin, jinja_value self,
                         jinja_arguments arguments) {
    jinja_call call = {.run = run, .variant = builtin->variant, .self = self, .rest = arguments};
    const bool takes_any = builtin->parameters[0] && *builtin->parameters[0] == '*';
    for (int64_t i = 0; !takes_any && i < arguments.count; i++) {
        const char *keyword = arguments.keywords[i];
        const int64_t place = keyword ? place_of_parameter(builtin, keyword) : i;
        if (place >= JINJA_MOST_PARAMETERS || !builtin->parameters[place])
            jinja_fail(run, "%s with %s is not supported", builtin->name,
                       keyword ? keyword : "so many arguments");
        call.given[place] = arguments.values[i];
    }
    jinja_enter(run);
    const jinja_value result = builtin->body(&call);
    jinja_leave(run);
    if (!result.kind) jinja_fail(run, "%s lacks an argument", builtin->name);
    return result;
}

jinja_value jinja_filter(jinja_run *run, const char *name, jinja_value x,
                         jinja_arguments arguments) {
    const jinja_builtin *filter = jinja_find_builtin(jinja_filters, name);
    if (filter) return jinja_invoke(run, filter, x, arguments);
    filter = jinja_find_builtin(jinja_string_filters, name);
    if (!filter) jinja_fail(run, "the filter %s is not supported", QUOTED(name));
    return jinja_invoke(run, filter, jinja_to_string(run, x), arguments);
}

bool jinja_test(jinja_run *run, const char *name, jinja_value x, jinja_arguments arguments) {
    const jinja_builtin *test = jinja_find_builtin(jinja_tests, name);
    if (!test) jinja_fail(run, "the test %s is not supported", QUOTED(name));
    return jinja_is_true(jinja_invoke(run, test, x, arguments));
}

jinja_value jinja_need_string(jinja_run *run, jinja_value x) {
    if (x.kind != JINJA_STRING) jinja_misused(run, x, "used as a string");
    return x;
}

int64_t jinja_need_integer(jinja_run *run, jinja_value x, int64_t otherwise) {
    if (x.kind == JINJA_ABSENT || x.kind == JINJA_NONE) return otherwise;
    if (!jinja_is_whole(x)) jinja_misused(run, x, "used as an integer");
    return x.integer;
}

#define KIND(name) (1 << JINJA_##name)
enum { CONTAINERS = KIND(UNDEFINED) | KIND(STRING) | KIND(LIST) | KIND(DICT) };

static jinja_value has_kind(const jinja_call *c) {
    return jinja_boolean(c->variant >> c->self.kind & 1);
}

static jinja_value is_truth(const jinja_call *c) {
    return jinja_boolean(c->self.kind == JINJA_BOOLEAN && c->self.integer == c->variant);
}

static jinja_value has_remainder(const jinja_call *c) {
    const jinja_value divisor = c->given[0].kind ? c->given[0] : jinja_integer(2);
    return jinja_boolean(jinja_as_real(jinja_operate(c->run, c->self, "%", divisor)) == c->variant);
}

enum { EQUAL, UNEQUAL, LESS, AT_MOST, GREATER, AT_LEAST, WITHIN };

static jinja_value compares(const jinja_call *c) {
    static const char *const symbols[] = {"==", "!=", "<", "<=", ">", ">=", "in"};
    return jinja_boolean(jinja_holds(c->run, c->self, symbols[c->variant], c->given[0]));
}

static jinja_value is_same(const jinja_call *c) {
    const jinja_value x = c->self, y = c->given[0];
    return jinja_boolean(x.kind == y.kind && x.length == y.length && x.integer == y.integer);
}

const jinja_builtin jinja_tests[] = {
    {"defined", has_kind, {0}, ~KIND(UNDEFINED)},
    {"undefined", has_kind, {0}, KIND(UNDEFINED)},
    {"none", has_kind, {0}, KIND(NONE)},
    {"string", has_kind, {0}, KIND(STRING)},
    {"mapping", has_kind, {0}, KIND(DICT)},
    {"iterable", has_kind, {0}, CONTAINERS},
    {"sequence", has_kind, {0}, CONTAINERS},
    {"boolean", has_kind, {0}, KIND(BOOLEAN)},
    {"integer", has_kind, {0}, KIND(INTEGER)},
    {"float", has_kind, {0}, KIND(REAL)},
    {"number", has_kind, {0}, KIND(BOOLEAN) | KIND(INTEGER) | KIND(REAL)},
    {"callable", has_kind, {0}, KIND(UNDEFINED) | KIND(MACRO) | KIND(FUNCTION)},
    {"true", is_truth, {0}, true},
    {"false", is_truth, {0}, false},
    {"even", has_remainder, {0}, 0},
    {"odd", has_remainder, {0}, 1},
    {"divisibleby", has_remainder, {"num"}, 0},
    {"equalto", compares, {"other"}, EQUAL},
    {"eq", compares, {"other"}, EQUAL},
    {"==", compares, {"other"}, EQUAL},
    {"ne", compares, {"other"}, UNEQUAL},
    {"!=", compares, {"other"}, UNEQUAL},
    {"lt", compares, {"other"}, LESS},
    {"le", compares, {"other"}, AT_MOST},
    {"gt", compares, {"other"}, GREATER},
    {"ge", compares, {"other"}, AT_LEAST},
    {"in", compares, {"seq"}, WITHIN},
    {"sameas", is_same, {"other"}, 0},
    {0},
};

static jinja_value get(const jinja_call *c) {
    const jinja_value found = jinja_find(c->run, c->self, c->given[0]);
    if (found.kind) return found;
    return c->given[1].kind ? c->given[1] : (jinja_value){.kind = JINJA_NONE};
}

enum { KEYS, VALUES, PAIRS };

static jinja_value view(const jinja_call *c) {
    const jinja_value list = jinja_pairs(c->run, c->self);
    for (int64_t i = 0; c->variant != PAIRS && i < list.length; i++)
        list.items[i] = list.items[i].items[c->variant];
    return list;
}

const jinja_builtin jinja_dict_methods[] = {
    {"get", get, {"key", "default"}, 0},
    {"keys", view, {0}, KEYS},
    {"values", view, {0}, VALUES},
    {"items", view, {0}, PAIRS},
    {0},
};

static jinja_value make_dict(const jinja_call *c) {
    const jinja_arguments *a = &c->rest;
    const bool has_base = a->count && !a->keywords[0];
    const jinja_value base = jinja_pairs(c->run, has_base ? *a->values : jinja_dict(c->run, 0));
    jinja_value dict = jinja_dict(c->run, base.length + a->count);
    for (int64_t i = 0; i < base.length; i++)
        jinja_put(c->run, &dict, base.items[i].items[0], base.items[i].items[1]);
    for (int64_t i = has_base; i < a->count; i++) {
        const char *key = a->keywords[i];
        if (!key) jinja_fail(c->run, "an argument lacks its keyword");
        jinja_put(c->run, &dict, jinja_decode(c->run, key, strlen(key), 0), a->values[i]);
    }
    return dict;
}

static jinja_value make_namespace(const jinja_call *c) {
    const jinja_value dict = make_dict(c);
    jinja_scope *scope = jinja_new_scope(c->run, NULL);
    for (const jinja_value *key = dict.items; key < dict.items + 2 * dict.length; key += 2)
        jinja_bind(c->run, scope, jinja_encode(c->run, jinja_need_string(c->run, *key)), key[1]);
    return (jinja_value){.kind = JINJA_NAMESPACE, .scope = scope};
}

static jinja_value make_range(const jinja_call *c) {
    enum { LONGEST = 100000 }; /* as in Jinja's sandbox */
    const bool has_start = c->given[1].kind;
    const int64_t end = jinja_need_integer(c->run, c->given[has_start], 0);
    const int64_t start = has_start ? jinja_need_integer(c->run, c->given[0], 0) : 0;
    const int64_t step = jinja_need_integer(c->run, c->given[2], 1);
    const double count = step ? ((double)end - (double)start) / (double)step : LONGEST + 1;
    if (count > LONGEST) jinja_fail(c->run, "a range exceeds %d items", LONGEST);
    jinja_value list = jinja_list(c->run, count > 0 ? (int64_t)count + 1 : 0, JINJA_PLAIN);
    for (int64_t at = start; (double)list.length < count;) {
        list.items[list.length++] = jinja_integer(at);
        if (__builtin_add_overflow(at, step, &at)) break;
    }
    return list;
}

static jinja_value raise_exception(const jinja_call *c) {
    char *cause = jinja_encode(c->run, jinja_to_string(c->run, c->given[0]));
    for (char *at = cause; *at; at++)
        if (*at < ' ' || *at > '~') *at = ' ';
    jinja_stop(c->run, LLM_INVALID("messages: the chat template refuses them: %s", cause));
}

static jinja_value format_now(const jinja_call *c) {
    const char *format = jinja_encode(c->run, jinja_need_string(c->run, c->given[0]));
    const time_t seconds = time(NULL);
    struct tm now;
    char text[256];
    const size_t bytes =
        localtime_r(&seconds, &now) ? strftime(text, sizeof text, format, &now) : 0;
    return jinja_decode(c->run, text, bytes, 0);
}

const jinja_builtin jinja_functions[] = {
    {"dict", make_dict, {"*"}, 0},
    {"namespace", make_namespace, {"*"}, 0},
    {"range", make_range, {"start", "stop", "step"}, 0},
    {"raise_exception", raise_exception, {"message"}, 0},
    {"strftime_now", format_now, {"format"}, 0},
    {0},
};
