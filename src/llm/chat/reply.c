#include "llm/chat/reply.h"

/* Of the character that starts with `first`; 0 if none does. */
static int character_length(uint8_t first) {
    if (first < 0x80) return 1;
    if (first < 0xc2 || first > 0xf4) return 0;
    return 2 + (first >= 0xe0) + (first >= 0xf0);
}

/* The second byte's range rules out overlong forms, surrogates, and all beyond U+10FFFF. */
static bool continues(const fm_reply *r, uint8_t byte) {
    const int first = r->character_bytes == 1 ? r->character[0] : 0;
    const int low = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
    const int high = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
    return byte >= low && byte <= high;
}

static fulmen_status hold_character(fm_reply *r, bool is_whole) {
    const int bytes = r->character_bytes;
    r->character_bytes = 0;
    return fm_add_bytes(&r->held, is_whole ? (char *)r->character : "\xef\xbf\xbd",
                        is_whole ? bytes : 3);
}

static fulmen_status hold_byte(fm_reply *r, uint8_t byte) {
    if (r->character_bytes && !continues(r, byte)) FM_TRY(hold_character(r, false));
    r->character[r->character_bytes++] = byte;
    const int length = character_length(r->character[0]);
    return r->character_bytes < length ? FULMEN_OK : hold_character(r, length > 0);
}

/* Moves the first held bytes to a result, or drops them. */
static fulmen_status release(fm_reply *r, int64_t bytes, fm_bytes *result) {
    if (result) FM_TRY(fm_add_bytes(result, r->held.text, bytes));
    r->held.count -= bytes;
    memmove(r->held.text, r->held.text + bytes, (size_t)r->held.count + 1);
    return FULMEN_OK;
}

static fulmen_status drop_leading_space(fm_reply *r) {
    return release(r, (int64_t)strspn(r->held.text, " \t\r\n"), NULL);
}

/* Where the held bytes have a tag, or else where their end could be the start of it, or else their
 * count. They come a character at a time, so only the last few are new to any part. */
static int64_t find(const fm_reply *r, const char *tag, bool *is_whole) {
    enum { MOST_UNSEEN = 24 };
    const int64_t length = tag ? (int64_t)strlen(tag) : 0, count = r->held.count;
    int64_t at = length ? fm_max(count - length - MOST_UNSEEN, 0) : count;
    while (at < count && memcmp(r->held.text + at, tag, (size_t)fm_min(count - at, length)) != 0)
        at++;
    *is_whole = length && at + length <= count;
    return at;
}

static int64_t before_space(const fm_reply *r, int64_t end) {
    while (end && fm_is_blank(r->held.text[end - 1]))
        end--;
    return end;
}

static fulmen_status read_start(fm_reply *r) {
    FM_TRY(drop_leading_space(r));
    bool is_whole = false;
    if (find(r, r->thought ? r->thought->opener : NULL, &is_whole) > 0) r->part = FM_BEFORE_TEXT;
    if (r->part == FM_BEFORE_TEXT || !is_whole) return FULMEN_OK;
    r->part = FM_IN_THOUGHT;
    return release(r, r->held.count, NULL);
}

static fulmen_status read_thought(fm_reply *r) {
    if (!r->has_reasoned) FM_TRY(drop_leading_space(r));
    bool is_over = false;
    const int64_t end = before_space(r, find(r, r->thought->closer, &is_over));
    r->has_reasoned |= end > 0;
    FM_TRY(release(r, end, &r->reasoning));
    if (is_over) r->part = FM_BEFORE_TEXT;
    return is_over ? release(r, r->held.count, NULL) : FULMEN_OK;
}

/* A stop string does not count within what is, or may become, the opener of a call. */
static fulmen_status read_text(fm_reply *r) {
    int64_t opener = r->held.count, stop = r->held.count;
    bool is_whole = false;
    for (int i = 0; r->calls && i < 2 && !is_whole; i++)
        opener = fm_min(opener, find(r, r->calls->openers[i], &is_whole));
    if (is_whole) r->part = FM_IN_CALLS;
    int64_t safe = r->calls ? before_space(r, opener) : opener;
    for (int i = 0; r->part != FM_IN_CALLS && i < FM_MOST_STOPS && *r->stops[i]; i++) {
        const int64_t at = find(r, r->stops[i], &is_whole);
        safe = fm_min(safe, at);
        if (is_whole && at < opener) r->part = FM_STOPPED, stop = fm_min(stop, at);
    }
    return release(r, r->part == FM_STOPPED ? stop : safe, &r->text);
}

/* Each part hands on to the next what it does not take. */
static fulmen_status advance(fm_reply *r) {
    if (r->part == FM_BEFORE_ALL) FM_TRY(read_start(r));
    if (r->part == FM_IN_THOUGHT) FM_TRY(read_thought(r));
    if (r->part == FM_BEFORE_TEXT) {
        FM_TRY(drop_leading_space(r));
        const bool is_call = r->calls && r->calls->is_bare && *r->held.text == '{';
        if (r->held.count) r->part = is_call ? FM_IN_CALLS : FM_IN_TEXT;
    }
    return r->part == FM_IN_TEXT ? read_text(r) : FULMEN_OK;
}

fulmen_status fm_add_to_reply(fm_reply *r, fm_span bytes) {
    for (int64_t at = 0; at < bytes.bytes && r->part != FM_STOPPED; at++) {
        const int64_t before = r->held.count;
        FM_TRY(hold_byte(r, (uint8_t)bytes.text[at]));
        if (r->held.count > before) FM_TRY(advance(r));
    }
    return FULMEN_OK;
}

/* What is no call to one of the tools stays text. */
static fulmen_status read_calls(fm_reply *r, json_t *calls) {
    int64_t used = 0;
    FM_TRY(fm_read_calls(r->calls, r->tools, (fm_span){r->held.text, r->held.count}, calls, &used));
    while (r->takes_one_call && json_array_size(calls) > 1)
        json_array_remove(calls, json_array_size(calls) - 1);
    if (used) FM_TRY(fm_dump_json(calls, &r->tool_calls));
    return release(r, used, NULL);
}

fulmen_status fm_end_reply(fm_reply *r) {
    if (r->part == FM_STOPPED || !r->held.count) return FULMEN_OK;
    if (r->part == FM_IN_CALLS) {
        json_t *calls = json_array();
        const fulmen_status status = read_calls(r, calls);
        json_decref(calls);
        FM_TRY(status);
    }
    return release(r, r->held.count, r->part == FM_IN_THOUGHT ? &r->reasoning : &r->text);
}

void fm_free_reply(fm_reply *r) {
    ENGINE.free(r->held.text);
    ENGINE.free(r->tool_calls.text);
    ENGINE.free(r->reasoning.text);
    ENGINE.free(r->text.text);
}
