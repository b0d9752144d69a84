#include "llm/tokenizer/unicode.h"

#include "llm/tokenizer/spelling.h"

#include <string.h>
#include <utf8proc.h>

enum { MOST_DECOMPOSED = 4, MOST_UTF8_BYTES = 4, LONGEST_WORD = 100 };

/* The character at `at`, and its bytes; -1 and 1 for a stray byte. */
static int next_character(fm_span text, int64_t at, int32_t *code) {
    return (int)fm_max(utf8proc_iterate((const uint8_t *)text.text + at, text.bytes - at, code), 1);
}

/* Marks and Hangul's vowels and finals are all that can join what comes before them. */
static bool starts_afresh(int32_t code) {
    const utf8proc_category_t kind = utf8proc_category(code);
    return (kind < UTF8PROC_CATEGORY_MN || kind > UTF8PROC_CATEGORY_ME) &&
           (code < 0x1160 || code > 0x11ff);
}

/* It goes piece by piece, since utf8proc sorts a run of marks in quadratic time. Unicode's own
 * stream-safe format would cut such a run after 30. */
int64_t fm_compose(fm_span text, char *composed) {
    enum { SHORT_PIECE = 32, LONGEST_PIECE = 128 };
    const utf8proc_option_t form = UTF8PROC_STABLE | UTF8PROC_COMPOSE;
    int32_t codes[MOST_DECOMPOSED * LONGEST_PIECE + 1];
    char *out = composed;
    for (int64_t at = 0, end = 0; at < text.bytes; at = end) {
        for (int count = 0; end < text.bytes && count < LONGEST_PIECE; count++) {
            int32_t code = 0;
            const int bytes = next_character(text, end, &code);
            if (code < 0 || (count >= SHORT_PIECE && starts_afresh(code))) break;
            end += bytes;
        }
        if (end == at) {
            *out++ = text.text[end++];
            continue;
        }
        const utf8proc_ssize_t count = utf8proc_decompose((const uint8_t *)text.text + at, end - at,
                                                          codes, FM_COUNT(codes) - 1, form);
        const utf8proc_ssize_t bytes = utf8proc_reencode(codes, count, form);
        memcpy(out, codes, (size_t)bytes);
        out += bytes;
    }
    return out - composed;
}

static bool is_chinese(int32_t code) {
    static const int32_t ranges[][2] = {{0x3400, 0x4dbf},   {0x4e00, 0x9fff},   {0xf900, 0xfaff},
                                        {0x20000, 0x2a6df}, {0x2a700, 0x2b81f}, {0x2b920, 0x2ceaf},
                                        {0x2f800, 0x2fa1f}};
    for (size_t i = 0; i < FM_COUNT(ranges) && code >= ranges[i][0]; i++)
        if (code <= ranges[i][1]) return true;
    return false;
}

typedef enum role { DROPPED, SPACE, LONE, LETTER } role;

static role role_of(int32_t code, fm_casing casing) {
    const utf8proc_category_t kind = utf8proc_category(code);
    if (code == '\t' || code == '\n' || code == '\r' ||
        (kind >= UTF8PROC_CATEGORY_ZS && kind <= UTF8PROC_CATEGORY_ZP))
        return SPACE;
    if (code == 0xfffd || kind >= UTF8PROC_CATEGORY_CC ||
        (casing.strips_accents && kind == UTF8PROC_CATEGORY_MN))
        return DROPPED;
    const int last_sign = code < 0x80 ? UTF8PROC_CATEGORY_SO : UTF8PROC_CATEGORY_PO;
    return (kind >= UTF8PROC_CATEGORY_PC && (int)kind <= last_sign) || is_chinese(code) ? LONE
                                                                                        : LETTER;
}

typedef struct word {
    char text[FM_SPACE_MARK_BYTES + MOST_UTF8_BYTES * LONGEST_WORD];
    int64_t bytes, characters;
    fm_word_fn *take;
    void *client;
} word;

static fulmen_status end_word(word *w) {
    const int64_t bytes = w->characters > LONGEST_WORD ? 0 : w->bytes;
    const bool has_any = w->characters;
    w->bytes = FM_SPACE_MARK_BYTES, w->characters = 0;
    return has_any ? w->take(w->client, (fm_span){w->text, bytes}) : FULMEN_OK;
}

static fulmen_status add_character(word *w, int32_t code, fm_casing casing) {
    const role is = role_of(code, casing);
    if (is == SPACE || is == LONE) FM_TRY(end_word(w));
    if (is >= LONE && ++w->characters <= LONGEST_WORD)
        w->bytes += utf8proc_encode_char(casing.lowers ? utf8proc_tolower(code) : code,
                                         (uint8_t *)w->text + w->bytes);
    return is == LONE ? end_word(w) : FULMEN_OK;
}

fulmen_status fm_cut_as_bert(fm_casing casing, fm_span text, fm_word_fn *take, void *client) {
    word w = {FM_SPACE_MARK, FM_SPACE_MARK_BYTES, 0, take, client};
    for (int64_t at = 0; at < text.bytes;) {
        int32_t codes[MOST_DECOMPOSED];
        at += next_character(text, at, codes);
        int64_t count = codes[0] >= 0;
        if (codes[0] >= 0x80 && casing.strips_accents)
            count =
                utf8proc_decompose_char(codes[0], codes, MOST_DECOMPOSED, UTF8PROC_DECOMPOSE, NULL);
        for (int64_t i = 0; i < fm_min(count, MOST_DECOMPOSED); i++)
            FM_TRY(add_character(&w, codes[i], casing));
    }
    return end_word(&w);
}
