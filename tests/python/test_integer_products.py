"""uint8 or int8 times int8 gives what NumPy gives in int64."""

import re
import sys

import numpy as np
import pytest
from commands import python_package, run
from test_against_numpy import assert_same, random_shapes, scattered


def codes(rng, shape, dtype):
    array = scattered(rng, shape, dtype)[0] if rng.random() < 0.6 else np.empty(shape, dtype)
    array[...] = rng.integers(0, 256, shape).astype(dtype)
    return array


def test_random_shapes_strides_and_zero_points(fulmen, rng):
    for _ in range(400):
        a_shape, b_shape = random_shapes(rng)
        a, b = codes(rng, a_shape, rng.choice(["u1", "i1"])), codes(rng, b_shape, "i1")
        assert_same(fulmen.matmul(a, b), (a.astype("i8") @ b).astype("i4"))

        columns = b.shape[-1:] if b.ndim > 1 and rng.random() < 0.7 else ()
        of_a, of_b = codes(rng, (), a.dtype)[()], rng.integers(-128, 128, columns)
        sums = (a.astype("i8") - of_a) @ (b - np.asarray(of_b))
        weights = fulmen.pack(b) if b.ndim == 2 and rng.random() < 0.5 else b
        given = {"a_zero_point": of_a, "b_zero_points": of_b, "guard": rng.choice(["off", "fast"])}
        bias = rng.integers(-999, 999, b.shape[-1]) if b.ndim > 1 else None
        added = 0 if bias is None else bias
        out = scattered(rng, sums.shape, rng.choice(["i4", "i8"]))[0]
        assert fulmen.matmul(a, weights, out, bias=bias, **given) is out
        np.testing.assert_array_equal(out, sums + added)

        scales = np.asarray(rng.standard_normal(columns), "f4")
        got = fulmen.matmul(a, weights, bias=bias, activation="relu", b_scales=scales, **given)
        assert_same(got, np.maximum(sums.astype("f4") * scales + np.float32(added), np.float32(0)))


def test_the_longest_sums_and_large_products(fulmen, rng):
    a, b = np.full((2, 65536), 255, "u1"), np.full((65536, 3), -128, "i1")
    assert_same(fulmen.matmul(a, b), np.full((2, 3), -255 * 128 * 65536, "i4"))
    a, b = codes(rng, (300, 700), "u1"), codes(rng, (700, 500), "i1")
    expected = (a.astype("f8") @ b.astype("f8")).astype("i4")
    assert_same(fulmen.matmul(a, b, threads=2), expected)
    packed = fulmen.pack(b)
    assert (packed.dtype, repr(packed)) == (np.int32, "<fulmen.Packed 700x500 int32>")
    assert_same(a @ packed, expected)


A, B = np.ones((2, 3), "u1"), np.ones((3, 4), "i1")


@pytest.mark.parametrize(
    ("operands", "keywords", "error", "message"),
    [
        ((A, B.view("u1")), {}, TypeError, "b is uint8"),
        ((A * 1.0, B), {"b_scales": 1}, TypeError, "b_scales needs a of uint8 or int8"),
        ((A, B), {"a_zero_point": -1}, ValueError, "from 0 to 255"),
        ((A, B), {"a_zero_point": 1.0}, TypeError, "a_zero_point is 1.0"),
        ((A, B), {"b_zero_points": 128}, ValueError, "outside the range of int8"),
        ((A, B), {"b_zero_points": [0.5] * 4}, TypeError, "b_zero_points is float64"),
        ((A, B), {"b_scales": [1.0] * 3}, ValueError, "have shape (4,)"),
        ((A, B), {"b_scales": 1j}, TypeError, "b_scales is complex128"),
        ((A, B), {"bias": [0.5] * 4}, TypeError, "bias is float64"),
        ((A, B), {"bias": [1 << 31] * 4}, ValueError, "outside the range of int32"),
        ((A, B[:, 0]), {"bias": [1, 1]}, ValueError, "b is a vector of integers"),
        ((A, B), {"activation": "relu"}, TypeError, "give b_scales"),
        ((A, B), {"out": np.ones((2, 4), "i2")}, TypeError, "out is int16"),
        ((np.ones(65537, "u1"), np.ones(65537, "i1")), {}, ValueError, "at most 65536"),
    ],
)
def test_refusals(fulmen, operands, keywords, error, message):
    with pytest.raises(error, match=re.escape(message)):
        fulmen.matmul(*operands, **keywords)


def test_packed_integers_refuse_floats(fulmen):
    with pytest.raises(TypeError, match="a is float32, but these weights are int8"):
        A.astype("f4") @ fulmen.pack(B)


def test_the_guard_names_a_bad_scale(fulmen):
    with pytest.raises(fulmen.GuardError) as raised:
        fulmen.matmul(A, B, b_scales=[1, 1, np.nan, 1], guard="fast")
    assert (raised.value.fault, raised.value.input_index) == ("in_b_scales", (2,))


def test_the_trace_names_the_types_and_the_kernel():
    program = (
        "import numpy as np, fulmen;fulmen.matmul(np.ones((50, 40), 'u1'), np.ones((40, 30), 'i1'))"
    )
    environment = {"PYTHONPATH": python_package(), "FULMEN_VERBOSE": 1}
    line = run(sys.executable, "-c", program, env=environment)
    assert re.search(r"50x30x40:NN u8\*s8: .* \d+x\d+_s32_", line)
