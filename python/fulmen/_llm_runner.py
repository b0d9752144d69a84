"""Runs a model's requests on a thread of their own.

Python raises KeyboardInterrupt in the main thread's next line of code. If that were in one of the
library's callbacks, ctypes would drop it, and the piece with it.
"""

import ctypes as c
import dataclasses
import json
import queue
import threading
from collections.abc import Generator, Iterable
from contextlib import ExitStack
from typing import Any, Literal

from . import _llm_library as raw


@dataclasses.dataclass
class Answer:
    """An answer, or in a stream the part of one that a token adds.

    `logprobs` and `top_logprobs` have an entry for each token, if they were asked for. Only a whole
    answer, or the last part, has the fields from `tool_calls` on.
    """

    text: str = ""
    reasoning: str = ""
    tokens: list[int] = dataclasses.field(default_factory=list)
    logprobs: list[float] = dataclasses.field(default_factory=list)
    top_logprobs: list[dict[int, float]] = dataclasses.field(default_factory=list)
    tool_calls: list[dict[str, Any]] = dataclasses.field(default_factory=list)
    finish_reason: Literal["stop", "length", "tool_calls"] | None = None
    prompt_tokens: list[int] = dataclasses.field(default_factory=list)
    cached_tokens: int = 0

    @property
    def message(self) -> dict[str, Any]:
        """A whole answer as the assistant's turn, to append to the messages."""
        calls = [{"type": "function", "function": call} for call in self.tool_calls]
        reasoning = {"reasoning_content": self.reasoning} if self.reasoning else {}
        return {"role": "assistant", "content": self.text, "tool_calls": calls} | reasoning

    def __str__(self) -> str:
        return self.text


def join(stream: Iterable[Answer]) -> Answer:
    parts = list(stream)
    return dataclasses.replace(
        parts[-1],
        text="".join(part.text for part in parts),
        reasoning="".join(part.reasoning for part in parts),
        tokens=[token for part in parts for token in part.tokens],
        logprobs=[logprob for part in parts for logprob in part.logprobs],
        top_logprobs=[top for part in parts for top in part.top_logprobs],
    )


class Request:
    def __init__(self, runner: "Runner", options: raw.RequestOptions) -> None:
        self.runner = runner
        self.handle = c.c_void_p()
        self.has_logprobs = options.flags & raw.WITH_LOGPROBS
        self.parts: queue.SimpleQueue[Answer | Exception] = queue.SimpleQueue()
        options.on_piece, options.host = runner.callback, id(self)
        self.handle = raw.create("request_create", runner.scheduler, c.byref(options))

    def __del__(self, free: Any = raw.library.fulmen_request_free) -> None:
        free(self.handle)

    def read(self, piece: raw.Piece) -> Answer:
        part = Answer(
            c.string_at(piece.text, piece.text_bytes).decode(),
            c.string_at(piece.reasoning, piece.reasoning_bytes).decode(),
        )
        if not piece.ending:
            part.tokens = [piece.drawn.token]
            if self.has_logprobs:
                top = piece.likeliest[: piece.likeliest_count]
                part.logprobs = [piece.drawn.score]
                part.top_logprobs = [{scored.token: scored.score for scored in top}]
            return part
        info = raw.RequestInfo()
        raw.call("get_request", self.handle, c.byref(info))
        part.prompt_tokens, part.cached_tokens = (
            info.tokens[: info.prompt_tokens],
            info.cached_tokens,
        )
        for call in json.loads(piece.tool_calls or "[]"):
            part.tool_calls.append(call | {"arguments": json.loads(call["arguments"])})
        part.finish_reason = "tool_calls" if part.tool_calls else "stop"
        if piece.ending != raw.FINISHED:
            part.finish_reason = "length"
        return part

    def stream(self) -> Generator[Answer, None, None]:
        try:
            self.runner.submit(self)
            while not isinstance(part := self.parts.get(), Exception):
                yield part
                if part.finish_reason:
                    return
            raise part
        finally:
            raw.library.fulmen_request_cancel(self.handle)


class RunnerThread(threading.Thread):
    pass


def release(owned: ExitStack) -> None:
    """Frees a model. The garbage collector may ask for that within the model's own step."""
    if isinstance(threading.current_thread(), RunnerThread):
        threading.Thread(target=owned.close).start()
    else:
        owned.close()


class Runner:
    """Owns a scheduler. Its thread lives only while there are requests."""

    def __init__(self, scheduler: c.c_void_p) -> None:
        self.scheduler = scheduler
        self.callback = raw.OnPiece(self.take_piece)
        self.lock = threading.Lock()
        self.thread: threading.Thread | None = None
        self.arrived: list[Request] = []
        self.unfinished: dict[int, Request] = {}

    def check_open(self) -> None:
        if not self.scheduler:
            raise ValueError("the model is closed")

    def prepare(self, options: raw.RequestOptions) -> Request:
        with self.lock:
            self.check_open()
            return Request(self, options)

    def submit(self, request: Request) -> None:
        with self.lock:
            self.check_open()
            self.unfinished[id(request)] = request
            self.arrived.append(request)
            if not self.thread:
                self.thread = RunnerThread(target=self.run, args=[self.scheduler], daemon=True)
                self.thread.start()

    def take_piece(self, key: int, piece: Any) -> None:
        request = self.unfinished.pop(key) if piece[0].ending else self.unfinished[key]
        request.parts.put(
            raw.failure(piece[0].status) if piece[0].status else request.read(piece[0])
        )

    def run(self, scheduler: c.c_void_p) -> None:
        while True:
            with self.lock:
                while self.arrived:
                    raw.call("request_submit", self.arrived.pop(0).handle)
                if not self.unfinished:
                    self.thread = None
                    return
            raw.library.fulmen_scheduler_step(scheduler)

    def close(self) -> None:
        with self.lock:
            scheduler, self.scheduler, thread = self.scheduler, c.c_void_p(), self.thread
            for request in self.unfinished.copy().values():
                raw.library.fulmen_request_cancel(request.handle)
        if thread:
            thread.join()
        raw.library.fulmen_scheduler_free(scheduler)
