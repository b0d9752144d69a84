/* Replies, and errors in OpenAI's form. */
#ifndef FULMEN_CLI_LLM_SERVE_HTTP_H
#define FULMEN_CLI_LLM_SERVE_HTTP_H

#include "json.h"
#include "report.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <stdbool.h>

enum { HTTP_UNAUTHORIZED = 401, HTTP_FORBIDDEN = 403 };
enum { MOST_BODY_MIB = 4, MOST_HEADER_KIB = 32, MOST_JSON_DEPTH = 64 };

typedef struct refusal {
    int status;
    const char *code;             /* or NULL */
    char param[64], message[512]; /* the first may be empty */
} refusal;

/* Fills *no. `param` may be NULL. As with FAIL, the macros' value is false. */
PRINTF_LIKE(4, 5)
void set_refusal(refusal *no, int status, const char *param, const char *format, ...);
#define REFUSE(no, ...) (set_refusal(no, __VA_ARGS__), false)
#define REFUSE_PARAM(no, ...) REFUSE(no, HTTP_BADREQUEST, __VA_ARGS__)
#define REFUSE_FOR_MEMORY(no) REFUSE(no, HTTP_SERVUNAVAIL, NULL, "the server is out of memory")

json_t *describe_refusal(const refusal *no);

/* Appends a document and releases it. False without memory, which a NULL document also means. */
bool add_json(struct evbuffer *buffer, json_t *document);

/* Sends what the request's output buffer holds. */
void send_reply(struct evhttp_request *http, int status, const char *content_type);
void send_json(struct evhttp_request *http, int status, json_t *document);
void send_refusal(struct evhttp_request *http, const refusal *no);

/* The request's body, which must be a JSON object within the limits. NULL after filling *no. */
json_t *read_body(struct evhttp_request *http, refusal *no);

/* Sets the limits of size, and puts the errors that libevent sends by itself into our form. */
void limit_requests(struct evhttp *http, int idle_seconds);

#endif
