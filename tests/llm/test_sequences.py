"""A sequence's logits keep their bits, in every architecture, however it comes to be computed."""

import ctypes as c
import functools

import numpy as np
import pytest
from architectures import DESIGNS, TOKENS, write_design
from commands import BUILD
from models import Type, write_model

F16, F32, Q8_0 = 1, 2, 3
POINTER, COUNT = c.c_void_p, c.c_int64
TEXTS = np.random.default_rng(2).integers(TOKENS, size=(3, 600), dtype=np.int32)


class ContextOptions(c.Structure):
    _fields_ = (
        ("size", c.c_size_t),
        ("threads", c.c_int),
        ("host", POINTER * 2),
        ("length", COUNT),
        ("cache_type", c.c_int),
    )


class Feed(c.Structure):
    _fields_ = (
        ("context", POINTER),
        ("tokens", POINTER),
        ("count", COUNT),
        ("logits", POINTER),
        ("rows", COUNT),
    )


@functools.cache
def library():
    loaded = c.CDLL(BUILD / "libfulmen_llm.so")
    loaded.fulmen_last_error.restype = c.c_char_p
    return loaded


def call(name, *arguments):
    if getattr(library(), f"fulmen_{name}")(*arguments):
        raise RuntimeError(library().fulmen_last_error().decode())


def contexts(path, count, threads=1, cache_type=0):
    model, made = POINTER(), [POINTER() for _ in range(count)]
    call("model_load", bytes(path), None, c.byref(model))
    options = ContextOptions(c.sizeof(ContextOptions), threads, cache_type=cache_type)
    for context in made:
        call("context_create", model, c.byref(options), c.byref(context))
    return made


def feed(*pairs):
    """The logits of each (context, tokens)."""
    results = [np.full((len(tokens), TOKENS), np.nan, np.float32) for _, tokens in pairs]
    feeds = [
        Feed(context, tokens.ctypes.data, len(tokens), logits.ctypes.data, len(tokens))
        for (context, tokens), logits in zip(pairs, results, strict=True)
    ]
    call("feed_together", (Feed * len(feeds))(*feeds), COUNT(len(feeds)))
    return results


@pytest.fixture(params=DESIGNS)
def path(request, tmp_path):
    return write_design(tmp_path / "model.gguf", request.param)


def test_threads_chunks_and_neighbours_change_no_bit(path):
    expected = [feed(pair)[0] for pair in zip(contexts(path, 3), TEXTS, strict=True)]
    together, places = contexts(path, 3, threads=3), [0, 0, 0]
    for counts in ((1, 270, 7), (1, 1, 1), (300, 3, 40), (5, 1, 290), (1, 1, 1)):
        spans = [slice(place, place + count) for place, count in zip(places, counts, strict=True)]
        found = feed(*[(together[i], TEXTS[i][spans[i]]) for i in range(3)])
        for i in range(3):
            assert np.array_equal(found[i], expected[i][spans[i]])
        places = [span.stop for span in spans]


def test_rewinding_forgets(path):
    fresh, used = contexts(path, 2)
    (expected,) = feed((fresh, TEXTS[0]))
    feed((used, TEXTS[0][:560]))
    for kept in (559, 520, 300, 256, 17, 0):
        call("context_rewind", used, COUNT(kept))
        feed((used, TEXTS[1][:9]))
        call("context_rewind", used, COUNT(kept))
        assert np.array_equal(
            feed((used, TEXTS[0][kept : kept + 20]))[0], expected[kept : kept + 20]
        )


def test_a_context_cannot_be_fed_twice_at_once(tmp_path):
    (context,) = contexts(write_model(tmp_path / "model.gguf"), 1)
    with pytest.raises(RuntimeError, match="context"):
        feed((context, TEXTS[0][:2]), (context, TEXTS[1][:2]))


def test_a_smaller_cache_costs_a_little_accuracy(tmp_path):
    path = write_model(tmp_path / "model.gguf", head_size=32, matrix_type=Type.F16)
    exact, half, byte = (
        feed((contexts(path, 1, cache_type=kind)[0], TEXTS[0]))[0] for kind in (F32, F16, Q8_0)
    )
    errors = [np.linalg.norm(rounded - exact) / np.linalg.norm(exact) for rounded in (half, byte)]
    assert 0 < errors[0] < 0.002 < errors[1] < 0.03
    (context,) = contexts(path, 1, threads=2, cache_type=Q8_0)
    assert np.array_equal(
        np.concatenate([feed((context, part))[0] for part in np.split(TEXTS[0], [1, 2, 70, 71])]),
        byte,
    )


def test_an_f16_cache_that_overflows_says_so(tmp_path):
    def enlarge(tensors):
        return tensors | {"blk.0.attn_v.weight": tensors["blk.0.attn_v.weight"] * 1e6}

    path = write_model(tmp_path / "model.gguf", tensors=enlarge)
    with pytest.raises(RuntimeError, match=r"f16.*--cache-type"):
        feed((contexts(path, 1)[0], TEXTS[0][:5]))
    assert np.isfinite(feed((contexts(path, 1, cache_type=F32)[0], TEXTS[0][:5]))[0]).all()
