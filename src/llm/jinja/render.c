/* Runs a template's tree. */
#include "llm/jinja/builtins.h"
#include "llm/jinja/syntax.h"

static jinja_value evaluate(jinja_run *run, jinja_scope *scope, const jinja_node *node);

/* Writes to *out. Returns the break or continue that ended the statements, or NULL. */
static const jinja_node *execute(jinja_run *run, jinja_scope *scope, const jinja_node *first,
                                 jinja_value *out);

static jinja_value evaluate_all(jinja_run *run, jinja_scope *scope, const jinja_node *first) {
    int64_t count = 0;
    for (const jinja_node *item = first; item; item = item->next)
        count++;
    jinja_value list = jinja_list(run, count, JINJA_PLAIN);
    for (const jinja_node *item = first; item; item = item->next)
        list.items[list.length++] = evaluate(run, scope, item);
    return list;
}

static jinja_value evaluate_container(jinja_run *run, jinja_scope *scope, const jinja_node *node) {
    jinja_value list = evaluate_all(run, scope, node->items);
    if (node->form == JINJA_IS_TUPLE) list.flavor = JINJA_TUPLE;
    if (node->form != JINJA_IS_DICT) return list;
    jinja_value dict = jinja_dict(run, list.length / 2);
    for (int64_t i = 0; i < list.length; i += 2)
        jinja_put(run, &dict, list.items[i], list.items[i + 1]);
    return dict;
}

static jinja_arguments evaluate_arguments(jinja_run *run, jinja_scope *scope,
                                          const jinja_node *first) {
    const jinja_value values = evaluate_all(run, scope, first);
    const char **keywords = jinja_allocate(run, values.length, sizeof *keywords);
    for (int64_t i = 0; first; first = first->next)
        keywords[i++] = first->label;
    return (jinja_arguments){values.items, keywords, values.length};
}

static jinja_value capture(jinja_run *run, jinja_scope *scope, const jinja_node *body) {
    jinja_value text = JINJA_EMPTY;
    execute(run, scope, body, &text);
    return text;
}

static jinja_value call_macro(jinja_run *run, jinja_value macro, jinja_arguments given) {
    jinja_scope *scope = jinja_new_scope(run, macro.scope);
    int64_t place = 0, used = 0;
    for (const jinja_node *item = macro.macro->items; item; item = item->next, place++) {
        int64_t i = 0;
        while (i < given.count &&
               (given.keywords[i] ? strcmp(given.keywords[i], item->label) != 0 : i != place))
            i++, jinja_spend(run, 1);
        used += i < given.count;
        jinja_bind(run, scope, item->label,
                   i < given.count ? given.values[i] : evaluate(run, scope, item));
    }
    if (used < given.count) jinja_fail(run, "%s takes no such argument", macro.macro->name);
    return capture(run, scope, macro.macro->body);
}

/* A call, a filter or a test. */
static jinja_value apply(jinja_run *run, jinja_scope *scope, const jinja_node *node,
                         jinja_value x) {
    const jinja_arguments given = evaluate_arguments(run, scope, node->items);
    if (node->form == JINJA_IS_FILTER) return jinja_filter(run, node->name, x, given);
    if (node->form == JINJA_IS_TEST) return jinja_boolean(jinja_test(run, node->name, x, given));
    if (x.kind == JINJA_MACRO) return call_macro(run, x, given);
    if (x.kind != JINJA_FUNCTION) jinja_misused(run, x, "called");
    return jinja_invoke(run, x.builtin, x.self ? *x.self : x, given);
}

static bool chain_holds(jinja_run *run, jinja_scope *scope, jinja_value x,
                        const jinja_node *other) {
    for (; other; other = other->next) {
        const jinja_value y = evaluate(run, scope, other);
        if (!jinja_holds(run, x, other->label, y)) return false;
        x = y;
    }
    return true;
}

/* `x` is the value of the node's subject. */
static jinja_value combine(jinja_run *run, jinja_scope *scope, const jinja_node *node,
                           jinja_value x) {
    const jinja_node *items = node->items;
    switch (node->form) {
    case JINJA_IS_CONSTANT: return node->constant;
    case JINJA_IS_VARIABLE: return jinja_look_up(run, scope, node->name);
    case JINJA_IS_LIST:
    case JINJA_IS_TUPLE:
    case JINJA_IS_DICT: return evaluate_container(run, scope, node);
    case JINJA_IS_ATTRIBUTE: return jinja_attribute(run, x, node->name, node->constant);
    case JINJA_IS_ITEM: return jinja_item(run, x, evaluate(run, scope, items));
    case JINJA_IS_SLICE: return jinja_slice(run, x, evaluate_all(run, scope, items).items);
    case JINJA_IS_NOT: return jinja_boolean(!jinja_is_true(x));
    case JINJA_IS_AND: return jinja_is_true(x) ? evaluate(run, scope, items) : x;
    case JINJA_IS_OR: return jinja_is_true(x) ? x : evaluate(run, scope, items);
    case JINJA_IS_OPERATION: return jinja_operate(run, x, node->name, evaluate(run, scope, items));
    case JINJA_IS_CHAIN: return jinja_boolean(chain_holds(run, scope, x, items));
    case JINJA_IS_CHOICE:
        x = evaluate(run, scope, node->condition);
        return evaluate(run, scope, jinja_is_true(x) ? node->body : node->otherwise);
    case JINJA_IS_CAPTURE: return capture(run, jinja_new_scope(run, scope), node->body);
    default: return apply(run, scope, node, x);
    }
}

static jinja_value evaluate(jinja_run *run, jinja_scope *scope, const jinja_node *node) {
    jinja_enter(run);
    jinja_value x = node->subject ? evaluate(run, scope, node->subject) : (jinja_value){0};
    run->line = node->line;
    x = combine(run, scope, node, x);
    jinja_leave(run);
    return x;
}

static void assign(jinja_run *run, jinja_scope *scope, const jinja_node *target, jinja_value x) {
    if (target->form == JINJA_IS_ATTRIBUTE) {
        const jinja_value owner = evaluate(run, scope, target->subject);
        if (owner.kind != JINJA_NAMESPACE) jinja_misused(run, owner, "changed");
        scope = owner.scope;
    }
    if (target->form != JINJA_IS_TUPLE) {
        jinja_bind(run, scope, target->name, x);
        return;
    }
    const jinja_value parts = jinja_items(run, x);
    const jinja_node *item = target->items;
    int64_t used = 0;
    for (; item && used < parts.length; item = item->next)
        assign(run, scope, item, parts.items[used++]);
    if (item || used < parts.length) jinja_misused(run, x, "unpacked into so many names");
}

/* What one turn of a loop sets is gone by the next. */
static void execute_loop(jinja_run *run, jinja_scope *outer, const jinja_node *node,
                         jinja_value *out) {
    const jinja_value all = jinja_items(run, evaluate(run, outer, node->items));
    jinja_value loop = node->condition ? jinja_list(run, all.length, JINJA_PLAIN) : all;
    for (int64_t i = 0; node->condition && i < all.length; i++) {
        jinja_scope *scope = jinja_new_scope(run, outer);
        assign(run, scope, node->subject, all.items[i]);
        if (jinja_is_true(evaluate(run, scope, node->condition)))
            loop.items[loop.length++] = all.items[i];
    }
    for (loop.kind = JINJA_LOOP, loop.index = 0; loop.index < loop.length; loop.index++) {
        jinja_scope *scope = jinja_new_scope(run, outer);
        jinja_bind(run, scope, "loop", loop);
        assign(run, scope, node->subject, loop.items[loop.index]);
        const jinja_node *jump = execute(run, scope, node->body, out);
        if (jump && jump->form == JINJA_IS_BREAK) break;
    }
    if (!loop.length) execute(run, jinja_new_scope(run, outer), node->otherwise, out);
}

/* An elif is an `if` that stands alone in another's else. A long chain needs no depth. */
static const jinja_node *chosen_branch(jinja_run *run, jinja_scope *scope, const jinja_node *node) {
    do {
        if (jinja_is_true(evaluate(run, scope, node->condition))) return node->body;
        node = node->otherwise;
    } while (node && node->form == JINJA_IS_IF && !node->next);
    return node;
}

static const jinja_node *execute(jinja_run *run, jinja_scope *scope, const jinja_node *first,
                                 jinja_value *out) {
    jinja_enter(run);
    const jinja_node *jump = NULL;
    for (const jinja_node *node = first; node && !jump; node = node->next) {
        switch (node->form) {
        case JINJA_IS_PRINT:
            jinja_append(run, out, jinja_to_string(run, evaluate(run, scope, node->subject)));
            break;
        case JINJA_IS_IF: jump = execute(run, scope, chosen_branch(run, scope, node), out); break;
        case JINJA_IS_FOR: execute_loop(run, scope, node, out); break;
        case JINJA_IS_SET:
            assign(run, scope, node->subject, evaluate(run, scope, node->items));
            break;
        case JINJA_IS_MACRO:
            jinja_bind(run, scope, node->name,
                       (jinja_value){.kind = JINJA_MACRO, .macro = node, .scope = scope});
            break;
        default: jump = node;
        }
    }
    jinja_leave(run);
    return jump;
}

typedef struct rendering {
    const jinja_template *parsed;
    const jinja_client *client;
    const char *variable; /* the one that is being imported */
} rendering;

static jinja_value import(jinja_run *run, const rendering *job, json_t *json, const json_t *parent,
                          const char *key) {
    if (json_is_string(json))
        return jinja_decode(run, json_string_value(json), json_string_length(json),
                            job->client->origin_of(job->variable, parent, key));
    if (json_is_boolean(json)) return jinja_boolean(json_is_true(json));
    if (json_is_integer(json)) return jinja_integer(json_integer_value(json));
    if (json_is_real(json)) return jinja_real(json_real_value(json));
    if (json_is_null(json)) return (jinja_value){.kind = JINJA_NONE};
    jinja_enter(run);
    const int64_t count = (int64_t)(json_array_size(json) + json_object_size(json));
    jinja_value x =
        json_is_array(json) ? jinja_list(run, count, JINJA_PLAIN) : jinja_dict(run, count);
    for (; x.length < (int64_t)json_array_size(json); x.length++)
        x.items[x.length] = import(run, job, json_array_get(json, (size_t)x.length), NULL, NULL);
    json_t *member = NULL;
    json_object_foreach(json, key, member) {
        x.items[2 * x.length] = jinja_decode(run, key, strlen(key), JINJA_FROM_USER);
        x.items[2 * x.length++ + 1] = import(run, job, member, json, key);
    }
    jinja_leave(run);
    return x;
}

static void render(jinja_run *run, void *argument) {
    rendering *job = argument;
    jinja_scope *globals = jinja_new_scope(run, NULL);
    for (const jinja_builtin *function = jinja_functions; function->name; function++)
        jinja_bind(run, globals, function->name,
                   (jinja_value){.kind = JINJA_FUNCTION, .builtin = function});
    json_t *variables = (json_t *)job->client->variables, *json = NULL;
    json_object_foreach(variables, job->variable, json) {
        jinja_bind(run, globals, job->variable, import(run, job, json, NULL, NULL));
    }
    const jinja_value text = capture(run, jinja_new_scope(run, globals), job->parsed->body);
    run->status = job->client->take(job->client->host, text.chars, text.length);
}

fulmen_status jinja_render(const jinja_template *parsed, const jinja_client *client) {
    jinja_run run = {.line = 1};
    const fulmen_status status = jinja_try(&run, render, &(rendering){parsed, client, NULL});
    jinja_release(&run);
    return status;
}
