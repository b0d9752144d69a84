/* Reads the tokens, their types and scores, and the merges. */
#include "llm/tokenizer/vocabulary.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define TOKENS "tokenizer.ggml.tokens"
#define TYPES "tokenizer.ggml.token_type"
#define SCORES "tokenizer.ggml.scores"
#define MERGES "tokenizer.ggml.merges"

/* With these limits, offsets fit in 32 bits. */
enum { MOST_STRINGS = 1 << 24, MOST_STRING_BYTES = 1 << 30 };

/* As numbered in the file. */
enum { NORMAL = 1, UNKNOWN, CONTROL, USER_DEFINED, UNUSED, BYTE };

/* The callers have checked the index. */
static fulmen_gguf_value item_at(const fulmen_gguf_value *array, int64_t index) {
    fulmen_gguf_value item = {0};
    fulmen_gguf_item(array, index, &item);
    return item;
}

static fm_span string_at(const fulmen_gguf_value *array, int64_t index) {
    const fulmen_gguf_value item = item_at(array, index);
    return (fm_span){item.as.text, item.length};
}

static fulmen_status find_strings(const fulmen_gguf *file, const char *key,
                                  const fulmen_gguf_value **strings, int64_t *bytes) {
    const fulmen_gguf_value *found = fulmen_gguf_find_value(file, key);
    if (!found) return LLM_BAD_FILE("the file has no %s", key);
    if (found->type != FULMEN_GGUF_ARRAY || found->item_type != FULMEN_GGUF_STRING)
        return LLM_BAD_FILE("%s is not an array of strings", key);
    if (found->length > MOST_STRINGS)
        return LLM_UNSUPPORTED("%s has %" PRId64 " items; the limit is %d", key, found->length,
                               MOST_STRINGS);
    *strings = found;
    *bytes = 0;
    for (int64_t i = 0; i < found->length; i++)
        *bytes += string_at(found, i).bytes;
    if (*bytes > MOST_STRING_BYTES)
        return LLM_UNSUPPORTED("%s has %" PRId64 " bytes; the limit is %d", key, *bytes,
                               MOST_STRING_BYTES);
    return FULMEN_OK;
}

/* An array with an item for each token, of type I32 or `other`. NULL if the file has none. */
static fulmen_status find_numbers(const fulmen_gguf *file, const char *key, fulmen_gguf_type other,
                                  int64_t count, const fulmen_gguf_value **numbers) {
    const fulmen_gguf_value *found = *numbers = fulmen_gguf_find_value(file, key);
    if (!found) return FULMEN_OK;
    if (found->type != FULMEN_GGUF_ARRAY ||
        (found->item_type != FULMEN_GGUF_I32 && found->item_type != other))
        return LLM_BAD_FILE("%s is not an array of 32-bit %s", key,
                            other == FULMEN_GGUF_F32 ? "floats" : "integers");
    if (found->length < count)
        return LLM_BAD_FILE("%s has %" PRId64 " items for %" PRId64 " tokens", key, found->length,
                            count);
    return FULMEN_OK;
}

static uint8_t traits_of(int64_t type, fm_span spelled) {
    if (type == CONTROL || type == UNKNOWN) return FM_CONTROL;
    if (type != USER_DEFINED) return 0;
    for (int64_t at = 0; at < spelled.bytes; at++)
        if (!fm_is_blank(spelled.text[at])) return FM_USER_DEFINED;
    return FM_INDENT;
}

/* Writes what a token stands for, and returns its length. */
static int64_t decode(fm_scheme scheme, int64_t type, fm_span spelled, char *text) {
    if (traits_of(type, spelled)) {
        memcpy(text, spelled.text, (size_t)spelled.bytes);
        return spelled.bytes;
    }
    if (type != NORMAL && type != BYTE) return 0;
    const int byte = scheme == FM_SENTENCEPIECE || type == BYTE ? fm_named_byte(spelled) : -1;
    if (byte < 0) return fm_unspell(scheme, spelled, text);
    *text = (char)byte;
    return 1;
}

static fulmen_status read_tokens(const fulmen_gguf_value *tokens, const fulmen_gguf_value *types,
                                 fulmen_tokenizer *tokenizer) {
    uint32_t used = 0;
    for (fulmen_token token = 0; token < tokenizer->count; token++) {
        const fm_span spelled = string_at(tokens, token);
        const int64_t type = types ? item_at(types, token).as.integer : NORMAL;
        const uint32_t bytes =
            (uint32_t)decode(tokenizer->scheme, type, spelled, tokenizer->texts + used);
        tokenizer->entries[token] = (fm_entry){used, bytes, 0, traits_of(type, spelled)};
        used += bytes;
        tokenizer->texts[used++] = '\0';
        tokenizer->longest_text = fm_max(tokenizer->longest_text, spelled.bytes);

        if (spelled.bytes == 0) continue; /* converters pad a vocabulary with these */
        const fulmen_token first =
            fm_table_add(&tokenizer->tokens, spelled, (fm_span){"", 0}, token);
        if (first != token)
            return LLM_BAD_FILE(TOKENS " has %s twice, as %d and %d", QUOTED(spelled.text), first,
                                token);
    }
    return FULMEN_OK;
}

/* A number that falls as the score rises. */
static uint32_t rank_of(float score) {
    uint32_t bits = 0;
    if (score != 0) memcpy(&bits, &score, sizeof bits); /* -0 ties with 0 */
    return score < 0 ? bits : INT32_MAX - bits;
}

static fulmen_status read_scores(const fulmen_gguf *file, fulmen_tokenizer *tokenizer) {
    const fulmen_gguf_value *scores = NULL;
    FM_TRY(find_numbers(file, SCORES, FULMEN_GGUF_F32, tokenizer->count, &scores));
    for (fulmen_token token = 0; scores && token < tokenizer->count; token++) {
        const fulmen_gguf_value item = item_at(scores, token);
        const float score =
            item.type == FULMEN_GGUF_F32 ? (float)item.as.real : (float)item.as.integer;
        if (isnan(score)) return LLM_BAD_FILE(SCORES " has NaN for token %d", token);
        tokenizer->entries[token].rank = rank_of(score);
    }
    return FULMEN_OK;
}

static void survey_pieces(const fulmen_gguf_value *tokens, fulmen_tokenizer *tokenizer) {
    for (int byte = 0; byte < 256; byte++)
        tokenizer->byte_tokens[byte] = fm_find_token(tokenizer, (fm_span){&(char){(char)byte}, 1});
    for (fulmen_token token = 0; token < tokenizer->count; token++) {
        const fm_span spelled = string_at(tokens, token);
        const int byte = fm_named_byte(spelled);
        if (byte >= 0) tokenizer->byte_tokens[byte] = token;
        if (fm_spans_words(spelled)) tokenizer->spans_words = true;
    }
}

/* Keyed by their text, not by two tokens, merges load with one probe each instead of four. */
static fulmen_status read_merges(const fulmen_gguf *file, fm_table *table) {
    const fulmen_gguf_value *merges = NULL;
    int64_t bytes = 0;
    FM_TRY(find_strings(file, MERGES, &merges, &bytes));
    FM_TRY(fm_table_create(merges->length, bytes, table));
    for (int32_t rank = 0; rank < merges->length; rank++) {
        const fm_span merge = string_at(merges, rank);
        int64_t space = 1;
        while (space < merge.bytes && merge.text[space] != ' ')
            space++;
        if (space >= merge.bytes) continue; /* it names no pair, so it never applies */
        fm_table_add(table, fm_slice(merge, 0, space), fm_slice(merge, space + 1, merge.bytes),
                     rank);
    }
    return FULMEN_OK;
}

fulmen_status fm_read_vocabulary(const fulmen_gguf *file, fulmen_tokenizer *tokenizer) {
    const fulmen_gguf_value *tokens = NULL, *types = NULL;
    int64_t bytes = 0;
    FM_TRY(find_strings(file, TOKENS, &tokens, &bytes));
    const int64_t count = tokenizer->count = tokens->length;
    if (count == 0) return LLM_BAD_FILE(TOKENS " is empty");
    FM_TRY(find_numbers(file, TYPES, FULMEN_GGUF_U32, count, &types));

    FM_TRY(fm_table_create(count, bytes, &tokenizer->tokens));
    tokenizer->entries = ENGINE.allocate(count * (int64_t)sizeof(fm_entry));
    tokenizer->texts = ENGINE.allocate(bytes + count);
    if (!tokenizer->entries || !tokenizer->texts) return FM_NO_ROOM_FOR_VOCABULARY;
    FM_TRY(read_tokens(tokens, types, tokenizer));

    if (tokenizer->scheme == FM_SENTENCEPIECE) survey_pieces(tokens, tokenizer);
    return tokenizer->has_merges ? read_merges(file, &tokenizer->merges)
                                 : read_scores(file, tokenizer);
}
