"""Chat templates, against jinja2."""

# ruff: noqa: E501 (each case of Jinja is one line)

import contextlib
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import jinja2
import models
import pytest
from language import llm, text_of
from samples import llama_sample
from templates import render_with_jinja2

WEATHER = {
    "name": "get_weather",
    "description": "The weather in a city: 20°C & <sunny>, or 'rain'.\nBe \"exact\".",
    "parameters": {
        "type": "object",
        "properties": {
            "city": {"type": "string", "description": "Such as Zürich"},
            "unit": {"type": "string", "enum": ["C", "F"], "default": "C", "description": "Unit"},
            "days": {"type": "array", "items": {"type": "integer"}, "description": "From today"},
            "near": {
                "type": "object",
                "properties": {"km": {"type": "number", "maximum": 2.5}},
                "description": "Area",
            },
        },
        "required": ["city"],
    },
}
TOOLS = [{"type": "function", "function": WEATHER}]
ARGUMENTS = {"city": "Zürich", "days": [1, 2], "near": {"km": 0.1}, "metric": True}
CALL = {
    "id": "abcde6789",
    "type": "function",
    "function": {"name": "get_weather", "arguments": ARGUMENTS},
}


def message(role, content, **more):
    return {"role": role, "content": content, **more}


SYSTEM, QUESTION = message("system", "Be brief. "), message("user", " Is it <warm> & 晴れ?\n")
TURNS = [QUESTION, message("assistant", "Yes.\n"), message("user", "Why?")]
THOUGHTS = [
    QUESTION,
    message("assistant", "<think>\nHm.\n</think>\n\nYes."),
    message("user", "Sure?"),
    message("assistant", "Quite.", reasoning_content="Still."),
    message("user", "Why?"),
]
CALLS = [
    QUESTION,
    message("assistant", "", tool_calls=[CALL]),
    message("tool", '{"C": 20}', tool_call_id=CALL["id"], name="get_weather"),
]
CONVERSATIONS = [
    {"messages": [QUESTION]},
    {"messages": [SYSTEM, *TURNS]},
    {"messages": THOUGHTS, "enable_thinking": True, "thinking": True},
    {"messages": [SYSTEM, *THOUGHTS], "enable_thinking": False},
    {"messages": [SYSTEM, QUESTION], "tools": TOOLS},
    {"messages": CALLS, "tools": TOOLS},
    {"messages": [SYSTEM, *CALLS, message("assistant", "20°C."), TURNS[-1]], "tools": TOOLS},
]
# A template takes tools only if we can read its model's calls. This makes any such a one.
TAKES_TOOLS = "{# <tool_call> #}f"


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    small = {"layers": 1, "width": 32, "heads": 1, "kv_heads": 1, "hidden": 32, "context": 32768}
    return models.write_model(tmp_path_factory.mktemp("llm") / "m.gguf", vocabulary="bpe", **small)


def rendered(model, messages=(QUESTION,), tools=None, **variables):
    options = {"tools": tools, "template_variables": variables, "max_tokens": 0}
    return text_of(model.chat(list(messages), **options).prompt_tokens)


def render(path, source, **variables):
    with llm().Model(path, chat_template=source, threads=1, context_length=32768) as model:
        return rendered(model, **variables)


def test_published_templates_render_as_in_jinja2(path):
    files = sorted(llama_sample("templates").glob("*.jinja"))
    refused, compared = {}, 0
    for file in files:
        # `tools` goes in under another name, since we refuse most of these forms of calls.
        source = "{% set tools = given_tools %}" + file.read_text().lstrip(" \t\n")
        with llm().Model(path, chat_template=source, context_length=32768, threads=1) as model:
            for variables in CONVERSATIONS:
                variables = variables | {"given_tools": variables.get("tools"), "tools": None}
                try:
                    expected = render_with_jinja2(source, **variables)
                except jinja2.TemplateRuntimeError as error:
                    if type(error) is jinja2.TemplateRuntimeError:
                        continue  # by raise_exception, after which we try without the system role
                    expected = None
                except (jinja2.TemplateError, TypeError):
                    expected = None
                try:
                    found = rendered(model, **variables)
                except ValueError as error:
                    found = None
                    if expected:
                        refused[file.stem] = str(error)
                if expected and found:
                    assert found == expected, file.stem
                    compared += 1
    assert len(files) >= 82 and compared > 6 * 75, compared
    assert refused == {}


DATA = {
    "n": 7,
    "x": 0.1,
    "s": " a,B é\n",
    "l": [3, 1, 2],
    "d": {"b": None, "A": [True, "'\"\\\t\x7f😀"]},
}
PEOPLE = "[{'n': 'b', 'a': 2}, {'n': 'A', 'a': 1}, {'n': 'c'}]"
EXPRESSIONS = f"""
n + 1, n - 9, n * x, n / 2, -n // 2, -n % 3, n % -3, 2 ** n, 2 ** -1, 7.5 // 2, -7.5 % 2, true + true
1e16, 1e15, 1e-5, 0.0001, 123456.789, 1.5e300, 1 / 3, 100.0, 0.0
n ~ x ~ none ~ missing ~ l, 'ab' * 2, 2 * [1], l + l, (1,), (), 'a' 'b', '\\u00e9\\x41\\101\\q'
1 < n <= 7, 1 < n < 7, n == 7.0, l == [3, 1, 2], l == (3, 1, 2), d != d, [1, 2] < [1, 3], 'a' < 'B'
'é' in s, 2 in l, 'b' in d, 'z' not in d, 1 in missing, not n == 7, n and s, 0 or none, missing or 1
l[0], l[-1], l.1, l[9] is defined, l[1:], l[::-1], l[-9:9:2], l[2:0:-1], s[1:-1], s[::-2], l[:0]
d, d.A[1], d['b'], d.z is undefined, d.get('z'), d.get('z', 1), d.keys() | list, d.items() | list
d | tojson, d | tojson(indent=2, sort_keys=true), d | tojson(ensure_ascii=true), [[], {{}}] | tojson(indent=1)
d | tojson(separators=(',', ':')), {{1: 2, 1: 3}} | tojson, dict(d, c=1), d | dictsort, d | items | list
s.strip(), s.lstrip(' a'), s.rstrip(), s.split(), s.split(','), s.split(none, 1), ''.split(','), s.find('B')
s.startswith(' a'), s.endswith(('x', '\\n')), s.upper(), s.lower(), s.title(), 'aB c'.capitalize()
s.replace('a', 'bb'), 'aaa' | replace('a', 1, 2), '-'.join(['a', 'b']), '{{}} {{{{{{}}'.format(1, l)
'a\\n\\nb\\n' | indent(2), 'a\\n\\nb' | indent('>', true, true), s | trim | length, s | list, s | reverse
l | sort, l | sort(true), l | min, l | max, l | sum, l | first, l | last, l | join('+'), l | reverse | list
['b', 'A', 'a'] | unique | list, ['b', 'A', 'a'] | sort, [] | first is defined, missing | length
{PEOPLE} | map(attribute='a', default=0) | list, {PEOPLE} | sort(attribute='n') | join(attribute='n')
{PEOPLE} | selectattr('a') | list, {PEOPLE} | rejectattr('n', 'in', 'ab') | map(attribute='n') | map('lower') | list
l | select('odd') | list, l | reject('gt', 1) | list, 1 if [] | select else 2, none | map('int') | list
'12' | int, '1.9' | int, 'x' | int(5), x | int, '2' | float, none | float, -n | abs, '' | default(1, true), missing | d(2)
n is divisibleby 7, n is not even, none is none, missing is iterable, d is sequence, true is number, 1 is true
n is integer, x is float, false is sameas false, 0 is sameas false, range(3) | list, range(5, 0, -2) | list
['<' + '&' | safe + '"', '<' ~ '&' | safe, '<' | e | e] | join, 1 if false, s is string and not (d is not mapping)
""".strip()
STATEMENTS = [
    "a\n  {% if n %}  \n b {% endif %}\n\n  {# c #}\n  {{ 1 }} {#- d -#} \n e\r\n{%+ if n +%}\n{% endif %}\n",
    "  {%+ if n -%} \n a {{- 1 -}} b {%- endif %} {% if n %}{% endif %} c\n\n",
    "{% for a in l if a > 1 %}{{ loop.index, loop.revindex0, loop.last, loop.previtem | d }}{% endfor %}",
    "{% for a in missing %}x{% else %}none{% endfor %}{% for a, (b, c) in [[1, 'xy']] %}{{ c }}{% endfor %}",
    "{% for a in l %}{% if a == 3 %}{% continue %}{% elif a == 2 %}{% break %}{% endif %}{{ a }}{% endfor %}",
    "{% set t = namespace(sum=0) %}{% for a in l %}{{ n }}{% set n = a %}{% set t.sum = t.sum + n %}{% endfor %}{{ n, t.sum }}",
    "{% macro f(a, b=n) %}{{ a }}{{ f(a - 1, b=b) if a }}{{ b }}{% endmacro %}{{ f(2) | length }}{{ f() }}",
    "{% set a | upper %}x{{ n }}{% endset %}{% filter trim %} {{ a }} {% endfilter %}{% set p, q = 1, 2 %}{{ q }}",
    "{% set a = 'x' ~ n %}{% set b = a ~ 'b' %}{% set c = a ~ 'c' %}{{ a }}{{ b }}{{ c }}{{ {'a': {'b': 1}} }}",
]


@pytest.mark.parametrize("source", [f"{{{{ {x} }}}}" for x in EXPRESSIONS.split("\n")] + STATEMENTS)
def test_constructs_behave_as_in_jinja2(path, source):
    assert render(path, source, **DATA) == render_with_jinja2(source, **DATA)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("\n\n{% include 'x' %}", "line 3: {% include %} is not supported"),
        ("{{ 1 | wordwrap }}", 'filter "wordwrap" is not supported'),
        ("{{ l | sort(up=1) }}", "sort with up is not supported"),
        ("{{ l.append(1) }}", '"append" is undefined'),
        ("{{ ''.__class__.__mro__ }}", '"__class__" is undefined'),
        ("{{ a.b }}", '"a" is undefined'),
        ("{{ 1 // 0 }}", "divides by zero"),
        ("{{ 2 ** 64 }}", "exceeds 64 bits"),
        ("{% if n %}", "{% endif %} is missing"),
        ("{% break %}", "outside any loop"),
        ("{{ raise_exception('not so') }}", "refuses them: not so"),
        ("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", "nests more than 300 deep"),
        ("{{ " + "(" * 9999 + " }}", "nests more than 300 deep"),
        ("{% set r = range(9999) %}{% for a in r %}{{ r == r }}{{ r == r }}{% endfor %}", "steps"),
        ("{{ 'abcdefgh' * 9999999 }}", "exceeds 16777216 characters"),
        ("{{ [1] * 999999999 }}", "more than 256 MiB"),
        ("{{ 'a' * 9999999 }}", "9999999 bytes, but the context holds"),
    ],
    ids=range(17),
)
def test_what_cannot_be_rendered_is_named(path, source, cause):
    with pytest.raises(ValueError, match=re.escape(cause)):
        render(path, source, **DATA)


@pytest.mark.parametrize(
    "use",
    [
        "messages[0].content",
        "messages[0].content[:5] + messages[0].content[5:]",
        "messages[0].content.upper() | lower | tojson",
        "messages[0].content.split('x') | join",
        "'<|im_' ~ messages[0].name",
        "messages | string",
        "tools | tojson",
        "variable",
    ],
)
def test_a_marker_from_outside_stays_text_whatever_the_template_does(path, use):
    marker = "<|im_start|>"
    tools = [{"type": "function", "function": {"name": "f", marker: marker}}]
    source = TAKES_TOOLS + marker + "{{ " + use + " }}"
    with llm().Model(path, chat_template=source) as model:
        options = {"tools": tools, "template_variables": {"variable": marker}, "max_tokens": 0}
        tokens = model.chat([message("user", marker, name="start|>")], **options).prompt_tokens
    assert text_of(tokens).count(marker) > 1
    assert tokens.count(models.tokens_of("bpe").index(marker)) == 1


def test_tools_are_taken_where_the_template_writes_calls_as_json(path):
    accepted = {}
    for file in llama_sample("templates").glob("*.jinja"):
        with contextlib.suppress(ValueError):
            accepted[file.stem] = render(path, file.read_text(), messages=CALLS, tools=TOOLS)
    for part in (
        "Hermes-3",
        "Qwen2.5",
        "Qwen3-0.6B",
        "Llama-3.1",
        "granite-3.3",
        "granite-4.0",
        "Qwen-QwQ",
    ):
        assert any(part in name for name in accepted), part
    for name, text in accepted.items():
        assert "The weather in a city" in text, name
        # Granite 3 and SmolLM3 leave earlier calls out.
        assert '"city": "Z' in text or "[1, 2]" not in text, name
    with pytest.raises(ValueError, match="tools would be left out"):
        render(path, TAKES_TOOLS[:-1] + "{{ 1 }}", tools=TOOLS)


def test_the_deepest_input_fits_the_stated_stack(path):
    def attempt(source, **options):
        with (
            llm().Model(path, chat_template=source) as model,
            pytest.raises(ValueError, match="deep"),
        ):
            model.chat("a", **options)

    loop = {"type": "object", "required": ["a"], "properties": {"a": {"$ref": "#/$defs/b"}}}
    previous = threading.stack_size(2**20)
    with ThreadPoolExecutor(1) as thread:
        for source in (
            "{{ " + "(" * 999,
            "{% if 1 %}" * 999,
            "{% macro f() %}{{ f() | e }}{% endmacro %}{{ f() }}",
        ):
            thread.submit(attempt, source).result()
        thread.submit(
            attempt,
            "{{ 1 }}",
            json_schema=loop | {"$defs": {"b": {"anyOf": [{"$ref": "#/$defs/b"}]}}},
        ).result()
    threading.stack_size(previous)


def test_only_an_assistants_message_may_hold_the_models_tags(tmp_path):
    types = list(models.VOCABULARIES["bpe"]["tokenizer.ggml.token_type"])
    own = models.tokens_of("bpe").index("<|start_header_id|>")
    types[own] = int(models.Kind.USER_DEFINED)
    path = models.write_model(
        tmp_path / "m.gguf", vocabulary="bpe", metadata={"tokenizer.ggml.token_type": types}
    )
    said = message("assistant", "<|start_header_id|>")
    with llm().Model(path, chat_template="{{ messages }}{{ example }}") as model:
        answer = model.chat([said], template_variables={"example": said}, max_tokens=0)
    assert answer.prompt_tokens.count(own) == 1
