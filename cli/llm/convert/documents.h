/* The small files that describe a model in Hugging Face's layout, and reading their JSON. */
#ifndef FULMEN_CLI_LLM_CONVERT_DOCUMENTS_H
#define FULMEN_CLI_LLM_CONVERT_DOCUMENTS_H

#include <jansson.h>
#include <stdbool.h>
#include <string.h>

#define POOLING_FOLDER "1_Pooling"

/* The first two are needed. A chat template's file becomes a JSON string. */
enum {
    CONFIG,
    TOKENIZER,
    TOKENIZER_CONFIG,
    GENERATION_CONFIG,
    POOLING_CONFIG,
    CHAT_TEMPLATE,
    DOCUMENTS
};

/* Whether a path within the model's folder is one of them. */
bool holds_settings(const char *path);

/* A file that is absent stays NULL. False after reporting an error; either way the caller frees. */
bool read_documents(const char *folder, json_t *documents[DOCUMENTS]);
void free_documents(json_t *documents[DOCUMENTS]);

/* NULL if the member is absent or null, or if `object` is no object. */
static inline json_t *member(const json_t *object, const char *key) {
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

static inline const char *text_of(const json_t *object, const char *key, const char *otherwise) {
    const char *text = json_string_value(member(object, key));
    return text ? text : otherwise;
}

static inline bool says(const json_t *object, const char *key, const char *text) {
    return strcmp(text_of(object, key, ""), text) == 0;
}

#endif
