#include "llm/convert/vocabulary.h"

#include "llm/convert/pipeline.h"
#include "llm/failure.h"

#include <fnmatch.h>
#include <inttypes.h>

enum token_type { NORMAL = 1, UNKNOWN, CONTROL, USER_DEFINED, UNUSED, BYTE };

typedef struct vocabulary {
    json_t *tokenizer, *model;
    spelling spelling;
    json_t *texts, *types, *scores; /* arrays by id */
    json_t *merges;
} vocabulary;

/* Like json_array_append_new(), these take over the value. */
static bool append(json_t *array, json_t *value) {
    return json_array_append_new(array, value) == 0 || FAIL("out of memory");
}

static bool replace(json_t *array, json_int_t id, json_t *value) {
    return json_array_set_new(array, (size_t)id, value) == 0 || FAIL("out of memory");
}

static bool set_token(const vocabulary *v, const json_t *id, json_t *text, enum token_type type) {
    const json_int_t place = json_integer_value(id);
    if (json_is_integer(id) && place >= 0 && (size_t)place < json_array_size(v->texts))
        return replace(v->texts, place, text) && replace(v->types, place, json_integer(type));
    json_decref(text);
    return FAIL("tokenizer.json has a token whose id is not among the model's %zu",
                json_array_size(v->texts));
}

/* GGUF marks the start of a word, where WordPiece marks its continuation. */
static json_t *respell(const vocabulary *v, const char *text, size_t bytes) {
    if (v->spelling != WORD_PIECE) return json_stringn(text, bytes);
    return strncmp(text, "##", 2) == 0 ? json_string(text + 2)
                                       : json_sprintf("\xe2\x96\x81%s", text);
}

static bool read_tokens(const vocabulary *v, int64_t count) {
    for (int64_t id = 0; id < count; id++)
        if (!append(v->texts, json_sprintf("[PAD%" PRId64 "]", id)) ||
            !append(v->types, json_integer(UNUSED)) || !append(v->scores, json_integer(INT32_MIN)))
            return false;
    json_t *known = member(v->model, "vocab");
    for (void *at = json_object_iter(known); at; at = json_object_iter_next(known, at)) {
        const char *text = json_object_iter_key(at);
        const bool is_byte =
            v->spelling == SENTENCE_PIECE && fnmatch("<0x[0-9A-F][0-9A-F]>", text, 0) == 0;
        if (!set_token(v, json_object_iter_value(at),
                       respell(v, text, json_object_iter_key_len(at)), is_byte ? BYTE : NORMAL))
            return false;
    }
    const json_t *added = member(v->tokenizer, "added_tokens");
    for (size_t i = 0; i < json_array_size(added); i++) {
        const json_t *token = json_array_get(added, i);
        const char *text = text_of(token, "content", NULL);
        if (!text) return FAIL("tokenizer.json has an added token without content");
        const bool is_control =
            json_is_true(member(token, "special")) || fnmatch("<|*|>", text, 0) == 0;
        const bool is_unknown = v->spelling == SENTENCE_PIECE && says(v->model, "unk_token", text);
        if (!set_token(v, member(token, "id"), json_string(text),
                       is_unknown   ? UNKNOWN
                       : is_control ? CONTROL
                                    : USER_DEFINED))
            return false;
    }
    return true;
}

/* SentencePiece joins the pair whose token scores best, so an earlier merge becomes a higher score.
 */
static bool score_merge(const vocabulary *v, const char *merge, size_t rank) {
    const size_t first = strcspn(merge, " ");
    json_t *joined =
        json_sprintf("%.*s%s", (int)first, merge, merge + first + (merge[first] != '\0'));
    const json_t *id = joined ? member(member(v->model, "vocab"), json_string_value(joined)) : NULL;
    json_decref(joined);
    if (!id) return FAIL("merge %zu of tokenizer.json gives no token", rank);
    return replace(v->scores, json_integer_value(id), json_integer(-(json_int_t)rank));
}

static bool read_merges(const vocabulary *v) {
    const json_t *merges = member(v->model, "merges");
    for (size_t i = 0; i < json_array_size(merges); i++) {
        json_t *merge = json_array_get(merges, i);
        const char *left = json_string_value(json_array_get(merge, 0)),
                   *right = json_string_value(json_array_get(merge, 1));
        if (!json_is_string(merge) && !(left && right))
            return FAIL("merge %zu of tokenizer.json is not a pair of texts", i);
        if (!append(v->merges,
                    left && right ? json_sprintf("%s %s", left, right) : json_incref(merge)))
            return false;
    }
    for (size_t i = json_array_size(v->merges); v->spelling == SENTENCE_PIECE && i--;)
        if (!score_merge(v, json_string_value(json_array_get(v->merges, i)), i)) return false;
    return true;
}

static int64_t find_id(const vocabulary *v, const json_t *name) {
    const json_t *text = json_is_object(name) ? member(name, "content") : name;
    for (size_t id = 0; text && id < json_array_size(v->texts); id++)
        if (json_equal(json_array_get(v->texts, id), text)) return (int64_t)id;
    return -1;
}

/* The first of these that there is: the token that frames a text, the tokenizer's, the model's. */
static void put_marker(header *h, const vocabulary *v, const char *key, const json_t *framing,
                       const json_t *name, const json_t *number) {
    int64_t id = find_id(v, framing ? framing : name);
    if (json_is_array(number)) number = json_array_get(number, 0);
    if (id < 0 && json_is_integer(number)) id = json_integer_value(number);
    if (id >= 0 && (size_t)id < json_array_size(v->texts)) put_count(h, key, (uint32_t)id);
}

static void put_markers(header *h, const vocabulary *v, const json_t *names, const json_t *config) {
    const json_t *stage = member(v->tokenizer, "post_processor"),
                 *frame = member(find_step(stage, "processors", "TemplateProcessing"), "single");
    const json_t *first = member(member(json_array_get(frame, 0), "SpecialToken"), "id");
    const json_t *last =
        member(member(json_array_get(frame, json_array_size(frame) - 1), "SpecialToken"), "id");
    const bool is_bert = v->spelling == WORD_PIECE;
    put_switch(h, "tokenizer.ggml.add_bos_token", first || is_bert);
    put_switch(h, is_bert ? "tokenizer.ggml.add_sep_token" : "tokenizer.ggml.add_eos_token",
               last || is_bert);
    put_marker(h, v, "tokenizer.ggml.bos_token_id", first,
               member(names, is_bert ? "cls_token" : "bos_token"), member(config, "bos_token_id"));
    put_marker(h, v, is_bert ? "tokenizer.ggml.seperator_token_id" : "tokenizer.ggml.eos_token_id",
               last, member(names, is_bert ? "sep_token" : "eos_token"),
               member(config, "eos_token_id"));
    put_marker(h, v, "tokenizer.ggml.unknown_token_id", member(v->model, "unk_token"),
               member(names, "unk_token"), NULL);
    put_marker(h, v, "tokenizer.ggml.padding_token_id", NULL, member(names, "pad_token"), NULL);
}

static void put_chat_template(header *h, json_t *const documents[DOCUMENTS]) {
    const json_t *given = documents[CHAT_TEMPLATE]
                              ? documents[CHAT_TEMPLATE]
                              : member(documents[TOKENIZER_CONFIG], "chat_template");
    const char *text = json_string_value(given);
    for (size_t i = 0; i < json_array_size(given); i++)
        if (says(json_array_get(given, i), "name", "default"))
            text = text_of(json_array_get(given, i), "template", NULL);
    if (text) put_text(h, "tokenizer.chat_template", text);
}

bool put_vocabulary(header *h, json_t *const documents[DOCUMENTS], int64_t count) {
    vocabulary v = {documents[TOKENIZER], member(documents[TOKENIZER], "model"),
                    BYTE_LEVEL,           json_array(),
                    json_array(),         json_array(),
                    json_array()};
    const bool done =
        put_pipeline(h, v.tokenizer, &v.spelling) && read_tokens(&v, count) && read_merges(&v);
    if (done) {
        put_array(h, "tokenizer.ggml.tokens", FULMEN_GGUF_STRING, v.texts);
        put_array(h, "tokenizer.ggml.token_type", FULMEN_GGUF_I32, v.types);
        if (v.spelling == BYTE_LEVEL)
            put_array(h, "tokenizer.ggml.merges", FULMEN_GGUF_STRING, v.merges);
        if (v.spelling == SENTENCE_PIECE)
            put_array(h, "tokenizer.ggml.scores", FULMEN_GGUF_F32, v.scores);
        put_markers(h, &v, documents[TOKENIZER_CONFIG], documents[CONFIG]);
        put_chat_template(h, documents);
    }
    json_decref(v.texts), json_decref(v.types), json_decref(v.scores), json_decref(v.merges);
    return done;
}
