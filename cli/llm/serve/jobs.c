/* The life of a job on the loop. It is freed once the worker is done with it, and its client has
 * had the reply or has left. */
#include "llm/serve/server.h"

#include <errno.h>
#include <event2/bufferevent.h>
#include <event2/util.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>

/* A client that falls so far behind its stream is taken to have stalled. */
enum { MOST_UNSENT_BYTES = 4 << 20 };

job *new_job(server *owner, endpoint kind) {
    job *self = calloc(1, sizeof *self);
    if (!self) return NULL;
    self->server = owner, self->endpoint = kind;
    self->created = time(NULL), self->start = seconds_now();
    uint64_t random = 0;
    evutil_secure_rng_get_bytes(&random, sizeof random);
    snprintf(self->id, sizeof self->id, "%scmpl-%016" PRIx64, kind == CHAT_ENDPOINT ? "chat" : "",
             random);
    self->text = evbuffer_new(), self->reasoning = evbuffer_new(), self->output = evbuffer_new();
    if (self->text && self->reasoning && self->output) return self;
    free_job(self);
    return NULL;
}

void free_job(job *self) {
    if (!self) return;
    struct evbuffer *buffers[] = {self->text, self->reasoning, self->output};
    for (int i = 0; i < 3; i++)
        if (buffers[i]) evbuffer_free(buffers[i]);
    fulmen_request_free(self->request);
    json_decref(self->logprobs);
    free(self->tokens.ids);
    free(self->counts);
    free(self);
}

static void let_client_go(job *self) {
    if (self->watch) event_free(self->watch);
    self->watch = NULL, self->http = NULL, self->is_abandoned = true;
    fulmen_request_cancel(self->request);
    event_active(self->server->news, 0, 0);
}

/* If a connection breaks before the reply's end, libevent leaves the request to us. */
static void on_close(struct evhttp_connection *connection, void *argument) {
    job *self = argument;
    (void)connection;
    if (!evhttp_request_get_connection(self->http)) evhttp_request_free(self->http);
    let_client_go(self);
}

static void on_sent(struct evhttp_request *http, void *argument) {
    evhttp_connection_set_closecb(evhttp_request_get_connection(http), NULL, NULL);
    let_client_go(argument);
}

/* libevent notices a client's leaving only when it next writes. If the client sends its next
 * request instead, that stays in the socket, and the watch ends. */
static void on_readable(evutil_socket_t socket, short what, void *argument) {
    job *self = argument;
    (void)what;
    char next = 0;
    const ssize_t count = recv(socket, &next, 1, MSG_PEEK);
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        event_add(self->watch, NULL);
    else if (count <= 0)
        evhttp_connection_free(evhttp_request_get_connection(self->http));
}

static struct bufferevent *socket_of(const job *self) {
    return evhttp_connection_get_bufferevent(evhttp_request_get_connection(self->http));
}

/* A client that waits for its answer is not idle, so reading must not time out. */
static void stop_reading(const job *self) {
    bufferevent_disable(socket_of(self), EV_READ);
}

void start_job(job *self, struct evhttp_request *http) {
    server *owner = self->server;
    self->http = http, self->next = owner->jobs;
    owner->jobs = self, owner->unfinished++;
    evhttp_connection_set_closecb(evhttp_request_get_connection(http), on_close, self);
    evhttp_request_set_on_complete_cb(http, on_sent, self);
    if (self->streams) {
        struct evkeyvalq *headers = evhttp_request_get_output_headers(http);
        evhttp_add_header(headers, "Content-Type", "text/event-stream");
        evhttp_add_header(headers, "Cache-Control", "no-cache");
        /* For an HTTP/1.0 client that asks to keep the connection, libevent would announce no body.
         */
        const char *wish = evhttp_find_header(evhttp_request_get_input_headers(http), "Connection");
        if (wish && evutil_ascii_strcasecmp(wish, "close") != 0)
            evhttp_remove_header(evhttp_request_get_input_headers(http), "Connection");
        evhttp_send_reply_start(http, HTTP_OK, "OK");
    }
    stop_reading(self);
    self->watch =
        event_new(owner->base, bufferevent_getfd(socket_of(self)), EV_READ, on_readable, self);
    if (self->watch) event_add(self->watch, NULL);

    pthread_mutex_lock(&owner->lock);
    *owner->end_of_queue = self, owner->end_of_queue = &self->next_in_queue;
    pthread_cond_signal(&owner->has_work);
    pthread_mutex_unlock(&owner->lock);
}

static void add_tally(tally *sum, const tally *more) {
    sum->answered += more->answered, sum->abandoned += more->abandoned, sum->failed += more->failed;
    sum->prompt_tokens += more->prompt_tokens, sum->cached_tokens += more->cached_tokens;
    sum->answer_tokens += more->answer_tokens;
    sum->guesses += more->guesses, sum->right_guesses += more->right_guesses;
    sum->first_tokens += more->first_tokens;
    sum->seconds_to_first_token += more->seconds_to_first_token;
}

static void deliver(job *self) {
    server *owner = self->server;
    struct evbuffer *body = self->http ? evhttp_request_get_output_buffer(self->http) : NULL;
    pthread_mutex_lock(&owner->lock);
    const int status = self->status;
    if (body) evbuffer_add_buffer(body, self->output);
    pthread_mutex_unlock(&owner->lock);
    if (status)
        self->is_settled = true, owner->unfinished--, add_tally(&owner->tally, &self->tally);
    if (!body) return;
    if (self->streams) evhttp_send_reply_chunk(self->http, body);
    if (status && self->streams) {
        evhttp_send_reply_end(self->http);
    } else if (status) {
        send_reply(self->http, status, "application/json");
    } else if (evbuffer_get_length(bufferevent_get_output(socket_of(self))) > MOST_UNSENT_BYTES) {
        evhttp_connection_free(evhttp_request_get_connection(self->http));
    } else {
        stop_reading(self);
    }
}

void deliver_news(evutil_socket_t unused, short what, void *argument) {
    server *owner = argument;
    (void)unused, (void)what;
    for (job **link = &owner->jobs; *link;) {
        job *self = *link;
        if (!self->is_settled) deliver(self);
        if (self->is_settled && !self->http)
            *link = self->next, free_job(self);
        else
            link = &self->next;
    }
    if (!owner->socket && !owner->jobs) event_base_loopexit(owner->base, NULL);
}
