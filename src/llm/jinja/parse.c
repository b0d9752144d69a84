/* Parses a template's text, its tags with their white space, and its statements. */
#include "llm/allocate.h"
#include "llm/jinja/syntax.h"

enum { MOST_SOURCE_BYTES = 1 << 20 };

static bool is_at_tag(const jinja_parser *p) {
    return jinja_is_next(p, "{{") || jinja_is_next(p, "{%") || jinja_is_next(p, "{#");
}

/* The text from `start` to the tag that is next. A minus in that tag strips all the white space
 * before it. Otherwise a statement or a comment that starts its line takes the indent with it. */
static jinja_value text_before_tag(const jinja_parser *p, int64_t start) {
    const bool strips_all = jinja_peek(p, 2) == '-';
    const bool strips_indent = is_at_tag(p) && jinja_peek(p, 1) != '{' && jinja_peek(p, 2) != '+';
    int64_t end = p->at;
    while (end > start && jinja_is_space(jinja_code(p->source, end - 1)) &&
           (strips_all || jinja_code(p->source, end - 1) != '\n'))
        end--;
    const bool starts_line = end == 0 || jinja_code(p->source, end - 1) == '\n';
    if (!strips_all && !(strips_indent && starts_line)) end = p->at;
    return jinja_substring(p->source, start, end);
}

static void open_tag(jinja_parser *p) {
    p->at += jinja_peek(p, 2) == '-' || jinja_peek(p, 2) == '+' ? 3 : 2;
}

/* `sign` is the character before the tag's closing pair. */
static void trim_after_tag(jinja_parser *p, int32_t sign, bool takes_newline) {
    if (sign == '-')
        jinja_skip_space(p);
    else if (takes_newline && sign != '+' && jinja_peek(p, 0) == '\n')
        p->at++;
}

static void close_tag(jinja_parser *p, const char *closer) {
    jinja_skip_space(p);
    const int32_t sign = jinja_peek(p, 0);
    if (sign == '-' || sign == '+') p->at++;
    jinja_expect(p, closer);
    trim_after_tag(p, sign, *closer == '%');
}

static void skip_comment(jinja_parser *p) {
    const int64_t start = p->at;
    for (; !jinja_is_next(p, "#}"); p->at++)
        if (p->at == p->source.length) jinja_fail(p->run, "a comment is never closed");
    const int32_t sign = p->at > start ? jinja_code(p->source, p->at - 1) : 0;
    p->at += 2;
    trim_after_tag(p, sign, true);
}

static jinja_node *print(jinja_parser *p, jinja_node *subject) {
    jinja_node *node = jinja_new_node(p, JINJA_IS_PRINT);
    node->subject = subject;
    return node;
}

static jinja_node *read_statement(jinja_parser *p, const char *word);

/* Reads up to a tag whose word ends a block, and sets *ending to that, or to "" at the end. */
static jinja_node *read_block(jinja_parser *p, const char **ending) {
    jinja_enter(p->run);
    jinja_node *first = NULL, **end = &first;
    for (*ending = NULL; !*ending;) {
        const int64_t start = p->at;
        while (p->at < p->source.length && !is_at_tag(p))
            p->at++;
        const jinja_value text = text_before_tag(p, start);
        if (text.length) *end = print(p, jinja_constant(p, text)), end = &(*end)->next;
        const int32_t tag = jinja_peek(p, 1);
        if (tag) open_tag(p);
        const char *word = tag == '%' ? jinja_read_name(p) : "";
        if (tag == '#') {
            skip_comment(p);
        } else if (tag == '{') {
            *end = print(p, jinja_read_tuple(p, jinja_read_expression)), end = &(*end)->next;
            close_tag(p, "}}");
        } else if (!tag || !strncmp(word, "end", 3) || !strcmp(word, "elif") ||
                   !strcmp(word, "else")) {
            *ending = word;
        } else {
            *end = read_statement(p, word), end = &(*end)->next;
        }
    }
    jinja_leave(p->run);
    return first;
}

/* The rest of a tag, and the block that it opens. */
static jinja_node *read_body(jinja_parser *p, const char **ending) {
    close_tag(p, "%}");
    return read_block(p, ending);
}

static void end_block(jinja_parser *p, const char *ending, const char *wanted) {
    if (strcmp(ending, wanted) != 0) jinja_fail(p->run, "an {%% %s %%} is missing", wanted);
    close_tag(p, "%}");
}

/* A block that no break or continue can leave. */
static jinja_node *read_closed_body(jinja_parser *p, const char *wanted) {
    const int loops = p->loops;
    const char *ending = NULL;
    p->loops = 0;
    jinja_node *body = read_body(p, &ending);
    p->loops = loops;
    end_block(p, ending, wanted);
    return body;
}

static jinja_node *read_if(jinja_parser *p) {
    jinja_node *first = NULL, **end = &first;
    const char *ending = "elif";
    for (; strcmp(ending, "elif") == 0; end = &(*end)->otherwise) {
        *end = jinja_new_node(p, JINJA_IS_IF);
        (*end)->condition = jinja_read_expression(p);
        (*end)->body = read_body(p, &ending);
    }
    if (strcmp(ending, "else") == 0) *end = read_body(p, &ending);
    end_block(p, ending, "endif");
    return first;
}

/* A name, a namespace's attribute, or a tuple of those. */
static jinja_node *read_target(jinja_parser *p) {
    if (jinja_accept(p, "(")) {
        jinja_enter(p->run);
        jinja_node *tuple = jinja_read_tuple(p, read_target);
        jinja_leave(p->run);
        jinja_expect(p, ")");
        return tuple;
    }
    jinja_node *node = jinja_new_node(p, JINJA_IS_VARIABLE);
    node->name = jinja_read_name(p);
    if (!jinja_accept(p, ".")) return node;
    jinja_node *attribute = jinja_new_node(p, JINJA_IS_ATTRIBUTE);
    attribute->subject = node, attribute->name = jinja_read_name(p);
    return attribute;
}

static jinja_node *read_for(jinja_parser *p) {
    jinja_node *node = jinja_new_node(p, JINJA_IS_FOR);
    const char *ending = NULL;
    node->subject = jinja_read_tuple(p, read_target);
    jinja_expect(p, "in");
    node->items = jinja_read_tuple(p, jinja_read_condition);
    if (jinja_accept(p, "if")) node->condition = jinja_read_expression(p);
    if (jinja_accept(p, "recursive")) jinja_fail(p->run, "a recursive loop is not supported");
    p->loops++;
    node->body = read_body(p, &ending);
    p->loops--;
    if (strcmp(ending, "else") == 0) node->otherwise = read_body(p, &ending);
    end_block(p, ending, "endfor");
    return node;
}

/* The text of a block, passed through the filters that its tag names. */
static jinja_node *read_capture(jinja_parser *p, bool starts_with_filter, const char *wanted) {
    jinja_node *capture = jinja_new_node(p, JINJA_IS_CAPTURE), *node = capture;
    for (; starts_with_filter || jinja_accept(p, "|"); starts_with_filter = false)
        node = jinja_read_filter(p, node);
    capture->body = read_closed_body(p, wanted);
    return node;
}

static jinja_node *read_set(jinja_parser *p) {
    jinja_node *node = jinja_new_node(p, JINJA_IS_SET);
    node->subject = jinja_read_tuple(p, read_target);
    if (jinja_accept(p, "=")) {
        node->items = jinja_read_tuple(p, jinja_read_expression);
        close_tag(p, "%}");
    } else {
        node->items = read_capture(p, false, "endset");
    }
    return node;
}

static jinja_node *read_macro(jinja_parser *p) {
    jinja_node *node = jinja_new_node(p, JINJA_IS_MACRO);
    node->name = jinja_read_name(p);
    jinja_expect(p, "(");
    for (jinja_node **end = &node->items; !jinja_accept(p, ")"); end = &(*end)->next) {
        if (node->items) jinja_expect(p, ",");
        const char *name = jinja_read_name(p);
        *end = jinja_accept(p, "=") ? jinja_read_expression(p)
                                    : jinja_constant(p, jinja_undefined(name));
        (*end)->label = name;
    }
    node->body = read_closed_body(p, "endmacro");
    return node;
}

static jinja_node *read_statement(jinja_parser *p, const char *word) {
    if (strcmp(word, "if") == 0) return read_if(p);
    if (strcmp(word, "for") == 0) return read_for(p);
    if (strcmp(word, "set") == 0) return read_set(p);
    if (strcmp(word, "macro") == 0) return read_macro(p);
    if (strcmp(word, "filter") == 0) return print(p, read_capture(p, true, "endfilter"));
    /* transformers marks the answers with it, for training. */
    if (strcmp(word, "generation") == 0) return print(p, read_capture(p, false, "endgeneration"));
    const bool breaks = strcmp(word, "break") == 0;
    if (!breaks && strcmp(word, "continue") != 0)
        jinja_fail(p->run, "{%% %s %%} is not supported", word);
    if (!p->loops) jinja_fail(p->run, "{%% %s %%} is outside any loop", word);
    close_tag(p, "%}");
    return jinja_new_node(p, breaks ? JINJA_IS_BREAK : JINJA_IS_CONTINUE);
}

/* Jinja reads every kind of line end as a newline, and drops the last one. */
static jinja_value read_source(jinja_run *run, const char *text) {
    enum { BYTE_ORDER_MARK = 0xfeff };
    const size_t bytes = strnlen(text, MOST_SOURCE_BYTES + 1);
    if (bytes > MOST_SOURCE_BYTES) jinja_fail(run, "it exceeds 1 MiB, which is the limit");
    jinja_value source = jinja_decode(run, text, bytes, 0);
    int64_t kept = 0;
    for (int64_t i = source.length && *source.chars == BYTE_ORDER_MARK; i < source.length; i++) {
        const bool is_return = source.chars[i] == '\r';
        i += is_return && i + 1 < source.length && source.chars[i + 1] == '\n';
        source.chars[kept++] = is_return ? '\n' : source.chars[i];
    }
    source.length = kept - (kept && source.chars[kept - 1] == '\n');
    return source;
}

typedef struct parsing {
    const char *source;
    jinja_template *result;
} parsing;

static void parse(jinja_run *run, void *argument) {
    const parsing *job = argument;
    run->line = 1;
    jinja_parser p = {.run = run, .source = read_source(run, job->source)};
    const char *ending = NULL;
    job->result->body = read_block(&p, &ending);
    if (*ending) jinja_fail(run, "{%% %s %%} belongs to no block", ending);
}

fulmen_status jinja_parse(const char *source, jinja_template **parsed) {
    parsing job = {source, NULL};
    FM_TRY(LLM_ALLOCATE_ZEROS(&job.result, 1, "the chat template"));
    const fulmen_status status = jinja_try(&job.result->run, parse, &job);
    if (status == FULMEN_OK)
        *parsed = job.result;
    else
        jinja_free(job.result);
    return status;
}

void jinja_free(jinja_template *parsed) {
    if (parsed) jinja_release(&parsed->run);
    ENGINE.free(parsed);
}
