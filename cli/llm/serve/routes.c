/* Decides who may ask, and what each path does. */
#include "llm/serve/server.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <nettle/memops.h>
#include <string.h>
#include <strings.h>

static const char *header(struct evhttp_request *http, const char *name) {
    return evhttp_find_header(evhttp_request_get_input_headers(http), name);
}

static bool names_loopback(const server *self, const char *host) {
    char name[256];
    const size_t length = *host == '[' ? strcspn(host, "]") + 1 : strcspn(host, ":");
    snprintf(name, sizeof name, "%.*s", (int)length, host);
    uint8_t address[4];
    return strcasecmp(name, "localhost") == 0 || strcmp(name, "[::1]") == 0 ||
           strcasecmp(name, self->writer.session.options->host) == 0 ||
           (inet_pton(AF_INET, name, address) == 1 && address[0] == 127);
}

/* Any web page can make a browser send requests to loopback, under its own name by way of DNS, or
 * else from its own origin. */
static bool check_sender(const server *self, struct evhttp_request *http, refusal *no) {
    const char *host = header(http, "Host"), *origin = header(http, "Origin");
    if (self->is_on_loopback && host && !names_loopback(self, host))
        return REFUSE(no, HTTP_FORBIDDEN, NULL,
                      "the Host header must name loopback, as localhost does");
    const char *scheme_end = origin ? strstr(origin, "://") : NULL;
    if (origin && !(scheme_end && host && strcasecmp(scheme_end + 3, host) == 0))
        return REFUSE(no, HTTP_FORBIDDEN, NULL, "the Origin header names another site");
    return true;
}

static bool check_key(const server *self, struct evhttp_request *http, refusal *no) {
    static const char scheme[] = "Bearer ";
    const char *given = header(http, "Authorization"), *key = self->api_key;
    if (!key || (given && strncasecmp(given, scheme, strlen(scheme)) == 0 &&
                 strlen(given) == strlen(scheme) + strlen(key) &&
                 memeql_sec(given + strlen(scheme), key, strlen(key))))
        return true;
    set_refusal(no, HTTP_UNAUTHORIZED, NULL, "the API key is missing or wrong");
    no->code = "invalid_api_key";
    return false;
}

static void send_page(server *self, struct evhttp_request *http) {
    static const unsigned char page[] = {
#include "page.inc"
    };
    (void)self;
    evhttp_add_header(evhttp_request_get_output_headers(http), "Content-Security-Policy",
                      "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
                      "connect-src 'self'; frame-ancestors 'none'");
    evbuffer_add(evhttp_request_get_output_buffer(http), page, sizeof page);
    send_reply(http, HTTP_OK, "text/html; charset=utf-8");
}

static void send_health(server *self, struct evhttp_request *http) {
    (void)self;
    send_json(http, HTTP_OK, json_pack("{ss}", "status", "ok"));
}

static json_t *describe_model(const server *self) {
    return json_pack("{sOsssIsssI}", "id", self->model_name, "object", "model", "created",
                     (json_int_t)self->started, "owned_by", "fulmen", "context_length",
                     (json_int_t)self->writer.session.length);
}

static void send_model(server *self, struct evhttp_request *http) {
    send_json(http, HTTP_OK, describe_model(self));
}

static void send_models(server *self, struct evhttp_request *http) {
    send_json(http, HTTP_OK, json_pack("{sss[o]}", "object", "list", "data", describe_model(self)));
}

static void send_metrics(server *self, struct evhttp_request *http) {
    const tally *t = &self->tally;
    const struct {
        const char *name, *help;
        int64_t value;
    } metrics[] = {
        {"requests_unfinished", "Requests that run or wait", self->unfinished},
        {"requests_answered_total", "Requests that the model answered", t->answered},
        {"requests_abandoned_total", "Requests whose client left or stalled", t->abandoned},
        {"requests_failed_total", "Requests that failed while they ran", t->failed},
        {"requests_refused_total", "Requests that got an error at once", self->refused},
        {"prompt_tokens_total", "Tokens of prompts", t->prompt_tokens},
        {"cached_tokens_total", "Tokens of prompts that were reused", t->cached_tokens},
        {"completion_tokens_total", "Tokens of answers", t->answer_tokens},
        {"guessed_tokens_total", "Tokens that speculation guessed", t->guesses},
        {"guessed_right_tokens_total", "Guesses that were right", t->right_guesses},
    };
    struct evbuffer *out = evhttp_request_get_output_buffer(http);
    for (size_t i = 0; i < sizeof metrics / sizeof *metrics; i++)
        evbuffer_add_printf(
            out, "# HELP fulmen_%1$s %2$s\n# TYPE fulmen_%1$s %3$s\nfulmen_%1$s %4$" PRId64 "\n",
            metrics[i].name, metrics[i].help, i ? "counter" : "gauge", metrics[i].value);
    evbuffer_add_printf(out,
                        "# HELP %1$s The wait for an answer's first token\n# TYPE %1$s summary\n"
                        "%1$s_sum %2$f\n%1$s_count %3$" PRId64 "\n",
                        "fulmen_first_token_seconds", t->seconds_to_first_token, t->first_tokens);
    send_reply(http, HTTP_OK, "text/plain; version=0.0.4");
}

static bool begin_job(server *self, endpoint kind, struct evhttp_request *http, refusal *no) {
    const bool embeds = kind == EMBEDDING_ENDPOINT;
    if (embeds == (self->writer.scheduler != NULL))
        return REFUSE_PARAM(no, "model", "this server's model %s",
                            embeds ? "writes text, and has no embeddings" : "only embeds texts");
    if (self->unfinished >= self->writer.session.options->slots + MOST_WAITING)
        return REFUSE(no, HTTP_SERVUNAVAIL, NULL, "%d requests are waiting, which is the limit",
                      MOST_WAITING);
    json_t *body = read_body(http, no);
    if (!body) return false;
    job *made = new_job(self, kind);
    const bool is_ready = made ? (embeds ? prepare_embeddings : prepare_completion)(made, body, no)
                               : REFUSE_FOR_MEMORY(no);
    json_decref(body);
    is_ready ? start_job(made, http) : free_job(made);
    return is_ready;
}

static const struct route {
    const char *path;
    void (*get)(server *self, struct evhttp_request *http); /* or else a POST starts a job */
    endpoint endpoint;
    bool needs_key;
} routes[] = {
    {"/", send_page, 0, false},
    {"/health", send_health, 0, false},
    {"/metrics", send_metrics, 0, true},
    {"/v1/models", send_models, 0, true},
    {"/v1/models/", send_model, 0, true},
    {"/v1/chat/completions", NULL, CHAT_ENDPOINT, true},
    {"/v1/completions", NULL, TEXT_ENDPOINT, true},
    {"/v1/embeddings", NULL, EMBEDDING_ENDPOINT, true},
};

/* Any name after /v1/models/ means our one model, as it does in a request. */
static const struct route *find_route(const char *path) {
    for (const struct route *route = routes; route < routes + sizeof routes / sizeof *routes;
         route++)
        if (strncmp(path, route->path, strlen(route->path) + (route->get != send_model)) == 0)
            return route;
    return NULL;
}

static bool dispatch(server *self, struct evhttp_request *http, refusal *no) {
    if (!check_sender(self, http, no)) return false;
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(http));
    const struct route *route = find_route(path ? path : "");
    if (!route)
        return REFUSE(no, HTTP_NOTFOUND, NULL, "there is no such path; the API is under /v1");
    if (route->needs_key && !check_key(self, http, no)) return false;
    if (!(evhttp_request_get_command(http) &
          (route->get ? EVHTTP_REQ_GET | EVHTTP_REQ_HEAD : EVHTTP_REQ_POST)))
        return REFUSE(no, HTTP_BADMETHOD, NULL, "%s takes only %s", route->path,
                      route->get ? "GET" : "POST");
    if (!self->socket) return REFUSE(no, HTTP_SERVUNAVAIL, NULL, "the server is stopping");
    if (!route->get) return begin_job(self, route->endpoint, http, no);
    route->get(self, http);
    return true;
}

void route_request(struct evhttp_request *http, void *argument) {
    server *self = argument;
    refusal no;
    if (dispatch(self, http, &no)) return;
    self->refused++;
    send_refusal(http, &no);
}
