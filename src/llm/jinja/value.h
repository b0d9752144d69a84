/* A template's values, which behave as Python's do. Only a namespace ever changes. */
#ifndef FM_LLM_JINJA_VALUE_H
#define FM_LLM_JINJA_VALUE_H

#include "llm/jinja/run.h"

typedef enum jinja_kind {
    JINJA_ABSENT, /* an argument that was not given */
    JINJA_UNDEFINED,
    JINJA_NONE,
    JINJA_BOOLEAN,
    JINJA_INTEGER,
    JINJA_REAL,
    JINJA_STRING,
    JINJA_LIST,
    JINJA_DICT,
    JINJA_NAMESPACE,
    JINJA_LOOP,
    JINJA_MACRO,
    JINJA_FUNCTION
} jinja_kind;

typedef enum jinja_flavor {
    JINJA_PLAIN,
    JINJA_MARKUP, /* a string from `safe`: adding another to it escapes that one for HTML */
    JINJA_TUPLE,
    JINJA_GENERATOR /* a list from a lazy filter, which is true even if it is empty */
} jinja_flavor;

typedef struct jinja_scope {
    struct jinja_scope *outer;
    struct jinja_binding *bindings;
} jinja_scope;

typedef struct jinja_value {
    jinja_kind kind;
    jinja_flavor flavor;
    int64_t length;
    union {
        int64_t integer; /* a boolean's too */
        double real;
        jinja_char *chars;
        struct jinja_value *items; /* a dict has keys and values by turns */
        const struct jinja_node *macro;
        const struct jinja_builtin *builtin;
        const char *name; /* of what is undefined */
    };
    union {
        struct jinja_spare *spare;      /* of a string: room into which it may grow */
        jinja_scope *scope;             /* a namespace's own, or the one around a macro */
        const struct jinja_value *self; /* of a method */
        int64_t index;                  /* of a loop, among its items */
    };
} jinja_value;

FM_INLINE jinja_value jinja_undefined(const char *name) {
    return (jinja_value){.kind = JINJA_UNDEFINED, .name = name};
}

FM_INLINE jinja_value jinja_boolean(bool truth) {
    return (jinja_value){.kind = JINJA_BOOLEAN, .integer = truth};
}

FM_INLINE jinja_value jinja_integer(int64_t integer) {
    return (jinja_value){.kind = JINJA_INTEGER, .integer = integer};
}

FM_INLINE jinja_value jinja_real(double real) {
    return (jinja_value){.kind = JINJA_REAL, .real = real};
}

FM_INLINE bool jinja_is_whole(jinja_value x) {
    return x.kind == JINJA_BOOLEAN || x.kind == JINJA_INTEGER;
}

FM_INLINE bool jinja_is_number(jinja_value x) {
    return jinja_is_whole(x) || x.kind == JINJA_REAL;
}

FM_INLINE double jinja_as_real(jinja_value x) {
    return x.kind == JINJA_REAL ? x.real : (double)x.integer;
}

/* An empty list or dict, with room for so many items or pairs. */
jinja_value jinja_list(jinja_run *run, int64_t room, jinja_flavor flavor);
jinja_value jinja_dict(jinja_run *run, int64_t room);

/* While a dict is being built. A key that it has keeps its place. */
void jinja_put(jinja_run *run, jinja_value *dict, jinja_value key, jinja_value value);

/* A dict's value, or an absent one. */
jinja_value jinja_find(jinja_run *run, jinja_value dict, jinja_value key);

/* A dict's pairs, as a list of tuples. */
jinja_value jinja_pairs(jinja_run *run, jinja_value dict);

/* What a loop over x would see, as a list. */
jinja_value jinja_items(jinja_run *run, jinja_value x);

bool jinja_is_true(jinja_value x);
bool jinja_equals(jinja_run *run, jinja_value x, jinja_value y);
/* Negative, 0 or positive. It fails where Python has no order. */
int jinja_compare(jinja_run *run, jinja_value x, jinja_value y);
/* A new list of the items, in the order of their keys; equal ones keep theirs. */
jinja_value jinja_sorted(jinja_run *run, jinja_value items, jinja_value keys, bool descends);

/* Fails, and says that x cannot be used so: "indexed", for one. */
_Noreturn void jinja_misused(jinja_run *run, jinja_value x, const char *use);

jinja_scope *jinja_new_scope(jinja_run *run, jinja_scope *outer);
void jinja_bind(jinja_run *run, jinja_scope *scope, const char *name, jinja_value value);
jinja_value jinja_look_up(jinja_run *run, const jinja_scope *scope, const char *name);

#endif
