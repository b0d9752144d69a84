#include "llm/chat/tools.h"

#include "llm/schema/scalars.h"

enum { MOST_TOOLS = 128 };

static json_t *field_of(const json_t *tool, const char *key) {
    return json_object_get(json_object_get(tool, "function"), key);
}

static bool has_tool(const json_t *tools, const char *name) {
    for (size_t i = 0; name && i < json_array_size(tools); i++)
        if (fm_is_text(field_of(json_array_get(tools, i), "name"), name)) return true;
    return false;
}

fulmen_status fm_check_tools(const fm_template *t, const fulmen_request_options *options,
                             const json_t *tools) {
    if (json_array_size(tools) > MOST_TOOLS)
        return LLM_INVALID("tools has more than %d entries, which is the limit", MOST_TOOLS);
    const json_t *tool = NULL;
    for (size_t i = 0; (tool = json_array_get(tools, i)); i++) {
        if (!fm_is_text(json_object_get(tool, "type"), "function") ||
            !json_is_string(field_of(tool, "name")))
            return LLM_INVALID("tools[%zu] must have the type \"function\", and a function.name",
                               i);
        const json_t *parameters = field_of(tool, "parameters");
        if (parameters && !json_is_object(parameters))
            return LLM_INVALID("tools[%zu].function.parameters must be an object", i);
    }
    if (options->forced_tool && !has_tool(tools, options->forced_tool))
        return LLM_INVALID("forced_tool names %s, which is not among the tools",
                           QUOTED(options->forced_tool));
    if (!tools && options->flags & FULMEN_MUST_CALL_TOOL)
        return LLM_INVALID("tools is empty, but one must be called");
    if (tools && t->parsed && !t->calls)
        return LLM_UNSUPPORTED("tools cannot be used with this chat template: it has none of the "
                               "forms of Hermes and Qwen, Llama 3 or Granite");
    return FULMEN_OK;
}

/* Arguments are an object, whatever the schema says. With no schema, it is an empty one. */
static fulmen_status compile_arguments(fm_grammar *g, json_t *schema, fm_rule *rule) {
    *rule = fm_literal(g, "{}");
    if (!schema) return FULMEN_OK;
    FM_TRY(fm_compile_schema(g, "tools", schema, rule));
    *rule = FM_SEQUENCE(g, fm_literal(g, "{"), fm_after_byte(g, *rule, '{'));
    return *rule ? g->status : LLM_INVALID("tools: a function's parameters must be an object");
}

static fulmen_status compile_call(fm_grammar *g, const fm_call_form *form, const json_t *tool,
                                  bool is_checked, fm_rule *rule) {
    FM_TRY(compile_arguments(g, is_checked ? field_of(tool, "parameters") : json_true(), rule));
    fm_bytes name = {0};
    const fulmen_status status = fm_dump_json(field_of(tool, "name"), &name);
    const fm_rule space = fm_json_space(g);
    if (status == FULMEN_OK)
        *rule = FM_SEQUENCE(g, fm_literal(g, "{"), space, fm_literal(g, "\"name\":"), space,
                            fm_literal(g, name.text), fm_literal(g, ","), space,
                            fm_literal(g, "\""), fm_literal(g, form->arguments_key),
                            fm_literal(g, "\":"), space, *rule, space, fm_literal(g, "}"));
    ENGINE.free(name.text);
    return status;
}

/* All that follows the first opener. */
static fm_rule after_opener(fm_grammar *g, const fm_call_form *form, fm_rule call, bool is_one) {
    const fm_rule space = fm_json_space(g);
    const int32_t more = is_one ? 0 : FM_UNBOUNDED;
    if (form->is_list)
        return FM_SEQUENCE(g, space, fm_literal(g, "["), space, call,
                           fm_repeat(g, FM_SEQUENCE(g, fm_literal(g, ","), space, call), 0, more),
                           space, fm_literal(g, "]"));
    if (!form->closer) return call;
    call = FM_SEQUENCE(g, space, call, space, fm_literal(g, form->closer));
    const fm_rule next = FM_SEQUENCE(g, space, fm_literal(g, form->openers[0]), call);
    return FM_SEQUENCE(g, call, fm_repeat(g, next, 0, more));
}

static fm_rule any_opener(fm_grammar *g, const fm_call_form *form) {
    const char *second = form->openers[1];
    return FM_CHOICE(g, fm_literal(g, form->openers[0]),
                     second ? fm_literal(g, second) : FM_NO_TEXT);
}

/* An answer that makes no call. It may be empty. */
static fm_rule without_calls(fm_grammar *g, const fm_call_form *form) {
    const fm_rule text = fm_text_without(g, any_opener(g, form));
    if (!form->is_bare) return text;
    const fm_rule start =
        FM_CHOICE(g, fm_byte_range(g, '!', '<' - 1), fm_byte_range(g, '<' + 1, '{' - 1),
                  fm_byte_range(g, '{' + 1, 0xff));
    return FM_OPTIONAL(g, FM_SEQUENCE(g, start, text));
}

fulmen_status fm_constrain_calls(fm_grammar *g, const fm_call_form *form,
                                 const fulmen_request_options *options, json_t *tools,
                                 fm_rule *rule) {
    const char *forced = options->forced_tool;
    const bool must_call = forced || options->flags & FULMEN_MUST_CALL_TOOL;
    bool needs_rule = must_call || *rule;
    const json_t *tool = NULL;
    for (size_t i = 0; (tool = json_array_get(tools, i)); i++)
        needs_rule |= json_is_true(field_of(tool, "strict"));
    if (!needs_rule) return FULMEN_OK;

    fm_rule calls[MOST_TOOLS];
    int64_t count = 0;
    for (size_t i = 0; (tool = json_array_get(tools, i)); i++)
        if (!forced || fm_is_text(field_of(tool, "name"), forced))
            FM_TRY(compile_call(g, form, tool, must_call || json_is_true(field_of(tool, "strict")),
                                &calls[count++]));
    const fm_rule rest = after_opener(g, form, fm_choice(g, calls, count),
                                      forced || options->flags & FULMEN_ONE_CALL_AT_MOST);
    const bool is_free = !must_call && !*rule;
    fm_rule opener = any_opener(g, form);
    if (is_free && !form->is_bare) opener = fm_text_through(g, opener);
    if (form->is_bare) opener = FM_OPTIONAL(g, opener);
    *rule = FM_CHOICE(g, FM_SEQUENCE(g, opener, rest),
                      is_free     ? without_calls(g, form)
                      : must_call ? FM_NO_TEXT
                                  : *rule);
    return g->status;
}

/* Passes over white space, tags, and the semicolons that Llama puts between calls. */
static int64_t skip_to_call(const fm_call_form *form, fm_span text, int64_t at) {
    const char *const fillers[] = {form->openers[0], form->openers[1], form->closer, ";"};
    for (size_t i = 0; i < FM_COUNT(fillers);) {
        while (at < text.bytes && fm_is_blank(text.text[at]))
            at++;
        if (fillers[i] && strncmp(text.text + at, fillers[i], strlen(fillers[i])) == 0)
            at += (int64_t)strlen(fillers[i]), i = 0;
        else
            i++;
    }
    return at;
}

static json_t *arguments_of(const json_t *call) {
    json_t *arguments = json_object_get(call, "arguments");
    return arguments ? arguments : json_object_get(call, "parameters");
}

static bool are_calls(const json_t *tools, const json_t *list) {
    const json_t *call = NULL;
    for (size_t i = 0; (call = json_array_get(list, i)); i++)
        if (!has_tool(tools, json_string_value(json_object_get(call, "name"))) ||
            (arguments_of(call) && !json_is_object(arguments_of(call))))
            return false;
    return json_array_size(list) > 0;
}

static fulmen_status add_calls(json_t *calls, const json_t *list, fm_bytes *text) {
    const json_t *call = NULL;
    for (size_t i = 0; (call = json_array_get(list, i)); i++) {
        if (arguments_of(call)) FM_TRY(fm_dump_json(arguments_of(call), text));
        if (json_array_append_new(calls,
                                  json_pack("{sOss}", "name", json_object_get(call, "name"),
                                            "arguments", arguments_of(call) ? text->text : "{}")))
            return FM_NO_ROOM_FOR_JSON;
    }
    return FULMEN_OK;
}

fulmen_status fm_read_calls(const fm_call_form *form, const json_t *tools, fm_span text,
                            json_t *calls, int64_t *used) {
    fm_bytes arguments = {0};
    fulmen_status status = FULMEN_OK;
    *used = 0;
    for (bool goes_on = true; goes_on && status == FULMEN_OK;) {
        const int64_t at = skip_to_call(form, text, *used);
        json_error_t read;
        json_t *list =
            json_loadb(text.text + at, (size_t)(text.bytes - at), JSON_DISABLE_EOF_CHECK, &read);
        if (json_is_object(list)) list = json_pack("[o]", list);
        if ((goes_on = are_calls(tools, list))) {
            status = add_calls(calls, list, &arguments);
            *used = skip_to_call(form, text, at + read.position);
        }
        json_decref(list);
    }
    ENGINE.free(arguments.text);
    return status;
}
