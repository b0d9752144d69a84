/* Which tokens are markers, and which of those end a text. Many files do not say, so this also goes
 * by well-known names, to the same effect as llama.cpp. */
#include "llm/metadata.h"
#include "llm/tokenizer/vocabulary.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

static const char *const end_keys[] = {
    "tokenizer.ggml.eot_token_id",     "tokenizer.ggml.eom_token_id",
    "tokenizer.ggml.fim_pad_token_id", "tokenizer.ggml.fim_rep_token_id",
    "tokenizer.ggml.fim_sep_token_id",
};

static const char *const end_names[] = {
    /* The end of a text or of a turn. */
    "</s>",
    "<eos>",
    "[EOS]",
    "<|endoftext|>",
    "<|end_of_text|>",
    "<|end|>",
    "<|im_end|>",
    "<|eot|>",
    "<|eot_id|>",
    "<|eom_id|>",
    "<EOT>",
    "_<EOT>",
    "[EOT]",
    "<end_of_turn>",
    "<end_of_utterance>",
    "<turn|>",
    "<|tool_response>",
    "<|return|>",
    "<|call|>",
    "<｜end▁of▁sentence｜>",
    /* Padding, and the start of another file or repository. */
    "<|fim_pad|>",
    "<fim-pad>",
    "<fim_pad>",
    "<PAD>",
    "[PAD]",
    "<|fim_repo|>",
    "<|repo_name|>",
    "<fim-repo>",
    "<REPO>",
    "<reponame>",
    "<|file_sep|>",
};

static const char *const infill_names[] = {
    "<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>",  "<fim-prefix>",   "<fim-suffix>",
    "<fim-middle>",   "<fim_prefix>",   "<fim_suffix>",    "<fim_middle>",   "<PRE>",
    "<SUF>",          "<MID>",          "<｜fim▁begin｜>", "<｜fim▁hole｜>", "<｜fim▁end｜>",
    "▁<PRE>",         "▁<SUF>",         "▁<MID>",
};

static fulmen_token token_named(const fulmen_tokenizer *tokenizer, const char *name) {
    return fm_find_token(tokenizer, (fm_span){name, (int64_t)strlen(name)});
}

static fm_entry *entry_named(const fulmen_tokenizer *tokenizer, const char *name) {
    const fulmen_token token = token_named(tokenizer, name);
    return token < 0 ? NULL : &tokenizer->entries[token];
}

/* What merges make of plain text is plain text, as </s> is to Qwen. */
static bool is_made_by_merging(const fulmen_tokenizer *tokenizer, const char *name) {
    const fm_span spelled = {name, (int64_t)strlen(name)};
    for (int64_t cut = 1; tokenizer->has_merges && cut < spelled.bytes; cut++)
        if (fm_table_find(&tokenizer->merges, spelled, cut) >= 0) return true;
    return false;
}

static void mark(fulmen_tokenizer *tokenizer, const char *const *names, size_t count,
                 uint8_t traits) {
    for (size_t i = 0; i < count; i++) {
        fm_entry *entry = entry_named(tokenizer, names[i]);
        if (entry && (entry->traits & FM_CONTROL || !is_made_by_merging(tokenizer, names[i])))
            entry->traits = traits;
    }
}

/* *token starts as the default. */
static fulmen_status read_id(const fulmen_gguf *file, const char *key, fulmen_tokenizer *tokenizer,
                             fulmen_token *token) {
    if (*token >= tokenizer->count) *token = -1;
    int64_t id = *token;
    FM_TRY(fm_llm_integer(file, key, INT64_MIN, INT64_MAX, &id));
    if (id == *token || (id >= 0 && id < tokenizer->count))
        *token = (fulmen_token)id;
    else
        fm_warn(&tokenizer->warnings,
                "%s is %" PRId64 ", which is outside the vocabulary; the default is used", key, id);
    return FULMEN_OK;
}

/* BERT's texts lie between a classifier and a separator, whose key is spelled so. */
static fulmen_status read_wordpiece_ends(const fulmen_gguf *file, fulmen_tokenizer *tokenizer) {
    FM_TRY(read_id(file, "tokenizer.ggml.cls_token_id", tokenizer, &tokenizer->bos));
    FM_TRY(read_id(file, "tokenizer.ggml.seperator_token_id", tokenizer, &tokenizer->eos));
    FM_TRY(read_id(file, "tokenizer.ggml.unknown_token_id", tokenizer, &tokenizer->unknown));
    return tokenizer->unknown >= 0 ? FULMEN_OK
                                   : LLM_BAD_FILE("there is no tokenizer.ggml.unknown_token_id");
}

static fulmen_status read_suppressed(const fulmen_gguf *file, fulmen_tokenizer *tokenizer) {
    const char *key = "tokenizer.ggml.suppress_tokens";
    const fulmen_gguf_value *list = fulmen_gguf_find_value(file, key);
    if (list && list->type != FULMEN_GGUF_ARRAY) return LLM_BAD_FILE("%s is not an array", key);
    for (int64_t i = 0; list && i < list->length; i++) {
        fulmen_gguf_value item;
        int64_t id = 0;
        FM_TRY(fulmen_gguf_item(list, i, &item));
        FM_TRY(fm_llm_integer_of(&item, key, INT64_MIN, INT64_MAX, &id));
        if (id >= 0 && id < tokenizer->count) tokenizer->entries[id].traits |= FM_SUPPRESSED;
    }
    return FULMEN_OK;
}

static fulmen_status read_ends(const fulmen_gguf *file, fulmen_tokenizer *tokenizer) {
    FM_TRY(read_id(file, "tokenizer.ggml.bos_token_id", tokenizer, &tokenizer->bos));
    FM_TRY(read_id(file, "tokenizer.ggml.eos_token_id", tokenizer, &tokenizer->eos));
    if (tokenizer->scheme == FM_WORDPIECE) FM_TRY(read_wordpiece_ends(file, tokenizer));
    if (tokenizer->adds_bos && tokenizer->bos < 0)
        return LLM_BAD_FILE(
            "a text must start with a BOS, but there is no tokenizer.ggml.bos_token_id");
    if (tokenizer->adds_eos && tokenizer->eos < 0)
        return LLM_BAD_FILE(
            "a text must end with an EOS, but there is no tokenizer.ggml.eos_token_id");
    if (tokenizer->eos >= 0) tokenizer->entries[tokenizer->eos].traits |= FM_ENDS;
    for (size_t i = 0; i < FM_COUNT(end_keys); i++) {
        fulmen_token token = -1;
        FM_TRY(read_id(file, end_keys[i], tokenizer, &token));
        if (token >= 0) tokenizer->entries[token].traits |= FM_ENDS;
    }
    return FULMEN_OK;
}

static bool is_phi3(const fulmen_gguf *file) {
    const fulmen_gguf_value *name = fulmen_gguf_find_value(file, "general.name");
    if (!name || name->type != FULMEN_GGUF_STRING) return false;
    for (const char *at = name->as.text; *at; at++)
        if (strncasecmp(at, "phi-3", 5) == 0 || strncasecmp(at, "phi3", 4) == 0) return true;
    return false;
}

/* Phi-3's markers swallow the white space after them, which GGUF has no key to say. */
static void mark_stripping(fulmen_tokenizer *tokenizer) {
    static const char *const exceptions[] = {"<unk>", "<s>", "<|endoftext|>"};
    for (int64_t token = 0; token < tokenizer->count; token++)
        if (tokenizer->entries[token].traits & FM_ADDED)
            tokenizer->entries[token].traits |= FM_STRIPS;
    for (size_t i = 0; i < FM_COUNT(exceptions); i++) {
        fm_entry *entry = entry_named(tokenizer, exceptions[i]);
        if (entry) entry->traits &= ~FM_STRIPS;
    }
}

static fulmen_status index_added(const fulmen_gguf *file, fulmen_tokenizer *tokenizer) {
    const fulmen_gguf_value *tokens = fulmen_gguf_find_value(file, "tokenizer.ggml.tokens");
    for (int64_t token = 0; token < tokenizer->count; token++) {
        const uint8_t traits = tokenizer->entries[token].traits & FM_ADDED;
        if (!traits) continue;
        fulmen_gguf_value spelled;
        FM_TRY(fulmen_gguf_item(tokens, token, &spelled));
        if (spelled.length > FM_LONGEST_ADDED)
            return LLM_UNSUPPORTED("token %" PRId64 " has %" PRId64
                                   " bytes; the limit for a control or user-defined token is %d",
                                   token, spelled.length, FM_LONGEST_ADDED);
        if (spelled.length == 0) continue;
        tokenizer->added_first[(uint8_t)spelled.as.text[0]] |= traits;
        tokenizer->added_last[(uint8_t)spelled.as.text[spelled.length - 1]] |= traits;
        tokenizer->added_length[spelled.length] |= traits;
    }
    return FULMEN_OK;
}

fulmen_status fm_read_markers(const fulmen_gguf *file, fulmen_tokenizer *tokenizer) {
    mark(tokenizer, end_names, FM_COUNT(end_names), FM_CONTROL | FM_ENDS);
    mark(tokenizer, infill_names, FM_COUNT(infill_names), FM_CONTROL);
    /* In gpt-oss's format, this only ends one message of several in a turn. */
    const fulmen_token end = token_named(tokenizer, "<|end|>");
    if (end >= 0 && token_named(tokenizer, "<|return|>") >= 0)
        tokenizer->entries[end].traits &= ~FM_ENDS;
    FM_TRY(read_ends(file, tokenizer));
    FM_TRY(read_suppressed(file, tokenizer));
    if (is_phi3(file)) mark_stripping(tokenizer);
    return index_added(file, tokenizer);
}
