#include "llm/chat/template.h"

#include <fulmen/generate.h>

/* The formats that have names. Those with [INST] put the system prompt into a user's message. */
#define EACH_MESSAGE(body) "{% for m in messages %}" body "{% endfor %}"
#define EACH_TURN(question, answer)                                                                \
    "{% set system = messages[0].content if messages[0].role == 'system' %}"                       \
    "{% for m in messages[1 if system is defined else 0:] %}"                                      \
    "{{ (" answer ") if m.role == 'assistant' else (" question ") }}{% endfor %}"
#define HEADER(role) "<|start_header_id|>" role "<|end_header_id|>\n\n"

static const char *const names[] = {FULMEN_TEMPLATE_NAMES};
static const struct named_template {
    const char *source;
    const char *markers[3]; /* which every model that was trained on it has */
} named_templates[FM_COUNT(names)] = {
    {EACH_MESSAGE(
         "<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n") "<|im_start|>assistant\n\n",
     {"<|im_start|>", "<|im_end|>"}},
    {EACH_TURN("bos_token ~ '[INST] ' ~ ('<<SYS>>\n' ~ system ~ '\n<</SYS>>\n\n' if system and "
               "loop.first) ~ m.content ~ ' [/INST]'",
               "' ' ~ m.content ~ ' ' ~ eos_token"),
     {0}},
    {"{{ bos_token }}" EACH_MESSAGE(HEADER("{{ m.role }}") "{{ m.content }}<|eot_id|>")
         HEADER("assistant") "\n",
     {"<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"}},
    {"{{ bos_token }}" EACH_TURN(
         "' [INST] ' ~ (system ~ '\n\n' if system and loop.first) ~ m.content ~ ' [/INST]'",
         "' ' ~ m.content ~ eos_token"),
     {0}},
    {"{{ bos_token }}" EACH_TURN(
         "'[INST] ' ~ (system ~ '\n\n' if system and loop.last) ~ m.content ~ '[/INST]'",
         "' ' ~ m.content ~ eos_token"),
     {0}},
    {EACH_MESSAGE("<|{{ m.role }}|>\n{{ m.content }}{{ eos_token }}\n") "<|assistant|>\n\n", {0}},
};

static const char *source_named(fm_template *t, const char *name) {
    for (size_t i = 0; i < FM_COUNT(names); i++) {
        if (strcmp(name, names[i]) != 0) continue;
        for (size_t m = 0; m < 3 && named_templates[i].markers[m]; m++) {
            const char *marker = named_templates[i].markers[m];
            if (fm_find_token(t->tokenizer, (fm_span){marker, (int64_t)strlen(marker)}) < 0)
                fm_warn(&t->warnings,
                        "the model has no token %s, so the chat template may not suit it", marker);
        }
        return named_templates[i].source;
    }
    return name;
}

/* Templates that write a call as XML also use Hermes' tags, but nothing in them is JSON. */
static const fm_call_form *call_form_of(const char *source) {
    static const fm_call_form hermes = {{"<tool_call>"}, "</tool_call>", "arguments", false, false};
    static const fm_call_form granite = {
        {"<|tool_call|>", "<tool_call>"}, NULL, "arguments", true, false};
    static const fm_call_form llama = {{"<|python_tag|>"}, NULL, "parameters", false, true};
    if (strstr(source, "<function=") || strstr(source, "<arg_key")) return NULL;
    if (strstr(source, "<|tool_call|>")) return &granite;
    if (strstr(source, "<tool_call>")) return &hermes;
    return strstr(source, "<|start_header_id|>ipython") ? &llama : NULL;
}

static fulmen_status fill(fm_template *t, const char *given) {
    const char *source = given ? source_named(t, given) : t->tokenizer->chat_template;
    if (!source) return LLM_UNSUPPORTED("the model has no chat template");
    if (!strstr(source, "{{") && !strstr(source, "{%"))
        return LLM_UNSUPPORTED("the chat template %s is neither Jinja nor a known name",
                               QUOTED(source));
    if (strstr(source, "[THINK]")) t->thought = (fm_thought_tags){"[THINK]", "[/THINK]"};
    t->calls = call_form_of(source);
    t->takes_effort = strstr(source, "reasoning_effort");
    FM_TRY(LLM_ALLOCATE(&t->is_spelled, t->tokenizer->count, "the chat template"));
    FM_TRY(jinja_parse(source, &t->parsed));
    for (fulmen_token token = 0; token < t->tokenizer->count; token++)
        t->is_spelled[token] = t->tokenizer->entries[token].traits & FM_USER_DEFINED &&
                               strstr(source, fm_text_of(t->tokenizer, token).text);
    return FULMEN_OK;
}

void fm_start_template(fm_template *t, const fulmen_tokenizer *tokenizer, const char *given) {
    t->tokenizer = tokenizer, t->thought = (fm_thought_tags){"<think>", "</think>"};
    t->status = fill(t, given);
    if (t->status != FULMEN_OK)
        (void)snprintf(t->failure, sizeof t->failure, "%s", fulmen_last_error());
}

void fm_free_template(fm_template *t) {
    jinja_free(t->parsed);
    ENGINE.free(t->is_spelled);
}

bool fm_is_tag(const fm_template *t, const char *text, bool with_calls) {
    const fm_call_form *form = with_calls && t->calls ? t->calls : &(fm_call_form){0};
    const char *const tags[] = {t->thought.opener, t->thought.closer, form->openers[0],
                                form->openers[1], form->closer};
    for (size_t i = 0; i < FM_COUNT(tags); i++)
        if (tags[i] && strcmp(text, tags[i]) == 0) return true;
    return false;
}
