"""Refusals name their cause, and the guard's report is in the caller's own axes."""

import pickle
import re
import sys

import numpy as np
import pytest

A, B = np.ones((2, 3), "f4"), np.ones((3, 4), "f4")
BROADCAST = np.broadcast_to(np.float32(0), (2, 4))


@pytest.mark.parametrize(
    ("arguments", "keywords", "error", "message"),
    [
        ((A, A), {}, ValueError, "a has shape (2, 3) and b has shape (2, 3)"),
        ((A, 2.0), {}, ValueError, "neither may be a scalar"),
        (([A] * 2, [B] * 3), {}, ValueError, "do not broadcast"),
        ((np.ma.array(A), B), {}, TypeError, "a is a masked array"),
        ((A,), {}, TypeError, "2 or 3 positional arguments, not 1"),
        ((A, B, None), {"out": None}, TypeError, "multiple values"),
        ((A, B), {"gamma": 2}, TypeError, "unexpected keyword argument 'gamma'"),
        ((A, B), {"alpha": 1j}, TypeError, "alpha is 1j; it must be a real number"),
        ((A, B), {"alpha": np.complex64(1j)}, TypeError, "it must be a real number"),
        ((A, B), {"beta": 1}, ValueError, "beta scales the old values of out"),
        ((A, B, np.ones((2, 4), "D")), {"beta": 1}, TypeError, "out is complex128"),
        ((A * 1j, B, np.ones((2, 4))), {}, TypeError, "out is float64"),
        ((A * 1j, B), {"activation": "relu"}, ValueError, "for real numbers"),
        ((A, B), {"out": []}, TypeError, "out must be a NumPy array, not list"),
        ((A, B), {"out": B.copy()}, ValueError, "the product has shape (2, 4)"),
        ((A, B), {"out": np.ones((2, 4), "i4")}, TypeError, "out is int32"),
        ((A, B), {"out": BROADCAST}, ValueError, "out is read-only"),
        ((A, B), {"bias": A[0]}, ValueError, "bias has shape (3,); it must have shape (4,)"),
        ((A, B), {"bias": B[0] * 1j}, TypeError, "bias is complex64"),
        ((A, B), {"activation": "tanh"}, ValueError, "activation is 'tanh'; it must be 'relu'"),
        ((A, B), {"guard": True}, TypeError, "guard is True"),
        ((A, B), {"threads": 0}, ValueError, "threads is 0"),
        ((A, B), {"threads": 10**30}, ValueError, "from 1 to 256"),
        ((A, B), {"threads": 1.0}, TypeError, "threads is 1.0"),
    ],
)
def test_matmul_refuses(fulmen, arguments, keywords, error, message):
    with pytest.raises(error, match=re.escape(message)):
        fulmen.matmul(*arguments, **keywords)


def test_packed_refuses(fulmen):
    packed = fulmen.pack(B)
    with pytest.raises(TypeError, match="only b, the right operand"):
        packed @ B.T
    with pytest.raises(TypeError, match="a is float64, but these weights multiply in float32"):
        A.astype("f8") @ packed
    with pytest.raises(ValueError, match="as many columns"):
        B @ packed
    with pytest.raises(ValueError, match="1-dimensional"):
        fulmen.pack(B[0])
    with pytest.raises(TypeError, match="b is int32"):
        fulmen.pack(B.astype("i4"))
    with pytest.raises(TypeError, match="cannot create"):
        fulmen.Packed()


def test_a_status_brings_the_librarys_message(fulmen):
    with pytest.raises(MemoryError, match=r"\d+ bytes"):
        fulmen.pack(np.broadcast_to(np.float32(0), (1 << 24, 1 << 24)))


@pytest.mark.parametrize("guard", ["fast", "full"])
@pytest.mark.parametrize(
    ("a_shape", "b_shape"),
    [
        ((5, 6), (6, 7)),
        ((3, 5, 6), (6, 7)),
        ((4, 1, 5, 6), (3, 6, 7)),
        ((2, 1, 5, 6), (3, 6, 7)),
        ((3, 5, 6), (6,)),
        ((6,), (3, 6, 7)),
        ((6,), (6,)),
    ],
)
def test_the_guard_finds_where_a_nan_came_in(fulmen, rng, guard, a_shape, b_shape):
    shape = (np.ones(a_shape) @ np.ones(b_shape)).shape
    for name in ["a", "b", "bias"] * 5:
        given = {"a": rng.random(a_shape), "b": rng.random(b_shape), "bias": rng.random(shape[-1:])}
        a, b, bias = given.values()
        np.testing.assert_allclose(fulmen.matmul(a, b, bias=bias, guard=guard), a @ b + bias)

        place = tuple(int(rng.integers(length)) for length in given[name].shape)
        given[name][place] = np.nan
        out = np.zeros(shape)
        with pytest.raises(fulmen.GuardError, match="a NaN or an infinity came in") as caught:
            fulmen.matmul(a, b, out, bias=bias, guard=guard)
        error = pickle.loads(pickle.dumps(caught.value))
        assert (error.fault, error.input_index) == (f"in_{name}", place)
        assert np.isnan((a @ b + bias)[error.index]) and np.isnan(error.value)
        assert not out.any()


def test_the_guard_reports_an_overflow(fulmen):
    large = np.full((2, 2), 1e30, "f4")
    assert np.isinf(fulmen.matmul(large, large, guard="off")).all()
    with pytest.raises(fulmen.GuardError) as caught:
        fulmen.matmul(large, large, guard="fast")
    assert (caught.value.fault, caught.value.input_index) == ("not_finite", None)


def test_no_reference_is_leaked(fulmen):
    a, b, bias, out = A.copy(), B.astype(">f4"), np.ones(4), np.ones((2, 4))
    packed = fulmen.pack(b)
    watched = (a, b, bias, out, packed, a.dtype, b.dtype, bias.dtype)

    def call_every_way():
        for right in (b, packed):
            fulmen.matmul(a, right, out, bias=bias)
            with pytest.raises(ValueError):
                fulmen.matmul(a, right, a, bias=bias)
            with pytest.raises(fulmen.GuardError):
                fulmen.matmul(a, right, bias=bias * np.nan, guard="fast")
        return [sys.getrefcount(x) for x in watched]

    call_every_way()
    assert call_every_way() == call_every_way()
