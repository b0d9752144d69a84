/* What an open model offers. */
#include "api/private.h"
#include "base/error.h"
#include "format/blocks.h"
#include "gguf/file.h"

int fulmen_gguf_version(const fulmen_gguf *file) {
    return file ? file->first.version : 0;
}

const char *fulmen_gguf_key_at(const fulmen_gguf *file, int64_t index) {
    if (!file || index < 0 || index >= file->first.metadata.count) return NULL;
    return file->first.metadata.entries[index].key;
}

const fulmen_gguf_value *fulmen_gguf_find_value(const fulmen_gguf *file, const char *key) {
    if (!file || !key) return NULL;
    return fm_find_name(file->first.metadata.index, file->first.metadata.count, key);
}

/* A tensor's public part comes first, so these two return a pointer to either. */

const fulmen_gguf_tensor *fulmen_gguf_tensor_at(const fulmen_gguf *file, int64_t index) {
    return file && index >= 0 && index < file->tensor_count ? file->tensors[index].thing : NULL;
}

const fulmen_gguf_tensor *fulmen_gguf_find_tensor(const fulmen_gguf *file, const char *name) {
    return file && name ? fm_find_name(file->tensor_index, file->tensor_count, name) : NULL;
}

static fulmen_status require_tensor(const fulmen_gguf *file, const char *name,
                                    const fm_gguf_tensor **tensor) {
    if (!file || !name) return FM_INVALID("%s is NULL", file ? "name" : "file");
    *tensor = fm_find_name(file->tensor_index, file->tensor_count, name);
    if (!*tensor) return FM_INVALID("%s: has no tensor %s", file->label, fm_quote(name).text);
    return FULMEN_OK;
}

fulmen_status fulmen_gguf_matrix(const fulmen_gguf *file, const char *name, fulmen_matrix *matrix) {
    if (!matrix) return FM_INVALID("matrix is NULL");
    const fm_gguf_tensor *tensor = NULL;
    FM_TRY(require_tensor(file, name, &tensor));
    if (!tensor->has_view)
        return FM_FAIL(FULMEN_UNSUPPORTED, "%s: tensor %s is of %s%s, which Fulmen cannot decode",
                       file->label, fm_quote(name).text, tensor->listed.bytes < 0 ? "" : "type ",
                       tensor->listed.type_name);
    size_t alignment = (size_t)fm_alignment_of(tensor->type);
    if ((uintptr_t)tensor->listed.data % alignment)
        return FM_FAIL(FULMEN_UNSUPPORTED, "%s: tensor %s is not aligned to %zu bytes, as %s needs",
                       file->label, fm_quote(name).text, alignment, tensor->listed.type_name);
    *matrix = fulmen_dense(tensor->listed.data, tensor->type, tensor->rows, tensor->cols);
    return FULMEN_OK;
}

fulmen_status fulmen_gguf_evict(const fulmen_gguf *file, const char *name) {
    const fm_gguf_tensor *tensor = NULL;
    FM_TRY(require_tensor(file, name, &tensor));
    if (file->first.mapping.data && tensor->listed.bytes > 0)
        fm_release_pages(tensor->listed.data, (size_t)tensor->listed.bytes);
    return FULMEN_OK;
}

uint64_t fulmen_private_gguf_identity(const fulmen_gguf *file) {
    uint64_t identity = 0;
    for (const fm_gguf_shard *shard = &file->first; shard; shard = shard->next)
        identity = fm_mix(identity, shard->mapping.identity);
    return identity;
}
