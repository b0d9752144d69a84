/* Reading the tensors of a folder's safetensors files. Failures are reported. */
#ifndef FULMEN_CLI_LLM_CONVERT_SAFETENSORS_H
#define FULMEN_CLI_LLM_CONVERT_SAFETENSORS_H

#include "llm/convert/header.h"

enum { MOST_FILES = 512 };

typedef struct safetensors {
    json_t *untaken; /* each tensor's entry by its name, with "file" and "start" added */
    int descriptors[MOST_FILES], files;
} safetensors;

typedef struct source_tensor {
    int descriptor, dimensions;
    fulmen_type type;
    int64_t start, shape[MOST_DIMENSIONS], rows, cols;
} source_tensor;

/* Whether a path within the model's folder is one of those files. */
bool holds_weights(const char *path);

/* `s` starts as zeros, and is closed whatever happens. */
bool safetensors_open(safetensors *s, const char *folder);
bool safetensors_add(safetensors *s, const char *path);
void safetensors_close(safetensors *s);

/* Checks the entry of an untaken tensor. */
bool safetensors_describe(const safetensors *s, const char *name, source_tensor *tensor);

bool read_rows(const source_tensor *tensor, int64_t first, int64_t rows, void *data);

#endif
