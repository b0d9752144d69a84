/* What a template can do with its values: operators, filters, tests, methods and functions. */
#ifndef FM_LLM_JINJA_BUILTINS_H
#define FM_LLM_JINJA_BUILTINS_H

#include "llm/jinja/text.h"

typedef struct jinja_arguments {
    const jinja_value *values;
    const char *const *keywords; /* NULL for one that is given by its place */
    int64_t count;
} jinja_arguments;

enum { JINJA_MOST_PARAMETERS = 4 };

typedef struct jinja_call {
    jinja_run *run;
    int variant;
    jinja_value self;                         /* what is filtered or tested, or a method's owner */
    jinja_value given[JINJA_MOST_PARAMETERS]; /* in the order of the parameters, or absent */
    jinja_arguments rest;                     /* for a builtin whose one parameter is "*" */
} jinja_call;

/* A table of them ends with one that has no name. */
typedef struct jinja_builtin {
    const char *name;
    jinja_value (*body)(const jinja_call *call);
    const char *parameters[JINJA_MOST_PARAMETERS];
    int variant; /* tells apart those that share a body */
} jinja_builtin;

extern const jinja_builtin jinja_filters[], jinja_string_filters[], jinja_tests[],
    jinja_string_methods[], jinja_dict_methods[], jinja_functions[];

/* Or NULL. */
const jinja_builtin *jinja_find_builtin(const jinja_builtin *table, const char *name);
jinja_value jinja_invoke(jinja_run *run, const jinja_builtin *builtin, jinja_value self,
                         jinja_arguments arguments);
jinja_value jinja_filter(jinja_run *run, const char *name, jinja_value x,
                         jinja_arguments arguments);
bool jinja_test(jinja_run *run, const char *name, jinja_value x, jinja_arguments arguments);

/* Each fails for a value of another kind. An absent integer, or none, becomes `otherwise`. */
jinja_value jinja_need_string(jinja_run *run, jinja_value x);
int64_t jinja_need_integer(jinja_run *run, jinja_value x, int64_t otherwise);

/* operators.c */
jinja_value jinja_operate(jinja_run *run, jinja_value x, const char *symbol, jinja_value y);
bool jinja_holds(jinja_run *run, jinja_value x, const char *comparison, jinja_value y);
jinja_value jinja_item(jinja_run *run, jinja_value x, jinja_value key);
/* `key` is the name as a string. */
jinja_value jinja_attribute(jinja_run *run, jinja_value x, const char *name, jinja_value key);
jinja_value jinja_slice(jinja_run *run, jinja_value x, const jinja_value bounds[3]);

/* strings.c */
jinja_value jinja_join(jinja_run *run, jinja_value items, jinja_value separator);
jinja_value jinja_lower(jinja_run *run, jinja_value string);

#endif
