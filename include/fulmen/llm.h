/* Running language models from GGUF files. Link with -lfulmen_llm -lfulmen. See docs/llm.md.
 *
 * A model never changes, so it may serve many contexts on many threads. A context serves one thread
 * at a time. With one kernel, logits have the same bits on any thread count, however the tokens
 * were divided among calls, and beside any other sequences, unless memory runs out (see gemm.h).
 *
 * In each options struct, zero means the default in every field but `size`, and a NULL pointer
 * means all defaults. */
#ifndef FULMEN_LLM_H
#define FULMEN_LLM_H

#include <fulmen/gemm.h>
#include <fulmen/sampler.h>
#include <fulmen/tokenizer.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct fulmen_model fulmen_model;
typedef struct fulmen_context fulmen_context;

typedef struct fulmen_model_options {
    size_t size;
    int threads; /* for packing; this and the next two are as in fulmen_options */
    fulmen_parallel_for *parallel_for;
    void *parallel_host;
    /* FULMEN_PRECISION_INT8 by default. */
    fulmen_precision precision;
    /* Called on the loading thread, with the share that is done, from 0 to 1. Returning false ends
     * the load with FULMEN_CANCELLED. */
    bool (*progress)(void *host, double done);
    void *progress_host;
    /* The path of a file that keeps the packed weights, which later loads then map and share. It is
     * written anew if it is missing, stale or damaged; a failure to write it is only a warning. */
    const char *pack_cache;
} fulmen_model_options;

/* Set `size` to the struct's size before passing one. The model owns what it points to. */
typedef struct fulmen_model_info {
    size_t size;
    const char *architecture;
    const fulmen_tokenizer *tokenizer; /* NULL if the file has no vocabulary */
    int64_t tokens;                    /* the logits in a row */
    int64_t trained_length;            /* the longest context that it was made for */
    int64_t parameters;
    int64_t weight_bytes;
    int64_t cache_bytes_per_token; /* in f16 */
    /* NULL, or the quantized types, as in "Q4_K, Q6_K", for which int8 was allowed but this CPU or
     * FULMEN_KERNEL has no int8 kernel. They are multiplied exactly, which is far slower. */
    const char *slow_types;
    int64_t embedding_width; /* 0 for a model that predicts tokens, and so embeds no texts */
    /* What the file suggests, or else llama.cpp's defaults. The second counts the tokens that the
     * repeat penalty applies to, and is -1 for all. */
    const fulmen_sampler_options *sampling;
    int64_t repeat_last_n;
    const char
        *warnings; /* NULL, or lines about what was odd in the file; each ends in a newline */
} fulmen_model_info;

/* Each packs all the weights, and keeps neither the file nor `data`, which is aligned to 8 bytes.
 * An architecture, a setting or a tensor that this release does not implement is
 * FULMEN_UNSUPPORTED. The caller owns *model. */
FULMEN_API fulmen_status fulmen_model_load(const char *path, const fulmen_model_options *options,
                                           fulmen_model **model);
FULMEN_API fulmen_status fulmen_model_load_memory(const void *data, size_t bytes,
                                                  const fulmen_model_options *options,
                                                  fulmen_model **model);

/* Frees a model that has no contexts left. NULL is ignored. */
FULMEN_API void fulmen_model_free(fulmen_model *model);

FULMEN_API fulmen_status fulmen_get_model(const fulmen_model *model, fulmen_model_info *info);

/* How a context stores the keys and values of its tokens. */
typedef enum fulmen_cache_type {
    FULMEN_CACHE_DEFAULT = 0, /* F16, or F32 for a model that embeds texts */
    FULMEN_CACHE_F16 = 1,     /* a feed that overflows it is FULMEN_UNSUPPORTED */
    FULMEN_CACHE_F32 = 2,
    FULMEN_CACHE_Q8_0 = 3 /* 9 bits an element; heads must have a multiple of 32 */
} fulmen_cache_type;

typedef struct fulmen_context_options {
    size_t size;
    int threads; /* this and the next two are as in fulmen_options */
    fulmen_parallel_for *parallel_for;
    void *parallel_host;
    /* The most tokens that it holds, up to 2^24: by default 4,096, or trained_length if less.
     * Memory is taken as tokens arrive. */
    int64_t length;
    fulmen_cache_type cache_type;
} fulmen_context_options;

/* Set `size` to the struct's size before passing one. */
typedef struct fulmen_context_info {
    size_t size;
    int64_t length;
    int64_t position; /* the tokens that it holds now */
} fulmen_context_info;

/* An empty sequence of tokens. The caller owns *context. */
FULMEN_API fulmen_status fulmen_context_create(const fulmen_model *model,
                                               const fulmen_context_options *options,
                                               fulmen_context **context);

/* Frees a context that no call is using. NULL is ignored. */
FULMEN_API void fulmen_context_free(fulmen_context *context);

FULMEN_API fulmen_status fulmen_get_context(const fulmen_context *context,
                                            fulmen_context_info *info);

/* Appends `count` tokens, and writes a dense row of logits for each of the last `rows` of them:
 * the scores of the token that would follow it. With no rows, `logits` may be NULL. After any
 * failure the context holds what it held before; after a cancel, `logits` is unspecified. */
FULMEN_API fulmen_status fulmen_context_feed(fulmen_context *context, const fulmen_token *tokens,
                                             int64_t count, float *logits, int64_t rows);

/* The arguments of one fulmen_context_feed(). */
typedef struct fulmen_feed {
    fulmen_context *context;
    const fulmen_token *tokens;
    int64_t count;
    float *logits;
    int64_t rows;
} fulmen_feed;

/* Makes up to 1,024 feeds, to different contexts of one model, in passes that read the weights once
 * for all. It runs on the first context's threads. Either all succeed, or no context changes. */
FULMEN_API fulmen_status fulmen_feed_together(const fulmen_feed *feeds, int64_t count);

/* For a model with an embedding_width: writes a dense row of that many floats, of length 1, for
 * each text. `tokens` has the texts one after another, and `counts` their lengths, each from 1 to
 * the context's. A row does not depend on the other texts. The context stays empty. */
FULMEN_API fulmen_status fulmen_context_embed(fulmen_context *context, const fulmen_token *tokens,
                                              const int64_t *counts, int64_t texts,
                                              float *embeddings);

/* Keeps the first `position` tokens and forgets the rest. It also withdraws a pending cancel. In a
 * model with recurrent layers, the next feed may first have to run some of the kept tokens again.
 */
FULMEN_API fulmen_status fulmen_context_rewind(fulmen_context *context, int64_t position);

/* Ends the feed that is running, or else the next one, with FULMEN_CANCELLED. Any thread may call
 * it at any time, and so may a signal handler. NULL is ignored. */
FULMEN_API void fulmen_context_cancel(fulmen_context *context);

#ifdef __cplusplus
}
#endif

#endif
