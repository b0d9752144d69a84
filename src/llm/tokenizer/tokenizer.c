/* Making a tokenizer, and asking about it. */
#include "llm/metadata.h"
#include "llm/tokenizer/vocabulary.h"

#include <string.h>

static fulmen_status read_patterns(const fulmen_gguf *file, fulmen_tokenizer *tokenizer) {
    const char *patterns = "";
    FM_TRY(fm_llm_text(file, "tokenizer.ggml.pre", &patterns));
    if (!*patterns)
        fm_warn(&tokenizer->warnings, "the file has no tokenizer.ggml.pre, so its text may be cut "
                                      "into the wrong words; convert the model again");
    FM_TRY(fm_patterns_create(*patterns ? patterns : "default", &tokenizer->patterns));
    tokenizer->adds_bos = tokenizer->patterns.takes_whole_words;
    return FULMEN_OK;
}

/* *tokenizer starts as zeros. */
static fulmen_status read_scheme(const fulmen_gguf *file, fulmen_tokenizer *t) {
    const char *model = NULL;
    FM_TRY(fm_llm_text(file, "tokenizer.ggml.model", &model));
    if (!model) return LLM_BAD_FILE("the file has no vocabulary: tokenizer.ggml.model is missing");
    t->bos = t->eos = -1;
    if (strcmp(model, "llama") == 0) {
        t->scheme = FM_SENTENCEPIECE, t->bos = 1, t->eos = 2, t->adds_bos = t->adds_space = true;
    } else if (strcmp(model, "gemma4") == 0) {
        t->scheme = FM_SENTENCEPIECE, t->has_merges = t->adds_bos = true;
    } else if (strcmp(model, "bert") == 0) {
        t->scheme = FM_WORDPIECE, t->unknown = 100, t->bos = 101, t->eos = 102;
        t->casing = (fm_casing){true, true};
    } else if (strcmp(model, "gpt2") == 0) {
        t->scheme = FM_BYTE_LEVEL, t->has_merges = true;
        return read_patterns(file, t);
    } else {
        return LLM_UNSUPPORTED("tokenizer.ggml.model is %s; Fulmen has llama (SentencePiece), gpt2 "
                               "(byte-level BPE), gemma4 and bert (WordPiece)",
                               QUOTED(model));
    }
    return FULMEN_OK;
}

static fulmen_status read_switch(const fulmen_gguf *file, const char *key, bool *is_on) {
    int64_t value = *is_on;
    FM_TRY(fm_llm_integer(file, key, 0, 1, &value));
    *is_on = value;
    return FULMEN_OK;
}

/* Only WordPiece changes case and accents, and nothing changes white space. */
static fulmen_status read_normalizer(const fulmen_gguf *file, fulmen_tokenizer *t) {
    static const char *const keys[] = {"tokenizer.ggml.normalizer.lowercase",
                                       "tokenizer.ggml.normalizer.strip_accents",
                                       "tokenizer.ggml.remove_extra_whitespaces"};
    FM_TRY(read_switch(file, "tokenizer.ggml.normalizer.nfc", &t->composes));
    FM_TRY(read_switch(file, keys[0], &t->casing.lowers));
    t->casing.strips_accents = t->casing.lowers;
    FM_TRY(read_switch(file, keys[1], &t->casing.strips_accents));
    for (size_t i = 0; t->scheme != FM_WORDPIECE && i < FM_COUNT(keys); i++) {
        bool is_on = false;
        FM_TRY(read_switch(file, keys[i], &is_on));
        if (is_on)
            return LLM_UNSUPPORTED("%s is set, which Fulmen implements only for WordPiece",
                                   keys[i]);
    }
    return FULMEN_OK;
}

static fulmen_status copy_chat_template(const fulmen_gguf *file, char **copy) {
    const char *source = NULL;
    FM_TRY(fm_llm_text(file, "tokenizer.chat_template", &source));
    if (!source) return FULMEN_OK;
    const size_t bytes = strlen(source) + 1;
    *copy = ENGINE.allocate((int64_t)bytes);
    if (!*copy) return FM_NO_ROOM_FOR_VOCABULARY;
    memcpy(*copy, source, bytes);
    return FULMEN_OK;
}

static fulmen_status load(const fulmen_gguf *file, fulmen_tokenizer *tokenizer) {
    FM_TRY(read_scheme(file, tokenizer));
    FM_TRY(read_switch(file, "tokenizer.ggml.add_bos_token", &tokenizer->adds_bos));
    FM_TRY(read_switch(file, "tokenizer.ggml.add_eos_token", &tokenizer->adds_eos));
    FM_TRY(read_switch(file, "tokenizer.ggml.add_space_prefix", &tokenizer->adds_space));
    /* Files leave these out, or deny them, although the models cannot do without. */
    if (tokenizer->scheme == FM_WORDPIECE) tokenizer->adds_bos = tokenizer->adds_eos = true;
    if (tokenizer->scheme == FM_SENTENCEPIECE && tokenizer->has_merges) tokenizer->adds_bos = true;
    FM_TRY(read_normalizer(file, tokenizer));
    FM_TRY(fm_read_vocabulary(file, tokenizer));
    FM_TRY(fm_read_markers(file, tokenizer));
    return copy_chat_template(file, &tokenizer->chat_template);
}

fulmen_status fulmen_tokenizer_create(const fulmen_gguf *file, fulmen_tokenizer **tokenizer) {
    if (!file) return LLM_INVALID("file is NULL");
    if (!tokenizer) return LLM_INVALID("tokenizer is NULL");
    fulmen_tokenizer *created = ENGINE.allocate(sizeof *created);
    if (!created) return FM_NO_ROOM_FOR_VOCABULARY;
    memset(created, 0, sizeof *created);
    const fulmen_status status = load(file, created);
    if (status == FULMEN_OK) {
        *tokenizer = created;
    } else {
        fulmen_tokenizer_free(created);
    }
    return status;
}

void fulmen_tokenizer_free(fulmen_tokenizer *tokenizer) {
    if (!tokenizer) return;
    fm_patterns_free(&tokenizer->patterns);
    fm_table_free(&tokenizer->merges);
    fm_table_free(&tokenizer->tokens);
    ENGINE.free(tokenizer->chat_template);
    ENGINE.free(tokenizer->texts);
    ENGINE.free(tokenizer->entries);
    ENGINE.free(tokenizer);
}

fulmen_status fulmen_get_tokenizer(const fulmen_tokenizer *tokenizer, fulmen_tokenizer_info *info) {
    if (!tokenizer) return LLM_INVALID("tokenizer is NULL");
    const fulmen_tokenizer_info found = {
        .tokens = tokenizer->count,
        .bos = tokenizer->bos,
        .eos = tokenizer->eos,
        .adds_bos = tokenizer->adds_bos,
        .chat_template = tokenizer->chat_template,
        .warnings = *tokenizer->warnings.text ? tokenizer->warnings.text : NULL,
    };
    return ENGINE.write_struct("info", info, &found, sizeof found);
}

fulmen_status fulmen_get_token(const fulmen_tokenizer *tokenizer, fulmen_token token,
                               fulmen_token_info *info) {
    if (!tokenizer) return LLM_INVALID("tokenizer is NULL");
    FM_TRY(ENGINE.check_range("token", token, tokenizer->count - 1));
    const fm_entry *entry = &tokenizer->entries[token];
    const fulmen_token_info found = {
        .text = tokenizer->texts + entry->start,
        .bytes = entry->bytes,
        .is_control = entry->traits & FM_CONTROL,
        .is_end = entry->traits & FM_ENDS,
        .is_suppressed = entry->traits & FM_SUPPRESSED,
    };
    return ENGINE.write_struct("info", info, &found, sizeof found);
}
