"""`fulmen serve` as the openai package sees it. test_serve_limits.py has the bad clients."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import models
import numpy as np
import openai
import pydantic
import pytest
from commands import lacks
from playwright.sync_api import expect, sync_playwright
from scripted import scripted
from server import HELLO, Server
from test_embed import bert  # noqa: F401 (a fixture)

CHATML = "--chat-template", "chatml"
TOOLS = [
    {
        "type": "function",
        "function": {
            "name": "f",
            "parameters": {"properties": {"x": {"const": 0.1}}, "required": ["x"]},
        },
    }
]


def test_a_chat_whole_and_streamed(model):
    with Server(model(**scripted("<think>So</think>", "Gr", "üße")), *CHATML) as server:
        assert [m.id for m in server.client.models.list()] == ["model.gguf"]
        assert server.client.models.retrieve("model.gguf").owned_by == "fulmen"
        assert server.ask("/health") == (200, b'{"status":"ok"}')
        whole = server.chat(
            messages=[{"role": "developer", "content": [{"type": "text", "text": "a secret"}]}]
        )
        (choice,) = whole.choices
        assert (choice.message.reasoning_content, choice.message.content) == ("So", "Grüße")
        assert (choice.finish_reason, whole.usage.completion_tokens) == ("stop", 3)
        assert whole.usage.total_tokens == whole.usage.prompt_tokens + 3

        *chunks, last = server.chat(
            stream=True, stream_options={"include_usage": True}, max_tokens=2
        )
        deltas = [chunk.choices[0].delta.to_dict() for chunk in chunks]
        assert deltas == [
            {"role": "assistant", "content": ""},
            {"reasoning_content": "So"},
            {"content": "Gr"},
            {},
        ]
        assert (chunks[-1].choices[0].finish_reason, last.usage.completion_tokens) == ("length", 2)
        assert server.chat(max_tokens=0, max_completion_tokens=2).usage.completion_tokens == 0
        again = server.chat(stop="ß")
        assert again.choices[0].message.content == "Grü"
        assert again.usage.prompt_tokens_details.cached_tokens == again.usage.prompt_tokens - 1
        assert server.metric("completion_tokens_total") == 8
        assert server.metric("first_token_seconds_count") == 4
    assert "secret" not in server.log


def test_a_completion_with_logprobs(model):
    with Server(model(says=["O", *models.byte_tokens("é".encode()), "K"])) as server:
        options = {"model": "m", "logprobs": 2}
        (choice,) = server.client.completions.create(prompt="a", **options).choices
        assert (choice.text, choice.logprobs.tokens) == ("OéK", ["O", r"\xc3", r"\xa9", "K"])
        assert choice.logprobs.text_offset == [0, 1, 2, 2]
        assert choice.logprobs.top_logprobs[0]["O"] == choice.logprobs.token_logprobs[0]
        chunks = server.client.completions.create(prompt=[[1, 5]], stream=True, **options)
        assert [chunk.choices[0].text for chunk in chunks] == ["O", "", "é", "K", ""]
        with pytest.raises(openai.BadRequestError, match="no chat template"):
            server.chat()


def test_an_answer_is_the_same_under_any_load(model):
    def answer(server, seed):
        system = {"role": "system", "content": "the and of " * 40 + "x" * seed}
        options = {"logprobs": True, "top_logprobs": 3, "max_tokens": 30}
        options |= {"seed": seed} if seed % 2 else {"temperature": 0}
        return server.chat(messages=[system, *HELLO], **options).choices[0].to_dict()

    with Server(model(), *CHATML, "-np", 1, "--no-speculation", "-t", 1) as server:
        alone = [answer(server, seed) for seed in range(17)]
    assert len({json.dumps(choice) for choice in alone}) == 17
    assert len(alone[0]["logprobs"]["content"][0]["top_logprobs"]) == 3
    with Server(model(), *CHATML, "--parallel", 17) as server, ThreadPoolExecutor(17) as clients:
        for _ in ("cold", "warm"):
            assert list(clients.map(answer, [server] * 17, range(17))) == alone
        assert server.chat(max_tokens=30).choices != server.chat(max_tokens=30).choices


def test_tool_calls_go_out_and_come_back(model):
    template = (
        "{# <tool_call> #}{{ messages[1].tool_calls[0].function.arguments.x if messages[1] }}f"
    )
    call = '<tool_call>{"name": "f", "arguments": {"x": 0.1}}</tool_call>'
    with Server(model(**scripted(call), chat_template=template)) as server:
        (choice,) = server.chat(tools=TOOLS).choices
        (made,) = choice.message.tool_calls
        assert (choice.finish_reason, choice.message.content) == ("tool_calls", None)
        assert (made.function.name, made.function.arguments) == ("f", '{"x": 0.1}')
        result = {"role": "tool", "tool_call_id": made.id, "content": "2"}
        later = server.chat(
            messages=[*HELLO, choice.message.model_dump(), result], tools=TOOLS, tool_choice="none"
        )
        assert (later.choices[0].message.content, later.usage.prompt_tokens) == (call, 6)
        forced = {"type": "function", "function": {"name": "f"}}
        with server.client.chat.completions.stream(
            model="m", messages=HELLO, tools=TOOLS, tool_choice=forced
        ) as stream:
            assert (
                stream.get_final_completion().choices[0].message.tool_calls[0].function.name == "f"
            )


def test_a_response_format_is_enforced(model):
    class Point(pydantic.BaseModel):
        x: int = pydantic.Field(ge=-5, lt=50)
        label: str | None = pydantic.Field(max_length=4)

    class Path(pydantic.BaseModel):
        points: list[Point] = pydantic.Field(min_length=1, max_length=3)

    with Server(model(), *CHATML) as server:
        for seed in range(5):
            reply = server.client.chat.completions.parse(
                model="m", messages=HELLO, response_format=Path, seed=seed
            )
            assert reply.choices[0].message.parsed.points
        closing = {models.tokens_of("spm").index("}"): 100}
        reply = server.chat(response_format={"type": "json_object"}, logit_bias=closing)
        assert json.loads(reply.choices[0].message.content) == {}


def test_what_cannot_be_honoured_is_named(model):
    image = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "x"}}]}]
    schema = {"type": "json_schema", "json_schema": {"name": "s", "schema": {"pattern": "a"}}}
    cases = [
        *({"n": 2}, {"store": True}, {"modalities": ["audio"]}, {"audio": {}}, {"seed": "1"}),
        *(
            {"temperature": -1},
            {"max_tokens": 1.5},
            {"top_logprobs": 2},
            {"stream": "yes"},
            {"stream_options": {"include_usage": "true"}},
        ),
        *({"logit_bias": {"99999": 1}}, {"logit_bias": {"a": 1}}, {"stop": [""]}, {"stop": 1}),
        *({"messages": []}, {"messages": image}, {"messages": [{"role": "x", "content": ""}]}),
        *({"messages": None}, {"tools": TOOLS}, {"tools": [{}]}, {"tool_choice": "any"}),
        *({"response_format": schema}, {"reasoning_effort": "high"}, {"chat_template_kwargs": 1}),
        {"messages": [{"role": "user", "content": "x" * 3000}]},
    ]
    with Server(model(), *CHATML) as server:
        for body in cases:
            with pytest.raises(openai.BadRequestError) as caught:
                server.chat(extra_body=body)
            assert [caught.value.param] == list(body), caught.value
        assert caught.value.code == "context_length_exceeded"
        assert server.chat(
            n=1, user="u", tools=[], audio=None, reasoning_effort="none", max_tokens=0
        ).choices
        with pytest.raises(openai.BadRequestError, match="no embeddings"):
            server.client.embeddings.create(model="m", input="a")


def test_embeddings_are_those_of_the_command(fulmen, bert, tmp_path):  # noqa: F811
    bert()
    (path,) = tmp_path.glob("*.gguf")
    texts = ["hello world", "the ab"] * 20
    expected = np.loadtxt(fulmen("embed", path, input="\n".join(texts)).stdout.splitlines(), "f4")
    with Server(path) as server:
        for options in ({}, {"encoding_format": "float"}):
            reply = server.client.embeddings.create(model="m", input=texts, **options)
            assert np.array_equal(np.float32([item.embedding for item in reply.data]), expected)
        assert reply.usage.prompt_tokens == 180
        for options in ({"input": "a " * 999}, {"input": [1]}, {"input": "a", "dimensions": 3}):
            with pytest.raises(openai.BadRequestError, match=list(options)[-1]):
                server.client.embeddings.create(model="m", **options)
        with pytest.raises(openai.BadRequestError, match="only embeds"):
            server.chat()


def test_the_page_chats_and_shows_markup_as_text(model):
    names = "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"
    program = next(filter(None, map(shutil.which, names)), None) or lacks(
        "Chromium; see tools/setup.sh"
    )
    markup = "<img src=x onerror=\"document.title='run'\"><b>&amp;"
    path = model(**scripted("<think><i>So</think>", markup))
    with Server(path, *CHATML, "--api-key", "k") as server, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program).new_page()
        expect.set_options(timeout=60000)
        page.goto(server.url)
        page.get_by_label("API key").fill("k")
        for count in (1, 2):
            page.get_by_label("Message").fill("<u>Hi")
            page.get_by_role("button", name="Send").click()
            expect(page.locator(".assistant")).to_have_text([markup] * count)
        expect(page.locator("#log > *")).to_have_text(["<u>Hi", "<i>So", markup] * 2)
        assert (page.locator("#log p *").count(), page.title()) == (0, "Fulmen")
        page.get_by_role("button", name="New chat").click()
        expect(page.locator("#log > *")).to_have_count(0)
