#include "llm/serve/parameters.h"

#include <event2/util.h>
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

enum {
    IN_CHAT = CHAT_ENDPOINT,
    IN_TEXT = TEXT_ENDPOINT,
    IN_BOTH = IN_CHAT | IN_TEXT,
    IN_EMBEDDINGS = EMBEDDING_ENDPOINT,
    IN_ALL = IN_BOTH | IN_EMBEDDINGS
};

/* One parameter of a body, while it is being read. */
typedef struct field {
    const struct parameter *parameter;
    const char *name;
    json_t *value, *body;
    parameters *to;
    refusal *no;
} field;

typedef struct parameter {
    const char *name;
    unsigned endpoints;
    bool (*read)(const field *f); /* NULL for one that has no bearing on the answer */
    size_t place;                 /* within `parameters`, or else a flag */
    double least, most;
} parameter;

#define MUST_BE(f, what) REFUSE_PARAM((f)->no, (f)->name, "%s must be " what, (f)->name)

static bool is_text(const json_t *json, const char *text) {
    return json_is_string(json) && strcmp(json_string_value(json), text) == 0;
}

static void *target(const field *f) {
    return (char *)f->to + f->parameter->place;
}

static bool check_number(const field *f, bool is_whole) {
    const double number = json_number_value(f->value);
    if (json_is_number(f->value) && number >= f->parameter->least && number <= f->parameter->most &&
        (!is_whole || number == floor(number)))
        return true;
    return REFUSE_PARAM(f->no, f->name, "%s must be a %snumber from %.10g to %.10g", f->name,
                        is_whole ? "whole " : "", f->parameter->least, f->parameter->most);
}

static bool read_real(const field *f) {
    *(double *)target(f) = json_number_value(f->value);
    return check_number(f, false);
}

static bool read_whole(const field *f) {
    if (!check_number(f, true)) return false;
    *(int64_t *)target(f) = (int64_t)json_number_value(f->value);
    return true;
}

/* The least of the limits holds, that of -n among them. The library reads 0 as no limit, and -1 as
 * no tokens. */
static bool read_max_tokens(const field *f) {
    if (!check_number(f, true)) return false;
    int64_t *limit = &f->to->options.max_tokens, asked = (int64_t)json_number_value(f->value);
    if (!*limit || asked < *limit) *limit = asked ? asked : -1;
    return true;
}

static bool read_seed(const field *f) {
    f->to->sampling.seed = (uint64_t)json_integer_value(f->value);
    return json_is_integer(f->value) || MUST_BE(f, "an integer");
}

static bool check_boolean(const field *f) {
    return json_is_boolean(f->value) || MUST_BE(f, "true or false");
}

/* It sets its flag for true; or, if its `least` is -1, for false. */
static bool read_flag(const field *f) {
    if (json_is_true(f->value) == (f->parameter->least == 0))
        f->to->options.flags |= (unsigned)f->parameter->place;
    return check_boolean(f);
}

static bool read_stream(const field *f) {
    f->to->job->streams = json_is_true(f->value);
    return check_boolean(f);
}

static bool read_stream_options(const field *f) {
    const json_t *usage = json_object_get(f->value, "include_usage");
    const size_t known = (json_is_boolean(usage) || json_is_null(usage)) +
                         json_is_false(json_object_get(f->value, "include_obfuscation"));
    f->to->job->streams_usage = json_is_true(usage);
    return (json_is_object(f->value) && json_object_size(f->value) == known) ||
           MUST_BE(f, "an object with only include_usage, a boolean");
}

/* For a parameter of which we honour only the default: 1, false, nothing, or text alone. */
static bool check_default(const field *f) {
    const json_t *x = f->value;
    if (f->parameter->most == 1
            ? json_number_value(x) == 1
            : json_is_false(x) || is_text(x, "") ||
                  (json_array_size(x) == 1 && is_text(json_array_get(x, 0), "text")))
        return true;
    return REFUSE_PARAM(f->no, f->name, "%s is supported only with its default value", f->name);
}

static bool dump(const field *f, const json_t *json, char **text) {
    free(*text);
    return (*text = json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY)) || REFUSE_FOR_MEMORY(f->no);
}

static bool read_json(const field *f) {
    return dump(f, f->value, target(f));
}

static bool read_prompt(const field *f) {
    const json_t *x = f->value, *item = NULL;
    if (json_array_size(x) == 1 && !json_is_integer(json_array_get(x, 0))) x = json_array_get(x, 0);
    f->to->options.text = json_string_value(x);
    bool is_one = json_is_string(x) || json_array_size(x);
    for (size_t i = 0; is_one && (item = json_array_get(x, i)); i++) {
        const fulmen_token token = (fulmen_token)json_integer_value(item);
        is_one = json_is_integer(item) && token == json_integer_value(item);
        if (!tokens_append(&f->to->prompt, &token, 1)) return REFUSE_FOR_MEMORY(f->no);
    }
    return is_one || MUST_BE(f, "one string, or one array of tokens");
}

static bool read_stops(const field *f) {
    const size_t count = json_is_array(f->value) ? json_array_size(f->value) : 1;
    for (size_t i = 0; i < count; i++) {
        const json_t *stop = json_is_array(f->value) ? json_array_get(f->value, i) : f->value;
        if (i == MOST_STOPS || !json_is_string(stop)) return MUST_BE(f, "up to 16 strings");
        f->to->stops[f->to->options.stop_count++] = json_string_value(stop);
    }
    return true;
}

static bool read_biases(const field *f) {
    parameters *to = f->to;
    to->biases = calloc(json_object_size(f->value) + 1, sizeof *to->biases);
    if (!to->biases) return REFUSE_FOR_MEMORY(f->no);
    bool is_right = json_is_object(f->value);
    const char *key = NULL;
    json_t *bias = NULL;
    json_object_foreach(f->value, key, bias) {
        char *end = NULL;
        const long long token = strtoll(key, &end, 10);
        is_right &= *key && !*end && token == (fulmen_token)token && json_is_number(bias) &&
                    fabs(json_number_value(bias)) <= 100;
        if (is_right)
            to->biases[to->options.bias_count++] =
                (fulmen_scored_token){(fulmen_token)token, (float)json_number_value(bias)};
    }
    return is_right || MUST_BE(f, "an object from ids of tokens to numbers from -100 to 100");
}

static bool read_likeliest(const field *f) {
    if (!check_number(f, true)) return false;
    f->to->options.likeliest_count = (int)json_number_value(f->value);
    if (f->to->job->endpoint == TEXT_ENDPOINT) f->to->options.flags |= FULMEN_WITH_LOGPROBS;
    return f->to->job->endpoint == TEXT_ENDPOINT || !f->to->options.likeliest_count ||
           json_is_true(json_object_get(f->body, "logprobs")) || MUST_BE(f, "given with logprobs");
}

static bool read_format(const field *f) {
    const json_t *type = json_object_get(f->value, "type");
    const json_t *schema = json_object_get(json_object_get(f->value, "json_schema"), "schema");
    if (is_text(type, "json_schema") && schema) return dump(f, schema, &f->to->schema);
    if (is_text(type, "json_object") && json_object_size(f->value) == 1)
        return (f->to->schema = strdup("{\"type\": \"object\"}")) || REFUSE_FOR_MEMORY(f->no);
    return is_text(type, "text") ||
           MUST_BE(f, "of the type text or json_object, or json_schema with json_schema.schema");
}

static bool read_tool_choice(const field *f) {
    fulmen_request_options *options = &f->to->options;
    options->forced_tool =
        json_string_value(json_object_get(json_object_get(f->value, "function"), "name"));
    if (is_text(f->value, "none"))
        options->flags |= FULMEN_CALLS_NO_TOOL;
    else if (is_text(f->value, "required"))
        options->flags |= FULMEN_MUST_CALL_TOOL;
    else if (!is_text(f->value, "auto") && !options->forced_tool)
        return MUST_BE(f, "none, auto, required, or one function");
    return true;
}

/* Both of these parameters become variables of the template. */
static bool read_variables(const field *f) {
    json_t *given = json_object_get(f->body, "chat_template_kwargs");
    json_t *effort = json_object_get(f->body, "reasoning_effort");
    if (f->value == given ? !json_is_object(given) : !json_is_string(effort))
        return REFUSE_PARAM(f->no, f->name, "%s has the wrong type", f->name);
    json_t *variables = json_is_object(given) ? json_copy(given) : json_object();
    if (is_text(effort, "none") || json_is_false(json_object_get(given, "enable_thinking")))
        f->to->options.flags |= FULMEN_NO_THINKING;
    else if (json_is_string(effort) || json_is_true(json_object_get(given, "enable_thinking")))
        f->to->options.flags &= ~(unsigned)FULMEN_NO_THINKING;
    if (json_is_string(effort) && !is_text(effort, "none"))
        json_object_set(variables, "reasoning_effort", effort);
    const bool is_read = dump(f, variables, &f->to->variables);
    json_decref(variables);
    return is_read;
}

static bool read_input(const field *f) {
    f->to->input = f->value;
    return true;
}

static bool read_encoding(const field *f) {
    f->to->job->is_base64 = is_text(f->value, "base64");
    return f->to->job->is_base64 || is_text(f->value, "float") || MUST_BE(f, "float or base64");
}

static bool check_dimensions(const field *f) {
    return json_integer_value(f->value) ==
               f->to->job->server->writer.session.info.embedding_width ||
           MUST_BE(f, "the model's own");
}

#define AT(member) offsetof(parameters, member)

static const parameter known[] = {
    {"messages", IN_CHAT, read_json, AT(messages), 0, 0},
    {"prompt", IN_TEXT, read_prompt, 0, 0, 0},
    {"input", IN_EMBEDDINGS, read_input, 0, 0, 0},
    {"stream", IN_BOTH, read_stream, 0, 0, 0},
    {"stream_options", IN_BOTH, read_stream_options, 0, 0, 0},
    {"max_tokens", IN_BOTH, read_max_tokens, 0, 0, INT32_MAX},
    {"max_completion_tokens", IN_CHAT, read_max_tokens, 0, 0, INT32_MAX},
    {"temperature", IN_BOTH, read_real, AT(sampling.temperature), 0, 1000},
    {"top_p", IN_BOTH, read_real, AT(sampling.top_p), 0, 1},
    {"top_k", IN_BOTH, read_whole, AT(sampling.top_k), 0, INT32_MAX},
    {"min_p", IN_BOTH, read_real, AT(sampling.min_p), 0, 1},
    {"repeat_penalty", IN_BOTH, read_real, AT(sampling.repeat_penalty), 0.001, 1000},
    {"presence_penalty", IN_BOTH, read_real, AT(options.presence_penalty), -2, 2},
    {"frequency_penalty", IN_BOTH, read_real, AT(options.frequency_penalty), -2, 2},
    {"seed", IN_BOTH, read_seed, 0, 0, 0},
    {"stop", IN_BOTH, read_stops, 0, 0, 0},
    {"logit_bias", IN_BOTH, read_biases, 0, 0, 0},
    {"logprobs", IN_CHAT, read_flag, FULMEN_WITH_LOGPROBS, 0, 0},
    {"logprobs", IN_TEXT, read_likeliest, 0, 0, 20},
    {"top_logprobs", IN_CHAT, read_likeliest, 0, 0, 20},
    {"ignore_eos", IN_BOTH, read_flag, FULMEN_NEVER_ENDS, 0, 0},
    {"response_format", IN_BOTH, read_format, 0, 0, 0},
    {"tools", IN_CHAT, read_json, AT(tools), 0, 0},
    {"tool_choice", IN_CHAT, read_tool_choice, 0, 0, 0},
    {"parallel_tool_calls", IN_CHAT, read_flag, FULMEN_ONE_CALL_AT_MOST, -1, 0},
    {"reasoning_effort", IN_CHAT, read_variables, 0, 0, 0},
    {"chat_template_kwargs", IN_CHAT, read_variables, 0, 0, 0},
    {"encoding_format", IN_EMBEDDINGS, read_encoding, 0, 0, 0},
    {"dimensions", IN_EMBEDDINGS, check_dimensions, 0, 0, 0},
    {"n", IN_BOTH, check_default, 0, 1, 1},
    {"best_of", IN_TEXT, check_default, 0, 1, 1},
    {"echo", IN_TEXT, check_default, 0, 0, 0},
    {"suffix", IN_TEXT, check_default, 0, 0, 0},
    {"store", IN_CHAT, check_default, 0, 0, 0},
    {"modalities", IN_CHAT, check_default, 0, 0, 0},
    {"model", IN_ALL, NULL, 0, 0, 0},
    {"user", IN_ALL, NULL, 0, 0, 0},
    {"metadata", IN_CHAT, NULL, 0, 0, 0},
    {"service_tier", IN_CHAT, NULL, 0, 0, 0},
    {"safety_identifier", IN_CHAT, NULL, 0, 0, 0},
    {"prompt_cache_key", IN_CHAT, NULL, 0, 0, 0},
};

static const parameter *find_parameter(const char *name, endpoint kind) {
    for (const parameter *p = known; p < known + sizeof known / sizeof *known; p++)
        if (p->endpoints & kind && strcmp(p->name, name) == 0) return p;
    return NULL;
}

static const char *name_of_prompt(endpoint kind) {
    return kind == CHAT_ENDPOINT ? "messages" : kind == TEXT_ENDPOINT ? "prompt" : "input";
}

bool read_parameters(parameters *self, job *owner, json_t *body, refusal *no) {
    const generator *writer = &owner->server->writer;
    *self = (parameters){.job = owner, .options = writer->defaults, .sampling = writer->sampling};
    evutil_secure_rng_get_bytes(&self->sampling.seed, sizeof self->sampling.seed);
    field f = {.body = body, .to = self, .no = no};
    json_object_foreach(body, f.name, f.value) {
        if (json_is_null(f.value)) continue;
        f.parameter = find_parameter(f.name, owner->endpoint);
        if (!f.parameter)
            return REFUSE_PARAM(no, f.name, "the parameter %.64s is not supported", f.name);
        if (f.parameter->read && !f.parameter->read(&f)) return false;
    }
    const char *needed = name_of_prompt(owner->endpoint);
    const json_t *prompt = json_object_get(body, needed), *top_p = json_object_get(body, "top_p");
    if (!prompt || json_is_null(prompt)) return REFUSE_PARAM(no, needed, "%s is missing", needed);
    /* The fewest tokens that add up to nothing are one, whereas the sampler reads 0 as off. */
    if (json_is_number(top_p) && self->sampling.top_p == 0) self->sampling.top_k = 1;
    fulmen_request_options *o = &self->options;

    o->messages = self->messages, o->tools = self->tools, o->json_schema = self->schema;
    o->template_variables = self->variables, o->sampling = &self->sampling;
    o->tokens = self->prompt.ids, o->token_count = self->prompt.count;
    o->stops = self->stops, o->biases = self->biases, o->flags |= FULMEN_REASONS_APART;
    owner->has_logprobs = o->flags & FULMEN_WITH_LOGPROBS;
    return true;
}

void free_parameters(parameters *self) {
    free(self->messages);
    free(self->tools);
    free(self->schema);
    free(self->variables);
    free(self->biases);
    free(self->prompt.ids);
}

void refuse_as_library(refusal *no, endpoint kind, fulmen_status status) {
    static const char *const names[][2] = {{"messages", "messages"},
                                           {"tokens", "prompt"},
                                           {"tools", "tools"},
                                           {"forced_tool", "tool_choice"},
                                           {"json_schema", "response_format"},
                                           {"template_variables", "chat_template_kwargs"},
                                           {"reasoning_effort", "reasoning_effort"},
                                           {"biases", "logit_bias"},
                                           {"bias_count", "logit_bias"},
                                           {"stops", "stop"},
                                           {"flags", "ignore_eos"}};
    const char *message = fulmen_last_error();
    const int code = status == FULMEN_OUT_OF_MEMORY ? HTTP_SERVUNAVAIL : HTTP_BADREQUEST;
    set_refusal(no, code, name_of_prompt(kind), "%s", message);
    if (status == FULMEN_TOO_LONG) no->code = "context_length_exceeded";
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strncmp(message, names[i][0], strlen(names[i][0])) == 0)
            set_refusal(no, code, names[i][1], "%s%s", names[i][1], message + strlen(names[i][0]));
}
