/* The header of a GGUF file that is being written. A lack of memory shows only in header_write().
 */
#ifndef FULMEN_CLI_LLM_CONVERT_HEADER_H
#define FULMEN_CLI_LLM_CONVERT_HEADER_H

#include "output.h"

#include <fulmen/gguf.h>

#include <jansson.h>
#include <stdio.h>

enum { TENSOR_ALIGNMENT = 32, MOST_DIMENSIONS = 4 };

typedef struct header_part {
    FILE *stream;
    char *data;
    size_t bytes;
    uint64_t count;
} header_part;

typedef struct header {
    const char *architecture; /* goes before each key that starts with a dot */
    header_part values, tensors;
    uint64_t data_bytes;
} header;

/* False after reporting an error. Either way, header_close() follows. */
bool header_open(header *h);
void header_close(header *h);

void put_count(header *h, const char *key, uint32_t value);
void put_real(header *h, const char *key, double value);
void put_switch(header *h, const char *key, bool value);
void put_text(header *h, const char *key, const char *text);
/* `items` is an array of strings, or of numbers to be stored as I32 or F32. */
void put_array(header *h, const char *key, fulmen_gguf_type type, const json_t *items);

/* `shape` has its innermost size last. */
void put_tensor(header *h, const char *name, int dimensions, const int64_t *shape,
                fulmen_type type);

int64_t stored_bytes(fulmen_type type, int64_t elements);

/* The tensors' data follows in their order, each with its padding. */
bool header_write(header *h, output *out);
bool write_padding(output *out, uint64_t written);

#endif
