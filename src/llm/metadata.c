#include "llm/metadata.h"

#include <inttypes.h>

static bool is_real(const fulmen_gguf_value *found) {
    return found->type == FULMEN_GGUF_F32 || found->type == FULMEN_GGUF_F64;
}

static bool is_integer(const fulmen_gguf_value *found) {
    return !is_real(found) && found->type != FULMEN_GGUF_STRING && found->type != FULMEN_GGUF_ARRAY;
}

fulmen_status fm_llm_integer(const fulmen_gguf *file, const char *key, int64_t least, int64_t most,
                             int64_t *value) {
    const fulmen_gguf_value *found = fulmen_gguf_find_value(file, key);
    return found ? fm_llm_integer_of(found, key, least, most, value) : FULMEN_OK;
}

fulmen_status fm_llm_integer_of(const fulmen_gguf_value *found, const char *key, int64_t least,
                                int64_t most, int64_t *value) {
    if (!is_integer(found)) return LLM_BAD_FILE("%s is not an integer", key);
    const int64_t number = found->as.integer;
    if (found->type == FULMEN_GGUF_U64 && number < 0)
        return LLM_BAD_FILE("%s is %" PRIu64 "; it must be at most %" PRId64, key, (uint64_t)number,
                            most);
    if (number < least || number > most)
        return LLM_BAD_FILE("%s is %" PRId64 "; it must be from %" PRId64 " to %" PRId64, key,
                            number, least, most);
    *value = number;
    return FULMEN_OK;
}

fulmen_status fm_llm_real(const fulmen_gguf *file, const char *key, double least, double most,
                          double *value) {
    const fulmen_gguf_value *found = fulmen_gguf_find_value(file, key);
    if (!found) return FULMEN_OK;
    if (!is_real(found) && !is_integer(found)) return LLM_BAD_FILE("%s is not a number", key);
    const double number = is_real(found) ? found->as.real : (double)found->as.integer;
    if (!(number >= least && number <= most))
        return LLM_BAD_FILE("%s is %g; it must be from %g to %g", key, number, least, most);
    *value = number;
    return FULMEN_OK;
}

fulmen_status fm_llm_text(const fulmen_gguf *file, const char *key, const char **value) {
    const fulmen_gguf_value *found = fulmen_gguf_find_value(file, key);
    if (!found) return FULMEN_OK;
    if (found->type != FULMEN_GGUF_STRING) return LLM_BAD_FILE("%s is not a string", key);
    *value = found->as.text;
    return FULMEN_OK;
}
