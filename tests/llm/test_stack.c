/* The bound on the stack that fulmen.h states, for libfulmen_llm and the GGUF reader. */
#include "llm/model_file.h"
#include "support/harness.h"
#include "support/hosts.h"
#include "support/stack.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { TOKENS = 300, PROMPT = 290 };

typedef struct saved_file {
    model_file memory;
    char path[64];
} saved_file;

static saved_file save(model_file file) {
    saved_file saved = {file, "/tmp/fulmen-stack-XXXXXX"};
    const int descriptor = mkstemp(saved.path);
    assert_true(descriptor >= 0);
    assert_int_equal(write(descriptor, file.data, file.bytes), file.bytes);
    close(descriptor);
    return saved;
}

static void discard(saved_file *saved) {
    unlink(saved->path);
    free(saved->memory.data);
}

static bool is_ok(fulmen_status status) {
    if (status != FULMEN_OK) print_error("%s\n", fulmen_last_error());
    return status == FULMEN_OK;
}

static bool read_gguf(const void *argument) {
    const saved_file *saved = argument;
    fulmen_gguf *file = NULL, *refused = NULL;
    fulmen_matrix matrix;
    const bool passed = is_ok(fulmen_gguf_open(saved->path, &file)) &&
                        fulmen_gguf_key_at(file, 0) && fulmen_gguf_tensor_at(file, 0) &&
                        fulmen_gguf_find_value(file, "general.architecture") &&
                        is_ok(fulmen_gguf_matrix(file, "token_embd.weight", &matrix)) &&
                        is_ok(fulmen_gguf_evict(file, "token_embd.weight")) &&
                        fulmen_gguf_open_memory(saved->memory.data, 700, &refused) != FULMEN_OK &&
                        fulmen_gguf_open("/", &refused) != FULMEN_OK;
    fulmen_gguf_close(file);
    return passed;
}

static bool tokenize(const void *argument) {
    static const char text[] = "It's 12345 abab,   \xc3\xa9t\xc3\xa9\n\n  \xe4\xb8\xad \xff!? ";
    static fulmen_token tokens[4 * sizeof text];
    const model_file *vocabulary = argument;
    fulmen_gguf *file = NULL;
    fulmen_tokenizer *tokenizer = NULL;
    fulmen_token_info info = {.size = sizeof info};
    int64_t count = 0;
    const bool passed =
        is_ok(fulmen_gguf_open_memory(vocabulary->data, vocabulary->bytes, &file)) &&
        is_ok(fulmen_tokenizer_create(file, &tokenizer)) &&
        is_ok(fulmen_tokenize(tokenizer, text, sizeof text - 1, FULMEN_TOKENIZE_SPECIAL, tokens,
                              COUNT(tokens), &count)) &&
        is_ok(fulmen_get_token(tokenizer, tokens[0], &info));
    fulmen_tokenizer_free(tokenizer);
    fulmen_gguf_close(file);
    return passed;
}

static void tokenizers(void **state) {
    (void)state;
    need_plain_frames();
    static const char *const patterns[] = {NULL,     "gpt-2",  "llama-bpe", "qwen2",
                                           "smollm", "falcon", "default"};
    for (int i = 0; i < COUNT(patterns); i++) {
        const model_file file = write_vocabulary(patterns[i]);
        assert_true(fits_the_stack(patterns[i] ? patterns[i] : "SentencePiece", tokenize, &file));
        free(file.data);
    }
}

typedef struct session {
    const saved_file *file;
    fulmen_precision precision;
    bool loses_memory; /* once the context exists */
} session;

/* A prompt of more than one span of the cache, then a few tokens, then one. */
static bool run_model(const void *argument) {
    static fulmen_token prompt[PROMPT];
    static float logits[3 * TOKENS];
    static ledger no_memory = {.fail_from = 1};
    static int most_tasks;
    const session *s = argument;
    const fulmen_model_options loading = {sizeof loading, 2,    for_in_order, &most_tasks,
                                          s->precision,   NULL, NULL,         NULL};
    const fulmen_context_options running = {sizeof running, 2,   for_in_order,
                                            &most_tasks,    512, FULMEN_CACHE_DEFAULT};
    fulmen_model *model = NULL;
    fulmen_context *context = NULL;
    bool passed = is_ok(fulmen_model_load(s->file->path, &loading, &model)) &&
                  is_ok(fulmen_context_create(model, &running, &context));
    if (s->loses_memory) install_ledger(&no_memory);
    static const int counts[] = {1, PROMPT, 3, 1};
    for (int i = 0; passed && i < COUNT(counts); i++) {
        const fulmen_status status =
            fulmen_context_feed(context, prompt, counts[i], logits, counts[i] == 3 ? 3 : 1);
        passed = (s->loses_memory && status == FULMEN_OUT_OF_MEMORY) || is_ok(status);
    }
    fulmen_context_free(context);
    fulmen_model_free(model);
    return is_ok(fulmen_set_allocator(NULL)) && passed;
}

static void models_and_their_files(void **state) {
    (void)state;
    need_plain_frames();
    static const model_recipe recipes[] = {
        {"llama", FULMEN_Q4_0, 1, 64, 96, 4, 2, 16, TOKENS, true},
        {"qwen3", FULMEN_Q8_0, 1, 32, 64, 2, 1, 128, TOKENS, false},
        {"qwen2", FULMEN_F16, 1, 40, 50, 7, 1, 6, TOKENS, true},
        {"llama", FULMEN_F32, 1, 36, 44, 3, 3, 20, TOKENS, false},
    };
    int failures = 0;
    for (int i = 0; i < COUNT(recipes); i++) {
        saved_file file = save(write_model(&recipes[i]));
        const session sessions[] = {{&file, FULMEN_PRECISION_INT8, false},
                                    {&file, FULMEN_PRECISION_EXACT, false},
                                    {&file, FULMEN_PRECISION_INT8, true}};
        static const char *const names[] = {"a model in int8", "an exact model",
                                            "a model without memory"};
        failures += !fits_the_stack("reading GGUF", read_gguf, &file);
        for (int s = 0; s < COUNT(sessions); s++)
            failures += !fits_the_stack(names[s], run_model, &sessions[s]);
        discard(&file);
    }
    assert_int_equal(failures, 0);
}

static bool sample(const void *unused) {
    (void)unused;
    static float logits[50000];
    for (int i = 0; i < COUNT(logits); i++)
        logits[i] = (float)(i % 97) / 8;
    const fulmen_sampler_options options = {sizeof options, 1.1, 5000, 0.9, 0.01, 0.8, 1};
    fulmen_sampler *sampler = NULL;
    fulmen_token token = 5;
    const bool passed = is_ok(fulmen_sampler_create(&options, &sampler)) &&
                        is_ok(fulmen_sample(sampler, logits, COUNT(logits), &token, 1, &token));
    fulmen_sampler_free(sampler);
    return passed;
}

static void the_sampler(void **state) {
    (void)state;
    need_plain_frames();
    assert_true(fits_the_stack("sampling", sample, NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(tokenizers, print_deepest_stack),
        cmocka_unit_test_teardown(models_and_their_files, print_deepest_stack),
        cmocka_unit_test_teardown(the_sampler, print_deepest_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
