#include "llm/schema/scalars.h"

#include <stdio.h>

/* Any byte within one of the ranges, which a text gives by their first and last bytes. */
static fm_rule among(fm_grammar *g, const char *ranges) {
    fm_rule rule = FM_NO_TEXT;
    for (const uint8_t *range = (const uint8_t *)ranges; *range; range += 2)
        rule = FM_CHOICE(g, fm_byte_range(g, range[0], range[1]), rule);
    return rule;
}

fm_rule fm_json_space(fm_grammar *g) {
    enum { WIDEST_INDENT = 24 };
    const fm_rule indent = fm_repeat(g, among(g, "  \t\t"), 0, WIDEST_INDENT);
    return FM_CHOICE(g, FM_EMPTY_TEXT, fm_literal(g, " "),
                     FM_SEQUENCE(g, fm_literal(g, "\n"), indent));
}

/* Four hexadecimal digits that name neither a surrogate nor 0, which many parsers refuse. */
static fm_rule code_unit(fm_grammar *g) {
    const fm_rule hex = among(g, "09afAF"), zero = fm_literal(g, "0");
    fm_rule rule = FM_NO_TEXT;
    for (int later = 0; later < 4; later++)
        rule = FM_CHOICE(g, FM_SEQUENCE(g, zero, rule),
                         FM_SEQUENCE(g, among(g, later < 3 ? "19afAF" : "19acefACEF"),
                                     fm_repeat(g, hex, later, later)));
    return FM_CHOICE(g, rule, FM_SEQUENCE(g, among(g, "ddDD"), among(g, "07"), hex, hex));
}

fm_rule fm_json_character(fm_grammar *g) {
    /* Well-formed UTF-8, by its first two bytes. */
    static const struct {
        const char *first, *second;
        int more;
    } forms[] = {{"\xc2\xdf", "\x80\xbf", 0},         {"\xe0\xe0", "\xa0\xbf", 1},
                 {"\xe1\xec\xee\xef", "\x80\xbf", 1}, {"\xed\xed", "\x80\x9f", 1},
                 {"\xf0\xf0", "\x90\xbf", 2},         {"\xf1\xf3", "\x80\xbf", 2},
                 {"\xf4\xf4", "\x80\x8f", 2}};
    const fm_rule escape = FM_CHOICE(g, among(g, "\"\"\\\\//bbffnnrrtt"),
                                     FM_SEQUENCE(g, fm_literal(g, "u"), code_unit(g)));
    fm_rule rule = FM_SEQUENCE(g, fm_literal(g, "\\"), escape);
    for (size_t i = 0; i < FM_COUNT(forms); i++) {
        const fm_rule rest = fm_repeat(g, among(g, "\x80\xbf"), forms[i].more, forms[i].more);
        rule = FM_CHOICE(
            g, FM_SEQUENCE(g, among(g, forms[i].first), among(g, forms[i].second), rest), rule);
    }
    return FM_CHOICE(g, among(g, " !#[]\x7f"), rule);
}

/* Its digits are few enough for a 64-bit integer, and its exponent for a double. */
fm_rule fm_json_number(fm_grammar *g) {
    const fm_rule digit = among(g, "09");
    const fm_rule fraction = FM_SEQUENCE(g, fm_literal(g, "."), fm_repeat(g, digit, 1, 17));
    const fm_rule exponent = FM_SEQUENCE(g, among(g, "eeEE"), FM_OPTIONAL(g, among(g, "++--")),
                                         fm_repeat(g, digit, 1, 2));
    return FM_SEQUENCE(g, FM_OPTIONAL(g, fm_literal(g, "-")),
                       fm_json_range(g, 0, FM_LARGEST_UNITS, 0), FM_OPTIONAL(g, fraction),
                       FM_OPTIONAL(g, exponent));
}

/* The last `left` digits of a number. `low` and `high` are the bounds' own last digits, or NULL
 * where an earlier digit has already cleared that bound. Decimals that are left out are zeros. */
static fm_rule digits_between(fm_grammar *g, const char *low, const char *high, int left,
                              int decimals) {
    if (!left) return FM_EMPTY_TEXT;
    const int first = low ? *low : '0', last = high ? *high : '9';
    fm_rule rule = FM_NO_TEXT;
    for (int digit = first, end = 0; digit <= last; digit = end + 1) {
        const bool is_low = low && digit == first, is_high = high && digit == last;
        end = is_low || is_high ? digit : last - (high != NULL);
        const fm_rule rest = digits_between(g, is_low ? low + 1 : NULL, is_high ? high + 1 : NULL,
                                            left - 1, decimals);
        rule = FM_CHOICE(g, FM_SEQUENCE(g, fm_byte_range(g, digit, end), rest), rule);
    }
    if (left == decimals) rule = FM_SEQUENCE(g, fm_literal(g, "."), rule);
    const bool may_stop = left <= decimals && (!low || (int)strspn(low, "0") == left);
    return may_stop ? FM_OPTIONAL(g, rule) : rule;
}

/* One choice for each count of digits, so that none starts with a needless zero. */
static fm_rule magnitudes(fm_grammar *g, int64_t low, int64_t high, int decimals) {
    fm_rule rule = FM_NO_TEXT;
    int64_t power = 1;
    for (int digits = 1; low <= high; digits++) {
        power *= 10;
        if (digits <= decimals || low >= power) continue;
        char from[24], to[24]; /* a 1 before each keeps its leading zeros */
        (void)snprintf(from, sizeof from, "%" PRId64, power + low);
        (void)snprintf(to, sizeof to, "%" PRId64, power + fm_min(high, power - 1));
        rule = FM_CHOICE(g, digits_between(g, from + 1, to + 1, digits, decimals), rule);
        low = power;
    }
    return rule;
}

fm_rule fm_json_range(fm_grammar *g, int64_t low, int64_t high, int decimals) {

    const fm_rule negative = magnitudes(g, fm_max(-high, 1), -low, decimals);
    return FM_CHOICE(g, magnitudes(g, fm_max(low, 0), high, decimals),
                     FM_SEQUENCE(g, fm_literal(g, "-"), negative));
}
