#include "llm/schema/mask.h"

#include "llm/tokenizer/vocabulary.h"

#include <math.h>
#include <stdlib.h>

typedef struct fm_trie_entry {
    const char *text;
    fulmen_token token;
    int32_t bytes, shared;
} entry;

static int compare_texts(const void *first, const void *second) {
    const entry *a = first, *b = second;
    const int order = memcmp(a->text, b->text, (size_t)fm_min(a->bytes, b->bytes));
    return order ? order : a->bytes - b->bytes;
}

static fulmen_status build(fm_token_trie *trie, const fulmen_tokenizer *tokenizer, int64_t count) {
    fm_free_trie(trie);
    FM_TRY(LLM_ALLOCATE(&trie->entries, count, "the trie of tokens"));
    int64_t longest = 0;
    for (fulmen_token token = 0; token < count; token++) {
        const fm_span text = fm_text_of(tokenizer, token);
        trie->entries[token] = (entry){text.text, token, (int32_t)text.bytes, 0};
        longest = fm_max(longest, text.bytes);
    }
    qsort(trie->entries, (size_t)count, sizeof *trie->entries, compare_texts);
    for (entry *e = trie->entries + 1; e < trie->entries + count; e++)
        while (e->shared < fm_min(e->bytes, e[-1].bytes) &&
               e->text[e->shared] == e[-1].text[e->shared])
            e->shared++;
    FM_TRY(LLM_ALLOCATE(&trie->path, longest + 1, "the trie of tokens"));
    trie->count = count;
    return FULMEN_OK;
}

fulmen_status fm_mask_logits(fm_token_trie *trie, const fulmen_tokenizer *tokenizer, int64_t count,
                             fm_grammar *g, fm_rule rule, float *logits) {
    if (!trie->count) FM_TRY(build(trie, tokenizer, count));
    fm_rule *path = trie->path;
    path[0] = rule;
    int32_t depth = 0;
    for (const entry *e = trie->entries; e < trie->entries + count; e++) {
        if (depth > e->shared) depth = e->shared;
        for (; path[depth] && depth < e->bytes; depth++)
            path[depth + 1] = fm_after_byte(g, path[depth], (uint8_t)e->text[depth]);
        if (!path[depth] || !e->bytes) logits[e->token] = -INFINITY;
    }
    return g->status;
}

void fm_free_trie(fm_token_trie *trie) {
    ENGINE.free(trie->path);
    ENGINE.free(trie->entries);
    *trie = (fm_token_trie){0};
}
