#include "llm/convert/header.h"

#include "llm/failure.h"

#include <stdlib.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "numbers are written as they are in memory");

static const struct {
    uint32_t code;
    int64_t bytes_for_32;
} stored_types[] = {[FULMEN_F32] = {0, 128},
                    [FULMEN_F16] = {1, 64},
                    [FULMEN_BF16] = {30, 64},
                    [FULMEN_Q4_0] = {2, 18},
                    [FULMEN_Q8_0] = {8, 34}};

int64_t stored_bytes(fulmen_type type, int64_t elements) {
    return elements * stored_types[type].bytes_for_32 / 32;
}

bool header_open(header *h) {
    *h = (header){0};
    h->values.stream = open_memstream(&h->values.data, &h->values.bytes);
    h->tensors.stream = open_memstream(&h->tensors.data, &h->tensors.bytes);
    return (h->values.stream && h->tensors.stream) || FAIL("out of memory");
}

void header_close(header *h) {
    if (h->values.stream) fclose(h->values.stream);
    if (h->tensors.stream) fclose(h->tensors.stream);
    free(h->values.data), free(h->tensors.data);
}

static void add_integer(FILE *stream, uint64_t value, size_t bytes) {
    fwrite(&value, bytes, 1, stream);
}

static void add_float(FILE *stream, double value) {
    fwrite(&(float){(float)value}, sizeof(float), 1, stream);
}

static void add_string(FILE *stream, const char *text, size_t bytes) {
    add_integer(stream, bytes, 8);
    fwrite(text, 1, bytes, stream);
}

static FILE *begin_value(header *h, const char *key, fulmen_gguf_type type) {
    const char *prefix = *key == '.' ? h->architecture : "";
    add_integer(h->values.stream, strlen(prefix) + strlen(key), 8);
    fprintf(h->values.stream, "%s%s", prefix, key);
    add_integer(h->values.stream, type, 4);
    h->values.count++;
    return h->values.stream;
}

void put_count(header *h, const char *key, uint32_t value) {
    add_integer(begin_value(h, key, FULMEN_GGUF_U32), value, 4);
}

void put_real(header *h, const char *key, double value) {
    add_float(begin_value(h, key, FULMEN_GGUF_F32), value);
}

void put_switch(header *h, const char *key, bool value) {
    add_integer(begin_value(h, key, FULMEN_GGUF_BOOL), value, 1);
}

void put_text(header *h, const char *key, const char *text) {
    add_string(begin_value(h, key, FULMEN_GGUF_STRING), text, strlen(text));
}

void put_array(header *h, const char *key, fulmen_gguf_type type, const json_t *items) {
    FILE *stream = begin_value(h, key, FULMEN_GGUF_ARRAY);
    add_integer(stream, type, 4);
    add_integer(stream, json_array_size(items), 8);
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        if (type == FULMEN_GGUF_STRING)
            add_string(stream, json_string_value(item), json_string_length(item));
        else if (type == FULMEN_GGUF_F32)
            add_float(stream, json_number_value(item));
        else
            add_integer(stream, (uint64_t)json_integer_value(item), 4);
    }
}

static uint64_t padding_after(uint64_t bytes) {
    return -bytes % TENSOR_ALIGNMENT;
}

void put_tensor(header *h, const char *name, int dimensions, const int64_t *shape,
                fulmen_type type) {
    FILE *stream = h->tensors.stream;
    add_string(stream, name, strlen(name));
    add_integer(stream, (uint64_t)dimensions, 4);
    int64_t elements = 1;
    for (int i = dimensions - 1; i >= 0; elements *= shape[i--])
        add_integer(stream, (uint64_t)shape[i], 8);
    add_integer(stream, stored_types[type].code, 4);
    add_integer(stream, h->data_bytes, 8);
    h->data_bytes += (uint64_t)stored_bytes(type, elements);
    h->data_bytes += padding_after(h->data_bytes);
    h->tensors.count++;
}

bool write_padding(output *out, uint64_t written) {
    static const char zeros[TENSOR_ALIGNMENT];
    return output_write(out, zeros, padding_after(written));
}

bool header_write(header *h, output *out) {
    if (fflush(h->values.stream) || fflush(h->tensors.stream) || ferror(h->values.stream) ||
        ferror(h->tensors.stream))
        return FAIL("out of memory");
    const struct {
        char magic[4];
        uint32_t version;
        uint64_t tensors, values;
    } start = {{'G', 'G', 'U', 'F'}, 3, h->tensors.count, h->values.count};
    return output_write(out, &start, sizeof start) &&
           output_write(out, h->values.data, h->values.bytes) &&
           output_write(out, h->tensors.data, h->tensors.bytes) &&
           write_padding(out, sizeof start + h->values.bytes + h->tensors.bytes);
}
