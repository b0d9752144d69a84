#include "llm/json.h"

fulmen_status fm_load_json(const char *name, const char *text, json_type type, int64_t most_bytes,
                           json_t **json) {
    if (!text) return FULMEN_OK;
    if ((int64_t)strnlen(text, (size_t)most_bytes + 1) > most_bytes)
        return LLM_INVALID("%s has more than %" PRId64 " KiB, which is the limit", name,
                           most_bytes / FM_KIB);
    json_error_t error;
    *json = json_loads(text, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &error);
    if (!*json)
        return LLM_INVALID("%s is not JSON: at byte %d, %s", name, error.position,
                           QUOTED(error.text));
    if (json_typeof(*json) == type) return FULMEN_OK;
    return LLM_INVALID("%s must be a JSON %s", name, type == JSON_ARRAY ? "array" : "object");
}

static int collect(const char *text, size_t bytes, void *list) {
    return fm_add_bytes(list, text, (int64_t)bytes) == FULMEN_OK ? 0 : -1;
}

fulmen_status fm_dump_json(const json_t *json, fm_bytes *text) {
    bool is_exact = false;
    for (size_t digits = 15; digits <= 17 && !is_exact; digits++) {
        text->count = 0;
        if (json_dump_callback(json, collect, text, JSON_ENCODE_ANY | JSON_REAL_PRECISION(digits)))
            return FM_NO_ROOM_FOR_JSON;
        json_t *again = json_loads(text->text, JSON_DECODE_ANY, NULL);
        is_exact = json_equal(json, again);
        json_decref(again);
    }
    return FULMEN_OK;
}
