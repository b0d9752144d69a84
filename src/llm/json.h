/* JSON text in options and in answers. */
#ifndef FM_LLM_JSON_H
#define FM_LLM_JSON_H

#include "llm/lists.h"

#include <jansson.h>

/* Reads the option of that name, which must be an array or an object, as `type` says. *json stays
 * NULL for a NULL text. The caller releases it, even after a failure. */
fulmen_status fm_load_json(const char *name, const char *text, json_type type, int64_t most_bytes,
                           json_t **json);

/* Replaces *text. A number keeps its value, in as few digits as Jansson can be asked for. */
fulmen_status fm_dump_json(const json_t *json, fm_bytes *text);

FM_INLINE bool fm_is_text(const json_t *json, const char *text) {
    return json_is_string(json) && strcmp(json_string_value(json), text) == 0;
}

#define FM_NO_ROOM_FOR_JSON LLM_FAIL(FULMEN_OUT_OF_MEMORY, "out of memory for JSON")

#endif
