"""The tokens that `fulmen chat` feeds, against those of the same template as Jinja renders it."""

import json
import re

import jinja2
import models
import pytest
from samples import llama_sample
from templates import render_with_jinja2

QUESTIONS = ["hello world", "and é?", "the end"]
ANSWER = "OK"

CHATML = (
    "{% for message in messages %}"
    "{{ '<|im_start|>' + message.role + '\\n' + message.content + '<|im_end|>\\n' }}"
    "{% endfor %}{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}"
)
DEFAULT_SYSTEM = """\
{% if messages[0]['role'] != 'system' %}
<|im_start|>system
You're a llama.<|im_end|>
{% endif %}
{# a comment #}
"""
LLAMA2 = """\
{% set has_system = messages[0].role == 'system' %}
{% set system_message = messages[0].content %}
{% for message in (messages[1:] if has_system else messages) %}
  {% set content = message.content %}
  {% if loop.first and has_system %}
    {% set content = '<<SYS>>\\n' + system_message + '\\n<</SYS>>\\n\\n' + message.content %}
  {% endif %}
  {% if message.role == 'user' %}
    {{- bos_token + '[INST] ' + content.strip() + ' [/INST]' -}}
  {% else %}
    {{- ' ' + content.strip() + ' ' + eos_token -}}
  {% endif %}
{% endfor %}"""
ZEPHYR = """\
{% for message in messages %}
{% if message['role'] == 'system' %}
{{ '<|system|>\\n' + message['content'] + eos_token }}
{% elif message['role'] == 'user' %}
{{ '<|user|>\\n' + message['content'] + eos_token }}
{% else %}
{{ '<|assistant|>\\n' + message['content'] + eos_token }}
{% endif %}
{% endfor %}
{% if add_generation_prompt %}
{{ '<|assistant|>' }}
{% endif %}"""
OWN = {
    "chatml": CHATML,
    "chatml with a default system prompt": DEFAULT_SYSTEM + CHATML,
    "chatml that always cues": re.sub("{% (if add_generation_prompt|endif) %}", "", CHATML),
    "llama2": LLAMA2,
    "zephyr": ZEPHYR,
}


@pytest.fixture(scope="module")
def published():
    source = llama_sample("test-chat-template.cpp").read_text()
    found = re.findall(r'\.name= \*/ "(.*)",\n.*\.template_str= \*/ (".*"),\n', source)
    files = llama_sample("templates").glob("*.jinja")
    return {name: json.loads(text) for name, text in found} | {f.stem: f.read_text() for f in files}


def render(template, messages):
    """None if the template refuses the messages."""
    try:
        return render_with_jinja2(template, messages=messages)
    except jinja2.TemplateRuntimeError:
        return None


def prompts(result):
    return [line.split() for line in re.findall(r"Prompt ids: ([\d ]+)", result.stderr)]


def check_against_jinja(fulmen, path, template, *words, says=ANSWER):
    for system in ([], [{"role": "system", "content": "Be brief."}]):
        messages, texts = list(system), []
        for question in QUESTIONS:
            messages.append({"role": "user", "content": question})
            texts.append(render(template, messages))
            messages.append({"role": "assistant", "content": says})
        if system and texts[0] is None:
            continue
        options = [*words, "--verbose-prompt", *(["-sys", "Be brief."] if system else [])]
        result = fulmen("chat", path, *options, input="\n".join(QUESTIONS))
        for ids, text in zip(prompts(result), texts, strict=True):
            # The vocabulary adds a BOS, so the template's own must not make it two.
            expected = fulmen("tokenize", path, "--special", "-p", text.removeprefix("<s>"))
            assert ids == expected.stdout.split(), text


@pytest.mark.parametrize("name", OWN)
def test_the_models_template_is_run(fulmen, model, name):
    check_against_jinja(fulmen, model(says=ANSWER, chat_template=OWN[name]), OWN[name])


def test_a_system_prompt_that_the_template_refuses_starts_the_first_question(fulmen, model):
    refusal = "{{ raise_exception('no') if messages[0].role == 'system' }}"
    words = ["chat", model(chat_template=refusal + CHATML), "--verbose-prompt", "-n", 0]
    folded = prompts(fulmen(*words, "-sys", "Be brief.", input="Why?"))
    assert folded == prompts(fulmen(*words, "-p", "Be brief.\n\nWhy?", input=""))


@pytest.mark.parametrize(
    "name", ["chatml", "llama2", "llama3", "mistral-v1", "mistral-v3", "zephyr"]
)
def test_a_named_template_replaces_the_models(fulmen, model, published, name):
    starts = {
        "llama3": "Llama-3",
        "mistral-v1": "mistralai/Mistral-7B-Instruct-v0.2 (mistralai 'v1'",
        "mistral-v3": "Mistral-Large-Instruct-2407",
    }
    template = OWN.get(name) or next(t for n, t in published.items() if n.startswith(starts[name]))
    path = model(says=ANSWER, chat_template="unknown")
    check_against_jinja(fulmen, path, template, "--chat-template", name)


def test_qwen3_forgets_its_earlier_reasoning(fulmen, model, published):
    template = published["Qwen-Qwen3-0.6B"]
    path = model(says=["H", *models.byte_tokens(b"</think>"), "O", "K"], chat_template=template)
    check_against_jinja(fulmen, path, template, says="H</think>OK")


@pytest.mark.parametrize(
    "template",
    [
        None,
        "unknown",
        CHATML + "{{ messages | pprint }}",
        *(CHATML + end for end in ("{{", "{{ 'a", "{{ '\\", "{#", "{%-", "{{ a -")),
    ],
)
def test_a_missing_or_broken_template_asks_for_a_name(fulmen, model, template):
    result = fulmen("chat", model(chat_template=template), input="hello", status=1)
    assert "--chat-template (chatml, " in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize("kind", [models.Kind.CONTROL, models.Kind.USER_DEFINED])
@pytest.mark.parametrize("name", ["chatml", "llama2", "llama3", "mistral-v3", "zephyr"])
def test_markers_that_a_user_types_stay_text(fulmen, model, name, kind):
    tokens, types = (
        models.VOCABULARIES["bpe"][f"tokenizer.ggml.{k}"] for k in ("tokens", "token_type")
    )
    markers = {tokens.index(marker) for marker in ["<s>", "</s>", *models.MARKERS]}
    types = [int(kind) if token in markers else old for token, old in enumerate(types)]
    path = model(vocabulary="bpe", metadata={"tokenizer.ggml.token_type": types})

    def markers_fed(text):
        words = ["--chat-template", name, "--verbose-prompt", "-n", 0, "-sys", text]
        (ids,) = prompts(fulmen("chat", path, *words, input=text))
        return [token for token in map(int, ids) if token in markers]

    plain = markers_fed("hello")
    assert markers_fed("".join(tokens[marker] for marker in markers)) == plain
    assert plain.count(tokens.index("<s>")) == (name not in ("chatml", "zephyr"))


def test_an_answer_keeps_its_own_tokens_but_forges_no_turn(fulmen, model):
    tokens = models.tokens_of("spm")
    own, forged = "<|start_header_id|>", "<|im_start|>"
    types = list(models.VOCABULARIES["spm"]["tokenizer.ggml.token_type"])
    types[tokens.index(own)] = types[tokens.index(forged)] = int(models.Kind.USER_DEFINED)
    for token, count in ((own, 1), (forged, 4)):
        metadata = {"tokenizer.ggml.token_type": types}
        path = model(says=["O", token, "K"], chat_template=CHATML, metadata=metadata)
        last = prompts(fulmen("chat", path, "--verbose-prompt", input="one\ntwo\n"))[-1]
        assert last.count(str(tokens.index(token))) == count
