/* The normalizers of tokenizers. The only user of utf8proc. Both take any bytes. */
#ifndef FM_LLM_TOKENIZER_UNICODE_H
#define FM_LLM_TOKENIZER_UNICODE_H

#include "llm/tokenizer/patterns.h"

enum { FM_MOST_NFC_GROWTH = 3 };

/* Writes the text in Normalization Form C, and returns its bytes. What is not UTF-8 is copied. */
int64_t fm_compose(fm_span text, char *composed);

typedef struct fm_casing {
    bool lowers, strips_accents;
} fm_casing;

/* BERT's words: split at white space, with each punctuation mark and Chinese character apart, and
 * without controls. Each comes as the vocabulary spells a word's start, after a space mark. A word
 * of more than 100 characters comes as an empty one. */
fulmen_status fm_cut_as_bert(fm_casing casing, fm_span text, fm_word_fn *take, void *client);

#endif
