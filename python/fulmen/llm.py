"""Language models from GGUF files: generating, chatting and embedding."""

from __future__ import annotations

import ctypes as c
import json
import os
import secrets
import threading
import warnings
import weakref
from collections.abc import Generator, Mapping, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, Literal, TypedDict, overload

import numpy as np
from numpy.typing import NDArray

from . import _llm_library as raw
from ._llm_runner import Answer, Runner, join, release

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Answer", "ChatOptions", "Model", "Options"]

Stream = Generator[Answer, None, None]
Messages = Sequence[Mapping[str, Any]]


class Options(TypedDict, total=False):
    """Those of sampling default to the model's. With no seed, each answer has a new one."""

    max_tokens: int
    temperature: float
    top_k: int
    top_p: float
    min_p: float
    repeat_penalty: float
    presence_penalty: float
    frequency_penalty: float
    seed: int
    logit_bias: Mapping[int, float]
    stop: str | Sequence[str]
    logprobs: int  # also give so many of the likeliest tokens, which may be 0
    json_schema: Mapping[str, Any]
    ignore_eos: bool


class ChatOptions(Options, total=False):
    tools: Sequence[Mapping[str, Any]]  # in OpenAI's form
    tool_choice: str  # "auto", "none", "required", or the name of one
    think: bool
    template_variables: Mapping[str, Any]


def _encode(text: str | os.PathLike[str], name: str) -> bytes:
    data = text.encode() if isinstance(text, str) and name != "path" else os.fsencode(text)
    if b"\0" in data:
        raise ValueError(f"{name} has a null character")
    return data


def _choose(name: str, word: str, words: Sequence[str]) -> int:
    if word not in words:
        raise ValueError(f"{name} is {word!r}; it must be one of {', '.join(words)}")
    return words.index(word) + 1


def _ids(tokens: Sequence[int]) -> c.Array[c.c_int32]:
    ids = (c.c_int32 * len(tokens))(*tokens)
    if list(ids) != list(tokens):
        raise ValueError("a token is out of range")
    return ids


class Model:
    """A model in a GGUF file. Any number of threads may use it; `slots` requests run at once.

    `context_length` is by default 4,096, or the model's if that is less. `draft` is a small model
    that guesses ahead. Like `speculate`, `slots` and `threads`, it changes only the speed.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        context_length: int = 0,
        threads: int = 0,
        slots: int = 4,
        cache_type: Literal["f16", "f32", "q8_0"] | None = None,
        chat_template: str | None = None,
        speculate: bool = True,
        draft: str | os.PathLike[str] | None = None,
    ) -> None:
        owned = ExitStack()
        self._finalizer = weakref.finalize(self, release, owned)
        self._embedding = threading.Lock()

        def load(file: str | os.PathLike[str]) -> c.c_void_p:
            options = raw.ModelOptions(threads=threads)
            model = raw.create("model_load", _encode(file, "path"), c.byref(options))
            owned.callback(raw.library.fulmen_model_free, model)
            return model

        model = load(path)
        self._info = raw.ModelInfo()
        raw.call("get_model", model, c.byref(self._info))
        self._sampling = bytes(self._info.sampling[0])
        for line in (self._info.warnings or b"").decode(errors="replace").splitlines():
            warnings.warn(line, stacklevel=2)
        if self._info.slow_types:
            warnings.warn(
                f"the {self._info.slow_types.decode()} weights will be slow", stacklevel=2
            )
        context = raw.ContextOptions(threads=threads, length=context_length)
        if cache_type:
            context.cache_type = _choose("cache_type", cache_type, ("f16", "f32", "q8_0"))
        self._runner: Runner | None = None
        if self._info.embedding_width:
            self._context = raw.create("context_create", model, c.byref(context))
            owned.callback(raw.library.fulmen_context_free, self._context)
            return
        options = raw.SchedulerOptions(
            context=c.pointer(context),
            slots=slots,
            never_speculates=not speculate,
            draft=load(draft) if draft else None,
            chat_template=_encode(chat_template, "chat_template") if chat_template else None,
        )
        self._runner = Runner(raw.create("scheduler_create", model, c.byref(options)))
        owned.callback(self._runner.close)

    def close(self) -> None:
        """Cancels what is running, and frees the model's memory."""
        with self._embedding:
            self._finalizer()

    def __enter__(self) -> Model:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @overload
    def generate(
        self,
        prompt: str | Sequence[int],
        *,
        stream: Literal[False] = False,
        **options: Unpack[Options],
    ) -> Answer: ...
    @overload
    def generate(
        self, prompt: str | Sequence[int], *, stream: Literal[True], **options: Unpack[Options]
    ) -> Stream: ...
    def generate(
        self, prompt: str | Sequence[int], *, stream: bool = False, **options: Unpack[Options]
    ) -> Answer | Stream:
        """Continues a text or a list of tokens. Closing a stream cancels the rest."""
        request = self._describe(options, Options)
        if isinstance(prompt, str):
            request.text = _encode(prompt, "prompt")
        elif isinstance(prompt, bytes | bytearray):
            raise TypeError("prompt must be a str or a list of tokens, not bytes")
        else:
            request.tokens, request.token_count = _ids(prompt), len(prompt)
        return self._answer(request, stream)

    @overload
    def chat(
        self,
        messages: str | Messages,
        *,
        stream: Literal[False] = False,
        **options: Unpack[ChatOptions],
    ) -> Answer: ...
    @overload
    def chat(
        self, messages: str | Messages, *, stream: Literal[True], **options: Unpack[ChatOptions]
    ) -> Stream: ...
    def chat(
        self, messages: str | Messages, *, stream: bool = False, **options: Unpack[ChatOptions]
    ) -> Answer | Stream:
        """Answers one question, or messages in OpenAI's form."""
        request = self._describe(options, ChatOptions)
        if isinstance(messages, str):
            messages = [{"role": "user", "content": messages}]
        request.messages = json.dumps(messages).encode()
        request.flags |= raw.REASONS_APART | (
            raw.NO_THINKING if options.get("think") is False else 0
        )
        choices = {"auto": 0, "none": raw.CALLS_NO_TOOL, "required": raw.MUST_CALL_TOOL}
        if not isinstance(choice := options.get("tool_choice") or "auto", str):
            raise TypeError("tool_choice must be auto, none, required, or the name of a tool")
        if choice in choices:
            request.flags |= choices[choice]
        else:
            request.forced_tool = _encode(choice, "tool_choice")
        return self._answer(request, stream)

    def embed(self, texts: str | Sequence[str]) -> NDArray[np.float32]:
        """A vector of length 1 for a text, or a row for each of several."""
        if self._runner:
            raise ValueError("this model writes text, and has no embeddings")
        with self._embedding:
            if not self._finalizer.alive:
                raise ValueError("the model is closed")
            lists = [
                self._tokenize(text) for text in ([texts] if isinstance(texts, str) else texts)
            ]
            counts = (raw.COUNT * len(lists))(*map(len, lists))
            vectors = np.empty((len(lists), self._info.embedding_width), np.float32)
            tokens = _ids([token for ids in lists for token in ids])
            address = raw.POINTER(vectors.ctypes.data)
            raw.call("context_embed", self._context, tokens, counts, raw.COUNT(len(lists)), address)
        return vectors.reshape(-1) if isinstance(texts, str) else vectors

    def _tokenize(self, text: str) -> list[int]:
        data, count = text.encode(), raw.COUNT()
        source = raw.POINTER(self._info.tokenizer), data, raw.COUNT(len(data)), 0
        raw.call("tokenize", *source, None, raw.COUNT(0), c.byref(count))
        ids = (c.c_int32 * count.value)()
        raw.call("tokenize", *source, ids, count, c.byref(count))
        return list(ids)

    def _describe(self, options: Mapping[str, Any], known: type) -> raw.RequestOptions:
        if unknown := options.keys() - known.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        options = {name: value for name, value in options.items() if value is not None}
        sampling = raw.SamplerOptions.from_buffer_copy(self._sampling)
        sampling.seed = secrets.randbits(64)
        request = raw.RequestOptions(sampling=c.pointer(sampling))
        for name, value in options.items():
            if name in ("tools", "json_schema", "template_variables"):
                setattr(request, name, json.dumps(value).encode())
            elif name in ("presence_penalty", "frequency_penalty"):
                setattr(request, name, value)
            elif hasattr(sampling, name):
                setattr(sampling, name, value)
        # The library reads 0 as a default, where a caller means the least that there is.
        if options.get("top_p") == 0:
            sampling.top_k = 1
        if "max_tokens" in options:
            if options["max_tokens"] < 0:
                raise ValueError("max_tokens must not be negative")
            request.max_tokens = options["max_tokens"] or -1
        if (likeliest := options.get("logprobs", False)) is not False:
            request.flags = raw.WITH_LOGPROBS
            request.likeliest_count = 0 if likeliest is True else likeliest
        request.flags |= raw.NEVER_ENDS if options.get("ignore_eos") else 0
        stops = options.get("stop", ())
        stops = [_encode(stop, "stop") for stop in ([stops] if isinstance(stops, str) else stops)]
        request.stops, request.stop_count = (raw.TEXT * len(stops))(*stops), len(stops)
        biases = options.get("logit_bias", {})
        pairs = map(raw.ScoredToken, _ids(list(biases)), biases.values())
        request.biases, request.bias_count = (raw.ScoredToken * len(biases))(*pairs), len(biases)
        return request

    def _answer(self, options: raw.RequestOptions, stream: bool) -> Answer | Stream:
        if not self._runner:
            raise ValueError("this model only embeds texts")
        request = self._runner.prepare(options)

        def parts(_kept_alive: Model) -> Stream:
            yield from request.stream()

        return parts(self) if stream else join(parts(self))
