#include "llm/schema/grammar.h"

enum { MOST_AT_START = 1 << 18, MOST_IN_ALL = 1 << 21, TRANSITIONS = 1 << 14 };

typedef enum form {
    CONSTANT, /* FM_NO_TEXT and FM_EMPTY_TEXT */
    RANGE,    /* one byte, from a to b */
    SEQUENCE, /* a, and then b */
    CHOICE,   /* a or b */
    REPEAT,   /* a, from b to c times */
    SEARCH    /* for the tag a, of which b is yet to come; c is set if it must never come */
} form;

typedef struct fm_expression {
    uint8_t form;
    bool may_end;
    int32_t a, b, c;
} expression;

/* A recent result of fm_after_byte(). */
typedef struct fm_transition {
    uint32_t rule_and_byte;
    fm_rule next;
} transition;

/* Where the table has that expression, or else would. */
static fm_rule *place_of(const fm_grammar *g, expression e) {
    uint64_t hash = fm_mix(fm_mix(e.form, (uint64_t)e.a << 32 | (uint32_t)e.b), (uint64_t)e.c);
    for (hash ^= hash >> 32;; hash++) {
        fm_rule *place = &g->table[hash & (uint64_t)(2 * g->room - 1)];
        const expression *there = &g->expressions[*place];
        if (!*place ||
            (there->form == e.form && there->a == e.a && there->b == e.b && there->c == e.c))
            return place;
    }
}

static fulmen_status grow(fm_grammar *g) {
    if (g->count >= g->most)
        return LLM_UNSUPPORTED("json_schema or tools: more than %" PRId64
                               " states are needed, which is the limit",
                               g->most);
    FM_TRY(LLM_RESERVE(&g->expressions, &g->room, fm_max(2 * g->room, 1024), g->count));
    ENGINE.free(g->table);
    FM_TRY(LLM_ALLOCATE_ZEROS(&g->table, 2 * g->room, "a grammar"));
    for (fm_rule rule = FM_EMPTY_TEXT + 1; rule < g->count; rule++)
        *place_of(g, g->expressions[rule]) = rule;
    return FULMEN_OK;
}

static fm_rule rule_for(fm_grammar *g, expression e) {
    if (g->status == FULMEN_OK && g->count == g->room) g->status = grow(g);
    if (g->status != FULMEN_OK) return FM_NO_TEXT;
    fm_rule *place = place_of(g, e);
    if (!*place) *place = (fm_rule)g->count, g->expressions[g->count++] = e;
    return *place;
}

fulmen_status fm_start_grammar(fm_grammar *g) {
    g->most = MOST_AT_START;
    FM_TRY(grow(g));
    g->expressions[g->count++] = (expression){.form = CONSTANT, .may_end = false};
    g->expressions[g->count++] = (expression){.form = CONSTANT, .may_end = true};
    return LLM_ALLOCATE_ZEROS(&g->transitions, TRANSITIONS, "a grammar");
}

void fm_finish_grammar(fm_grammar *g) {
    g->most = MOST_IN_ALL;
}

void fm_free_grammar(fm_grammar *g) {
    ENGINE.free(g->transitions);
    ENGINE.free(g->table);
    ENGINE.free(g->expressions);
}

bool fm_may_end(const fm_grammar *g, fm_rule rule) {
    return g->expressions[rule].may_end;
}

fm_rule fm_byte_range(fm_grammar *g, int low, int high) {
    return low > high ? FM_NO_TEXT : rule_for(g, (expression){RANGE, false, low, high, 0});
}

static fm_rule then(fm_grammar *g, fm_rule a, fm_rule b) {
    if (!a || !b) return FM_NO_TEXT;
    if (a == FM_EMPTY_TEXT || b == FM_EMPTY_TEXT) return a == FM_EMPTY_TEXT ? b : a;
    return rule_for(g, (expression){SEQUENCE, fm_may_end(g, a) && fm_may_end(g, b), a, b, 0});
}

static fm_rule either(fm_grammar *g, fm_rule a, fm_rule b) {
    if (!a || !b || a == b) return a ? a : b;
    return rule_for(g, (expression){CHOICE, fm_may_end(g, a) || fm_may_end(g, b), a, b, 0});
}

fm_rule fm_literal(fm_grammar *g, const char *text) {
    fm_rule rule = FM_EMPTY_TEXT;
    for (size_t at = strlen(text); at-- > 0;)
        rule = then(g, fm_byte_range(g, (uint8_t)text[at], (uint8_t)text[at]), rule);
    return rule;
}

fm_rule fm_sequence(fm_grammar *g, const fm_rule *rules, int64_t count) {
    fm_rule rule = FM_EMPTY_TEXT;
    while (count-- > 0)
        rule = then(g, rules[count], rule);
    return rule;
}

/* A balanced tree, since a derivative recurses as deep as that is. */
fm_rule fm_choice(fm_grammar *g, const fm_rule *rules, int64_t count) {
    if (count <= 1) return count ? *rules : FM_NO_TEXT;
    const fm_rule first = fm_choice(g, rules, count / 2);
    return either(g, first, fm_choice(g, rules + count / 2, count - count / 2));
}

fm_rule fm_repeat(fm_grammar *g, fm_rule rule, int32_t least, int32_t most) {
    if (least > most || (least && !rule)) return FM_NO_TEXT;
    if (!most || !rule) return FM_EMPTY_TEXT;
    return rule_for(g, (expression){REPEAT, !least, rule, least, most});
}

fm_rule fm_text_through(fm_grammar *g, fm_rule tag) {
    return rule_for(g, (expression){SEARCH, false, tag, tag, false});
}

fm_rule fm_text_without(fm_grammar *g, fm_rule tag) {
    return rule_for(g, (expression){SEARCH, true, tag, tag, true});
}

static fm_rule derive_search(fm_grammar *g, expression e, uint8_t byte) {
    e.b = fm_after_byte(g, e.b, byte);
    if (!e.b) e.b = fm_after_byte(g, e.a, byte);
    if (!e.b) e.b = e.a;
    return e.b != FM_EMPTY_TEXT ? rule_for(g, e) : e.c ? FM_NO_TEXT : FM_EMPTY_TEXT;
}

static fm_rule derive(fm_grammar *g, expression e, uint8_t byte) {
    if (e.form == SEARCH) return derive_search(g, e, byte);
    const fm_rule rest = fm_after_byte(g, e.a, byte);
    if (e.form == CHOICE) return either(g, rest, fm_after_byte(g, e.b, byte));
    if (e.form == SEQUENCE)
        return either(g, then(g, rest, e.b),
                      fm_may_end(g, e.a) ? fm_after_byte(g, e.b, byte) : FM_NO_TEXT);
    if (!rest) return FM_NO_TEXT;
    return then(g, rest, fm_repeat(g, e.a, e.b - (e.b > 0), e.c - (e.c != FM_UNBOUNDED)));
}

fm_rule fm_after_byte(fm_grammar *g, fm_rule rule, uint8_t byte) {
    const uint32_t key = (uint32_t)rule << 8 | byte;
    transition *known =
        &g->transitions[(((uint32_t)rule * 0x9e3779b1U >> 16) + byte) % TRANSITIONS];
    if (known->rule_and_byte == key) return known->next;
    const expression e = g->expressions[rule];
    if (e.form == CONSTANT || g->status != FULMEN_OK) return FM_NO_TEXT;
    if (e.form == RANGE) return byte >= e.a && byte <= e.b ? FM_EMPTY_TEXT : FM_NO_TEXT;
    const fm_rule next = derive(g, e, byte);
    *known = (transition){key, next};
    return next;
}

fm_rule fm_after_text(fm_grammar *g, fm_rule rule, const char *text, int64_t bytes) {
    for (int64_t at = 0; rule && at < bytes; at++)
        rule = fm_after_byte(g, rule, (uint8_t)text[at]);
    return rule;
}
