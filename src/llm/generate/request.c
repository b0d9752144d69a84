/* Checks a request's options, and prepares all that needs no pass. */
#include "llm/generate/scheduler.h"
#include "llm/schema/scalars.h"

#include <math.h>

#define MOST_SCHEMA_BYTES (256 * FM_KIB)

enum { ALL_FLAGS = 2 * FULMEN_ONE_CALL_AT_MOST - 1 };

static fulmen_status check_prompt(const fulmen_scheduler *s, const fulmen_request_options *o) {
    if (!!o->messages + !!o->text + !!o->tokens != 1)
        return LLM_INVALID("a request needs exactly one of messages, text and tokens");
    if (!o->messages && (o->tools || o->template_variables))
        return LLM_INVALID("%s needs messages", o->tools ? "tools" : "template_variables");
    if (!o->tokens) return FULMEN_OK;
    if (o->token_count < 1) return LLM_INVALID("tokens is empty");
    return fm_check_tokens(s->model, o->tokens, o->token_count);
}

static fulmen_status check_numbers(const fulmen_request_options *o) {
    if (o->flags & ~(unsigned)ALL_FLAGS) return LLM_INVALID("flags has a bit that is no flag");
    if (o->flags & FULMEN_CALLS_NO_TOOL && (o->forced_tool || o->flags & FULMEN_MUST_CALL_TOOL))
        return LLM_INVALID("flags forbids tool calls, but one is also required");
    if (o->max_tokens < -1 || o->repeat_last_n < -1)
        return LLM_INVALID("%s must be -1 or more",
                           o->max_tokens < -1 ? "max_tokens" : "repeat_last_n");
    if (!(fabs(o->presence_penalty) <= 1e6))
        return LLM_INVALID("presence_penalty exceeds a million");
    if (!(fabs(o->frequency_penalty) <= 1e6))
        return LLM_INVALID("frequency_penalty exceeds a million");
    return ENGINE.check_range("likeliest_count", o->likeliest_count, FM_MOST_LIKELIEST);
}

static fulmen_status copy_biases(fulmen_request *r) {
    const fulmen_request_options *o = &r->options;
    FM_TRY(ENGINE.check_range("bias_count", o->bias_count, r->scheduler->choices));
    if (o->bias_count && !o->biases) return LLM_INVALID("biases is NULL");
    FM_TRY(LLM_RESERVE(&r->adjustments, &r->adjustment_room, o->bias_count, 0));
    for (int64_t i = 0; i < o->bias_count; i++) {
        const fulmen_scored_token bias = o->biases[i];
        if (bias.token < 0 || bias.token >= r->scheduler->choices)
            return LLM_INVALID("biases has the token %" PRId32 "; it must be from 0 to %" PRId64,
                               bias.token, r->scheduler->choices - 1);
        if (!(bias.score < INFINITY)) return LLM_INVALID("biases has a NaN or +inf");
        r->adjustments[r->adjustment_count++] = bias;
    }
    return FULMEN_OK;
}

static fulmen_status copy_stops(fulmen_request *r) {
    const fulmen_request_options *o = &r->options;
    if (o->stop_count < 0 || o->stop_count > FM_MOST_STOPS || (o->stop_count && !o->stops))
        return LLM_INVALID("stops must have from 0 to %d strings", FM_MOST_STOPS);
    if (o->stop_count && o->json_schema)
        return LLM_INVALID("stops could cut the JSON short, so they cannot go with a schema");
    for (int64_t i = 0; i < o->stop_count; i++) {
        const size_t bytes = o->stops[i] ? strnlen(o->stops[i], FM_LONGEST_STOP + 1) : 0;
        if (bytes < 1 || bytes > FM_LONGEST_STOP)
            return LLM_INVALID("stops[%" PRId64 "] must have from 1 to %d bytes", i,
                               FM_LONGEST_STOP);
        memcpy(r->reply.stops[i], o->stops[i], bytes);
    }
    return FULMEN_OK;
}

static fulmen_status read_tools(fulmen_request *r) {
    const fm_template *t = &r->scheduler->template;
    FM_TRY(fm_load_json("tools", r->options.tools, JSON_ARRAY, MOST_SCHEMA_BYTES, &r->tools));
    if (!json_array_size(r->tools)) json_decref(r->tools), r->tools = NULL;
    FM_TRY(fm_check_tools(t, &r->options, r->tools));
    r->reply.tools = r->tools;
    r->reply.calls = r->tools && !(r->options.flags & FULMEN_CALLS_NO_TOOL) ? t->calls : NULL;
    r->reply.takes_one_call = r->options.flags & FULMEN_ONE_CALL_AT_MOST;
    return FULMEN_OK;
}

static fulmen_status constrain(fulmen_request *r) {
    const fulmen_request_options *o = &r->options;
    fm_grammar *g = &r->grammar;
    if (!o->json_schema && !r->reply.calls) return FULMEN_OK;
    FM_TRY(fm_start_grammar(g));
    json_t *schema = NULL;
    fulmen_status status =
        fm_load_json("json_schema", o->json_schema, JSON_OBJECT, MOST_SCHEMA_BYTES, &schema);
    if (schema && status == FULMEN_OK)
        status = fm_compile_schema(g, "json_schema", schema, &r->rule);
    json_decref(schema);
    FM_TRY(status);
    if (r->reply.calls) FM_TRY(fm_constrain_calls(g, r->reply.calls, o, r->tools, &r->rule));
    if (r->rule && o->flags & FULMEN_NEVER_ENDS)
        return LLM_INVALID("flags forbids the answer to end, as a schema or a forced call needs");
    /* A thought that the prompt has opened is free, and comes first. A text may go on with a space.
     */
    const fm_rule closer = fm_literal(g, r->scheduler->template.thought.closer),
                  space = fm_json_space(g);
    if (r->prompt.opens_thought)
        r->rule = FM_SEQUENCE(g, fm_text_through(g, closer), space, space, r->rule);
    else if (!r->is_chat)
        r->rule = FM_SEQUENCE(g, FM_OPTIONAL(g, fm_literal(g, " ")), r->rule);
    fm_finish_grammar(g);
    return g->status;
}

static fulmen_status fill(fulmen_request *r) {
    const fulmen_scheduler *s = r->scheduler;
    fulmen_request_options *o = &r->options;
    FM_TRY(check_prompt(s, o));
    FM_TRY(check_numbers(o));
    FM_TRY(copy_biases(r));
    FM_TRY(copy_stops(r));
    FM_TRY(fulmen_sampler_create(o->sampling ? o->sampling : &s->model->sampling, &r->sampler));
    if (!o->repeat_last_n) o->repeat_last_n = s->model->repeat_last_n;
    FM_TRY(read_tools(r));
    FM_TRY(fm_make_prompt(&s->template, o, r->tools, s->context_options.length, &r->prompt));
    r->is_chat = o->messages;
    if (r->is_chat && (o->flags & FULMEN_REASONS_APART || o->json_schema))
        r->reply.thought = &s->template.thought;
    r->reply.part = !r->is_chat                                   ? FM_IN_TEXT
                    : r->reply.thought && r->prompt.opens_thought ? FM_IN_THOUGHT
                                                                  : FM_BEFORE_ALL;
    r->info = (fulmen_request_info){
        .prompt_tokens = r->prompt.tokens.count,
        .forgotten_messages = r->prompt.forgotten_messages,
        .warnings = r->is_chat && *s->template.warnings.text ? s->template.warnings.text : NULL};
    return constrain(r);
}

fulmen_status fulmen_request_create(fulmen_scheduler *scheduler,
                                    const fulmen_request_options *options,
                                    fulmen_request **request) {
    if (!scheduler || !request)
        return LLM_INVALID("%s is NULL", scheduler ? "request" : "scheduler");
    fulmen_request *made = NULL;
    FM_TRY(LLM_ALLOCATE_ZEROS(&made, 1, "the request"));
    made->scheduler = scheduler;
    fulmen_status status =
        ENGINE.read_struct("options", &made->options, sizeof made->options, options);
    if (status == FULMEN_OK) status = fill(made);
    if (status == FULMEN_OK)
        *request = made;
    else
        fulmen_request_free(made);
    return status;
}

void fulmen_request_free(fulmen_request *request) {
    if (!request) return;
    fm_free_reply(&request->reply);
    fm_free_grammar(&request->grammar);
    fulmen_sampler_free(request->sampler);
    json_decref(request->tools);
    ENGINE.free(request->adjustments);
    ENGINE.free(request->prompt.tokens.ids);
    ENGINE.free(request);
}

void fulmen_request_cancel(fulmen_request *request) {
    if (!request) return;
    request->is_cancelled = true;
    fulmen_context_cancel(request->lone_context);
}

fulmen_status fulmen_get_request(const fulmen_request *request, fulmen_request_info *info) {
    if (!request) return LLM_INVALID("request is NULL");
    fulmen_request_info known = request->info;
    known.tokens = request->prompt.tokens.ids;
    return ENGINE.write_struct("info", info, &known, sizeof known);
}
