/* Text to tokens and back, by the vocabulary in a GGUF file. Part of libfulmen_llm.
 *
 * A tokenizer never changes, so any number of threads may use it at once. */
#ifndef FULMEN_TOKENIZER_H
#define FULMEN_TOKENIZER_H

#include <fulmen/gguf.h>
#include <fulmen/status.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t fulmen_token;
typedef struct fulmen_tokenizer fulmen_tokenizer;

/* Set `size` to the struct's size before passing one of these. The tokenizer owns the text. */
typedef struct fulmen_tokenizer_info {
    size_t size;
    int64_t tokens;            /* they are numbered from 0 */
    fulmen_token bos, eos;     /* -1 if there is none */
    bool adds_bos;             /* the model expects a text to start with it */
    const char *chat_template; /* Jinja source, or NULL */
    const char
        *warnings; /* NULL, or lines about what was odd in the file; each ends in a newline */
} fulmen_tokenizer_info;

typedef struct fulmen_token_info {
    size_t size;
    bool is_control;  /* a marker such as <s>, which is no part of the text for people */
    bool is_end;      /* generation stops here */
    const char *text; /* what it stands for, which may be part of a character; then a zero byte */
    int64_t bytes;
    bool is_suppressed; /* the file asks that it never be drawn */
} fulmen_token_info;

enum {
    FULMEN_TOKENIZE_NO_BOS = 1,  /* the text continues another, so no BOS or EOS is added */
    FULMEN_TOKENIZE_SPECIAL = 2, /* a control token's text becomes that token */
    /* No marker comes out, not even a user-defined one such as <think>, which is otherwise always
     * matched. For what a user typed into a chat. It excludes FULMEN_TOKENIZE_SPECIAL. */
    FULMEN_TOKENIZE_LITERAL = 4
};

/* Copies the vocabulary, so the file may then be closed. The caller owns *tokenizer. */
FULMEN_API fulmen_status fulmen_tokenizer_create(const fulmen_gguf *file,
                                                 fulmen_tokenizer **tokenizer);

/* Frees a tokenizer that no call is using. NULL is ignored. */
FULMEN_API void fulmen_tokenizer_free(fulmen_tokenizer *tokenizer);

FULMEN_API fulmen_status fulmen_get_tokenizer(const fulmen_tokenizer *tokenizer,
                                              fulmen_tokenizer_info *info);
FULMEN_API fulmen_status fulmen_get_token(const fulmen_tokenizer *tokenizer, fulmen_token token,
                                          fulmen_token_info *info);

/* Takes any bytes. As snprintf does, it writes at most `capacity` tokens, and sets *count to the
 * number that the whole text has. */
FULMEN_API fulmen_status fulmen_tokenize(const fulmen_tokenizer *tokenizer, const char *text,
                                         int64_t bytes, unsigned flags, fulmen_token *tokens,
                                         int64_t capacity, int64_t *count);

#ifdef __cplusplus
}
#endif

#endif
