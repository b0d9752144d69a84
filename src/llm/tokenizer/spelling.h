/* How a vocabulary writes bytes. SentencePiece writes a space as U+2581, and a lone byte as <0xNN>.
 * Byte-level BPE writes each byte as one printable character. WordPiece has U+2581 before the start
 * of a word. */
#ifndef FM_LLM_TOKENIZER_SPELLING_H
#define FM_LLM_TOKENIZER_SPELLING_H

#include "llm/tokenizer/table.h"

typedef enum fm_scheme { FM_SENTENCEPIECE, FM_BYTE_LEVEL, FM_WORDPIECE } fm_scheme;

#define FM_SPACE_MARK "\xe2\x96\x81"
enum { FM_SPACE_MARK_BYTES = 3 };

/* The length of the UTF-8 character that a text starts with, or 0 if it is not well formed. */
int fm_character_bytes(fm_span text);

/* Each returns the number of bytes that it wrote. Spelling makes a text at most FM_SPACE_MARK_BYTES
 * times as long, and the way back never lengthens it. */
int64_t fm_spell(fm_scheme scheme, fm_span text, char *spelled);
int64_t fm_unspell(fm_scheme scheme, fm_span spelled, char *text);

/* The byte that <0xNN> names, or -1 for any other text. */
int fm_named_byte(fm_span spelled);

/* Whether a space mark follows some other character. */
bool fm_spans_words(fm_span spelled);

#endif
