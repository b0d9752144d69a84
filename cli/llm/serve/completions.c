/* The replies of /v1/chat/completions and /v1/completions, whole or as a stream of events. */
#include "llm/serve/parameters.h"

#include <event2/util.h>
#include <math.h>

static bool is_chat(const job *self) {
    return self->endpoint == CHAT_ENDPOINT;
}

static fulmen_token_info describe_token(const job *self, fulmen_token token) {
    fulmen_token_info info = {.size = sizeof info};
    fulmen_get_token(self->server->writer.session.info.tokenizer, token, &info);
    return info;
}

/* A token may be part of a character, which JSON cannot hold. Its bytes are then escaped. */
static json_t *text_of(fulmen_token_info token) {
    return json_bytes(token.text, (size_t)token.bytes);
}

static json_t *logprob_of(fulmen_scored_token scored) {
    return json_real(fmax(scored.score, -9999));
}

static json_t *describe_scored(const job *self, fulmen_scored_token scored) {
    const fulmen_token_info token = describe_token(self, scored.token);
    json_t *bytes = json_array();
    for (int64_t i = 0; i < token.bytes; i++)
        json_array_append_new(bytes, json_integer((uint8_t)token.text[i]));
    return json_pack("{sososo}", "token", text_of(token), "logprob", logprob_of(scored), "bytes",
                     bytes);
}

static void append_to(json_t *object, const char *key, json_t *item) {
    if (!json_object_get(object, key)) json_object_set_new(object, key, json_array());
    json_array_append_new(json_object_get(object, key), item);
}

static void add_logprobs(job *self, const fulmen_piece *piece) {
    if (!self->logprobs) self->logprobs = json_object();
    json_t *top = is_chat(self) ? json_array() : json_object();
    for (const fulmen_scored_token *other = piece->likeliest;
         other < piece->likeliest + piece->likeliest_count; other++) {
        json_t *entry = describe_scored(self, *other);
        const char *text = json_string_value(json_object_get(entry, "token"));
        if (is_chat(self))
            json_array_append(top, entry);
        else if (!json_object_get(top, text))
            json_object_set_new(top, text, logprob_of(*other));
        json_decref(entry);
    }
    if (is_chat(self)) {
        json_t *entry = describe_scored(self, piece->drawn);
        json_object_set_new(entry, "top_logprobs", top);
        append_to(self->logprobs, "content", entry);
        return;
    }
    const fulmen_token_info token = describe_token(self, piece->drawn.token);
    append_to(self->logprobs, "tokens", text_of(token));
    append_to(self->logprobs, "token_logprobs", logprob_of(piece->drawn));
    append_to(self->logprobs, "top_logprobs", top);
    append_to(self->logprobs, "text_offset", json_integer(self->text_offset));
    for (int64_t i = 0; i < token.bytes; i++)
        self->text_offset += (token.text[i] & 0xc0) != 0x80;
}

/* Mistral's templates insist on ids of nine letters or digits. */
static json_t *describe_calls(const job *self, const char *text) {
    json_t *functions = json_loads(text, 0, NULL), *function = NULL, *calls = json_array();
    for (size_t i = 0; (function = json_array_get(functions, i)); i++) {
        uint32_t random = 0;
        evutil_secure_rng_get_bytes(&random, sizeof random);
        json_array_append_new(calls, json_pack("{so*sosssO}", "index",
                                               self->streams ? json_integer((json_int_t)i) : NULL,
                                               "id", json_sprintf("c%08x", random), "type",
                                               "function", "function", function));
    }
    json_decref(functions);
    return calls;
}

/* Empties the buffer. With no text, the result is NULL unless an empty string is wanted. */
static json_t *take_text(struct evbuffer *buffer, bool may_be_empty) {
    const size_t bytes = evbuffer_get_length(buffer);
    if (!bytes) return may_be_empty ? json_string("") : NULL;
    json_t *text = json_stringn((const char *)evbuffer_pullup(buffer, -1), bytes);
    evbuffer_drain(buffer, bytes);
    return text;
}

/* All that has gathered since the last one. Without a piece, it is the one that opens a stream. */
static json_t *take_choice(job *self, const fulmen_piece *piece) {
    const char *calls = piece ? piece->tool_calls : NULL;
    const char *reason = !piece || !piece->ending           ? NULL
                         : piece->ending != FULMEN_FINISHED ? "length"
                         : calls                            ? "tool_calls"
                                                            : "stop";
    json_t *content = take_text(self->text, !is_chat(self) || !piece || (!self->streams && !calls));
    if (!content && !self->streams) content = json_null();
    if (is_chat(self))
        content =
            json_pack("{ss*so*so*so*}", "role", piece && self->streams ? NULL : "assistant",
                      "content", content, "reasoning_content", take_text(self->reasoning, false),
                      "tool_calls", calls ? describe_calls(self, calls) : NULL);
    json_t *logprobs = self->logprobs;
    self->logprobs = NULL;
    const char *key = !is_chat(self) ? "text" : self->streams ? "delta" : "message";
    return json_pack("[{sisoso?ss?}]", "index", 0, key, content, "logprobs", logprobs,
                     "finish_reason", reason);
}

static json_t *describe_usage(const tally *t) {
    return json_pack("{sIsIsIs{sI}}", "prompt_tokens", (json_int_t)t->prompt_tokens,
                     "completion_tokens", (json_int_t)t->answer_tokens, "total_tokens",
                     (json_int_t)t->prompt_tokens + t->answer_tokens, "prompt_tokens_details",
                     "cached_tokens", (json_int_t)t->cached_tokens);
}

static json_t *envelope(const job *self, json_t *choices, json_t *usage) {
    const char *object = !is_chat(self)  ? "text_completion"
                         : self->streams ? "chat.completion.chunk"
                                         : "chat.completion";
    return json_pack("{sssssIsOsoso*}", "id", self->id, "object", object, "created",
                     (json_int_t)self->created, "model", self->server->model_name, "choices",
                     choices, "usage", usage);
}

static bool add_document(const job *self, struct evbuffer *out, json_t *document) {
    if (!out) {
        json_decref(document);
        return false;
    }
    if (self->streams) evbuffer_add_printf(out, "data: ");
    return add_json(out, document) && (!self->streams || evbuffer_add_printf(out, "\n\n") > 0);
}

static void send_choice(job *self, const fulmen_piece *piece) {
    struct evbuffer *out = evbuffer_new();
    if (add_document(self, out, envelope(self, take_choice(self, piece), NULL)))
        post_output(self, out, 0);
    else
        fulmen_request_cancel(self->request);
    if (out) evbuffer_free(out);
}

static void count_request(job *self, const fulmen_piece *last) {
    fulmen_request_info info = {.size = sizeof info};
    fulmen_get_request(self->request, &info);
    tally *t = &self->tally;
    ++*(last->status == FULMEN_OK ? &t->answered : self->is_abandoned ? &t->abandoned : &t->failed);
    t->prompt_tokens = info.prompt_tokens, t->cached_tokens = info.cached_tokens;
    t->answer_tokens = info.answer_tokens;
    t->guesses = info.guesses, t->right_guesses = info.right_guesses;
}

static int add_ending(job *self, const fulmen_piece *last, struct evbuffer *out) {
    if (last->status != FULMEN_OK) {
        refusal no;
        set_refusal(&no, HTTP_INTERNAL, NULL, "%s", fulmen_last_error());
        add_document(self, out, describe_refusal(&no));
        return no.status;
    }
    json_t *usage = self->streams ? NULL : describe_usage(&self->tally);
    bool is_whole = add_document(self, out, envelope(self, take_choice(self, last), usage));
    if (is_whole && self->streams && self->streams_usage)
        is_whole =
            add_document(self, out, envelope(self, json_array(), describe_usage(&self->tally)));
    if (is_whole && self->streams) evbuffer_add_printf(out, "data: [DONE]\n\n");
    return is_whole ? HTTP_OK : HTTP_SERVUNAVAIL;
}

static void take_piece(void *host, const fulmen_piece *piece) {
    job *self = host;
    if (!self->tally.first_tokens && piece->status == FULMEN_OK)
        self->tally.first_tokens = 1,
        self->tally.seconds_to_first_token = seconds_now() - self->start;
    if (evbuffer_add(self->text, piece->text, (size_t)piece->text_bytes) ||
        evbuffer_add(self->reasoning, piece->reasoning, (size_t)piece->reasoning_bytes))
        fulmen_request_cancel(self->request);
    if (!piece->ending) {
        if (self->has_logprobs) add_logprobs(self, piece);
        if (self->streams && (piece->text_bytes || piece->reasoning_bytes || self->has_logprobs))
            send_choice(self, piece);
        return;
    }
    count_request(self, piece);
    struct evbuffer *out = evbuffer_new();
    post_output(self, out, add_ending(self, piece, out));
    if (out) evbuffer_free(out);
}

bool prepare_completion(job *self, json_t *body, refusal *no) {
    parameters given;
    if (read_parameters(&given, self, body, no)) {
        given.options.on_piece = take_piece, given.options.host = self;
        const fulmen_status status =
            fulmen_request_create(self->server->writer.scheduler, &given.options, &self->request);
        if (status != FULMEN_OK) refuse_as_library(no, self->endpoint, status);
    }
    free_parameters(&given);
    return self->request;
}

void begin_completion(job *self) {
    if (self->streams && is_chat(self)) send_choice(self, NULL);
    fulmen_request_submit(self->request);
}
