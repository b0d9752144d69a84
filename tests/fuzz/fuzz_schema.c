/* libFuzzer's target for schemas. The input is one. A random walk through its rule must never reach
 * a dead end, and must give JSON wherever the rule may end. */
#include "llm/schema/schema.h"

#include <stdlib.h>

static void walk(fm_grammar *g, fm_rule rule, uint64_t random) {
    char text[200];
    for (size_t length = 0; length < sizeof text && rule != FM_EMPTY_TEXT; length++) {
        random = fm_mix(random, length);
        fm_rule next = FM_NO_TEXT;
        for (uint64_t tried = 0; !next && tried < 256; tried++)
            next = fm_after_byte(g, rule,
                                 (uint8_t)(text[length] = (char)((random >> 40) + 37 * tried)));
        if (g->status != FULMEN_OK) return;
        if (!(rule = next)) abort();
        if (!fm_may_end(g, rule)) continue;
        json_t *value = json_loadb(text, length + 1, JSON_DECODE_ANY, NULL);
        if (!value) abort();
        json_decref(value);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    json_t *schema = json_loadb((const char *)data, size, 0, NULL);
    fm_grammar g = {0};
    fm_rule rule = FM_NO_TEXT;
    if (schema && fm_start_grammar(&g) == FULMEN_OK &&
        fm_compile_schema(&g, "schema", schema, &rule) == FULMEN_OK)
        walk(&g, rule, size);
    fm_free_grammar(&g);
    json_decref(schema);
    return 0;
}
