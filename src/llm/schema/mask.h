/* Finds all the tokens that a rule allows next. */
#ifndef FM_LLM_SCHEMA_MASK_H
#define FM_LLM_SCHEMA_MASK_H

#include "llm/schema/grammar.h"

/* The tokens in the order of their texts. It serves as a trie: each says how many bytes it shares
 * with the one before, and only the rest have to be matched. */
typedef struct fm_token_trie {
    struct fm_trie_entry *entries;
    int64_t count;
    fm_rule *path; /* the rule after each byte of the token at hand */
} fm_token_trie;

/* Sets to -inf the logit of each token whose text cannot follow, of the first `count`. *trie starts
 * as zeros, and is built by the first call. */
fulmen_status fm_mask_logits(fm_token_trie *trie, const fulmen_tokenizer *tokenizer, int64_t count,
                             fm_grammar *g, fm_rule rule, float *logits);
void fm_free_trie(fm_token_trie *trie);

#endif
