/* The patterns that cut a text into words for byte-level BPE. The only user of PCRE2. */
#ifndef FM_LLM_TOKENIZER_PATTERNS_H
#define FM_LLM_TOKENIZER_PATTERNS_H

#include "llm/tokenizer/table.h"

enum { FM_MOST_PATTERNS = 4 };

/* Each pattern in turn cuts every piece that the one before left, at both ends of each match. */
typedef struct fm_patterns {
    void *compiled[FM_MOST_PATTERNS];
    int count;
    bool takes_whole_words; /* one that is a token needs no merges; these also add a BOS by default
                             */
} fm_patterns;

/* `name` is the value of tokenizer.ggml.pre. Free the patterns even after a failure. */
fulmen_status fm_patterns_create(const char *name, fm_patterns *patterns);
void fm_patterns_free(fm_patterns *patterns);

/* One thread's working memory. It starts as NULL. */
typedef struct fm_matcher fm_matcher;
void fm_matcher_free(fm_matcher *matcher);

typedef fulmen_status fm_word_fn(void *client, fm_span word);

/* Calls `take` on each word in order. `text` must be valid UTF-8: nothing checks it. */
fulmen_status fm_cut_words(const fm_patterns *patterns, fm_matcher **matcher, fm_span text,
                           fm_word_fn *take, void *client);

#endif
