/* fulmen serve: listening, and stopping. */
#include "command.h"
#include "llm/failure.h"
#include "llm/serve/server.h"

#include <errno.h>
#include <event2/listener.h>
#include <event2/thread.h>
#include <inttypes.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <time.h>

static const char help[] =
    "Usage: fulmen serve MODEL [--host HOST] [--port N] [OPTION...]\n"
    "\n"
    "Serves the model in a GGUF file through OpenAI's API, under /v1, with a chat page at /.\n"
    "A request with a seed, or at temperature 0, gets the same answer under any load. The options\n"
    "of sampling are the defaults of requests. SIGTERM or Ctrl-C lets the accepted ones finish.\n";

static bool is_loopback(const struct sockaddr *address) {
    if (address->sa_family == AF_INET)
        return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == 127;
    return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
}

static server *running; /* libevent gives the next two callbacks no pointer of ours */

static void resume_accepting(evutil_socket_t unused, short what, void *argument) {
    (void)unused, (void)what, (void)argument;
    if (running->socket) evconnlistener_enable(evhttp_bound_socket_get_listener(running->socket));
}

/* Without a free descriptor, accept() would fail again at once, for as long as a client waits. */
static void pause_accepting(struct evconnlistener *listener, void *unused) {
    (void)unused;
    const struct timeval pause = {.tv_usec = 100000};
    if (event_base_once(running->base, -1, EV_TIMEOUT, resume_accepting, NULL, &pause) == 0)
        evconnlistener_disable(listener);
}

static bool bind_to(server *self, const llm_options *options, const struct addrinfo *address) {
    self->is_on_loopback = is_loopback(address->ai_addr);
    if (!self->is_on_loopback && !self->api_key && !options->no_api_key)
        return FAIL("anyone who can reach %s could use the model; give --api-key, or else "
                    "--no-api-key to allow that",
                    options->host);
    struct evconnlistener *listener = evconnlistener_new_bind(
        self->base, NULL, NULL, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE,
        SOMAXCONN, address->ai_addr, (int)address->ai_addrlen);
    if (!listener)
        return FAIL("cannot listen on port %" PRId64 " of %s: %s", options->port, options->host,
                    strerror(errno));
    /* Connections inherit this, and so send each token at once. */
    setsockopt(evconnlistener_get_fd(listener), IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    evconnlistener_set_error_cb(listener, pause_accepting);
    self->socket = evhttp_bind_listener(self->http, listener);
    return self->socket || FAIL("out of memory");
}

static bool start_listening(server *self, const llm_options *options) {
    if (evthread_use_pthreads() || !(self->base = event_base_new()) ||
        !(self->http = evhttp_new(self->base)) ||
        !(self->news = event_new(self->base, -1, 0, deliver_news, self)))
        return FAIL("cannot start libevent");
    limit_requests(self->http, (int)options->timeout);
    evhttp_set_gencb(self->http, route_request, self);
    char port[24];
    snprintf(port, sizeof port, "%" PRId64, options->port);
    struct addrinfo *address = NULL;
    const int error =
        getaddrinfo(options->host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &address);
    if (error) return FAIL("cannot find the address %s: %s", options->host, gai_strerror(error));
    const bool is_bound = bind_to(self, options, address);
    freeaddrinfo(address);
    return is_bound;
}

static void announce(const server *self) {
    struct sockaddr_storage address = {0};
    socklen_t bytes = sizeof address;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getsockname(evhttp_bound_socket_get_fd(self->socket), (struct sockaddr *)&address, &bytes);
    getnameinfo((struct sockaddr *)&address, bytes, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    fprintf(stderr,
            strchr(host, ':') ? "Listening on http://[%s]:%s\n" : "Listening on http://%s:%s\n",
            host, port);
}

/* A second signal ends the process at once. */
static void on_signal(evutil_socket_t number, short what, void *argument) {
    server *self = argument;
    (void)number, (void)what;
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    if (!self->socket) return;
    evhttp_del_accept_socket(self->http, self->socket);
    self->socket = NULL;
    fprintf(stderr, "Stopping, after %" PRId64 " unfinished requests\n", self->unfinished);
    event_active(self->news, 0, 0);
}

static bool serve(server *self, const llm_options *options) {
    const char *failure = self->writer.scheduler ? try_chat_template(&self->writer) : NULL;
    if (failure) report_warning("%s; chat requests will fail without --chat-template", failure);
    const char *slash = options->is_on_hub ? NULL : strrchr(options->model, '/');
    self->model_name = json_text(slash ? slash + 1 : options->model);
    struct event *signals[] = {evsignal_new(self->base, SIGINT, on_signal, self),
                               evsignal_new(self->base, SIGTERM, on_signal, self)};
    bool ok = (self->model_name && signals[0] && signals[1]) || FAIL("out of memory");
    if (ok && (ok = start_worker(self))) {
        signal(SIGPIPE, SIG_IGN);
        event_add(signals[0], NULL);
        event_add(signals[1], NULL);
        announce(self);
        ok = event_base_dispatch(self->base) == 0 || FAIL("the event loop failed");
        stop_worker(self);
    }
    for (int i = 0; i < 2; i++)
        if (signals[i]) event_free(signals[i]);
    return ok;
}

int serve_main(int argc, char **argv) {
    llm_options options;
    int status = 0;
    if (!parse_llm_options(SERVE, help, argc, argv, &options, &status)) return status;
    if (options.api_key && (!*options.api_key || options.no_api_key))
        return report_usage("serve", "--api-key takes a key, and excludes --no-api-key");
    const char *key =
        options.api_key || options.no_api_key ? options.api_key : getenv("FULMEN_API_KEY");
    server self = {.started = time(NULL),
                   .api_key = key && *key ? key : NULL,
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .has_work = PTHREAD_COND_INITIALIZER};
    running = &self;
    const bool done = start_listening(&self, &options) && generator_open(&self.writer, &options) &&
                      serve(&self, &options);
    running = NULL;
    generator_close(&self.writer);
    json_decref(self.model_name);
    if (self.http) evhttp_free(self.http);
    if (self.news) event_free(self.news);
    if (self.base) event_base_free(self.base);
    libevent_global_shutdown();
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
