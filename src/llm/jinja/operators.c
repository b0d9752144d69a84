/* Arithmetic, comparisons, subscripts and attributes. */
#include "llm/jinja/builtins.h"

#include <math.h>

/* Python rounds a quotient down, so a remainder has the divisor's sign. */
static jinja_value operate_on_integers(jinja_run *run, int64_t x, const char *symbol, int64_t y) {
    int64_t result = 1;
    bool overflows = false;
    if (*symbol == '+') {
        overflows = __builtin_add_overflow(x, y, &result);
    } else if (*symbol == '-') {
        overflows = __builtin_sub_overflow(x, y, &result);
    } else if (*symbol == '*' && !symbol[1]) {
        overflows = __builtin_mul_overflow(x, y, &result);
    } else if (*symbol == '*') {
        for (; y > 0 && !overflows; y--, jinja_spend(run, 1))
            overflows = __builtin_mul_overflow(result, x, &result);
    } else if (!(overflows = x == INT64_MIN && y == -1)) {
        const bool rounds_up = x % y != 0 && (x < 0) != (y < 0);
        result = *symbol == '/' ? x / y - rounds_up : x % y + (rounds_up ? y : 0);
    }
    if (overflows) jinja_fail(run, "an integer exceeds 64 bits");
    return jinja_integer(result);
}

static jinja_value operate_on_numbers(jinja_run *run, jinja_value x, const char *symbol,
                                      jinja_value y) {
    const double a = jinja_as_real(x), b = jinja_as_real(y);
    if (b == 0 && (*symbol == '/' || *symbol == '%')) jinja_fail(run, "it divides by zero");
    const bool gives_real = strcmp(symbol, "/") == 0 || (strcmp(symbol, "**") == 0 && b < 0);
    if (jinja_is_whole(x) && jinja_is_whole(y) && !gives_real)
        return operate_on_integers(run, x.integer, symbol, y.integer);
    switch (*symbol) {
    case '+': return jinja_real(a + b);
    case '-': return jinja_real(a - b);
    case '*': return jinja_real(symbol[1] ? pow(a, b) : a * b);
    case '/': return jinja_real(symbol[1] ? floor(a / b) : a / b);
    default: return jinja_real(fmod(a, b) + (fmod(a, b) != 0 && (a < 0) != (b < 0) ? b : 0));
    }
}

static void add_items(jinja_value *list, jinja_value more) {
    for (int64_t i = 0; i < more.length; i++)
        list->items[list->length++] = more.items[i];
}

static jinja_value concatenate(jinja_run *run, jinja_value x, jinja_value y) {
    if (x.kind == JINJA_LIST) {
        jinja_value both = jinja_list(run, x.length + y.length, x.flavor);
        add_items(&both, x), add_items(&both, y);
        return both;
    }
    if (x.flavor == JINJA_MARKUP || y.flavor == JINJA_MARKUP)
        x = jinja_escape_html(run, x), y = jinja_escape_html(run, y);
    jinja_append(run, &x, y);
    return x;
}

static jinja_value repeat(jinja_run *run, jinja_value x, int64_t times) {
    times = x.length ? fm_clamp(times, 0, INT32_MAX) : 0;
    jinja_value all =
        x.kind == JINJA_LIST ? jinja_list(run, x.length * times, x.flavor) : JINJA_EMPTY;
    for (; times > 0; times--)
        x.kind == JINJA_LIST ? add_items(&all, x) : jinja_append(run, &all, x);
    return all;
}

static bool is_sequence(jinja_value x) {
    return x.kind == JINJA_STRING || x.kind == JINJA_LIST;
}

jinja_value jinja_operate(jinja_run *run, jinja_value x, const char *symbol, jinja_value y) {
    if (*symbol == '~') {
        x = jinja_to_string(run, x), x.flavor = JINJA_PLAIN;
        jinja_append(run, &x, jinja_to_string(run, y));
        return x;
    }
    if (jinja_is_number(x) && jinja_is_number(y)) return operate_on_numbers(run, x, symbol, y);
    if (*symbol == '+' && x.kind == y.kind && is_sequence(x)) return concatenate(run, x, y);
    if (strcmp(symbol, "*") == 0 && is_sequence(x) && jinja_is_whole(y))
        return repeat(run, x, y.integer);
    if (strcmp(symbol, "*") == 0 && is_sequence(y) && jinja_is_whole(x))
        return repeat(run, y, x.integer);
    if (*symbol == '%' && x.kind == JINJA_STRING)
        jinja_fail(run, "formatting with %% is not supported");
    jinja_misused(run, x.kind <= JINJA_NONE ? x : y, *symbol == '+' ? "added there" : "a number");
}

static bool contains(jinja_run *run, jinja_value whole, jinja_value part) {
    if (whole.kind == JINJA_STRING)
        return jinja_search(run, whole, 0, jinja_need_string(run, part)) >= 0;
    if (whole.kind == JINJA_DICT) return jinja_find(run, whole, part).kind;
    const jinja_value list = jinja_items(run, whole);
    for (int64_t i = 0; i < list.length; i++)
        if (jinja_equals(run, list.items[i], part)) return true;
    return false;
}

bool jinja_holds(jinja_run *run, jinja_value x, const char *comparison, jinja_value y) {
    const char first = *comparison;
    if (first == '=' || first == '!') return jinja_equals(run, x, y) == (first == '=');
    if (first == 'i' || first == 'n') return contains(run, y, x) == (first == 'i');
    const int order = jinja_compare(run, x, y);
    return order ? (order < 0) == (first == '<') : comparison[1] == '=';
}

static jinja_value attribute_of_loop(jinja_value loop, const char *name) {
    const int64_t at = loop.index, left = loop.length - at - 1;
    if (strcmp(name, "index0") == 0) return jinja_integer(at);
    if (strcmp(name, "index") == 0) return jinja_integer(at + 1);
    if (strcmp(name, "revindex0") == 0) return jinja_integer(left);
    if (strcmp(name, "revindex") == 0) return jinja_integer(left + 1);
    if (strcmp(name, "length") == 0) return jinja_integer(loop.length);
    if (strcmp(name, "first") == 0) return jinja_boolean(at == 0);
    if (strcmp(name, "last") == 0) return jinja_boolean(left == 0);
    if (strcmp(name, "previtem") == 0 && at) return loop.items[at - 1];
    if (strcmp(name, "nextitem") == 0 && left) return loop.items[at + 1];
    return jinja_undefined(name);
}

/* As in Jinja, a dict's method hides a key of its name. */
jinja_value jinja_attribute(jinja_run *run, jinja_value x, const char *name, jinja_value key) {
    if (x.kind == JINJA_UNDEFINED) jinja_misused(run, x, "indexed");
    if (x.kind == JINJA_NAMESPACE) return jinja_look_up(run, x.scope, name);
    if (x.kind == JINJA_LOOP) return attribute_of_loop(x, name);
    const jinja_builtin *method =
        x.kind == JINJA_DICT     ? jinja_find_builtin(jinja_dict_methods, name)
        : x.kind == JINJA_STRING ? jinja_find_builtin(jinja_string_methods, name)
                                 : NULL;
    if (method) {
        jinja_value *self = jinja_allocate(run, 1, sizeof *self);
        *self = x;
        return (jinja_value){.kind = JINJA_FUNCTION, .builtin = method, .self = self};
    }
    const jinja_value found = x.kind == JINJA_DICT ? jinja_find(run, x, key) : (jinja_value){0};
    return found.kind ? found : jinja_undefined(name);
}

jinja_value jinja_item(jinja_run *run, jinja_value x, jinja_value key) {
    if (x.kind == JINJA_UNDEFINED) jinja_misused(run, x, "indexed");
    const jinja_value found = x.kind == JINJA_DICT ? jinja_find(run, x, key) : (jinja_value){0};
    if (found.kind) return found;
    if (key.kind == JINJA_STRING) return jinja_attribute(run, x, jinja_encode(run, key), key);
    if (!is_sequence(x) || !jinja_is_whole(key) || key.integer >= x.length ||
        key.integer < -x.length)
        return jinja_undefined("an item");
    const int64_t at = key.integer < 0 ? key.integer + x.length : key.integer;
    return x.kind == JINJA_LIST ? x.items[at] : jinja_substring(x, at, at + 1);
}

static int64_t place_of_bound(jinja_run *run, jinja_value bound, int64_t length, int64_t step,
                              int64_t otherwise) {
    const int64_t at = jinja_need_integer(run, bound, otherwise), lowest = step < 0 ? -1 : 0;
    return fm_clamp(at < 0 ? at + length : at, lowest, length + lowest);
}

jinja_value jinja_slice(jinja_run *run, jinja_value x, const jinja_value bounds[3]) {
    if (!is_sequence(x)) jinja_misused(run, x, "sliced");
    const int64_t step = fm_clamp(jinja_need_integer(run, bounds[2], 1), INT32_MIN, INT32_MAX);
    if (!step) jinja_fail(run, "a slice has a step of 0");
    const int64_t start = place_of_bound(run, bounds[0], x.length, step, step < 0 ? INT64_MAX : 0);
    const int64_t end =
        place_of_bound(run, bounds[1], x.length, step, step < 0 ? INT64_MIN : INT64_MAX);
    const int64_t count =
        fm_ceil_div(fm_max(step < 0 ? start - end : end - start, 0), fm_abs(step));
    if (step == 1 && x.kind == JINJA_STRING) return jinja_substring(x, start, start + count);
    if (step == 1) return (jinja_value){JINJA_LIST, x.flavor, count, .items = x.items + start};
    jinja_value part = x.kind == JINJA_LIST ? jinja_list(run, count, x.flavor) : JINJA_EMPTY;
    for (int64_t at = start; part.length < count; at += step)
        if (x.kind == JINJA_LIST)
            part.items[part.length++] = x.items[at];
        else
            jinja_append_char(run, &part, x.chars[at]);
    return part;
}
