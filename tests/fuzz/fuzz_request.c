/* libFuzzer's target for the server's requests. The input is a body, which goes to both endpoints
 * of the model that FUZZ_MODEL names. What is accepted must be answered. */
#include "llm/serve/server.h"

#include <stdlib.h>

static server *the_server(void) {
    static server self = {.lock = PTHREAD_MUTEX_INITIALIZER};
    static llm_options options;
    if (self.base) return &self;
    char *words[] = {"serve", getenv("FUZZ_MODEL"), "-n", "12", "-t", "1", NULL};
    if (!parse_llm_options(SERVE, "", 6, words, &options, &(int){0}) ||
        !generator_open(&self.writer, &options))
        abort();
    self.model_name = json_string("m"), self.base = event_base_new();
    self.news = event_new(self.base, -1, 0, deliver_news, &self);
    return &self;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    json_t *body = json_loadb((const char *)data, size, JSON_REJECT_DUPLICATES, NULL);
    for (endpoint kind = CHAT_ENDPOINT; json_is_object(body) && kind <= TEXT_ENDPOINT; kind++) {
        job *made = new_job(the_server(), kind);
        refusal no;
        if (prepare_completion(made, body, &no)) {
            begin_completion(made);
            while (fulmen_scheduler_step(made->server->writer.scheduler)) {
            }
            if (made->status != HTTP_OK) abort();
        } else if (no.status != HTTP_BADREQUEST) {
            abort();
        }
        free_job(made);
    }
    json_decref(body);
    return 0;
}
