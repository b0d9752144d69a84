/* A small model with seeded weights and no vocabulary, as the bytes of a GGUF file. */
#ifndef TESTS_LLM_MODEL_FILE_H
#define TESTS_LLM_MODEL_FILE_H

#include <fulmen/llm.h>

typedef struct model_recipe {
    const char *architecture;
    fulmen_type type; /* of the matrices: F32, F16, Q8_0 or Q4_0 */
    int layers, width, hidden, heads, kv_heads, head_size, tokens;
    bool is_tied;
} model_recipe;

/* Its RoPE base is 10,000, its epsilon 2^-16 and its trained length 8,192. */
typedef struct model_file {
    void *data; /* to be freed */
    size_t bytes;
} model_file;

model_file write_model(const model_recipe *recipe);

/* A file with only a vocabulary, in which each byte is a token. `patterns` is the value of
 * tokenizer.ggml.pre for byte-level BPE, or NULL for SentencePiece. */
model_file write_vocabulary(const char *patterns);

/* The logits after each token, by the textbook, in double. The recipe's type is F32. */
void reference_logits(const model_recipe *recipe, const fulmen_token *tokens, int count,
                      double *logits);

#endif
