/* The reply of /v1/embeddings. */
#include "llm/serve/parameters.h"

#include <inttypes.h>
#include <math.h>
#include <nettle/base64.h>
#include <stdlib.h>

enum { MOST_TEXTS = 2048, TEXTS_AT_ONCE = 32 };

static bool read_texts(job *self, const json_t *input, refusal *no) {
    const session *run = &self->server->writer.session;
    const size_t count = json_is_array(input) ? json_array_size(input) : 1;
    if (count < 1 || count > MOST_TEXTS)
        return REFUSE_PARAM(no, "input", "input must have from 1 to %d texts", MOST_TEXTS);
    self->counts = calloc(count, sizeof *self->counts);
    if (!self->counts) return REFUSE_FOR_MEMORY(no);
    for (size_t i = 0; i < count; i++) {
        const json_t *text = json_is_array(input) ? json_array_get(input, i) : input;
        if (!json_is_string(text))
            return REFUSE_PARAM(no, "input", "input must be a string, or an array of strings");
        const int64_t before = self->tokens.count;
        if (!tokens_append_text(&self->tokens, run->info.tokenizer, json_string_value(text),
                                json_string_length(text), 0))
            return REFUSE_PARAM(no, "input", "input[%zu] cannot be tokenized", i);
        self->counts[self->texts++] = self->tokens.count - before;
        if (self->counts[i] <= run->length) continue;
        set_refusal(no, HTTP_BADREQUEST, "input",
                    "input[%zu] has %" PRId64 " tokens, but the model takes at most %" PRId64, i,
                    self->counts[i], run->length);
        no->code = "context_length_exceeded";
        return false;
    }
    return true;
}

bool prepare_embeddings(job *self, json_t *body, refusal *no) {
    parameters given;
    const bool is_ready =
        read_parameters(&given, self, body, no) && read_texts(self, given.input, no);
    free_parameters(&given);
    return is_ready;
}

/* NULL if it is not finite, or without memory. */
static json_t *describe_vector(const job *self, const float *vector, size_t width) {
    json_t *numbers = json_array();
    for (size_t i = 0; i < width; i++)
        if (!isfinite(vector[i]) ||
            (!self->is_base64 && json_array_append_new(numbers, json_real(vector[i])))) {
            json_decref(numbers);
            return NULL;
        }
    if (!self->is_base64) return numbers;
    json_decref(numbers);
    const size_t bytes = width * sizeof *vector, length = BASE64_ENCODE_RAW_LENGTH(bytes);
    char *text = malloc(length);
    if (text) base64_encode_raw(text, bytes, (const uint8_t *)vector);
    json_t *encoded = json_stringn(text, length);
    free(text);
    return encoded;
}

/* Each vector is written as soon as it is known, since as JSON's values they would be far larger.
 */
static bool add_vectors(job *self, float *vectors, refusal *no) {
    const session *run = &self->server->writer.session;
    const size_t width = (size_t)run->info.embedding_width;
    const fulmen_token *ids = self->tokens.ids;
    for (int64_t i = 0; i < self->texts; ids += self->counts[i++]) {
        if (self->is_abandoned) return REFUSE(no, HTTP_INTERNAL, NULL, "the client has left");
        const int64_t left = self->texts - i, row = i % TEXTS_AT_ONCE;
        if (!row && fulmen_context_embed(run->context, ids, self->counts + i,
                                         left < TEXTS_AT_ONCE ? left : TEXTS_AT_ONCE, vectors))
            return REFUSE(no, HTTP_INTERNAL, NULL, "%s", fulmen_last_error());
        evbuffer_add(self->text, ",", i > 0);
        if (!add_json(self->text,
                      json_pack("{sssIso}", "object", "embedding", "index", (json_int_t)i,
                                "embedding",
                                describe_vector(self, vectors + (size_t)row * width, width))))
            return REFUSE(no, HTTP_INTERNAL, NULL, "an embedding is not finite, or memory ran out");
    }
    return true;
}

void run_embeddings(job *self) {
    const size_t width = (size_t)self->server->writer.session.info.embedding_width;
    struct evbuffer *out = self->text;
    float *vectors = malloc(TEXTS_AT_ONCE * width * sizeof *vectors);
    refusal no = {.status = HTTP_OK};
    evbuffer_add_printf(out, "{\"object\":\"list\",\"data\":[");
    if (vectors ? add_vectors(self, vectors, &no) : REFUSE_FOR_MEMORY(&no)) {
        self->tally = (tally){.answered = 1, .prompt_tokens = self->tokens.count};
        evbuffer_add_printf(out,
                            "],\"usage\":{\"prompt_tokens\":%1$" PRId64
                            ",\"total_tokens\":%1$" PRId64 "},\"model\":",
                            self->tokens.count);
        add_json(out, json_copy(self->server->model_name));
        evbuffer_add_printf(out, "}");
    } else {
        ++*(self->is_abandoned ? &self->tally.abandoned : &self->tally.failed);
        evbuffer_drain(out, SIZE_MAX);
        add_json(out, describe_refusal(&no));
    }
    free(vectors);
    post_output(self, out, no.status);
}
