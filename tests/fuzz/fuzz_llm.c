/* libFuzzer's target for libfulmen_llm. The input is a model's file, and its end is also a text. */
#include <fulmen/llm.h>

#include <stdlib.h>

enum { TEXT_BYTES = 48, MOST_TOKENS = 3 * TEXT_BYTES + 8, LENGTH = 4 };

static void require(bool holds) {
    if (!holds) abort();
}

static bool is_refusal(fulmen_status status) {
    if (status == FULMEN_OK) return false;
    for (const char *c = fulmen_last_error(); *c; c++)
        require(*c >= ' ' && *c <= '~');
    return true;
}

static void tokenize(const fulmen_tokenizer *tokenizer, const char *text, unsigned flags) {
    fulmen_token tokens[MOST_TOKENS];
    int64_t count = 0;
    if (is_refusal(
            fulmen_tokenize(tokenizer, text, TEXT_BYTES, flags, tokens, MOST_TOKENS, &count)))
        return;
    for (int64_t i = 0; i < count && i < MOST_TOKENS; i++) {
        fulmen_token_info info = {.size = sizeof info};
        require(fulmen_get_token(tokenizer, tokens[i], &info) == FULMEN_OK);
        require(info.text[info.bytes] == '\0');
    }
}

static void try_tokenizer(const uint8_t *data, size_t size) {
    fulmen_gguf *file = NULL;
    fulmen_tokenizer *tokenizer = NULL;
    if (is_refusal(fulmen_gguf_open_memory(data, size, &file))) return;
    const fulmen_status status = fulmen_tokenizer_create(file, &tokenizer);
    fulmen_gguf_close(file);
    if (is_refusal(status)) return;
    const char *text = (const char *)data + size - TEXT_BYTES;
    tokenize(tokenizer, text, 0);
    tokenize(tokenizer, text, FULMEN_TOKENIZE_SPECIAL);
    tokenize(tokenizer, text, FULMEN_TOKENIZE_LITERAL | FULMEN_TOKENIZE_NO_BOS);
    fulmen_tokenizer_free(tokenizer);
}

/* Damaged weights give keys and logits of any value, which the cache and the sampler may refuse. */
static void generate(fulmen_context *context, int64_t choices) {
    static const fulmen_sampler_options options = {sizeof options, 1.5, 5, 0.9, 0.01, 0.7, 1};
    fulmen_sampler *sampler = NULL;
    float *logits = malloc((size_t)choices * sizeof *logits);
    require(logits && fulmen_sampler_create(&options, &sampler) == FULMEN_OK);
    fulmen_token tokens[] = {0, (fulmen_token)choices - 1, 0};
    if (!is_refusal(fulmen_context_feed(context, tokens, 3, logits, 1)))
        is_refusal(fulmen_sample(sampler, logits, choices, tokens, 2, &tokens[2]));
    is_refusal(fulmen_context_feed(context, &tokens[2], 1, logits, 1));
    fulmen_sampler_free(sampler);
    free(logits);
}

static void try_model(const uint8_t *data, size_t size) {
    static const fulmen_model_options loading = {.size = sizeof loading, .threads = 1};
    static const fulmen_context_options options = {
        .size = sizeof options, .threads = 1, .length = LENGTH};
    fulmen_model *model = NULL;
    if (is_refusal(fulmen_model_load_memory(data, size, &loading, &model))) return;
    fulmen_model_info info = {.size = sizeof info};
    fulmen_context *context = NULL;
    require(fulmen_get_model(model, &info) == FULMEN_OK);
    if (!is_refusal(fulmen_context_create(model, &options, &context)))
        generate(context, info.tokens);
    fulmen_context_free(context);
    fulmen_model_free(model);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < TEXT_BYTES) return 0;
    try_tokenizer(data, size);
    try_model(data, size);
    return 0;
}
