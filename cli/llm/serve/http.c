#include "llm/serve/http.h"

#include <event2/bufferevent.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void set_refusal(refusal *no, int status, const char *param, const char *format, ...) {
    *no = (refusal){.status = status};
    snprintf(no->param, sizeof no->param, "%s", param ? param : "");
    va_list values;
    va_start(values, format);
    vsnprintf(no->message, sizeof no->message, format, values);
    va_end(values);
}

json_t *describe_refusal(const refusal *no) {
    return json_pack("{s{sosssoss?}}", "error", "message", json_text(no->message), "type",
                     no->status >= HTTP_INTERNAL ? "server_error" : "invalid_request_error",
                     "param", *no->param ? json_text(no->param) : json_null(), "code", no->code);
}

static int add_bytes(const char *bytes, size_t count, void *buffer) {
    return evbuffer_add(buffer, bytes, count);
}

/* Nine digits give a float back exactly. */
bool add_json(struct evbuffer *buffer, json_t *document) {
    const bool is_added = document && json_dump_callback(document, add_bytes, buffer,
                                                         JSON_COMPACT | JSON_ENCODE_ANY |
                                                             JSON_REAL_PRECISION(9)) == 0;
    json_decref(document);
    return is_added;
}

void send_reply(struct evhttp_request *http, int status, const char *content_type) {
    struct evkeyvalq *headers = evhttp_request_get_output_headers(http);
    evhttp_add_header(headers, "Content-Type", content_type);
    evhttp_add_header(headers, "X-Content-Type-Options", "nosniff");
    struct evbuffer *body = evhttp_request_get_output_buffer(http);
    if (evhttp_request_get_command(http) == EVHTTP_REQ_HEAD) evbuffer_drain(body, SIZE_MAX);
    evhttp_send_reply(http, status, NULL, NULL);
}

void send_json(struct evhttp_request *http, int status, json_t *document) {
    const bool is_whole = add_json(evhttp_request_get_output_buffer(http), document);
    send_reply(http, is_whole ? status : HTTP_SERVUNAVAIL, "application/json");
}

void send_refusal(struct evhttp_request *http, const refusal *no) {
    struct evkeyvalq *headers = evhttp_request_get_output_headers(http);
    if (no->status == HTTP_SERVUNAVAIL) evhttp_add_header(headers, "Retry-After", "1");
    if (no->status == HTTP_UNAUTHORIZED) evhttp_add_header(headers, "WWW-Authenticate", "Bearer");
    send_json(http, no->status, describe_refusal(no));
}

static bool nests_within(json_t *json, int depth) {
    if (!depth) return !json_is_array(json) && !json_is_object(json);
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach(json, key, member) {
        if (!nests_within(member, depth - 1)) return false;
    }
    for (size_t i = 0; (member = json_array_get(json, i)); i++)
        if (!nests_within(member, depth - 1)) return false;
    return true;
}

json_t *read_body(struct evhttp_request *http, refusal *no) {
    static const char mark[] = "\xef\xbb\xbf";
    struct evbuffer *input = evhttp_request_get_input_buffer(http);
    const size_t bytes = evbuffer_get_length(input);
    const char *text = bytes ? (const char *)evbuffer_pullup(input, -1) : "";
    const size_t start = text && bytes >= 3 && memcmp(text, mark, 3) == 0 ? 3 : 0;
    json_error_t error;
    json_t *body =
        json_loadb(text ? text + start : NULL, bytes - start, JSON_REJECT_DUPLICATES, &error);
    evbuffer_drain(input, bytes);
    if (json_is_object(body) && nests_within(body, MOST_JSON_DEPTH)) return body;
    if (json_is_object(body) || (!body && json_error_code(&error) == json_error_stack_overflow))
        set_refusal(no, HTTP_BADREQUEST, NULL,
                    "the body nests more than %d deep, which is the limit", MOST_JSON_DEPTH);
    else if (!body && json_error_code(&error) == json_error_null_character)
        set_refusal(no, HTTP_BADREQUEST, NULL, "a text has U+0000, which is not supported");
    else if (!body && json_error_code(&error) == json_error_numeric_overflow)
        set_refusal(no, HTTP_BADREQUEST, NULL,
                    "a number exceeds a signed 64-bit integer or a double: %s", error.text);
    else
        set_refusal(no, HTTP_BADREQUEST, NULL, "the body is not a JSON object%s%s",
                    body ? "" : ": ", body ? "" : error.text);
    json_decref(body);
    return NULL;
}

/* libevent 2.1 refuses a malformed or oversized request before we see it, with a page of HTML, and
 * has no hook for that. So the page is replaced while it waits in the connection's output. */
static void replace_error_page(struct evbuffer *output, const struct evbuffer_cb_info *change,
                               void *unused) {
    static const char start[] = "HTTP/1.1 ", end[] = "</BODY></HTML>\n";
    (void)unused;
    char page[512];
    const size_t bytes = evbuffer_get_length(output);
    if (!change->n_added || bytes >= sizeof page || bytes < sizeof end) return;
    const unsigned char *waiting = evbuffer_pullup(output, -1);
    if (!waiting || memcmp(waiting + bytes - strlen(end), end, strlen(end)) != 0) return;
    memcpy(page, waiting, bytes), page[bytes] = '\0';
    refusal no;
    if (strtol(page + strlen(start), NULL, 10) == HTTP_ENTITYTOOLARGE)
        set_refusal(&no, HTTP_ENTITYTOOLARGE, NULL, "the body exceeds %d MiB, which is the limit",
                    MOST_BODY_MIB);
    else
        set_refusal(&no, HTTP_BADREQUEST, NULL,
                    "the request is not HTTP that we know, or its headers exceed %d KiB",
                    MOST_HEADER_KIB);
    evbuffer_unfreeze(output, true);
    evbuffer_drain(output, bytes);
    evbuffer_freeze(output, true);
    evbuffer_add_printf(output,
                        "%s%d Refused\r\nContent-Type: application/json\r\n"
                        "Connection: close\r\n\r\n",
                        start, no.status);
    add_json(output, describe_refusal(&no));
}

static struct bufferevent *open_connection(struct event_base *base, void *unused) {
    (void)unused;
    struct bufferevent *connection = bufferevent_socket_new(base, -1, 0);
    if (connection) evbuffer_add_cb(bufferevent_get_output(connection), replace_error_page, NULL);
    return connection;
}

void limit_requests(struct evhttp *http, int idle_seconds) {
    evhttp_set_max_body_size(http, MOST_BODY_MIB << 20);
    evhttp_set_max_headers_size(http, MOST_HEADER_KIB << 10);
    evhttp_set_timeout(http, idle_seconds);
    evhttp_set_allowed_methods(http, UINT16_MAX);
    evhttp_set_bevcb(http, open_connection, NULL);
}
