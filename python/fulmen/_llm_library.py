"""libfulmen_llm through ctypes: its structs, as its headers have them, and its failures."""

import ctypes as c
from pathlib import Path
from typing import Any

try:
    library = c.CDLL(str(Path(__file__).with_name("_llm.so")))
except OSError as error:
    raise ImportError(
        "fulmen.llm needs PCRE2, utf8proc and Jansson. Install them with pkg-config (on Debian or "
        "Ubuntu: apt install pkg-config libpcre2-dev libutf8proc-dev libjansson-dev), and then "
        "install fulmen again, with pip's --force-reinstall --no-cache-dir"
    ) from error

library.fulmen_last_error.restype = c.c_char_p
library.fulmen_scheduler_step.restype = c.c_int64

POINTER, TEXT, COUNT = c.c_void_p, c.c_char_p, c.c_int64
WITH_LOGPROBS, NEVER_ENDS, REASONS_APART, NO_THINKING = 1, 2, 4, 8
CALLS_NO_TOOL, MUST_CALL_TOOL = 32, 64
FINISHED = 1


def failure(status: int) -> Exception:
    """The exception for this thread's latest failure."""
    kinds = {
        1: ValueError,
        2: ValueError,
        3: MemoryError,
        8: OSError,
        9: ValueError,
        11: ValueError,
    }
    return kinds.get(status, RuntimeError)(library.fulmen_last_error().decode(errors="replace"))


def call(name: str, *arguments: object) -> None:
    if status := getattr(library, f"fulmen_{name}")(*arguments):
        raise failure(status)


def create(name: str, *arguments: object) -> c.c_void_p:
    """For a function whose last argument gets a new handle."""
    handle = POINTER()
    call(name, *arguments, c.byref(handle))
    return handle


def fields(**types: Any) -> list[tuple[str, Any]]:
    return list(types.items())


class Sized(c.Structure):
    _fields_ = fields(size=c.c_size_t)

    def __init__(self, **values: object) -> None:
        super().__init__(size=c.sizeof(self), **values)


class ModelOptions(Sized):
    _fields_ = fields(threads=c.c_int, host=POINTER * 2, precision=c.c_int)


class ContextOptions(Sized):
    _fields_ = fields(threads=c.c_int, host=POINTER * 2, length=COUNT, cache_type=c.c_int)


class SamplerOptions(Sized):
    _fields_ = fields(
        repeat_penalty=c.c_double,
        top_k=COUNT,
        top_p=c.c_double,
        min_p=c.c_double,
        temperature=c.c_double,
        seed=c.c_uint64,
    )


class ModelInfo(Sized):
    _fields_ = fields(
        architecture=TEXT,
        tokenizer=POINTER,
        tokens=COUNT,
        trained_length=COUNT,
        sizes=COUNT * 3,
        slow_types=TEXT,
        embedding_width=COUNT,
        sampling=c.POINTER(SamplerOptions),
        repeat_last_n=COUNT,
        warnings=TEXT,
    )


class SchedulerOptions(Sized):
    _fields_ = fields(
        context=c.POINTER(ContextOptions),
        slots=c.c_int,
        never_speculates=c.c_bool,
        draft=POINTER,
        chat_template=TEXT,
    )


class ScoredToken(c.Structure):
    _fields_ = fields(token=c.c_int32, score=c.c_float)


class Piece(c.Structure):
    _fields_ = fields(
        text=POINTER,
        reasoning=POINTER,
        text_bytes=COUNT,
        reasoning_bytes=COUNT,
        drawn=ScoredToken,
        likeliest=c.POINTER(ScoredToken),
        likeliest_count=c.c_int,
        ending=c.c_int,
        status=c.c_int,
        tool_calls=TEXT,
    )


OnPiece = c.CFUNCTYPE(None, POINTER, c.POINTER(Piece))


class RequestOptions(Sized):
    _fields_ = fields(
        messages=TEXT,
        text=TEXT,
        tokens=c.POINTER(c.c_int32),
        token_count=COUNT,
        tools=TEXT,
        forced_tool=TEXT,
        template_variables=TEXT,
        json_schema=TEXT,
        sampling=c.POINTER(SamplerOptions),
        repeat_last_n=COUNT,
        presence_penalty=c.c_double,
        frequency_penalty=c.c_double,
        biases=c.POINTER(ScoredToken),
        bias_count=COUNT,
        stops=c.POINTER(TEXT),
        stop_count=COUNT,
        max_tokens=COUNT,
        likeliest_count=c.c_int,
        flags=c.c_uint,
        on_piece=OnPiece,
        host=POINTER,
    )


class RequestInfo(Sized):
    _fields_ = fields(
        tokens=c.POINTER(c.c_int32), prompt_tokens=COUNT, answer_tokens=COUNT, cached_tokens=COUNT
    )
