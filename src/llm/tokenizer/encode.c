/* Text to tokens. Added tokens part the text into runs, a run is cut into words, and each word is
 * spelled as the vocabulary does and then merged. Read from the bottom up. */
#include "llm/tokenizer/merge.h"

#include <string.h>

/* So that a position in a spelled word fits in 31 bits. */
#define MOST_TEXT_BYTES (512 * FM_MIB)

typedef struct encoding {
    const fulmen_tokenizer *tokenizer;
    int matched, barred; /* the traits of added tokens to look for, and never to give */
    int64_t count, capacity;
    fm_tokens tokens; /* the caller's stay untouched until all is done */
    fm_bytes composed, spelled, pieces, mended;
    fm_marker_guard *guard;
    const void *client;
    const char *start; /* of the whole text */
    fm_matcher *matcher;
    const char *run, *mended_run;
} encoding;

static fulmen_status reserve(fm_bytes *memory, int64_t bytes) {
    return LLM_RESERVE(&memory->text, &memory->room, bytes, 0);
}

static fulmen_status emit(encoding *job, fulmen_token token) {
    if (job->count++ >= job->capacity) return FULMEN_OK;
    job->tokens.count = job->count - 1;
    return fm_add_tokens(&job->tokens, &token, 1);
}

static fulmen_token allowed_token(const encoding *job, fm_span spelled) {
    const fulmen_token token = fm_find_token(job->tokenizer, spelled);
    return token >= 0 && job->tokenizer->entries[token].traits & job->barred ? -1 : token;
}

static fulmen_status emit_named_bytes(encoding *job, fm_span piece) {
    for (int64_t at = 0; at < piece.bytes; at++) {
        const uint8_t byte = (uint8_t)piece.text[at];
        if (job->tokenizer->byte_tokens[byte] < 0)
            return LLM_UNSUPPORTED("the text needs the token <0x%02X>, which the vocabulary lacks",
                                   byte);
        FM_TRY(emit(job, job->tokenizer->byte_tokens[byte]));
    }
    return FULMEN_OK;
}

/* Many vocabularies lack the bytes that their training text lacked. Their own tokenizers pass over
 * such a byte, and so does llama.cpp. */
static fulmen_status emit_mapped_bytes(encoding *job, fm_span piece) {
    for (int64_t at = 0, end = 0; at < piece.bytes; at = end) {
        end = at + fm_character_bytes(fm_slice(piece, at, piece.bytes));
        const fulmen_token token = fm_find_token(job->tokenizer, fm_slice(piece, at, end));
        if (token >= 0) FM_TRY(emit(job, token));
    }
    return FULMEN_OK;
}

static fulmen_status emit_piece(encoding *job, fm_span piece) {
    const fulmen_token token = allowed_token(job, piece);
    if (token >= 0) return emit(job, token);
    return job->tokenizer->scheme == FM_SENTENCEPIECE ? emit_named_bytes(job, piece)
                                                      : emit_mapped_bytes(job, piece);
}

static fulmen_status encode_word(encoding *job, bool after_space, fm_span text) {
    const fulmen_tokenizer *tokenizer = job->tokenizer;
    FM_TRY(reserve(&job->spelled, (text.bytes + 1) * FM_SPACE_MARK_BYTES));
    char *spelled = job->spelled.text;
    const int64_t prefix =
        after_space ? fm_spell(tokenizer->scheme, (fm_span){" ", 1}, spelled) : 0;
    const fm_span word = {spelled, prefix + fm_spell(tokenizer->scheme, text, spelled + prefix)};

    const fulmen_token whole =
        tokenizer->patterns.takes_whole_words ? allowed_token(job, word) : -1;
    if (whole >= 0) return emit(job, whole);

    FM_TRY(reserve(&job->pieces, fm_merge_memory(word)));
    const fm_piece *pieces = fm_merge(tokenizer, word, job->barred, job->pieces.text);
    for (int64_t at = 0; at < word.bytes; at += pieces[at].bytes)
        FM_TRY(emit_piece(job, fm_slice(word, at, at + pieces[at].bytes)));
    return FULMEN_OK;
}

/* SentencePiece merges a whole run. But in most vocabularies no token reaches from a word into the
 * spaces after it, and then merging word by word gives the same, within the cache. */
static fulmen_status encode_sentencepiece(encoding *job, fm_span run) {
    const fulmen_tokenizer *tokenizer = job->tokenizer;
    const char mark_end = FM_SPACE_MARK[FM_SPACE_MARK_BYTES - 1]; /* a text may hold the mark */
    int64_t start = 0;
    for (int64_t at = 1; at <= run.bytes; at++) {
        const char before = run.text[at - 1];
        if (at < run.bytes &&
            (run.text[at] != ' ' || before == ' ' || before == mark_end || tokenizer->spans_words))
            continue;
        FM_TRY(encode_word(job, start == 0 && tokenizer->adds_space, fm_slice(run, start, at)));
        start = at;
    }
    return FULMEN_OK;
}

static fulmen_status take_word(void *client, fm_span mended) {
    encoding *job = client;
    return encode_word(job, false,
                       (fm_span){job->run + (mended.text - job->mended_run), mended.bytes});
}

/* The patterns need valid UTF-8. They get a copy in which each stray byte is a control character,
 * which they treat as they would U+FFFD. The words are then taken from the original. */
static fulmen_status encode_byte_level(encoding *job, fm_span run) {
    job->run = job->mended_run = run.text;
    for (int64_t at = 0; at < run.bytes;) {
        const int bytes = fm_character_bytes(fm_slice(run, at, run.bytes));
        at += bytes;
        if (bytes) continue;
        if (job->mended_run == run.text) {
            FM_TRY(reserve(&job->mended, run.bytes));
            job->mended_run = memcpy(job->mended.text, run.text, (size_t)run.bytes);
        }
        job->mended.text[at++] = '\x1a';
    }
    return fm_cut_words(&job->tokenizer->patterns, &job->matcher,
                        (fm_span){job->mended_run, run.bytes}, take_word, job);
}

/* The longest token from each place on. If that leaves a part with none, all the word is unknown.
 */
static fulmen_status take_wordpieces(void *client, fm_span word) {
    encoding *job = client;
    const int64_t before = job->count;
    for (int64_t at = 0, end = word.bytes; at < end;) {
        const fulmen_token token = allowed_token(job, fm_slice(word, at, end));
        if (token < 0) {
            end--;
            continue;
        }
        FM_TRY(emit(job, token));
        if (end == word.bytes) return FULMEN_OK;
        at = end, end = word.bytes;
    }
    job->count = before;
    return emit(job, job->tokenizer->unknown);
}

static bool is_ascii(fm_span text) {
    for (int64_t at = 0; at < text.bytes; at++)
        if (text.text[at] & 0x80) return false;
    return true;
}

FM_NOINLINE static fulmen_status encode_run(encoding *job, fm_span run) {
    const fulmen_tokenizer *tokenizer = job->tokenizer;
    if (tokenizer->composes && !is_ascii(run)) {
        FM_TRY(reserve(&job->composed, FM_MOST_NFC_GROWTH * run.bytes));
        run = (fm_span){job->composed.text, fm_compose(run, job->composed.text)};
        FM_TRY(ENGINE.check_range("the text's bytes in NFC", run.bytes, MOST_TEXT_BYTES));
    }
    if (tokenizer->scheme == FM_WORDPIECE)
        return fm_cut_as_bert(tokenizer->casing, run, take_wordpieces, job);
    return tokenizer->scheme == FM_SENTENCEPIECE ? encode_sentencepiece(job, run)
                                                 : encode_byte_level(job, run);
}

/* Where the first added token of that length starts, or -1. */
static int64_t find_added(const encoding *job, fm_span text, int64_t length, fulmen_token *token) {
    const fulmen_tokenizer *tokenizer = job->tokenizer;
    const int traits = tokenizer->added_length[length] & job->matched;
    const uint8_t *byte = (const uint8_t *)text.text;
    for (int64_t at = 0; traits && at + length <= text.bytes; at++) {
        if (!(traits & tokenizer->added_first[byte[at]] &
              tokenizer->added_last[byte[at + length - 1]]))
            continue;
        *token = fm_find_token(tokenizer, fm_slice(text, at, at + length));
        const int found = *token < 0 ? 0 : tokenizer->entries[*token].traits & traits;
        if (found && (!job->guard || found == FM_INDENT ||
                      job->guard(job->client, *token, text.text + at - job->start, length)))
            return at;
    }
    return -1;
}

/* Where added tokens overlap the longest wins, so each length is sought in what the longer left. */
static fulmen_status encode_text(encoding *job, fm_span text, int64_t longest) {
    for (int64_t length = fm_min(longest, text.bytes); length > 0; length--) {
        fulmen_token token = -1;
        for (int64_t at; (at = find_added(job, text, length, &token)) >= 0;) {
            FM_TRY(encode_text(job, fm_slice(text, 0, at), length - 1));
            FM_TRY(emit(job, token));
            at += length;
            if (job->tokenizer->entries[token].traits & FM_STRIPS)
                while (at < text.bytes && fm_is_blank(text.text[at]))
                    at++;
            text = fm_slice(text, at, text.bytes);
        }
    }
    return text.bytes ? encode_run(job, text) : FULMEN_OK;
}

static fulmen_status encode(encoding *job, fm_span text, bool is_whole) {
    const fulmen_tokenizer *tokenizer = job->tokenizer;
    if (is_whole && tokenizer->adds_bos) FM_TRY(emit(job, tokenizer->bos));
    FM_TRY(encode_text(job, text, FM_LONGEST_ADDED));
    return is_whole && tokenizer->adds_eos ? emit(job, tokenizer->eos) : FULMEN_OK;
}

static void release(encoding *job) {
    fm_matcher_free(job->matcher);
    ENGINE.free(job->composed.text);
    ENGINE.free(job->mended.text);
    ENGINE.free(job->pieces.text);
    ENGINE.free(job->spelled.text);
}

fulmen_status fm_tokenize_prompt(const fulmen_tokenizer *tokenizer, fm_span text,
                                 fm_marker_guard *guard, const void *client, fm_tokens *tokens) {
    FM_TRY(ENGINE.check_range("the prompt's bytes", text.bytes, MOST_TEXT_BYTES));
    encoding job = {.tokenizer = tokenizer,
                    .matched = FM_ADDED,
                    .barred = guard ? FM_CONTROL | FM_USER_DEFINED : 0,
                    .count = tokens->count,
                    .capacity = INT64_MAX,
                    .tokens = *tokens,
                    .guard = guard,
                    .client = client,
                    .start = text.text};
    const fulmen_status status = encode(&job, text, false);
    release(&job);
    *tokens = job.tokens;
    return status;
}

static fulmen_status check_flags(unsigned flags) {
    const unsigned opposed = FULMEN_TOKENIZE_SPECIAL | FULMEN_TOKENIZE_LITERAL;
    if (flags & ~(FULMEN_TOKENIZE_NO_BOS | opposed))
        return LLM_INVALID("flags is %u, which has a bit that is no FULMEN_TOKENIZE_ flag", flags);
    if ((flags & opposed) == opposed)
        return LLM_INVALID("flags has both FULMEN_TOKENIZE_SPECIAL and FULMEN_TOKENIZE_LITERAL");
    return FULMEN_OK;
}

fulmen_status fulmen_tokenize(const fulmen_tokenizer *tokenizer, const char *text, int64_t bytes,
                              unsigned flags, fulmen_token *tokens, int64_t capacity,
                              int64_t *count) {
    if (!tokenizer) return LLM_INVALID("tokenizer is NULL");
    FM_TRY(ENGINE.check_range("bytes", bytes, MOST_TEXT_BYTES));
    FM_TRY(ENGINE.check_range("capacity", capacity, INT64_MAX));
    FM_TRY(check_flags(flags));
    if (!text && bytes > 0) return LLM_INVALID("text is NULL");
    if (!tokens && capacity > 0) return LLM_INVALID("tokens is NULL");
    if (!count) return LLM_INVALID("count is NULL");

    encoding job = {.tokenizer = tokenizer, .matched = FM_ADDED, .capacity = capacity};
    if (!(flags & FULMEN_TOKENIZE_SPECIAL)) job.matched &= ~FM_CONTROL;
    if (flags & FULMEN_TOKENIZE_LITERAL) job.barred = FM_CONTROL | FM_USER_DEFINED;
    job.matched &= ~job.barred;

    const fulmen_status status =
        encode(&job, (fm_span){text, bytes}, !(flags & FULMEN_TOKENIZE_NO_BOS));
    if (status == FULMEN_OK) {
        const int64_t written = fm_min(job.count, capacity);
        if (tokens && job.tokens.ids)
            memcpy(tokens, job.tokens.ids, (size_t)written * sizeof *tokens);
        *count = job.count;
    }
    release(&job);
    ENGINE.free(job.tokens.ids);
    return status;
}
