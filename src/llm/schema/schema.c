/* Values nest only so deep, which makes even a recursive schema a regular language. Each part of a
 * schema is compiled once for each depth at which it can occur. */
#include "llm/schema/schema.h"

#include "llm/schema/scalars.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_NESTING = 24, MOST_RECURSION = 128, MOST_MEMBERS = 512, DECIMALS = 6 };

typedef struct compiler {
    fm_grammar *g;
    const char *name;
    json_t *root, *compiled; /* the second has rules by schema and depth */
    int nesting, recursion;
    fm_rule space, comma, character;
    fm_bytes text;
} compiler;

static fulmen_status compile(compiler *c, json_t *schema, fm_rule *rule);

static fulmen_status malformed(const compiler *c, const char *keyword, const char *wanted) {
    return LLM_INVALID("%s: %s must be %s", c->name, keyword, wanted);
}

static fm_rule literal(const compiler *c, const char *text) {
    return fm_literal(c->g, text);
}

static fulmen_status spell(compiler *c, const json_t *value, fm_rule *rule) {
    FM_TRY(fm_dump_json(value, &c->text));
    *rule = literal(c, c->text.text);
    return FULMEN_OK;
}

static fulmen_status read_count(const compiler *c, const json_t *schema, const char *keyword,
                                int32_t *count) {
    const json_t *given = json_object_get(schema, keyword);
    const double number = json_number_value(given);
    if (!given) return FULMEN_OK;
    if (!json_is_number(given) || number < 0 || number != floor(number))
        return malformed(c, keyword, "a whole number, and not negative");
    *count = (int32_t)fmin(number, FM_UNBOUNDED);
    return FULMEN_OK;
}

static fulmen_status compile_string(compiler *c, json_t *schema, fm_rule *rule) {
    int32_t least = 0, most = FM_UNBOUNDED;
    FM_TRY(read_count(c, schema, "minLength", &least));
    FM_TRY(read_count(c, schema, "maxLength", &most));
    *rule = FM_SEQUENCE(c->g, literal(c, "\""), fm_repeat(c->g, c->character, least, most),
                        literal(c, "\""));
    return FULMEN_OK;
}

/* The fewest units that satisfy sign·x >= sign·bound, or > if it excludes. A validator reads a
 * number with decimals as a double, so that is how a candidate is tried. */
static int64_t least_units(const json_t *bound, int sign, bool excludes, double scale) {
    const double limit = sign * json_number_value(bound), scaled = limit * scale;
    if (fabs(scaled) >= 2e18) return scaled > 0 ? FM_LARGEST_UNITS + 1 : -FM_LARGEST_UNITS;
    if (json_is_integer(bound) && scale == 1) return sign * json_integer_value(bound) + excludes;
    if (fabs(scaled) >= 0x1p52) return (int64_t)(scaled + fabs(scaled) * 0x1p-49);
    int64_t units = (int64_t)floor(scaled) - 1;
    while (excludes ? (double)units / scale <= limit : (double)units / scale < limit)
        units++;
    return units;
}

static fulmen_status compile_range(compiler *c, json_t *schema, int decimals, fm_rule *rule) {
    static const char *const keywords[] = {"minimum", "maximum", "exclusiveMinimum",
                                           "exclusiveMaximum"};
    int64_t ends[] = {-FM_LARGEST_UNITS, -FM_LARGEST_UNITS}; /* the second is negated */
    bool is_free = decimals;
    for (int i = 0; i < 4; i++) {
        const json_t *bound = json_object_get(schema, keywords[i]);
        if (!bound) continue;
        if (!json_is_number(bound)) return malformed(c, keywords[i], "a number");
        ends[i % 2] =
            fm_max(ends[i % 2], least_units(bound, i % 2 ? -1 : 1, i >= 2, pow(10, decimals)));
        is_free = false;
    }
    *rule = is_free ? fm_json_number(c->g) : fm_json_range(c->g, ends[0], -ends[1], decimals);
    return FULMEN_OK;
}

static fulmen_status compile_integer(compiler *c, json_t *schema, fm_rule *rule) {
    return compile_range(c, schema, 0, rule);
}

static fulmen_status compile_number(compiler *c, json_t *schema, fm_rule *rule) {
    return compile_range(c, schema, DECIMALS, rule);
}

/* An item of an array, or the value of a property. A missing schema allows anything. */
static fulmen_status compile_member(compiler *c, json_t *schema, fm_rule *rule) {
    *rule = FM_NO_TEXT;
    if (c->nesting == MOST_NESTING) return FULMEN_OK;
    c->nesting++;
    FM_TRY(compile(c, schema ? schema : json_true(), rule));
    c->nesting--;
    return FULMEN_OK;
}

static fm_rule enclose(const compiler *c, const char *brackets, fm_rule members,
                       bool may_be_empty) {
    const fm_rule inside = FM_CHOICE(c->g, FM_SEQUENCE(c->g, members, c->space),
                                     may_be_empty ? FM_EMPTY_TEXT : FM_NO_TEXT);
    return FM_SEQUENCE(c->g, fm_byte_range(c->g, brackets[0], brackets[0]), c->space, inside,
                       literal(c, brackets + 1));
}

static fulmen_status check_members(const compiler *c, const char *keyword, size_t count) {
    if (count <= MOST_MEMBERS) return FULMEN_OK;
    return LLM_UNSUPPORTED("%s: %s has more than %d entries, which is the limit", c->name, keyword,
                           MOST_MEMBERS);
}

static fulmen_status compile_array(compiler *c, json_t *schema, fm_rule *rule) {
    int32_t least = 0, most = FM_UNBOUNDED;
    FM_TRY(read_count(c, schema, "minItems", &least));
    FM_TRY(read_count(c, schema, "maxItems", &most));
    json_t *prefix = json_object_get(schema, "prefixItems");
    if (prefix && !json_is_array(prefix)) return malformed(c, "prefixItems", "an array");
    FM_TRY(check_members(c, "prefixItems", json_array_size(prefix)));
    /* The first item, which has no comma, is written out like those of the prefix. */
    const int32_t written = (int32_t)fm_min(fm_max((int64_t)json_array_size(prefix), 1), most);
    fm_rule usual = FM_NO_TEXT;
    FM_TRY(compile_member(c, json_object_get(schema, "items"), &usual));
    fm_rule rest =
        fm_repeat(c->g, FM_SEQUENCE(c->g, c->comma, usual), (int32_t)fm_max(least - written, 0),
                  most == FM_UNBOUNDED ? most : most - written);
    for (int32_t i = written - 1; i >= 0; i--) {
        fm_rule item = usual;
        json_t *own = json_array_get(prefix, (size_t)i);
        if (own) FM_TRY(compile_member(c, own, &item));
        rest = FM_SEQUENCE(c->g, i ? c->comma : FM_EMPTY_TEXT, item, rest);
        if (i && i >= least) rest = FM_OPTIONAL(c->g, rest);
    }
    *rule = enclose(c, "[]", written ? rest : FM_NO_TEXT, !least);
    return FULMEN_OK;
}

static fulmen_status compile_pair(compiler *c, fm_rule key, json_t *schema, fm_rule *rule) {
    FM_TRY(compile_member(c, schema, rule));
    *rule = FM_SEQUENCE(c->g, key, literal(c, ":"), c->space, *rule);
    return FULMEN_OK;
}

/* With no property named, any keys will do. */
static fulmen_status compile_map(compiler *c, json_t *values, fm_rule *rule) {
    FM_TRY(compile_string(c, NULL, rule));
    FM_TRY(compile_pair(c, *rule, values, rule));
    const fm_rule more = fm_repeat(c->g, FM_SEQUENCE(c->g, c->comma, *rule), 0, FM_UNBOUNDED);
    *rule = enclose(c, "{}", FM_SEQUENCE(c->g, *rule, more), true);
    return FULMEN_OK;
}

/* Fills `members` with [key, schema, whether it is required], for the declared properties and then
 * for any others that are required. */
static fulmen_status list_members(const compiler *c, json_t *schema, json_t *members) {
    json_t *declared = json_object_get(schema, "properties"), *value = NULL;
    json_t *required = json_object_get(schema, "required");
    json_t *others = json_object_get(schema, "additionalProperties");
    if (declared && !json_is_object(declared)) return malformed(c, "properties", "an object");
    if (required && !json_is_array(required)) return malformed(c, "required", "an array");
    FM_TRY(check_members(c, "properties", json_object_size(declared)));
    FM_TRY(check_members(c, "required", json_array_size(required)));
    const char *key = NULL;
    json_object_foreach(declared, key, value) {
        if (json_array_append_new(members, json_pack("[sOb]", key, value, false)))
            return FM_NO_ROOM_FOR_JSON;
    }
    for (size_t i = 0; (value = json_array_get(required, i)); i++) {
        if (!json_is_string(value)) return malformed(c, "required", "an array of strings");
        json_t *member = NULL;
        for (size_t at = 0; (member = json_array_get(members, at)); at++)
            if (json_equal(json_array_get(member, 0), value)) break;
        if (member ? json_array_set_new(member, 2, json_true())
                   : json_array_append_new(
                         members, json_pack("[OOb]", value, others ? others : json_true(), true)))
            return FM_NO_ROOM_FOR_JSON;
    }
    return FULMEN_OK;
}

/* From the last member back. `first` matches those from here on if none came before, and `later`
 * if one did, which takes a comma. */
static fulmen_status compile_members(compiler *c, const json_t *members, fm_rule *rule) {
    fm_rule first = FM_NO_TEXT, later = FM_EMPTY_TEXT;
    bool may_be_empty = true;
    for (size_t i = json_array_size(members); i-- > 0;) {
        const json_t *member = json_array_get(members, i);
        const bool is_required = json_is_true(json_array_get(member, 2));
        fm_rule pair = FM_NO_TEXT;
        FM_TRY(spell(c, json_array_get(member, 0), &pair));
        FM_TRY(compile_pair(c, pair, json_array_get(member, 1), &pair));
        first = FM_CHOICE(c->g, FM_SEQUENCE(c->g, pair, later), is_required ? FM_NO_TEXT : first);
        may_be_empty &= !is_required;
        later = FM_CHOICE(c->g, FM_SEQUENCE(c->g, c->comma, first),
                          may_be_empty ? FM_EMPTY_TEXT : FM_NO_TEXT);
    }
    *rule = enclose(c, "{}", first, may_be_empty);
    return FULMEN_OK;
}

static fulmen_status compile_object(compiler *c, json_t *schema, fm_rule *rule) {
    json_t *members = json_array(), *others = json_object_get(schema, "additionalProperties");
    fulmen_status status = list_members(c, schema, members);
    const bool is_map =
        !json_array_size(members) && (others || !json_object_get(schema, "properties"));
    if (status == FULMEN_OK)
        status = is_map ? compile_map(c, others, rule) : compile_members(c, members, rule);
    json_decref(members);
    return status;
}

static const struct type {
    const char *name;
    fulmen_status (*compile)(compiler *c, json_t *schema, fm_rule *rule);
    const char *keywords[4]; /* for a type without that function, its values */
} types[] = {
    {"object", compile_object, {"properties", "required", "additionalProperties"}},
    {"array", compile_array, {"items", "prefixItems", "minItems", "maxItems"}},
    {"string", compile_string, {"minLength", "maxLength"}},
    {"number", compile_number, {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}},
    {"integer", compile_integer, {0}},
    {"boolean", NULL, {"true", "false"}},
    {"null", NULL, {"null"}},
};

static bool is_among(const char *word, const char *const *words, size_t count) {
    for (size_t i = 0; i < count && words[i]; i++)
        if (strcmp(word, words[i]) == 0) return true;
    return false;
}

/* Sets of types have a bit for each row of `types`. This one has those that a keyword is about. */
static unsigned types_with(const char *keyword) {
    for (size_t i = 0; i < FM_COUNT(types); i++)
        if (types[i].compile && is_among(keyword, types[i].keywords, 4)) return 1U << i;
    return 0;
}

static fulmen_status read_types(const compiler *c, const json_t *given, unsigned *set) {
    *set = 0;
    for (size_t at = 0; at < (json_is_array(given) ? json_array_size(given) : 1); at++) {
        size_t i = 0;
        while (!fm_is_text(json_is_array(given) ? json_array_get(given, at) : given, types[i].name))
            if (++i == FM_COUNT(types))
                return malformed(c, "type", "a JSON type, or a list of them");
        *set |= 1U << i;
    }
    return FULMEN_OK;
}

static fulmen_status compile_types(compiler *c, json_t *schema, unsigned set, fm_rule *rule) {
    *rule = FM_NO_TEXT;
    for (size_t i = 0; i < FM_COUNT(types); i++) {
        if (!(set >> i & 1)) continue;
        fm_rule own = FM_NO_TEXT;
        if (types[i].compile) FM_TRY(types[i].compile(c, schema, &own));
        for (const char *const *value = types[i].keywords; !types[i].compile && *value; value++)
            own = FM_CHOICE(c->g, own, literal(c, *value));
        *rule = FM_CHOICE(c->g, *rule, own);
    }
    return FULMEN_OK;
}

/* A value of an enum or a const, if the schema's other keywords, `allowed`, admit it too. */
static fulmen_status compile_value(compiler *c, const json_t *value, fm_rule allowed,
                                   fm_rule *rule) {
    FM_TRY(spell(c, value, rule));
    if (!fm_may_end(c->g, fm_after_text(c->g, allowed, c->text.text, c->text.count)))
        *rule = FM_NO_TEXT;
    return FULMEN_OK;
}

/* The entries of an enum, given what else is allowed; or of an anyOf, given NULL. */
static fulmen_status compile_entries(compiler *c, const json_t *list, const fm_rule *allowed,
                                     fm_rule *rule) {
    if (!json_is_array(list)) return malformed(c, allowed ? "enum" : "anyOf", "an array");
    const int64_t count = (int64_t)json_array_size(list);
    fm_rule *rules = NULL;
    fulmen_status status = LLM_ALLOCATE(&rules, count, "a grammar");
    for (int64_t i = 0; i < count && status == FULMEN_OK; i++) {
        json_t *entry = json_array_get(list, (size_t)i);
        status =
            allowed ? compile_value(c, entry, *allowed, &rules[i]) : compile(c, entry, &rules[i]);
    }
    if (status == FULMEN_OK) *rule = fm_choice(c->g, rules, count);
    ENGINE.free(rules);
    return status;
}

/* A JSON pointer into this schema. */
static fulmen_status compile_reference(compiler *c, const json_t *given, fm_rule *rule) {
    const char *path = json_is_string(given) ? json_string_value(given) : "", *at = path + 1;
    json_t *target = *path == '#' ? c->root : NULL;
    while (target && *at == '/') {
        c->text.count = 0;
        FM_TRY(fm_add_bytes(&c->text, "", 0));
        for (at++; *at && *at != '/'; at++) {
            const bool is_escape = *at == '~' && (at[1] == '0' || at[1] == '1');
            FM_TRY(fm_add_bytes(&c->text, is_escape ? &"~/"[*++at - '0'] : at, 1));
        }
        target = json_is_array(target) ? json_array_get(target, strtoul(c->text.text, NULL, 10))
                                       : json_object_get(target, c->text.text);
    }
    if (target && !*at) return compile(c, target, rule);
    return LLM_UNSUPPORTED("%s: the $ref %s points to no part of this schema", c->name,
                           QUOTED(path));
}

/* The keywords that stand for a whole schema, and so allow no constraint beside them. */
static const char *const combinators[] = {"$ref", "anyOf", "allOf"};

static fulmen_status compile_combinator(compiler *c, const char *keyword, const json_t *given,
                                        fm_rule *rule) {
    if (strcmp(keyword, "$ref") == 0) return compile_reference(c, given, rule);
    if (strcmp(keyword, "anyOf") == 0) return compile_entries(c, given, NULL, rule);
    if (json_array_size(given) == 1) return compile(c, json_array_get(given, 0), rule);
    return LLM_UNSUPPORTED("%s: allOf is supported only with one entry", c->name);
}

static bool constrains_nothing(const char *keyword, const json_t *value) {
    static const char *const notes[] = {"title",   "description", "default",    "examples",
                                        "$schema", "$comment",    "deprecated", "readOnly",
                                        "$defs",   "definitions", "writeOnly"};
    return is_among(keyword, notes, FM_COUNT(notes)) || strncmp(keyword, "x-", 2) == 0 ||
           (strcmp(keyword, "uniqueItems") == 0 && json_is_false(value));
}

static fulmen_status compile_keywords(compiler *c, json_t *schema, fm_rule *rule) {
    static const char *const general[] = {"type", "enum", "const"};
    const char *keyword = NULL, *combinator = NULL, *other = NULL;
    json_t *value = NULL;
    unsigned set = 0;
    json_object_foreach(schema, keyword, value) {
        /* Below the root, an $id would change what the references within it point to. */
        if (constrains_nothing(keyword, value) || (schema == c->root && !strcmp(keyword, "$id")))
            continue;
        const bool combines = is_among(keyword, combinators, FM_COUNT(combinators));
        if (!combines && !types_with(keyword) && !is_among(keyword, general, FM_COUNT(general)))
            return LLM_UNSUPPORTED("%s: the keyword %s is not supported", c->name, QUOTED(keyword));
        *(combines && !combinator ? &combinator : &other) = keyword;
        set |= types_with(keyword);
    }
    if (combinator && other)
        return LLM_UNSUPPORTED("%s: %s beside %s is not supported", c->name, other, combinator);
    if (combinator)
        return compile_combinator(c, combinator, json_object_get(schema, combinator), rule);

    /* Without a type, it is one of those that the keywords are about. */
    if ((value = json_object_get(schema, "type"))) FM_TRY(read_types(c, value, &set));
    FM_TRY(compile_types(c, schema, set || value ? set : ~0U, rule));
    if ((value = json_object_get(schema, "enum")))
        FM_TRY(compile_entries(c, value, &(fm_rule){*rule}, rule));
    return (value = json_object_get(schema, "const")) ? compile_value(c, value, *rule, rule)
                                                      : FULMEN_OK;
}

static fulmen_status compile(compiler *c, json_t *schema, fm_rule *rule) {
    char key[48];
    (void)snprintf(key, sizeof key, "%p %d", (void *)schema, c->nesting);
    const json_t *known = json_object_get(c->compiled, key);
    *rule = (fm_rule)json_integer_value(known);
    if (known || json_is_false(schema)) return FULMEN_OK;
    if (!json_is_object(schema) && !json_is_true(schema))
        return malformed(c, "each schema in it", "an object or a boolean");
    if (++c->recursion > MOST_RECURSION)
        return LLM_UNSUPPORTED("%s: it refers to itself without end, or nests more than %d deep",
                               c->name, MOST_RECURSION);
    FM_TRY(compile_keywords(c, schema, rule));
    c->recursion--;
    return json_object_set_new(c->compiled, key, json_integer(*rule)) ? FM_NO_ROOM_FOR_JSON
                                                                      : c->g->status;
}

fulmen_status fm_compile_schema(fm_grammar *g, const char *name, json_t *schema, fm_rule *rule) {
    compiler c = {.g = g, .name = name, .root = schema, .compiled = json_object()};
    c.space = fm_json_space(g), c.character = fm_json_character(g);
    c.comma = FM_SEQUENCE(g, fm_literal(g, ","), c.space);
    const fulmen_status status = compile(&c, schema, rule);
    json_decref(c.compiled);
    ENGINE.free(c.text.text);
    if (status != FULMEN_OK || *rule) return status;
    return LLM_UNSUPPORTED("%s: nothing satisfies it within %d levels, 18 digits and %d decimals",
                           name, MOST_NESTING, DECIMALS);
}
