/* libFuzzer's target for chat templates. The input is a template's source. */
#include "llm/jinja/jinja.h"

#include <stdlib.h>
#include <string.h>

static jinja_char origin_of(const char *variable, const json_t *parent, const char *key) {
    (void)variable, (void)parent;
    return key ? JINJA_FROM_USER : 0;
}

static fulmen_status check_output(void *host, const jinja_char *output, int64_t length) {
    (void)host;
    for (int64_t i = 0; i < length; i++)
        if ((output[i] & ~(jinja_char)JINJA_FROM_USER) > 0x10ffff) abort();
    return FULMEN_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *source = strndup((const char *)data, size);
    json_t *variables = json_loads("{\"messages\": [{\"role\": \"user\", \"content\": \" é\\n\"}], "
                                   "\"n\": 7, \"x\": 0.1, \"s\": \"a,B\", \"l\": [3, 1], "
                                   "\"d\": {\"b\": null, \"A\": [true, \"'\"]}}",
                                   0, NULL);
    jinja_template *parsed = NULL;
    if (source && jinja_parse(source, &parsed) == FULMEN_OK)
        (void)jinja_render(parsed, &(jinja_client){variables, origin_of, check_output, NULL});
    jinja_free(parsed);
    json_decref(variables);
    free(source);
    return 0;
}
