#include "llm/tokenizer/spelling.h"

#include <string.h>

int fm_character_bytes(fm_span text) {
    const uint8_t *byte = (const uint8_t *)text.text;
    if (byte[0] < 0x80) return 1;
    const int length = byte[0] < 0xe0 ? 2 : byte[0] < 0xf0 ? 3 : 4;
    if (byte[0] < 0xc2 || byte[0] > 0xf4 || length > text.bytes) return 0;
    /* The second byte rules out overlong forms, surrogates and all beyond U+10FFFF. */
    const int least = byte[0] == 0xe0 ? 0xa0 : byte[0] == 0xf0 ? 0x90 : 0x80;
    const int most = byte[0] == 0xed ? 0x9f : byte[0] == 0xf4 ? 0x8f : 0xbf;
    if (byte[1] < least || byte[1] > most) return 0;
    for (int i = 2; i < length; i++)
        if ((byte[i] & 0xc0) != 0x80) return 0;
    return length;
}

/* GPT-2's map. A byte that prints in Latin-1 stands for itself. The others, which are 0 to 0x20,
 * 0x7f to 0xa0 and 0xad, are numbered in order from U+0100. */
enum { LOW_CODES = 0x100, MIDDLE_CODES = 0x121, LAST_CODE = 0x143 };

static int code_of(int byte) {
    if (byte <= ' ') return LOW_CODES + byte;
    if (byte >= 0x7f && byte <= 0xa0) return MIDDLE_CODES + byte - 0x7f;
    return byte == 0xad ? LAST_CODE : byte;
}

static int byte_of(int code) {
    if (code < LOW_CODES) return code;
    if (code < MIDDLE_CODES) return code - LOW_CODES;
    return code == LAST_CODE ? 0xad : code - MIDDLE_CODES + 0x7f;
}

static bool has_space_mark(fm_span spelled, int64_t at) {
    return at >= 0 && at + FM_SPACE_MARK_BYTES <= spelled.bytes &&
           memcmp(spelled.text + at, FM_SPACE_MARK, FM_SPACE_MARK_BYTES) == 0;
}

int64_t fm_spell(fm_scheme scheme, fm_span text, char *spelled) {
    char *out = spelled;
    for (int64_t at = 0; at < text.bytes; at++) {
        const int byte = (uint8_t)text.text[at];
        if (scheme == FM_SENTENCEPIECE && byte == ' ') {
            for (int i = 0; i < FM_SPACE_MARK_BYTES; i++)
                *out++ = FM_SPACE_MARK[i];
        } else if (scheme == FM_SENTENCEPIECE || code_of(byte) < 0x80) {
            *out++ = (char)byte;
        } else {
            *out++ = (char)(0xc0 | code_of(byte) >> 6);
            *out++ = (char)(0x80 | (code_of(byte) & 0x3f));
        }
    }
    return out - spelled;
}

/* The code of a two-byte character at `at` that is within GPT-2's map, or 0. */
static int mapped_code(fm_span spelled, int64_t at) {
    const uint8_t *byte = (const uint8_t *)spelled.text + at;
    if (byte[0] < 0xc2 || at + 2 > spelled.bytes || (byte[1] & 0xc0) != 0x80) return 0;
    const int code = (byte[0] - 0xc0) << 6 | (byte[1] & 0x3f);
    return code <= LAST_CODE ? code : 0;
}

int64_t fm_unspell(fm_scheme scheme, fm_span spelled, char *text) {
    char *out = text;
    for (int64_t at = 0; at < spelled.bytes;) {
        const int code = scheme == FM_BYTE_LEVEL ? mapped_code(spelled, at) : 0;
        if (code) {
            *out++ = (char)byte_of(code);
            at += 2;
        } else if (scheme != FM_BYTE_LEVEL && has_space_mark(spelled, at)) {
            *out++ = ' ';
            at += FM_SPACE_MARK_BYTES;
        } else {
            *out++ = spelled.text[at++];
        }
    }
    return out - text;
}

static int hex_digit(char digit) {
    if (digit >= '0' && digit <= '9') return digit - '0';
    return digit >= 'A' && digit <= 'F' ? digit - 'A' + 10 : -1;
}

int fm_named_byte(fm_span spelled) {
    if (spelled.bytes != 6 || memcmp(spelled.text, "<0x", 3) != 0 || spelled.text[5] != '>')
        return -1;
    const int high = hex_digit(spelled.text[3]), low = hex_digit(spelled.text[4]);
    return high < 0 || low < 0 ? -1 : high * 16 + low;
}

bool fm_spans_words(fm_span spelled) {
    for (int64_t at = 1; at < spelled.bytes; at++)
        if (has_space_mark(spelled, at) && !has_space_mark(spelled, at - FM_SPACE_MARK_BYTES))
            return true;
    return false;
}
