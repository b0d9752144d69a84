#include "llm/jinja/text.h"

typedef struct jinja_binding {
    struct jinja_binding *earlier;
    const char *name;
    jinja_value value;
} binding;

jinja_value jinja_list(jinja_run *run, int64_t room, jinja_flavor flavor) {
    jinja_value *items = jinja_allocate(run, room, sizeof *items);
    return (jinja_value){.kind = JINJA_LIST, .flavor = flavor, .items = items};
}

jinja_value jinja_dict(jinja_run *run, int64_t room) {
    jinja_value dict = jinja_list(run, 2 * room, JINJA_PLAIN);
    dict.kind = JINJA_DICT;
    return dict;
}

static int64_t place_of(jinja_run *run, jinja_value dict, jinja_value key) {
    int64_t place = 0;
    while (place < dict.length && !jinja_equals(run, dict.items[2 * place], key))
        place++;
    return place;
}

void jinja_put(jinja_run *run, jinja_value *dict, jinja_value key, jinja_value value) {
    const int64_t place = place_of(run, *dict, key);
    if (place == dict->length) dict->items[2 * dict->length++] = key;
    dict->items[2 * place + 1] = value;
}

jinja_value jinja_find(jinja_run *run, jinja_value dict, jinja_value key) {
    const int64_t place = place_of(run, dict, key);
    return place < dict.length ? dict.items[2 * place + 1] : (jinja_value){0};
}

jinja_value jinja_pairs(jinja_run *run, jinja_value dict) {
    if (dict.kind != JINJA_DICT) jinja_misused(run, dict, "used as a mapping");
    jinja_value pairs = jinja_list(run, dict.length, JINJA_PLAIN);
    for (int64_t i = 0; i < dict.length; i++)
        pairs.items[pairs.length++] =
            (jinja_value){JINJA_LIST, JINJA_TUPLE, .length = 2, .items = dict.items + 2 * i};
    return pairs;
}

jinja_value jinja_items(jinja_run *run, jinja_value x) {
    if (x.kind == JINJA_LIST)
        return (jinja_value){JINJA_LIST, .length = x.length, .items = x.items};
    if (x.kind != JINJA_UNDEFINED && x.kind != JINJA_STRING && x.kind != JINJA_DICT)
        jinja_misused(run, x, "iterated");
    jinja_value list = jinja_list(run, x.length, JINJA_PLAIN);
    for (int64_t i = 0; i < x.length; i++)
        list.items[list.length++] =
            x.kind == JINJA_DICT ? x.items[2 * i] : jinja_substring(x, i, i + 1);
    return list;
}

bool jinja_is_true(jinja_value x) {
    if (jinja_is_number(x)) return jinja_as_real(x) != 0;
    return x.length || x.flavor == JINJA_GENERATOR || x.kind > JINJA_DICT;
}

static int compare_numbers(jinja_value x, jinja_value y) {
    if (jinja_is_whole(x) && jinja_is_whole(y))
        return (x.integer > y.integer) - (x.integer < y.integer);
    return (jinja_as_real(x) > jinja_as_real(y)) - (jinja_as_real(x) < jinja_as_real(y));
}

/* How many characters or items two strings or two lists have alike at their starts. */
static int64_t common_start(jinja_run *run, jinja_value x, jinja_value y) {
    int64_t same = 0;
    while (same < x.length && same < y.length &&
           (x.kind == JINJA_STRING ? jinja_code(x, same) == jinja_code(y, same)
                                   : jinja_equals(run, x.items[same], y.items[same])))
        same++;
    jinja_spend(run, same);
    return same;
}

static bool dicts_are_equal(jinja_run *run, jinja_value x, jinja_value y) {
    for (int64_t i = 0; i < x.length; i++)
        if (!jinja_equals(run, x.items[2 * i + 1], jinja_find(run, y, x.items[2 * i])))
            return false;
    return true;
}

bool jinja_equals(jinja_run *run, jinja_value x, jinja_value y) {
    jinja_spend(run, 2);
    if (jinja_is_number(x) && jinja_is_number(y)) return compare_numbers(x, y) == 0;
    if (x.kind != y.kind || x.length != y.length) return false;
    if (x.kind <= JINJA_NONE) return true;
    if (x.kind == JINJA_STRING) return common_start(run, x, y) == x.length;
    if (x.kind > JINJA_DICT) return x.items == y.items && x.scope == y.scope;
    if ((x.flavor == JINJA_TUPLE) != (y.flavor == JINJA_TUPLE)) return false;
    jinja_enter(run);
    const bool are_equal =
        x.kind == JINJA_DICT ? dicts_are_equal(run, x, y) : common_start(run, x, y) == x.length;
    jinja_leave(run);
    return are_equal;
}

int jinja_compare(jinja_run *run, jinja_value x, jinja_value y) {
    for (;;) {
        jinja_spend(run, JINJA_STEP);
        if (jinja_is_number(x) && jinja_is_number(y)) return compare_numbers(x, y);
        if (x.kind != y.kind || (x.kind != JINJA_STRING && x.kind != JINJA_LIST))
            jinja_misused(run, y.kind <= JINJA_NONE ? y : x, "ordered against that");
        const int64_t same = common_start(run, x, y);
        if (same == x.length || same == y.length) return (x.length > same) - (y.length > same);
        if (x.kind == JINJA_STRING) return jinja_code(x, same) - jinja_code(y, same);
        x = x.items[same], y = y.items[same];
    }
}

/* By merging runs of places, since qsort is not stable. */
jinja_value jinja_sorted(jinja_run *run, jinja_value items, jinja_value keys, bool descends) {
    const int64_t count = items.length;
    int64_t *from = jinja_allocate(run, 2 * count, sizeof *from), *to = from + count;
    for (int64_t i = 0; i < count; i++)
        from[i] = i;
    for (int64_t width = 1; width < count; width *= 2) {
        for (int64_t out = 0; out < count;) {
            const int64_t middle = fm_min(out + width, count), end = fm_min(middle + width, count);
            for (int64_t left = out, right = middle; out < end; out++) {
                int order = left == middle ? 1 : -1;
                if (left < middle && right < end)
                    order = (descends ? -1 : 1) *
                            jinja_compare(run, keys.items[from[left]], keys.items[from[right]]);
                to[out] = from[order <= 0 ? left++ : right++];
            }
        }
        int64_t *merged = to;
        to = from, from = merged;
    }
    jinja_value sorted = jinja_list(run, count, JINJA_PLAIN);
    for (; sorted.length < count; sorted.length++)
        sorted.items[sorted.length] = items.items[from[sorted.length]];
    return sorted;
}

void jinja_misused(jinja_run *run, jinja_value x, const char *use) {
    static const char *const kinds[] = {
        "a missing argument", NULL,     "none",      "a boolean",   "an integer", "a float",
        "a string",           "a list", "a mapping", "a namespace", "a loop",     "a macro",
        "a function"};
    if (x.kind == JINJA_UNDEFINED)
        jinja_fail(run, "%s is undefined, so it cannot be %s", QUOTED(x.name), use);
    jinja_fail(run, "%s cannot be %s", kinds[x.kind], use);
}

jinja_scope *jinja_new_scope(jinja_run *run, jinja_scope *outer) {
    jinja_scope *scope = jinja_allocate(run, 1, sizeof *scope);
    *scope = (jinja_scope){.outer = outer};
    return scope;
}

static binding *find_binding(jinja_run *run, const jinja_scope *scope, const char *name) {
    binding *found = scope->bindings;
    for (; found && strcmp(found->name, name) != 0; found = found->earlier)
        jinja_spend(run, 2);
    return found;
}

void jinja_bind(jinja_run *run, jinja_scope *scope, const char *name, jinja_value value) {
    binding *found = find_binding(run, scope, name);
    if (!found) {
        found = jinja_allocate(run, 1, sizeof *found);
        *found = (binding){.earlier = scope->bindings, .name = name};
        scope->bindings = found;
    }
    found->value = value;
}

jinja_value jinja_look_up(jinja_run *run, const jinja_scope *scope, const char *name) {
    for (; scope; scope = scope->outer) {
        const binding *found = find_binding(run, scope, name);
        if (found) return found->value;
    }
    return jinja_undefined(name);
}
