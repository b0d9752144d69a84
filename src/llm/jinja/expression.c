/* Parses expressions by recursive descent. The tightest binding comes first. */
#include "llm/jinja/syntax.h"

static jinja_node *join(jinja_parser *p, jinja_form form, jinja_node *subject, jinja_node *items) {
    jinja_node *node = jinja_new_node(p, form);
    node->subject = subject, node->items = items;
    return node;
}

static bool comes_next(jinja_parser *p, const char *token) {
    jinja_skip_space(p);
    const int64_t start = p->at;
    const bool found = jinja_accept(p, token);
    p->at = start;
    return found;
}

static const char *read_keyword(jinja_parser *p) {
    jinja_skip_space(p);
    const int32_t first = jinja_peek(p, 0);
    if (first != '_' && ((first | 0x20) < 'a' || (first | 0x20) > 'z')) return NULL;
    const int64_t start = p->at;
    const char *name = jinja_read_name(p);
    if (jinja_accept(p, "=")) return name;
    p->at = start;
    return NULL;
}

/* The items up to a closing bracket. Arguments may have keywords, and a dict has pairs. */
static jinja_node *read_items(jinja_parser *p, const char *closer) {
    jinja_node *first = NULL, **end = &first;
    while (!jinja_accept(p, closer)) {
        if (comes_next(p, "*") || comes_next(p, "**"))
            jinja_fail(p->run, "unpacking arguments with * is not supported");
        const char *keyword = *closer == ')' ? read_keyword(p) : NULL;
        *end = jinja_read_expression(p);
        (*end)->label = keyword, end = &(*end)->next;
        if (*closer == '}') {
            jinja_expect(p, ":");
            *end = jinja_read_expression(p);
            end = &(*end)->next;
        }
        if (!comes_next(p, closer)) jinja_expect(p, ",");
    }
    return first;
}

static jinja_node *read_primary(jinja_parser *p) {
    jinja_node *node = jinja_read_literal(p);
    if (node) return node;
    if (jinja_accept(p, "[")) return join(p, JINJA_IS_LIST, NULL, read_items(p, "]"));
    if (jinja_accept(p, "{")) return join(p, JINJA_IS_DICT, NULL, read_items(p, "}"));
    if (jinja_accept(p, "(")) {
        node = comes_next(p, ")") ? jinja_new_node(p, JINJA_IS_TUPLE)
                                  : jinja_read_tuple(p, jinja_read_expression);
        jinja_expect(p, ")");
        return node;
    }
    if (jinja_accept(p, "true") || jinja_accept(p, "True"))
        return jinja_constant(p, jinja_boolean(true));
    if (jinja_accept(p, "false") || jinja_accept(p, "False"))
        return jinja_constant(p, jinja_boolean(false));
    if (jinja_accept(p, "none") || jinja_accept(p, "None"))
        return jinja_constant(p, (jinja_value){.kind = JINJA_NONE});
    node = jinja_new_node(p, JINJA_IS_VARIABLE);
    node->name = jinja_read_name(p);
    return node;
}

static jinja_node *read_bound(jinja_parser *p) {
    if (!comes_next(p, ":") && !comes_next(p, "]")) return jinja_read_expression(p);
    return jinja_constant(p, (jinja_value){.kind = JINJA_NONE});
}

static jinja_node *read_subscript(jinja_parser *p, jinja_node *subject) {
    jinja_node *node = join(p, JINJA_IS_ITEM, subject, read_bound(p));
    if (jinja_accept(p, ":")) {
        node->form = JINJA_IS_SLICE;
        node->items->next = read_bound(p);
        jinja_accept(p, ":");
        node->items->next->next = read_bound(p);
    }
    jinja_expect(p, "]");
    return node;
}

static jinja_node *read_attribute(jinja_parser *p, jinja_node *subject) {
    const char *name = jinja_read_name(p);
    const jinja_value index = jinja_parse_number(name);
    if (index.kind) return join(p, JINJA_IS_ITEM, subject, jinja_constant(p, index));
    jinja_node *node = join(p, JINJA_IS_ATTRIBUTE, subject, NULL);
    node->name = name, node->constant = jinja_decode(p->run, name, strlen(name), 0);
    return node;
}

static jinja_node *read_postfix(jinja_parser *p) {
    for (jinja_node *node = read_primary(p);;) {
        if (jinja_accept(p, "."))
            node = read_attribute(p, node);
        else if (jinja_accept(p, "["))
            node = read_subscript(p, node);
        else if (jinja_accept(p, "("))
            node = join(p, JINJA_IS_CALL, node, read_items(p, ")"));
        else
            return node;
    }
}

jinja_node *jinja_read_filter(jinja_parser *p, jinja_node *subject) {
    jinja_node *node = join(p, JINJA_IS_FILTER, subject, NULL);
    node->name = jinja_read_name(p);
    if (jinja_accept(p, "(")) node->items = read_items(p, ")");
    return node;
}

/* A test may have one argument without brackets, as in `is divisibleby 3`. */
static bool starts_bare_argument(jinja_parser *p) {
    static const char *const words[] = {"and", "or", "else", "if", "is", "in", "not"};
    for (size_t i = 0; i < FM_COUNT(words); i++)
        if (comes_next(p, words[i])) return false;
    const int32_t next = jinja_peek(p, 0);
    return next && next < 0x80 && !strchr("!%)*+,-./:<=>]|}~", next);
}

static jinja_node *read_test(jinja_parser *p, jinja_node *subject) {
    const bool negates = jinja_accept(p, "not");
    jinja_node *node = jinja_read_filter(p, subject);
    node->form = JINJA_IS_TEST;
    if (!node->items && starts_bare_argument(p)) node->items = read_postfix(p);
    return negates ? join(p, JINJA_IS_NOT, node, NULL) : node;
}

static jinja_node *operation(jinja_parser *p, jinja_node *x, const char *symbol, jinja_node *y) {
    jinja_node *node = join(p, JINJA_IS_OPERATION, x, y);
    node->name = symbol;
    return node;
}

static jinja_node *read_unary(jinja_parser *p) {
    const char *sign = jinja_accept(p, "-") ? "-" : jinja_accept(p, "+") ? "+" : NULL;
    jinja_node *node = read_postfix(p);
    if (sign) node = operation(p, jinja_constant(p, jinja_integer(0)), sign, node);
    for (;;) {
        if (jinja_accept(p, "|"))
            node = jinja_read_filter(p, node);
        else if (jinja_accept(p, "is"))
            node = read_test(p, node);
        else
            return node;
    }
}

static const char *accept_any(jinja_parser *p, const char *const *tokens) {
    while (*tokens && !jinja_accept(p, *tokens))
        tokens++;
    return *tokens;
}

static jinja_node *read_arithmetic(jinja_parser *p, size_t level) {
    static const char *const levels[][5] = {{"+", "-"}, {"~"}, {"*", "/", "//", "%"}, {"**"}};
    if (level == FM_COUNT(levels)) return read_unary(p);
    jinja_node *node = read_arithmetic(p, level + 1);
    for (const char *symbol; (symbol = accept_any(p, levels[level]));)
        node = operation(p, node, symbol, read_arithmetic(p, level + 1));
    return node;
}

static const char *accept_comparison(jinja_parser *p) {
    static const char *const symbols[] = {"==", "!=", "<=", ">=", "<", ">", "in", NULL};
    if (!jinja_accept(p, "not")) return accept_any(p, symbols);
    jinja_expect(p, "in");
    return "not in";
}

static jinja_node *read_comparison(jinja_parser *p) {
    jinja_node *subject = read_arithmetic(p, 0), *others = NULL, **end = &others;
    for (const char *symbol; (symbol = accept_comparison(p)); end = &(*end)->next) {
        *end = read_arithmetic(p, 0);
        (*end)->label = symbol;
    }
    return others ? join(p, JINJA_IS_CHAIN, subject, others) : subject;
}

static jinja_node *read_negation(jinja_parser *p) {
    jinja_enter(p->run);
    jinja_node *node =
        jinja_accept(p, "not") ? join(p, JINJA_IS_NOT, read_negation(p), NULL) : read_comparison(p);
    jinja_leave(p->run);
    return node;
}

static jinja_node *read_conjunction(jinja_parser *p) {
    jinja_node *node = read_negation(p);
    while (jinja_accept(p, "and"))
        node = join(p, JINJA_IS_AND, node, read_negation(p));
    return node;
}

jinja_node *jinja_read_condition(jinja_parser *p) {
    jinja_node *node = read_conjunction(p);
    while (jinja_accept(p, "or"))
        node = join(p, JINJA_IS_OR, node, read_conjunction(p));
    return node;
}

jinja_node *jinja_read_expression(jinja_parser *p) {
    jinja_enter(p->run);
    jinja_node *node = jinja_read_condition(p);
    while (jinja_accept(p, "if")) {
        jinja_node *choice = jinja_new_node(p, JINJA_IS_CHOICE);
        choice->body = node, choice->condition = jinja_read_condition(p);
        choice->otherwise = jinja_accept(p, "else") ? jinja_read_expression(p)
                                                    : jinja_constant(p, jinja_undefined("else"));
        node = choice;
    }
    jinja_leave(p->run);
    return node;
}

jinja_node *jinja_read_tuple(jinja_parser *p, jinja_node *(*read_item)(jinja_parser *p)) {
    jinja_node *first = read_item(p), *last = first;
    if (!comes_next(p, ",")) return first;
    while (jinja_accept(p, ",") && !comes_next(p, ")"))
        last = last->next = read_item(p);
    return join(p, JINJA_IS_TUPLE, NULL, first);
}
