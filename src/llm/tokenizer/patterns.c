#include "llm/tokenizer/patterns.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <string.h>

/* Unicode's White_Space. PCRE2's \s would also take U+180E. */
#define BLANKS                                                                                     \
    "\\t-\\r \\x85\\xa0\\x{1680}\\x{2000}-\\x{200a}\\x{2028}\\x{2029}\\x{202f}\\x{205f}\\x{3000}"
#define BLANK "[" BLANKS "]"
#define SIGN "[^" BLANKS "\\p{L}\\p{N}]"
#define BLANKS_BUT_THE_LAST BLANK "+(?![^" BLANKS "])"

/* Only single characters repeat, so a match needs no stack that grows with it. One that backtracks
 * over a run of blanks is followed by one that takes the run, so the time stays linear. */
#define GPT2 "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+| ?" SIGN "+|" BLANKS_BUT_THE_LAST
#define CONTRACTION "'(?:[sStTmMdD]|[rRvV][eE]|[lL][lL])"
#define LEADER "[^\\r\\n\\p{L}\\p{N}]?"
#define ALL_BLANKS BLANK "*[\\r\\n]+|" BLANKS_BUT_THE_LAST "|" BLANK "+"
#define GPT4(number) CONTRACTION "|" LEADER "\\p{L}+|" number "| ?" SIGN "+[\\r\\n]*|" ALL_BLANKS
#define QWEN35                                                                                     \
    CONTRACTION "|" LEADER "[\\p{L}\\p{M}]+|\\p{N}| ?[^" BLANKS                                    \
                "\\p{L}\\p{M}\\p{N}]+[\\r\\n]*|" ALL_BLANKS

/* These words end where a capital follows a small letter. Letters without a case count as both. */
#define CAPITAL "[\\p{Lu}\\p{Lt}\\p{Lm}\\p{Lo}\\p{M}]"
#define SMALL "[\\p{Ll}\\p{Lm}\\p{Lo}\\p{M}]"
#define BY_CASE(ending, number)                                                                    \
    LEADER CAPITAL "*" SMALL "+" ending "|" LEADER CAPITAL "+" SMALL "*" ending "|" number         \
                   "| ?" SIGN "+[\\r\\n/]*|" ALL_BLANKS

enum { MOST_NAMES = 8, JIT_STACK_BYTES = 32 * 1024 };

static const struct family {
    const char *names[MOST_NAMES];
    const char *patterns[FM_MOST_PATTERNS];
    bool takes_whole_words;
} families[] = {
    {{"gpt-2", "mpt", "olmo", "phi-2"}, {GPT2}, false},
    {{"llama-bpe", "llama3", "llama-v3", "falcon3", "falcon-h1", "midm-2.0", "lfm2", "pixtral"},
     {GPT4("\\p{N}{1,3}")},
     true},
    {{"smaug-bpe", "dbrx"}, {GPT4("\\p{N}{1,3}")}, false},
    {{"qwen2", "deepseek-r1-qwen", "megrez", "stablelm2"}, {GPT4("\\p{N}")}, false},
    {{"qwen35"}, {QWEN35}, false},
    {{"tekken"}, {BY_CASE("", "\\p{N}")}, true},
    {{"gpt-4o", "llama4"}, {BY_CASE("(?:" CONTRACTION ")?", "\\p{N}{1,3}")}, false},
    {{"smollm", "starcoder", "refact", "command-r"}, {"\\p{N}", GPT2}, false},
    {{"falcon"}, {"[\\p{P}$+<=>^~|`]+", GPT2, "[0-9]{3}"}, false},
    {{"default"}, {"[\\p{P}$+<=>^~|]+", GPT2, "\\p{N}+", "[0-9]{3}"}, false},
};

struct fm_matcher {
    pcre2_match_data *match;
    pcre2_match_context *limits;
    pcre2_jit_stack *stack; /* without one, compiled patterns take 32 KiB of the caller's stack */
};

static const struct family *family_of(const char *name) {
    for (size_t i = 0; i < FM_COUNT(families); i++)
        for (int j = 0; j < MOST_NAMES && families[i].names[j]; j++)
            if (strcmp(name, families[i].names[j]) == 0) return &families[i];
    return NULL;
}

static fulmen_status fail(int code) {
    if (code == PCRE2_ERROR_NOMEMORY || code == PCRE2_ERROR_HEAP_FAILED)
        return LLM_FAIL(FULMEN_OUT_OF_MEMORY, "not enough memory for the tokenizer's patterns");
    PCRE2_UCHAR reason[128] = {0};
    pcre2_get_error_message(code, reason, sizeof reason);
    return LLM_UNSUPPORTED("PCRE2 cannot run the tokenizer's patterns: %s", (const char *)reason);
}

static void *allocate(size_t bytes, void *unused) {
    (void)unused;
    return ENGINE.allocate((int64_t)bytes);
}

static void release(void *memory, void *unused) {
    (void)unused;
    ENGINE.free(memory);
}

static fulmen_status compile(const char *pattern, void **compiled) {
    pcre2_general_context *memory = pcre2_general_context_create(allocate, release, NULL);
    pcre2_compile_context *context = memory ? pcre2_compile_context_create(memory) : NULL;
    int error = PCRE2_ERROR_NOMEMORY;
    PCRE2_SIZE offset = 0;
    if (context)
        *compiled = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, PCRE2_UTF, &error,
                                  &offset, context);
    pcre2_compile_context_free(context);
    pcre2_general_context_free(memory);
    if (!*compiled) return fail(error);
    pcre2_jit_compile(*compiled, PCRE2_JIT_COMPLETE); /* if this fails, PCRE2 interprets */
    return FULMEN_OK;
}

fulmen_status fm_patterns_create(const char *name, fm_patterns *patterns) {
    const struct family *family = family_of(name);
    if (!family)
        return LLM_UNSUPPORTED(
            "tokenizer.ggml.pre is %s; Fulmen has the patterns of gpt-2, "
            "llama-bpe, qwen2, qwen35, tekken, gpt-4o, smollm, starcoder, mpt and falcon",
            QUOTED(name));
    *patterns = (fm_patterns){.takes_whole_words = family->takes_whole_words};
    for (int i = 0; i < FM_MOST_PATTERNS && family->patterns[i]; i++) {
        FM_TRY(compile(family->patterns[i], &patterns->compiled[i]));
        patterns->count++;
    }
    return FULMEN_OK;
}

void fm_patterns_free(fm_patterns *patterns) {
    for (int i = 0; i < patterns->count; i++)
        pcre2_code_free(patterns->compiled[i]);
}

void fm_matcher_free(fm_matcher *matcher) {
    if (!matcher) return;
    pcre2_match_data_free(matcher->match);
    pcre2_match_context_free(matcher->limits);
    pcre2_jit_stack_free(matcher->stack);
    ENGINE.free(matcher);
}

static bool has_jit(void) {
    uint32_t answer = 0;
    return pcre2_config(PCRE2_CONFIG_JIT, &answer) >= 0 && answer;
}

static fulmen_status create_matcher(fm_matcher **created) {
    pcre2_general_context *memory = pcre2_general_context_create(allocate, release, NULL);
    fm_matcher *matcher = memory ? ENGINE.allocate(sizeof *matcher) : NULL;
    if (matcher)
        *matcher =
            (fm_matcher){pcre2_match_data_create(1, memory), pcre2_match_context_create(memory),
                         pcre2_jit_stack_create(JIT_STACK_BYTES, JIT_STACK_BYTES, memory)};
    pcre2_general_context_free(memory);
    if (!matcher || !matcher->match || !matcher->limits || (has_jit() && !matcher->stack)) {
        fm_matcher_free(matcher);
        return fail(PCRE2_ERROR_NOMEMORY);
    }
    /* A long run of blanks would pass the default limit. */
    pcre2_set_match_limit(matcher->limits, UINT32_MAX);
    pcre2_jit_stack_assign(matcher->limits, NULL, matcher->stack);
    *created = matcher;
    return FULMEN_OK;
}

typedef struct cutting {
    const fm_patterns *patterns;
    const fm_matcher *matcher;
    fm_word_fn *take;
    void *client;
} cutting;

static fulmen_status cut(const cutting *job, int stage, fm_span text) {
    if (text.bytes == 0) return FULMEN_OK;
    if (stage == job->patterns->count) return job->take(job->client, text);
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(job->matcher->match);
    int64_t at = 0;
    while (at < text.bytes) {
        /* The check would read all the rest of the text at each match. */
        const int result =
            pcre2_match(job->patterns->compiled[stage], (PCRE2_SPTR)text.text, (size_t)text.bytes,
                        (size_t)at, PCRE2_NO_UTF_CHECK, job->matcher->match, job->matcher->limits);
        if (result == PCRE2_ERROR_NOMATCH) break;
        if (result < 0) return fail(result);
        const int64_t start = (int64_t)bounds[0], end = (int64_t)bounds[1];
        FM_TRY(cut(job, stage + 1, fm_slice(text, at, start)));
        FM_TRY(cut(job, stage + 1, fm_slice(text, start, end)));
        at = end;
    }
    return cut(job, stage + 1, fm_slice(text, at, text.bytes));
}

fulmen_status fm_cut_words(const fm_patterns *patterns, fm_matcher **matcher, fm_span text,
                           fm_word_fn *take, void *client) {
    if (!*matcher) FM_TRY(create_matcher(matcher));
    return cut(&(cutting){patterns, *matcher, take, client}, 0, text);
}
