"""matmul gives what numpy.matmul gives. Small integers make every sum exact."""

import itertools
import math
import tracemalloc

import numpy as np
import pytest


def integers(rng, shape, dtype="f4"):
    return rng.integers(-4, 5, shape).astype(dtype)


def scattered(rng, shape, dtype):
    """An array whose axes are permuted, spaced and reversed at random, and what it lies in."""
    order = rng.permutation(len(shape))
    steps = rng.choice([1, 1, 1, -1, 2, -3], len(shape))
    whole = integers(rng, [shape[axis] * abs(steps[axis]) for axis in order], dtype)
    whole = np.asarray(whole).transpose(np.argsort(order))
    return whole[(*(slice(None, None, step) for step in steps), ...)], whole


def operand(rng, shape, dtype):
    if rng.random() < 0.3:
        return integers(rng, shape, dtype)
    repeated = [1 if rng.random() < 0.1 else length for length in shape]
    return np.broadcast_to(scattered(rng, repeated, dtype)[0], shape)


def random_shapes(rng):
    m, n, k = rng.choice([0, 1, 2, 3, 17, 40], 3, p=[0.03, 0.2, 0.2, 0.2, 0.27, 0.1])
    batch = rng.choice([0, 1, 2, 3], 3, p=[0.02, 0.18, 0.4, 0.4])

    def shape(*matrix):
        if rng.random() < 0.2:
            return (k,)
        return (*(1 if rng.random() < 0.3 else n for n in batch[rng.integers(4) :]), *matrix)

    return shape(m, k), shape(k, n)


def assert_same(got, expected):
    assert type(got) is type(expected)
    np.testing.assert_array_equal(got, expected, strict=True)


def test_random_shapes_strides_and_types(fulmen, rng):
    for _ in range(2000):
        a, b = (operand(rng, s, rng.choice(["f2", "f4", "f4", "f8"])) for s in random_shapes(rng))
        expected = np.matmul(a, b)
        assert_same(fulmen.matmul(a, b), expected)

        shape = expected.shape
        bias = integers(rng, shape[-1:] if max(a.ndim, b.ndim) > 1 else (), "f8")
        out, whole = scattered(rng, shape, rng.choice([expected.dtype, "f8"]))
        whole[...] = np.nan
        assert fulmen.matmul(a, b, out, bias=bias, activation="relu") is out
        np.testing.assert_array_equal(out, np.maximum(expected + bias, 0))
        assert np.isnan(whole).sum() == whole.size - out.size


def test_types_are_promoted_as_in_numpy(fulmen, rng):
    types = ["?", "i1", "u2", "i4", "i8", "f2", "f4", "f8", ">f4", ">f8", "g", "c8", "O"]
    for of_a, of_b in itertools.product(types, repeat=2):
        a, b = abs(integers(rng, (3, 4))).astype(of_a), abs(integers(rng, (4, 2))).astype(of_b)
        if (a @ b).dtype.char in "efdFD":
            assert_same(fulmen.matmul(a, b), a @ b)
        elif (of_a, of_b) != ("i1", "i1"):  # test_integer_products.py has those
            with pytest.raises(TypeError, match="astype"):
                fulmen.matmul(a, b)


def test_lists_and_unaligned_arrays(fulmen, rng):
    assert_same(fulmen.matmul([[1.0, 2.0]], [3, 4]), np.array([11.0]))
    records = np.zeros((5, 5), [("tag", "u1"), ("x", "f4")])
    a, out = records["x"], records.copy()["x"]
    a[...] = integers(rng, (5, 5))
    assert_same(fulmen.matmul(a, a, out), a @ a)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_large_product_is_accurate_and_the_same_on_any_threads(fulmen, rng, dtype):
    a, b = rng.standard_normal((2, 300, 500), dtype), rng.standard_normal((200, 500), dtype).T
    c = fulmen.matmul(a, b, threads=1)
    np.testing.assert_allclose(c, a.astype("f8") @ b, atol=2000 * np.finfo(dtype).eps)
    assert_same(fulmen.matmul(a, b, threads=3), c)


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("gelu", lambda x: x * (1 + math.erf(x / 2**0.5)) / 2),
        ("silu", lambda x: x / (1 + math.exp(-x))),
    ],
)
def test_activations(fulmen, rng, name, function):
    a, b = rng.standard_normal((9, 5)), rng.standard_normal((5, 7))
    expected = np.vectorize(function)(a @ b)
    np.testing.assert_allclose(fulmen.matmul(a, b, activation=name), expected, atol=1e-12)


def test_out_may_overlap_any_operand(fulmen, rng):
    for pick in (lambda a, b: a, lambda a, b: b.T, lambda a, b: a[::-1]):
        a, b = integers(rng, (2, 50, 50))
        expected = a @ b + a[7]
        assert_same(fulmen.matmul(a, b, out=pick(a, b), bias=a[7]), expected)


def test_operands_broadcast_to_out(fulmen, rng):
    a, b = integers(rng, (2, 4, 4))
    ours, theirs = np.empty((2, 3, 4, 4), "f4")
    assert_same(fulmen.matmul(a, b, ours), np.matmul(a, b, theirs))


def test_strided_arrays_are_not_copied(fulmen):
    a, b, out = (np.ones((3, 400, 400), "f4")[::-1, ::2, ::-2].swapaxes(1, 2) for _ in range(3))
    tracemalloc.start()  # NumPy reports its arrays to it
    fulmen.matmul(a, b, out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < out[0].nbytes / 10
    assert (out == 200).all()


def test_prepacked_weights(fulmen, rng):
    for dtype, summed in (("f2", "f4"), ("f4", "f4"), (">f8", "f8")):
        b = scattered(rng, (37, 70), dtype)[0]
        packed, kept = fulmen.pack(b), b.astype(summed)
        b[...] = 0
        assert (packed.shape, packed.dtype) == ((37, 70), summed)
        for shape in [(37,), (5, 37), (0, 37), (2, 3, 4, 37), (6, 1, 37)]:
            x = operand(rng, shape, "f4")
            assert_same(x @ packed, x @ kept)
            assert_same(fulmen.matmul(x, packed, bias=kept[0]), x @ kept + kept[0])
    assert repr(packed) == "<fulmen.Packed 37x70 float64>"
    assert_same(np.ones((2, 0)) @ fulmen.pack(np.ones((0, 3))), np.zeros((2, 3)))
