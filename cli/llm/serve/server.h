/* The server has two threads. The loop speaks HTTP and prepares requests. The worker runs the model
 * and writes the bodies of replies, which the loop sends on. So neither waits for the other's work,
 * and the worker never waits for a client. */
#ifndef FULMEN_CLI_LLM_SERVE_SERVER_H
#define FULMEN_CLI_LLM_SERVE_SERVER_H

#include "llm/generator.h"
#include "llm/serve/http.h"
#include "llm/tokens.h"

#include <pthread.h>
#include <stdatomic.h>

enum { MOST_WAITING = 128 };

typedef enum endpoint { CHAT_ENDPOINT = 1, TEXT_ENDPOINT = 2, EMBEDDING_ENDPOINT = 4 } endpoint;

/* What /metrics counts of finished jobs. */
typedef struct tally {
    int64_t answered, abandoned, failed;
    int64_t prompt_tokens, cached_tokens, answer_tokens, guesses, right_guesses;
    int64_t first_tokens;
    double seconds_to_first_token;
} tally;

typedef struct job {
    struct server *server;
    endpoint endpoint;
    bool streams, streams_usage, has_logprobs, is_base64;
    char id[48];
    int64_t created;
    double start;
    fulmen_request *request; /* or, for embeddings, these: */
    token_list tokens;
    int64_t *counts, texts;

    /* The loop's. */
    struct job *next;
    struct evhttp_request *http; /* NULL once the reply has gone out, or the client has left */
    struct event *watch;
    bool is_settled; /* the loop has seen it done */
    atomic_bool is_abandoned;

    /* The worker's. */
    struct job *next_in_queue;
    struct evbuffer *text, *reasoning;
    json_t *logprobs;
    int64_t text_offset;
    tally tally;

    /* Under the server's lock. */
    struct evbuffer *output;
    int status; /* of HTTP; 0 until it is done */
} job;

typedef struct server {
    generator writer;
    json_t *model_name;
    int64_t started;
    const char *api_key; /* or NULL */
    bool is_on_loopback;

    /* The loop's. */
    struct event_base *base;
    struct evhttp *http;
    struct evhttp_bound_socket *socket; /* NULL once it is stopping */
    job *jobs;
    int64_t unfinished, refused;
    tally tally;

    pthread_t worker;
    struct event *news; /* the worker's call for the loop */
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    job *queue, **end_of_queue;
    bool quits;
} server;

/* routes.c: answers a request, or starts its job. A callback's argument is the server. */
void route_request(struct evhttp_request *http, void *argument);

/* jobs.c, on the loop. A new job is NULL without memory. Starting it hands it to the worker. */
job *new_job(server *owner, endpoint kind);
void start_job(job *self, struct evhttp_request *http);
void free_job(job *self);
void deliver_news(evutil_socket_t unused, short what, void *argument);

/* worker.c */
bool start_worker(server *self);
void stop_worker(server *self);
/* Moves `more` to a job's output. After a status other than 0, the job may be gone. */
void post_output(job *self, struct evbuffer *more, int status);

/* completions.c and embeddings.c. The first of each pair runs on the loop, the second on the
 * worker.
 */
bool prepare_completion(job *self, json_t *body, refusal *no);
void begin_completion(job *self);
bool prepare_embeddings(job *self, json_t *body, refusal *no);
void run_embeddings(job *self);

#endif
