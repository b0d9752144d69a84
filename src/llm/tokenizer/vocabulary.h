/* What a tokenizer holds. */
#ifndef FM_LLM_TOKENIZER_VOCABULARY_H
#define FM_LLM_TOKENIZER_VOCABULARY_H

#include "llm/lists.h"
#include "llm/tokenizer/patterns.h"
#include "llm/tokenizer/spelling.h"
#include "llm/tokenizer/unicode.h"
#include "llm/warnings.h"

#include <fulmen/tokenizer.h>

/* An added token is found in the text as it is, before any cutting or merging. */
enum {
    FM_CONTROL = 1,
    FM_USER_DEFINED = 2,
    FM_INDENT = 4, /* user-defined, but white space alone, and so no marker */
    FM_ADDED = FM_CONTROL | FM_USER_DEFINED | FM_INDENT,
    FM_ENDS = 8,
    FM_STRIPS = 16, /* the white space after it is dropped */
    FM_SUPPRESSED = 32
};

enum { FM_LONGEST_ADDED = 255 };

typedef struct fm_entry {
    uint32_t start, bytes; /* in `texts` */
    uint32_t rank;         /* SentencePiece makes the token of the lowest rank first */
    uint8_t traits;
} fm_entry;

struct fulmen_tokenizer {
    fm_scheme scheme;
    int64_t count;
    fm_entry *entries;
    char *texts;          /* what the tokens stand for, each followed by a zero byte */
    int64_t longest_text; /* no token takes more bytes of a text */
    fm_table tokens;      /* by their spelling */
    fulmen_token bos, eos;
    bool adds_bos, adds_eos;
    bool composes; /* it brings a text to NFC first */
    char *chat_template;
    fm_warnings warnings;

    /* The traits of all added tokens that have each first byte, last byte and length. */
    uint8_t added_first[256], added_last[256], added_length[FM_LONGEST_ADDED + 1];

    /* SentencePiece */
    fulmen_token byte_tokens[256]; /* or -1 */
    bool adds_space, spans_words;

    /* Byte-level BPE. Gemma 4 has merges too, between pieces that are spelled as SentencePiece's.
     */
    bool has_merges;
    fm_table merges; /* gives their rank */
    fm_patterns patterns;

    /* WordPiece */
    fm_casing casing;
    fulmen_token unknown;
};

/* Or -1. */
FM_INLINE fulmen_token fm_find_token(const fulmen_tokenizer *tokenizer, fm_span spelled) {
    return fm_table_find(&tokenizer->tokens, spelled, spelled.bytes);
}

FM_INLINE fm_span fm_text_of(const fulmen_tokenizer *tokenizer, fulmen_token token) {
    const fm_entry *entry = &tokenizer->entries[token];
    return (fm_span){tokenizer->texts + entry->start, entry->bytes};
}

FM_INLINE bool fm_is_blank(char byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

/* Whether the marker that a text spells at that place may become its token. */
typedef bool fm_marker_guard(const void *client, fulmen_token marker, int64_t at, int64_t bytes);

/* Appends a text's tokens, with none added at its ends. Without a guard, all markers become theirs.
 */
fulmen_status fm_tokenize_prompt(const fulmen_tokenizer *tokenizer, fm_span text,
                                 fm_marker_guard *guard, const void *client, fm_tokens *tokens);

/* Fills `entries`, `texts`, the tables and `byte_tokens`, given `scheme` and `has_merges`. */
fulmen_status fm_read_vocabulary(const fulmen_gguf *file, fulmen_tokenizer *tokenizer);

/* Then this finds the tokens that begin and end a text, and indexes the added ones. */
fulmen_status fm_read_markers(const fulmen_gguf *file, fulmen_tokenizer *tokenizer);

#endif
