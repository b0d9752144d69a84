#include "llm/model_file.h"

#include "support/harness.h"
#include "support/random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 32, HEADER_ROOM = 1 << 14, DATA_ROOM = 1 << 22 };

typedef struct buffer {
    uint8_t *bytes;
    size_t size;
} buffer;

typedef struct writer {
    buffer header, data;
    uint64_t random, keys, tensors;
} writer;

static void put(buffer *to, uint64_t number, size_t bytes) {
    memcpy(to->bytes + to->size, &number, bytes);
    to->size += bytes;
}

static void put_float(buffer *to, float value) {
    memcpy(to->bytes + to->size, &value, sizeof value);
    to->size += sizeof value;
}

/* Of a value that is neither tiny nor huge, cut short. */
static void put_f16(buffer *to, double value) {
    int exponent = 0;
    const double fraction = frexp(fmax(fabs(value), 0x1p-14), &exponent);
    put(to, (value < 0) << 15 | (exponent + 14) << 10 | ((int)(fraction * 2048) & 1023), 2);
}

static void put_string(buffer *to, const char *text) {
    put(to, strlen(text), 8);
    while (*text)
        put(to, (uint8_t)*text++, 1);
}

static void pad(buffer *to) {
    while (to->size % ALIGNMENT)
        put(to, 0, 1);
}

static void put_key(writer *w, const char *prefix, const char *suffix, fulmen_gguf_type type) {
    char key[80];
    snprintf(key, sizeof key, "%s.%s", prefix, suffix);
    put_string(&w->header, key);
    put(&w->header, type, 4);
    w->keys++;
}

static void put_settings(writer *w, const model_recipe *r) {
    put_key(w, "general", "architecture", FULMEN_GGUF_STRING);
    put_string(&w->header, r->architecture);
    const struct {
        const char *name;
        int value;
    } sizes[] = {{"context_length", 8192},
                 {"block_count", r->layers},
                 {"embedding_length", r->width},
                 {"feed_forward_length", r->hidden},
                 {"attention.head_count", r->heads},
                 {"attention.head_count_kv", r->kv_heads},
                 {"attention.key_length", r->head_size}};
    for (int i = 0; i < COUNT(sizes); i++) {
        put_key(w, r->architecture, sizes[i].name, FULMEN_GGUF_U32);
        put(&w->header, sizes[i].value, 4);
    }
    put_key(w, r->architecture, "attention.layer_norm_rms_epsilon", FULMEN_GGUF_F32);
    put_float(&w->header, 0x1p-16F);
}

static void put_entry(writer *w, int layer, const char *name, int rows, int cols, int ggml_type) {
    char full[80];
    snprintf(full, sizeof full, "blk.%d.%s", layer, name);
    put_string(&w->header, layer < 0 ? name : full);
    put(&w->header, rows > 1 ? 2 : 1, 4);
    put(&w->header, cols, 8);
    if (rows > 1) put(&w->header, rows, 8);
    put(&w->header, ggml_type, 4);
    pad(&w->data);
    put(&w->header, w->data.size, 8);
    w->tensors++;
}

static void put_vector(writer *w, int layer, const char *name, int length, double mean) {
    put_entry(w, layer, name, 1, length, 0);
    for (int i = 0; i < length; i++)
        put_float(&w->data, (float)(mean + random_real(&w->random) / 4));
}

static void put_matrix(writer *w, int layer, const char *name, int rows, int cols,
                       fulmen_type type) {
    const bool is_8_bit = type == FULMEN_Q8_0, has_blocks = is_8_bit || type == FULMEN_Q4_0;
    put_entry(w, layer, name, rows, cols, has_blocks ? (is_8_bit ? 8 : 2) : type == FULMEN_F16);
    const double largest = 2.5 / sqrt(cols);
    for (int i = 0; i < rows * cols; i += has_blocks ? 32 : 1) {
        if (type == FULMEN_F32) put_float(&w->data, (float)(largest * random_real(&w->random)));
        if (type == FULMEN_F16) put_f16(&w->data, largest * random_real(&w->random));
        if (!has_blocks) continue;
        put_f16(&w->data, largest / (is_8_bit ? 128 : 8) * (1 + random_real(&w->random) / 2));
        for (int word = 0; word < (is_8_bit ? 4 : 2); word++)
            put(&w->data, random_bits(&w->random), 8);
    }
}

static void put_layer(writer *w, const model_recipe *r, int layer) {
    const int queries = r->heads * r->head_size, keys = r->kv_heads * r->head_size;
    put_vector(w, layer, "attn_norm.weight", r->width, 1);
    put_vector(w, layer, "ffn_norm.weight", r->width, 1);
    put_matrix(w, layer, "attn_q.weight", queries, r->width, r->type);
    put_matrix(w, layer, "attn_k.weight", keys, r->width, r->type);
    put_matrix(w, layer, "attn_v.weight", keys, r->width, r->type);
    put_matrix(w, layer, "attn_output.weight", r->width, queries, r->type);
    put_matrix(w, layer, "ffn_gate.weight", r->hidden, r->width, r->type);
    put_matrix(w, layer, "ffn_up.weight", r->hidden, r->width, r->type);
    put_matrix(w, layer, "ffn_down.weight", r->width, r->hidden, r->type);
    if (strcmp(r->architecture, "qwen2") == 0) {
        put_vector(w, layer, "attn_q.bias", queries, 0);
        put_vector(w, layer, "attn_k.bias", keys, 0);
        put_vector(w, layer, "attn_v.bias", keys, 0);
    }
    if (strcmp(r->architecture, "qwen3") == 0) {
        put_vector(w, layer, "attn_q_norm.weight", r->head_size, 1.5);
        put_vector(w, layer, "attn_k_norm.weight", r->head_size, 1.5);
    }
}

static writer start_file(void) {
    writer w = {.header = {must_allocate(HEADER_ROOM + DATA_ROOM), 24}};
    w.data.bytes = w.header.bytes + HEADER_ROOM;
    return w;
}

static model_file finish_file(writer w) {
    pad(&w.header);
    memmove(w.header.bytes + w.header.size, w.data.bytes, w.data.size);
    buffer start = {w.header.bytes, 0};
    put(&start, 0x46554747, 4);
    put(&start, 3, 4);
    put(&start, w.tensors, 8);
    put(&start, w.keys, 8);
    return (model_file){w.header.bytes, w.header.size + w.data.size};
}

model_file write_model(const model_recipe *r) {
    writer w = start_file();
    put_settings(&w, r);
    put_matrix(&w, -1, "token_embd.weight", r->tokens, r->width, r->type);
    put_vector(&w, -1, "output_norm.weight", r->width, 1);
    if (!r->is_tied) put_matrix(&w, -1, "output.weight", r->tokens, r->width, r->type);
    for (int layer = 0; layer < r->layers; layer++)
        put_layer(&w, r, layer);
    return finish_file(w);
}

static void start_array(writer *w, const char *name, fulmen_gguf_type type, int length) {
    put_key(w, "tokenizer.ggml", name, FULMEN_GGUF_ARRAY);
    put(&w->header, type, 4);
    put(&w->header, length, 8);
}

/* Byte-level BPE spells a printable byte as that code point, and the others from U+0100 on. */
static void put_byte_tokens(buffer *to, bool is_bpe) {
    for (int byte = 0, next = 256; byte < 256; byte++) {
        const bool is_printable = (byte > ' ' && byte <= '~') || (byte > 0xa0 && byte != 0xad);
        const int code = is_printable ? byte : next++;
        char text[16] = {(char)code};
        if (!is_bpe)
            snprintf(text, sizeof text, "<0x%02X>", byte);
        else if (code >= 0x80)
            text[0] = (char)(0xc0 | code >> 6), text[1] = (char)(0x80 | (code & 63));
        put_string(to, text);
    }
}

model_file write_vocabulary(const char *patterns) {
    enum { NORMAL = 1, BYTE = 6, TOKENS = 257 };
    writer w = start_file();
    put_key(&w, "tokenizer.ggml", "model", FULMEN_GGUF_STRING);
    put_string(&w.header, patterns ? "gpt2" : "llama");
    start_array(&w, "tokens", FULMEN_GGUF_STRING, TOKENS);
    put_byte_tokens(&w.header, patterns);
    put_string(&w.header, "ab");
    start_array(&w, "token_type", FULMEN_GGUF_I32, TOKENS);
    for (int token = 0; token < TOKENS; token++)
        put(&w.header, patterns || token > 255 ? NORMAL : BYTE, 4);
    put_key(&w, "tokenizer.ggml", "bos_token_id", FULMEN_GGUF_U32);
    put(&w.header, 0, 4);
    if (patterns) {
        put_key(&w, "tokenizer.ggml", "pre", FULMEN_GGUF_STRING);
        put_string(&w.header, patterns);
        start_array(&w, "merges", FULMEN_GGUF_STRING, 1);
        put_string(&w.header, "a b");
    }
    return finish_file(w);
}
