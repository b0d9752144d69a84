"""Answers: their parts, and that nothing but its request changes one."""

import json
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import folders
import jsonschema
import models
import numpy as np
import pytest
from architectures import write_design
from commands import BUILD, python_package, run
from language import llm, open_model
from scripted import scripted

NAMES = models.tokens_of("spm")
HERMES = "{# <tool_call> #}{{ tools }}"
GRANITE, LLAMA = "{# <|tool_call|> #}{{ tools }}", "{# <|start_header_id|>ipython #}{{ tools }}"
PARAMETERS = {"properties": {"x": {"enum": [0.1, 2]}}, "required": ["x"]}
TOOLS = [
    {"type": "function", "function": {"name": name, "parameters": PARAMETERS}} for name in "fg"
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.gguf"


def requests():
    """Prompts that share starts of many lengths, and repeat themselves so that guesses are made."""
    random = np.random.default_rng(3)
    common = [*random.integers(300, 304, 600).tolist()]
    kinds = [{"temperature": 0}, {"temperature": 0.7, "frequency_penalty": 0.01}, {"top_k": 2}]
    for i in range(17):
        prompt = common[: random.integers(1, 600)] + random.integers(300, 304, i).tolist()
        bias = dict.fromkeys(range(300, 304), 9.0)
        options = {"seed": i, "logprobs": 2, "max_tokens": 20 + i, "logit_bias": bias}
        yield prompt, options | kinds[i % 3] | {"ignore_eos": True}


def outcome(model, request):
    answer = model.generate(request[0], **request[1])
    return answer.tokens, answer.logprobs, answer.top_logprobs, answer.text


@pytest.mark.parametrize("architecture", ["llama", "lfm2"])
def test_an_answer_is_the_same_alone_among_others_warm_and_with_guesses(path, architecture):
    (models.write_model if architecture == "llama" else write_design)(path, architecture)
    alone = []
    for request in requests():
        with llm().Model(path, slots=1, threads=1, speculate=False) as model:
            alone.append(outcome(model, request))
    settings = [{"slots": 1}, {"slots": 3}, {"slots": 17}]
    for options in settings + [{"slots": 2, "draft": path}] * (architecture == "llama"):
        with llm().Model(path, **options) as model, ThreadPoolExecutor(17) as clients:
            assert [outcome(model, request) for request in requests()] == alone
            assert list(clients.map(outcome, [model] * 17, requests())) == alone


def test_a_prefix_is_taken_from_any_slot(path):
    with open_model(path, slots=3) as model:
        prompt = list(range(20, 320))
        cached = [
            model.generate(tokens, max_tokens=0).cached_tokens
            for tokens in (prompt, [9] * 50, [*prompt[:100], 9], prompt, [*prompt, 9], [9] * 50)
        ]
    assert cached == [0, 0, 100, 299, 300, 49]


def test_logprobs_are_the_models_own_whatever_is_added(path):
    with open_model(path) as model:
        plain = model.generate("a", max_tokens=1, logprobs=20, temperature=0)
        top = plain.top_logprobs[0]
        assert list(top.values()) == sorted(top.values(), reverse=True)
        assert (plain.tokens, plain.logprobs) == ([next(iter(top))], [max(top.values())])
        last = list(top)[-1]
        forced = model.generate("a", max_tokens=1, logprobs=0, logit_bias={last: 100})
        assert (forced.tokens, forced.logprobs) == ([last], [top[last]])
    with open_model(path, model={"tensors": {"output_norm.weight": np.zeros(64, "f4")}}) as flat:
        (logprob,) = flat.generate("a", max_tokens=1, logprobs=0, ignore_eos=True).logprobs
        assert logprob == pytest.approx(-np.log(len(NAMES)))


def test_penalties_count_the_tokens_of_the_answer(path):
    a, b = NAMES.index("a"), NAMES.index("b")
    options = {"temperature": 0, "max_tokens": 6, "logit_bias": {a: 12.5, b: 10.1}}
    with open_model(path, model={"tensors": {"output_norm.weight": np.zeros(64, "f4")}}) as flat:
        assert flat.generate("aaa", **options).text == "aaaaaa"
        assert flat.generate("aaa", frequency_penalty=1, **options).text == "aaabab"
        assert flat.generate("aaa", presence_penalty=3, **options).text == "abaaaa"


@pytest.mark.parametrize(
    ("stop", "text", "tokens"),
    [("c d", "ab", 3), (["zz", "bc", "abc d"], "a", 2), (".!", "abc d.", 3), ("a", "", 1)],
)
def test_the_text_ends_before_a_stop_string(path, stop, text, tokens):
    with open_model(path, model=scripted("ab", "c ", "d.")) as model:
        parts = list(model.generate("x", stop=stop, stream=True))
    assert ("".join(part.text for part in parts), len(parts) - 1) == (text, tokens)
    assert [part.finish_reason for part in parts] == [None] * tokens + ["stop"]


def chat(path, template, *parts, controls=(), **options):
    with open_model(
        path, model=scripted(*parts, controls=controls), chat_template=template
    ) as model:
        return model.chat("x", **options)


@pytest.mark.parametrize(
    ("cue", "parts", "reasoning", "text"),
    [
        ("", ["\n<th", "ink>\nSo", " a<b\n</", "think>\n\nOK </think>"], "So a<b", "OK </think>"),
        ("<think>\n", ["So", "</think>", " OK"], "So", "OK"),
        ("", ["<thing> <think>"], "", "<thing> <think>"),
        ("", ["<think>", "Never ends"], "Never ends", ""),
        ("{# [THINK] #}", ["[THINK]", "So", "[/THINK]", "OK"], "So", "OK"),
    ],
)
def test_reasoning_is_set_apart(path, cue, parts, reasoning, text):
    answer = chat(path, "{{ 1 }}" + cue, *parts, controls=["[THINK]", "[/THINK]"])
    assert (answer.reasoning, answer.text) == (reasoning, text)


def test_a_schema_waits_for_an_open_thought(path):
    answer = chat(path, "{{ '<think>' }}", "So", "</think>", "Hello", json_schema={"const": "é"})
    assert (answer.reasoning, answer.text, answer.finish_reason) == ("So", '"é"', "stop")


F, G = '{"name": "f", "arguments": {"x": 0.1}}', '{"name": "g", "parameters": {"x": 0.1}}'


@pytest.mark.parametrize(
    ("template", "parts", "text", "names"),
    [
        (
            HERMES,
            ["Sure.\n<tool", f"_call>\n{F}\n</tool_call>\n", f"<tool_call>{G}</tool_call>"],
            "Sure.",
            "fg",
        ),
        (GRANITE, ["<|tool_call|>", f"[{F}, {G}]"], "", "fg"),
        (LLAMA, [G], "", "g"),
        (LLAMA, ["<|python_tag|>", f"{G}; {F}"], "", "gf"),
        (LLAMA, ['{"name": "Ann"}'], '{"name": "Ann"}', ""),
        (HERMES, ["a <tool_call>{oops"], "a <tool_call>{oops", ""),
    ],
)
def test_tool_calls_are_read(path, template, parts, text, names):
    answer = chat(path, template, *parts, controls=["<|tool_call|>", "<|python_tag|>"], tools=TOOLS)
    assert answer.text == text
    assert answer.tool_calls == [{"name": name, "arguments": {"x": 0.1}} for name in names]
    assert answer.finish_reason == ("tool_calls" if names else "stop")


@pytest.mark.parametrize("template", [HERMES, GRANITE, LLAMA])
def test_a_forced_call_satisfies_its_tool(path, template):
    with open_model(path, chat_template=template) as model:
        for seed in range(20):
            choice = ("required", "g")[seed % 2]
            answer = model.chat("x", tools=TOOLS, tool_choice=choice, seed=seed, stop=["_", "x"])
            model.chat([{"role": "user", "content": "x"}, answer.message], max_tokens=0, think=None)
            assert (answer.finish_reason, answer.text) == ("tool_calls", "")
            assert choice == "required" or [call["name"] for call in answer.tool_calls] == ["g"]
            for call in answer.tool_calls:
                jsonschema.validate(call["arguments"], PARAMETERS)


def test_a_strict_tool_is_held_to_its_schema_once_the_model_calls_it(path):
    strict = json.loads(json.dumps(TOOLS[:1]).replace('"name"', '"strict": true, "name"'))
    wrong = ['So <tool_call>{"name": "f", "arguments": {"x": ', "77}}</tool_call>"]
    assert chat(path, HERMES, *wrong, tools=TOOLS).tool_calls[0]["arguments"] == {"x": 77}
    held = chat(path, HERMES, *wrong, tools=strict, seed=1, logit_bias={NAMES.index("</s>"): 5})
    assert held.text == "So" and held.tool_calls[0]["arguments"]["x"] in (0.1, 2)
    other = chat(path, GRANITE, wrong[0].replace("{", "[{", 1), "77}}]", tools=strict, seed=1)
    assert other.tool_calls[0]["arguments"]["x"] in (0.1, 2)
    assert chat(path, HERMES, "No call", tools=strict).text == "No call"
    assert chat(path, HERMES, *wrong, tools=TOOLS, tool_choice="none").text == "".join(wrong)


def test_a_failure_reaches_only_its_own_request(path):
    def overflowing(tensors):
        for name in ("token_embd.weight",):
            tensors[name][:, 0] = 0
            tensors[name][300, 0] = 1000
        tensors["blk.0.attn_k.weight"][:, 0] = 1e6
        return tensors

    with open_model(path, model={"tensors": overflowing}) as model:
        options = {"max_tokens": 1000, "seed": 1, "ignore_eos": True, "logit_bias": {300: -np.inf}}
        good = model.generate([5], stream=True, **options)
        first = next(good)
        with pytest.raises(ValueError, match="f16"):
            model.generate([300, 5])
        assert [t for part in (first, *good) for t in part.tokens] == model.generate(
            [5], **options
        ).tokens


def test_a_closed_stream_or_ctrl_c_frees_the_slot(path):
    with open_model(path, says="AB", repeats=True, slots=1, context_length=2**20) as model:
        stream = model.generate("x", stream=True)
        assert next(stream).text == "A"
        stream.close()
        previous = signal.signal(signal.SIGUSR1, signal.default_int_handler)
        threading.Timer(0.05, signal.pthread_kill, [threading.get_ident(), signal.SIGUSR1]).start()
        with pytest.raises(KeyboardInterrupt):
            model.generate("x")
        signal.signal(signal.SIGUSR1, previous)
        assert model.generate("x", max_tokens=3).text == "ABA"
        unfinished = model.generate("x", stream=True)
        next(unfinished)
    with pytest.raises(RuntimeError, match="cancelled"):
        list(unfinished)
    with pytest.raises(ValueError, match="closed"):
        model.generate("x")


def test_python_names_what_is_wrong(path):
    with pytest.raises(OSError, match=r"model\.gguf"):
        llm().Model(path)
    with open_model(path, context_length=8) as model:
        for prompt, options, cause in [
            ("a\0", {}, "null character"),
            ([2**32 + 1], {}, "out of range"),
            ([], {}, "tokens is empty"),
            ([5] * 9, {}, "9 tokens, but the context holds 8"),
            ("a", {"temperature": -1}, "temperature"),
            ("a", {"stop": ""}, "from 1 to 256 bytes"),
        ]:
            with pytest.raises(ValueError, match=cause):
                model.generate(prompt, stream=True, **options)
        with pytest.raises(TypeError, match="temprature"):
            model.generate("a", temprature=1)
        with pytest.raises(ValueError, match="no chat template"):
            model.chat("a")
        with pytest.raises(ValueError, match="no embeddings"):
            model.embed("a")


def test_python_embeds_as_the_command_does(tmp_path):
    folders.write_folder(tmp_path, folders.bert_files()[0])
    path, texts = tmp_path / "bert.gguf", ["hello world", "the ab"]
    run(BUILD / "fulmen", "convert", tmp_path, "-o", path)
    printed = run(BUILD / "fulmen", "embed", path, "--json", input="\n".join(texts))
    expected = np.float32([json.loads(line) for line in printed.splitlines() if line[0] == "["])
    with llm().Model(path) as model:
        assert np.array_equal(model.embed(texts), expected)
        assert np.array_equal(model.embed(texts[1]), expected[1])
        with pytest.raises(ValueError, match="only embeds"):
            model.chat("a")


COLLECTED = """
import gc, sys, threading, time
from fulmen.llm import Answer, Model
gc.disable()
cycle = [Model(sys.argv[1], context_length=2**20)]
cycle += [cycle[0].generate("x", stream=True), cycle]
next(cycle[1])
del cycle
start = Answer.__init__
Answer.__init__ = lambda *values: (gc.collect(), start(*values))[1]  # on the model's thread
while threading.active_count() > 1:
    time.sleep(0.1)
"""


def test_the_collector_may_free_a_model_in_the_middle_of_a_step(path):
    models.write_model(path, tensors=models.recital("AB", repeats=True))
    assert run(sys.executable, "-c", COLLECTED, path, env={"PYTHONPATH": python_package()}) == ""
