#include "llm/lists.h"

fulmen_status fm_reserve(void *array, int64_t *room, int64_t count, int64_t kept, size_t size) {
    if (count <= *room) return FULMEN_OK;
    count = fm_max(fm_max(count, 2 * kept), 256);
    void *old = NULL,
         *larger = fm_llm_allocate(count * (int64_t)size, false, "a text or its tokens");
    if (!larger) return FULMEN_OUT_OF_MEMORY;
    memcpy(&old, array, sizeof old);
    if (kept) memcpy(larger, old, (size_t)kept * size);
    ENGINE.free(old);
    memcpy(array, &larger, sizeof larger);
    *room = count;
    return FULMEN_OK;
}

fulmen_status fm_add_bytes(fm_bytes *list, const char *text, int64_t count) {
    FM_TRY(LLM_RESERVE(&list->text, &list->room, list->count + count + 1, list->count));
    if (count) memcpy(list->text + list->count, text, (size_t)count);
    list->count += count;
    list->text[list->count] = '\0';
    return FULMEN_OK;
}

fulmen_status fm_add_tokens(fm_tokens *list, const fulmen_token *ids, int64_t count) {
    FM_TRY(LLM_RESERVE(&list->ids, &list->room, list->count + count, list->count));
    if (count) memcpy(list->ids + list->count, ids, (size_t)count * sizeof *ids);
    list->count += count;
    return FULMEN_OK;
}

int64_t fm_common_start(const fm_tokens *a, const fm_tokens *b) {
    int64_t same = 0;
    while (same < a->count && same < b->count && a->ids[same] == b->ids[same])
        same++;
    return same;
}
