/* A template as a tree, and what its two parsers share. */
#ifndef FM_LLM_JINJA_SYNTAX_H
#define FM_LLM_JINJA_SYNTAX_H

#include "llm/jinja/text.h"

/* Each comment names the fields that the node uses. */
typedef enum jinja_form {
    JINJA_IS_CONSTANT,  /* constant */
    JINJA_IS_VARIABLE,  /* name */
    JINJA_IS_LIST,      /* [items] */
    JINJA_IS_TUPLE,     /* (items) */
    JINJA_IS_DICT,      /* {items}: keys and values by turns */
    JINJA_IS_ATTRIBUTE, /* subject.name, which is also the constant */
    JINJA_IS_ITEM,      /* subject[items] */
    JINJA_IS_SLICE,     /* subject[items]: three of them */
    JINJA_IS_CALL,      /* subject(items) */
    JINJA_IS_FILTER,    /* subject | name(items) */
    JINJA_IS_TEST,      /* subject is name(items) */
    JINJA_IS_NOT,       /* not subject */
    JINJA_IS_AND,       /* subject and items */
    JINJA_IS_OR,        /* subject or items */
    JINJA_IS_OPERATION, /* subject name items */
    JINJA_IS_CHAIN,     /* subject, compared with each of the items in turn by its label */
    JINJA_IS_CHOICE,    /* body if condition else otherwise */
    JINJA_IS_CAPTURE,   /* the text that the statements of body write */
    /* The statements. */
    JINJA_IS_PRINT, /* subject */
    JINJA_IS_IF,    /* condition, body, otherwise */
    JINJA_IS_FOR,   /* for subject in items if condition, body, otherwise */
    JINJA_IS_SET,   /* subject = items */
    JINJA_IS_MACRO, /* name(items), body. Each item has a label, and is its default */
    JINJA_IS_BREAK,
    JINJA_IS_CONTINUE
} jinja_form;

typedef struct jinja_node {
    jinja_form form;
    int line;
    const char *name;
    const char *label; /* an argument's keyword, or NULL */
    jinja_value constant;
    struct jinja_node *subject, *items, *condition, *body, *otherwise;
    struct jinja_node *next; /* among items, or among statements */
} jinja_node;

struct jinja_template {
    jinja_run run; /* holds the nodes */
    const jinja_node *body;
};

typedef struct jinja_parser {
    jinja_run *run;
    jinja_value source;
    int64_t at, counted; /* the second is how far run->line has counted newlines */
    int loops;           /* around this place, within its macro or captured block */
} jinja_parser;

/* The character so far ahead, or 0 past the end. */
FM_INLINE int32_t jinja_peek(const jinja_parser *p, int64_t ahead) {
    return p->at + ahead < p->source.length ? jinja_code(p->source, p->at + ahead) : 0;
}

bool jinja_is_next(const jinja_parser *p, const char *ascii);
void jinja_skip_space(jinja_parser *p);
jinja_node *jinja_new_node(jinja_parser *p, jinja_form form);
jinja_node *jinja_constant(jinja_parser *p, jinja_value value);

/* These skip white space first. A token is a whole word, or a symbol. */
bool jinja_accept(jinja_parser *p, const char *token);
void jinja_expect(jinja_parser *p, const char *token);
const char *jinja_read_name(jinja_parser *p);
jinja_node *jinja_read_literal(jinja_parser *p); /* a string or a number, or else NULL */

/* expression.c. A condition is an expression without `if`, and a tuple may lack its brackets. */
jinja_node *jinja_read_expression(jinja_parser *p);
jinja_node *jinja_read_condition(jinja_parser *p);
jinja_node *jinja_read_tuple(jinja_parser *p, jinja_node *(*read_item)(jinja_parser *p));
/* What follows a bar. */
jinja_node *jinja_read_filter(jinja_parser *p, jinja_node *subject);

#endif
