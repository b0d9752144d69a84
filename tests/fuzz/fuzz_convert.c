/* libFuzzer's target for the converter's readers. An input is a safetensors file, and also a JSON
 * object whose members stand for the model's small files. */
#include "llm/convert/tensors.h"
#include "llm/convert/vocabulary.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_FUZZED_TOKENS = 1000 };

static void read_documents_from(const uint8_t *data, size_t size, header *h) {
    json_t *all = json_loadb((const char *)data, size, JSON_ALLOW_NUL, NULL);
    json_t *const documents[DOCUMENTS] = {member(all, "config"),  member(all, "tokenizer"),
                                          member(all, "names"),   all,
                                          member(all, "pooling"), NULL};
    model_settings settings;
    if (put_settings(h, documents, &settings) && settings.tokens <= MOST_FUZZED_TOKENS)
        put_vocabulary(h, documents, settings.tokens);
    json_decref(all);
}

static void read_weights_from(const uint8_t *data, size_t size, header *h) {
    const int file = memfd_create("input", 0);
    if (file < 0 || write(file, data, size) != (ssize_t)size) abort();
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    const model_settings settings = {.rotates_pairs = true, .layers = 1, .head_size = 2};
    safetensors sources = {0};
    tensor_plan plan = {0};
    output out = {.path = "nowhere", .descriptor = memfd_create("output", 0)};
    bool done = safetensors_add(&sources, path) &&
                plan_tensors(h, &sources, &settings, size % 2 ? FULMEN_Q4_0 : FULMEN_F16, &plan);
    for (size_t i = 0; done && i < plan.count; i++)
        done = write_tensor(&plan.tensors[i], &out);
    if (done && (uint64_t)lseek(out.descriptor, 0, SEEK_CUR) != h->data_bytes) abort();
    output_discard(&out);
    free(plan.tensors);
    safetensors_close(&sources);
    close(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    header h;
    if (!header_open(&h)) abort();
    read_documents_from(data, size, &h);
    read_weights_from(data, size, &h);
    header_close(&h);
    return 0;
}
