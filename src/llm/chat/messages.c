#include "llm/chat/messages.h"

bool fm_has_role(const json_t *message, const char *role) {
    if (role) return fm_is_text(json_object_get(message, "role"), role);
    return fm_has_role(message, "system") || fm_has_role(message, "user") ||
           fm_has_role(message, "assistant") || fm_has_role(message, "tool");
}

static fulmen_status put(json_t *object, const char *key, json_t *value) {
    return json_object_set_new(object, key, value) ? FM_NO_ROOM_FOR_JSON : FULMEN_OK;
}

static fulmen_status join_parts(json_t *message, size_t place, fm_bytes *text) {
    const json_t *parts = json_object_get(message, "content"), *part = NULL;
    FM_TRY(fm_add_bytes(text, "", 0));
    for (size_t i = 0; (part = json_array_get(parts, i)); i++) {
        const json_t *words = json_object_get(part, "text");
        if (!fm_is_text(json_object_get(part, "type"), "text") || !json_is_string(words))
            return LLM_UNSUPPORTED("messages[%zu].content[%zu] is not text, which is all that "
                                   "models here can read",
                                   place, i);
        FM_TRY(fm_add_bytes(text, "\n", i > 0));
        FM_TRY(fm_add_bytes(text, json_string_value(words), (int64_t)json_string_length(words)));
    }
    return put(message, "content", json_string(text->text));
}

static fulmen_status adapt_content(json_t *message, size_t place) {
    const json_t *content = json_object_get(message, "content");
    if (json_is_string(content)) return FULMEN_OK;
    if (content ? !json_is_array(content) : !fm_has_role(message, "assistant"))
        return LLM_INVALID("messages[%zu].content must be a string, or an array of parts", place);
    fm_bytes text = {0};
    const fulmen_status status = join_parts(message, place, &text);
    ENGINE.free(text.text);
    return status;
}

static fulmen_status adapt_calls(json_t *message, size_t place) {
    const json_t *calls = json_object_get(message, "tool_calls"), *call = NULL;
    if (calls && !json_is_array(calls))
        return LLM_INVALID("messages[%zu].tool_calls must be an array", place);
    if (!json_array_size(calls)) {
        json_object_del(message, "tool_calls"); /* templates only ask whether it is there */
        return FULMEN_OK;
    }
    for (size_t i = 0; (call = json_array_get(calls, i)); i++) {
        json_t *function = json_object_get(call, "function");
        if (!json_is_string(json_object_get(function, "name")))
            return LLM_INVALID("messages[%zu].tool_calls[%zu] has no function.name", place, i);
        const char *text = json_string_value(json_object_get(function, "arguments"));
        json_t *arguments = text ? json_loads(*text ? text : "{}", 0, NULL) : NULL;
        if (arguments) FM_TRY(put(function, "arguments", arguments));
        if (!json_is_object(json_object_get(function, "arguments")))
            return LLM_INVALID("messages[%zu].tool_calls[%zu].function.arguments must hold a JSON "
                               "object",
                               place, i);
    }
    return FULMEN_OK;
}

fulmen_status fm_adapt_messages(json_t *messages) {
    if (!json_array_size(messages)) return LLM_INVALID("messages is empty");
    json_t *message = NULL, *value = NULL;
    for (size_t i = 0; (message = json_array_get(messages, i)); i++) {
        if (fm_has_role(message, "developer")) FM_TRY(put(message, "role", json_string("system")));
        if (!fm_has_role(message, NULL))
            return LLM_INVALID(
                "messages[%zu].role must be system, developer, user, assistant or tool", i);
        const char *key = NULL;
        void *next = NULL;
        json_object_foreach_safe(message, next, key, value) {
            if (json_is_null(value)) json_object_del(message, key);
        }
        FM_TRY(adapt_content(message, i));
        FM_TRY(adapt_calls(message, i));
    }
    return FULMEN_OK;
}
