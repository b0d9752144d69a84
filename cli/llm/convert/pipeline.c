#include "llm/convert/pipeline.h"

#include "llm/failure.h"

#define WORDS(number)                                                                              \
    "(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\\r\\n\\p{L}\\p{N}]?\\p{L}+|" number                           \
    "| ?[^\\s\\p{L}\\p{N}]+[\\r\\n]*|\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+"

const json_t *find_step(const json_t *stage, const char *list, const char *type) {
    const json_t *steps = member(stage, list);
    for (size_t i = 0; i < json_array_size(steps); i++)
        if (says(json_array_get(steps, i), "type", type)) return json_array_get(steps, i);
    return says(stage, "type", type) ? stage : NULL;
}

static size_t count_steps(const json_t *stage, const char *list) {
    return says(stage, "type", "Sequence") ? json_array_size(member(stage, list)) : stage != NULL;
}

static bool refuse(const char *stage) {
    return FAIL("tokenizer.json has a %s that Fulmen cannot convert", stage);
}

/* NULL if GGUF has no name for that way to cut a text into words. */
static const char *name_of_patterns(const json_t *stage, bool takes_whole_words) {
    const json_t *bytes = find_step(stage, "pretokenizers", "ByteLevel"),
                 *split = find_step(stage, "pretokenizers", "Split"),
                 *digits = find_step(stage, "pretokenizers", "Digits");
    if (json_is_true(member(bytes, "add_prefix_space")) ||
        count_steps(stage, "pretokenizers") != (split || digits ? 2U : 1U) ||
        json_is_false(member(bytes, "use_regex")) != (split != NULL))
        return NULL;
    if (!split)
        return takes_whole_words                                   ? NULL
               : !digits                                           ? "gpt-2"
               : json_is_true(member(digits, "individual_digits")) ? "smollm"
                                                                   : NULL;
    if (!says(split, "behavior", json_is_true(member(split, "invert")) ? "Removed" : "Isolated"))
        return NULL;
    const json_t *pattern = member(split, "pattern");
    if (says(pattern, "Regex", WORDS("\\p{N}{1,3}")))
        return takes_whole_words ? "llama-bpe" : "dbrx";
    return says(pattern, "Regex", WORDS("\\p{N}")) && !takes_whole_words ? "qwen2" : NULL;
}

static bool put_byte_level(header *h, const json_t *model, const json_t *normalizer,
                           const json_t *cutter) {
    const char *name = name_of_patterns(cutter, json_is_true(member(model, "ignore_merges")));
    const bool composes = find_step(normalizer, "normalizers", "NFC");
    if (!name) return refuse("pre_tokenizer");
    put_text(h, "tokenizer.ggml.model", "gpt2");
    put_text(h, "tokenizer.ggml.pre", name);
    if (composes) put_switch(h, "tokenizer.ggml.normalizer.nfc", true);
    return count_steps(normalizer, "normalizers") == composes || refuse("normalizer");
}

static bool put_sentence_piece(header *h, const json_t *normalizer, const json_t *cutter) {
    const bool prepends = find_step(normalizer, "normalizers", "Prepend"),
               replaces = find_step(normalizer, "normalizers", "Replace");
    if (cutter && !says(cutter, "type", "Metaspace")) return refuse("pre_tokenizer");
    put_text(h, "tokenizer.ggml.model", "llama");
    put_switch(h, "tokenizer.ggml.add_space_prefix",
               prepends || (cutter && !says(cutter, "prepend_scheme", "never")));
    return count_steps(normalizer, "normalizers") == (size_t)prepends + replaces ||
           refuse("normalizer");
}

static bool put_word_piece(header *h, const json_t *model, const json_t *normalizer,
                           const json_t *cutter) {
    if (!says(normalizer, "type", "BertNormalizer")) return refuse("normalizer");
    if (!says(cutter, "type", "BertPreTokenizer")) return refuse("pre_tokenizer");
    const json_t *lowers = member(normalizer, "lowercase"),
                 *strips = member(normalizer, "strip_accents");
    put_text(h, "tokenizer.ggml.model", "bert");
    put_count(h, "tokenizer.ggml.token_type_count", 2);
    put_switch(h, "tokenizer.ggml.normalizer.lowercase", !json_is_false(lowers));
    put_switch(h, "tokenizer.ggml.normalizer.strip_accents",
               !json_is_false(strips ? strips : lowers));
    return says(model, "continuing_subword_prefix", "##") || refuse("continuing_subword_prefix");
}

bool put_pipeline(header *h, const json_t *tokenizer, spelling *found) {
    const json_t *model = member(tokenizer, "model"), *normalizer = member(tokenizer, "normalizer"),
                 *cutter = member(tokenizer, "pre_tokenizer");
    const bool merges = json_is_array(member(model, "merges"));
    if (!json_is_object(member(model, "vocab"))) return refuse("model");
    *found = !merges                                           ? WORD_PIECE
             : find_step(cutter, "pretokenizers", "ByteLevel") ? BYTE_LEVEL
                                                               : SENTENCE_PIECE;
    if (*found == WORD_PIECE) return put_word_piece(h, model, normalizer, cutter);
    if (*found == BYTE_LEVEL) return put_byte_level(h, model, normalizer, cutter);
    return json_is_true(member(model, "byte_fallback")) ? put_sentence_piece(h, normalizer, cutter)
                                                        : refuse("model");
}
