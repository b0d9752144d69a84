#include "llm/chat/prompt.h"

#include "llm/chat/messages.h"

#include <utf8proc.h>

#define MOST_MESSAGE_BYTES (64 * FM_MIB)

typedef struct maker {
    const fm_template *template;
    const fulmen_request_options *options;
    int64_t length;
    fm_prompt *prompt;
    json_t *variables, *messages;
    const char *first_tool; /* its name, or NULL */
    size_t system_messages; /* at the start */
    fm_bytes text, origins; /* the second has the top byte of a jinja_char, for each of the first */
} maker;

enum { ORIGIN_SHIFT = 24 };

static fulmen_status check_fit(const maker *m) {
    if (m->prompt->tokens.count <= m->length) return FULMEN_OK;
    return LLM_FAIL(FULMEN_TOO_LONG,
                    "the prompt has %" PRId64 " tokens, but the context holds %" PRId64,
                    m->prompt->tokens.count, m->length);
}

/* A text that is to be continued gets no EOS, and no second BOS if it starts with one. */
static fulmen_status tokenize(maker *m, fm_span text, fm_marker_guard *guard) {
    const fulmen_tokenizer *tokenizer = m->template->tokenizer;
    fm_tokens *tokens = &m->prompt->tokens;
    if (text.bytes > m->length * tokenizer->longest_text)
        return LLM_FAIL(FULMEN_TOO_LONG,
                        "the prompt has %" PRId64 " bytes, but the context holds %" PRId64
                        " tokens",
                        text.bytes, m->length);
    tokens->count = 0;
    FM_TRY(fm_add_tokens(tokens, &tokenizer->bos, tokenizer->adds_bos));
    FM_TRY(fm_tokenize_prompt(tokenizer, text, guard, m, tokens));
    if (tokenizer->adds_bos && tokens->count > 1 && tokens->ids[1] == tokenizer->bos)
        memmove(tokens->ids, tokens->ids + 1, (size_t)--tokens->count * sizeof *tokens->ids);
    if (tokens->count) return check_fit(m);
    if (tokenizer->bos >= 0) return fm_add_tokens(tokens, &tokenizer->bos, 1);
    return LLM_INVALID("the prompt is empty, and the model has no BOS token to start from");
}

/* What a user wrote is never a marker. An earlier answer keeps the model's own tags, but cannot
 * forge those with which the template lays out the turns. */
static bool may_be_marker(const void *client, fulmen_token token, int64_t at, int64_t bytes) {
    const maker *m = client;
    const fm_template *t = m->template;
    jinja_char origin = 0;
    for (int64_t i = at; i < at + bytes; i++)
        origin |= (jinja_char)m->origins.text[i] << ORIGIN_SHIFT;
    if (origin != JINJA_FROM_MODEL) return !origin;
    return fm_is_tag(t, fm_text_of(t->tokenizer, token).text, true) ||
           (!(t->tokenizer->entries[token].traits & FM_CONTROL) && !t->is_spelled[token]);
}

static jinja_char origin_of(const char *variable, const json_t *parent, const char *key) {
    if (strcmp(variable, "bos_token") == 0 || strcmp(variable, "eos_token") == 0) return 0;
    if (strcmp(variable, "messages") != 0) return JINJA_FROM_USER;
    /* Some templates build a marker around the role. */
    if (key && strcmp(key, "role") == 0 && fm_has_role(parent, NULL)) return 0;
    return fm_has_role(parent, "assistant") ? JINJA_FROM_MODEL : JINJA_FROM_USER;
}

static fulmen_status add_text(maker *m, const char *text, int64_t bytes, jinja_char origin) {
    FM_TRY(fm_add_bytes(&m->text, text, bytes));
    FM_TRY(fm_add_bytes(&m->origins, text, bytes));
    memset(m->origins.text + m->origins.count - bytes, (int)(origin >> ORIGIN_SHIFT),
           (size_t)bytes);
    return FULMEN_OK;
}

static bool ends_with_opener(const maker *m) {
    const char *tag = m->template->thought.opener;
    int64_t end = m->text.count;
    while (end && fm_is_blank(m->text.text[end - 1]))
        end--;
    const int64_t start = end - (int64_t)strlen(tag);
    return start >= 0 && strncmp(m->text.text + start, tag, strlen(tag)) == 0 &&
           !m->origins.text[start];
}

static fulmen_status take_output(void *host, const jinja_char *output, int64_t length) {
    maker *m = host;
    m->text.count = m->origins.count = 0;
    FM_TRY(add_text(m, "", 0, 0));
    for (int64_t i = 0; i < length; i++) {
        uint8_t bytes[4];
        const int64_t count = utf8proc_encode_char((int32_t)(output[i] & JINJA_CODE), bytes);
        FM_TRY(add_text(m, (char *)bytes, count, output[i]));
    }
    if (m->first_tool && !strstr(m->text.text, m->first_tool))
        return LLM_UNSUPPORTED("tools would be left out of the prompt by this chat template");
    m->prompt->opens_thought = ends_with_opener(m);
    if (m->prompt->opens_thought && m->options->flags & FULMEN_NO_THINKING) {
        /* This template has no switch, so the model is shown a thought that is already over. */
        char ending[32];
        const int bytes = snprintf(ending, sizeof ending, "\n%s\n\n", m->template->thought.closer);
        FM_TRY(add_text(m, ending, bytes, 0));
        m->prompt->opens_thought = false;
    }
    return tokenize(m, (fm_span){m->text.text, m->text.count}, may_be_marker);
}

static fulmen_status render(maker *m) {
    return jinja_render(m->template->parsed,
                        &(jinja_client){m->variables, origin_of, take_output, m});
}

/* For a template that refuses a system message: it becomes the start of the first question. */
static fulmen_status render_with_system_folded(maker *m, json_t *kept) {
    const char *system = json_string_value(json_object_get(json_array_get(kept, 0), "content"));
    const char *question = json_string_value(json_object_get(json_array_get(kept, 1), "content"));
    json_t *folded = json_pack("{ssss++}", "role", "user", "content", system, "\n\n", question);
    if (json_array_set_new(kept, 1, folded) || json_array_remove(kept, 0))
        return FM_NO_ROOM_FOR_JSON;
    return render(m);
}

/* The system messages, and the others from `first` on. */
static fulmen_status render_from(maker *m, size_t first) {
    json_t *kept = json_array();
    if (json_object_set_new(m->variables, "messages", kept)) return FM_NO_ROOM_FOR_JSON;
    for (size_t i = 0; i < json_array_size(m->messages); i++)
        if ((i < m->system_messages || i >= first) &&
            json_array_append(kept, json_array_get(m->messages, i)))
            return FM_NO_ROOM_FOR_JSON;
    m->prompt->forgotten_messages = (int64_t)(first - m->system_messages);
    const fulmen_status status = render(m);
    const bool may_fold = m->system_messages == 1 && fm_has_role(json_array_get(kept, 1), "user");
    return status == FULMEN_INVALID_ARGUMENT && may_fold ? render_with_system_folded(m, kept)
                                                         : status;
}

/* The first user's message from that place on, or else `last`. */
static size_t turn_from(const maker *m, size_t place, size_t last) {
    while (place < last && !fm_has_role(json_array_get(m->messages, place), "user"))
        place++;
    return place;
}

static fulmen_status try_from(maker *m, size_t first, int64_t most, bool *fits) {
    const fulmen_status status = render_from(m, first);
    *fits = status == FULMEN_OK && m->prompt->tokens.count <= most;
    return status == FULMEN_TOO_LONG ? FULMEN_OK : status;
}

/* The last turn goes first and alone, so one that is too long is tokenized only once. What is left
 * after forgetting must be computed again, which is why it frees more room than is needed. */
static fulmen_status render_to_fit(maker *m) {
    size_t low = m->system_messages, last = json_array_size(m->messages) - 1;
    while (last > low && !fm_has_role(json_array_get(m->messages, last), "user"))
        last--;
    if (!(m->options->flags & FULMEN_FORGETS_TURNS) || last <= low) return render_from(m, low);
    FM_TRY(render_from(m, last));
    bool fits = false;
    FM_TRY(try_from(m, low++, m->length - 1 - m->length / 8, &fits));
    if (fits) return FULMEN_OK;
    for (size_t high = last; low < high;) {
        const size_t middle = (low + high) / 2;
        FM_TRY(try_from(m, turn_from(m, middle, last), m->length - 1 - m->length / 4, &fits));
        fits ? (high = middle) : (low = middle + 1);
    }
    return render_from(m, turn_from(m, low, last));
}

static json_t *text_of_end(const fulmen_tokenizer *tokenizer, fulmen_token token) {
    return json_string(token < 0 ? "" : fm_text_of(tokenizer, token).text);
}

/* The caller's variables replace the defaults, but not the rest of ours. */
static fulmen_status set_variables(maker *m, json_t *tools) {
    const char *given = m->options->template_variables;
    FM_TRY(fm_load_json("template_variables", given ? given : "{}", JSON_OBJECT, FM_MIB,
                        &m->variables));
    if (json_object_get(m->variables, "reasoning_effort") && !m->template->takes_effort)
        return LLM_UNSUPPORTED("reasoning_effort means nothing to this model's chat template");
    const fulmen_tokenizer *tokenizer = m->template->tokenizer;
    json_t *thinks = m->options->flags & FULMEN_NO_THINKING ? json_false() : NULL;
    json_t *defaults = json_pack("{sbsn}", "add_generation_prompt", true, "documents");
    json_t *ours = json_pack("{sososO?so*so*}", "bos_token", text_of_end(tokenizer, tokenizer->bos),
                             "eos_token", text_of_end(tokenizer, tokenizer->eos), "tools", tools,
                             "enable_thinking", thinks, "thinking", thinks);
    const bool fails = json_object_update_missing(m->variables, defaults) ||
                       json_object_update(m->variables, ours);
    json_decref(defaults);
    json_decref(ours);
    return fails ? FM_NO_ROOM_FOR_JSON : FULMEN_OK;
}

static fulmen_status make(maker *m, json_t *tools) {
    const fulmen_request_options *options = m->options;
    if (options->text)
        return tokenize(m, (fm_span){options->text, (int64_t)strlen(options->text)}, NULL);
    if (options->tokens) {
        FM_TRY(fm_add_tokens(&m->prompt->tokens, options->tokens, options->token_count));
        return check_fit(m);
    }
    if (!m->template->parsed) return LLM_FAIL(m->template->status, "%s", m->template->failure);
    FM_TRY(
        fm_load_json("messages", options->messages, JSON_ARRAY, MOST_MESSAGE_BYTES, &m->messages));
    FM_TRY(fm_adapt_messages(m->messages));
    while (fm_has_role(json_array_get(m->messages, m->system_messages), "system"))
        m->system_messages++;
    const json_t *function = json_object_get(json_array_get(tools, 0), "function");
    m->first_tool = json_string_value(json_object_get(function, "name"));
    FM_TRY(set_variables(m, tools));
    return render_to_fit(m);
}

fulmen_status fm_make_prompt(const fm_template *t, const fulmen_request_options *options,
                             json_t *tools, int64_t length, fm_prompt *prompt) {
    maker m = {.template = t, .options = options, .length = length, .prompt = prompt};
    const fulmen_status status = make(&m, tools);
    json_decref(m.messages);
    json_decref(m.variables);
    ENGINE.free(m.origins.text);
    ENGINE.free(m.text.text);
    return status;
}
