#include "llm/convert/documents.h"

#include "llm/failure.h"
#include "llm/input.h"
#include "llm/text.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { MOST_MIB = 64 };

static const char pooling_name[] = POOLING_FOLDER "/config.json";
static const char *const names[DOCUMENTS] = {
    "config.json", "tokenizer.json",     "tokenizer_config.json", "generation_config.json",
    pooling_name,  "chat_template.jinja"};

bool holds_settings(const char *path) {
    for (int i = 0; i < DOCUMENTS; i++)
        if (strcmp(path, names[i]) == 0) return true;
    return false;
}

static bool read_document(const char *path, int which, json_t **document) {
    struct stat about;
    const bool exists = stat(path, &about) == 0;
    if (!exists && which > TOKENIZER) return true;
    if (exists && about.st_size > (off_t)MOST_MIB << 20)
        return FAIL("%s is larger than the limit of %d MiB", path, MOST_MIB);
    int64_t length = 0;
    char *text = read_input(path, &length);
    size_t bytes = (size_t)length;
    const bool is_text = text && clean_text(path, text, &bytes);
    /* A tokenizer without a longest text gives its length as an integer of 31 digits. */
    const size_t flags = JSON_ALLOW_NUL | (which == TOKENIZER_CONFIG ? JSON_DECODE_INT_AS_REAL : 0);
    json_error_t error = {.text = "out of memory"};
    if (is_text)
        *document = which == CHAT_TEMPLATE ? json_stringn(text, bytes)
                                           : json_loadb(text, bytes, flags, &error);
    free(text);
    return is_text &&
           (*document || FAIL("cannot read %s as JSON: line %d: %s", path, error.line, error.text));
}

bool read_documents(const char *folder, json_t *documents[DOCUMENTS]) {
    bool done = true;
    for (int i = 0; done && i < DOCUMENTS; i++) {
        char *path = format_text("%s/%s", folder, names[i]);
        done = path && read_document(path, i, &documents[i]);
        free(path);
    }
    return done;
}

void free_documents(json_t *documents[DOCUMENTS]) {
    for (int i = 0; i < DOCUMENTS; i++)
        json_decref(documents[i]);
}
