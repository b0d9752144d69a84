"""Complex products, alpha and beta, a bias as one row, and pickled weights."""

import copy
import pickle

import numpy as np
import pytest


def normal(rng, shape, dtype):
    x = rng.standard_normal(shape)
    return (x + 1j * rng.standard_normal(shape) if np.dtype(dtype).kind == "c" else x).astype(dtype)


@pytest.mark.parametrize("types", ["FF", "DD", "Ff", "dF", "eD"])
@pytest.mark.parametrize(
    "shapes",
    [
        ((7,), (7,)),
        ((9, 70), (70,)),
        ((3, 130), (130, 90)),
        ((110, 90), (90, 5)),
        ((101, 600), (600, 77)),
        ((2, 1, 5, 6), (3, 6, 4)),
        ((4, 0), (0, 3)),
    ],
)
def test_complex_products_match_numpy(fulmen, rng, types, shapes):
    a, b = (normal(rng, shape, dtype) for shape, dtype in zip(shapes, types, strict=True))
    want = a @ b
    bias = normal(rng, want.shape[-1:], want.dtype)
    close = {"rtol": 0, "atol": 2000 * np.finfo(want.dtype).eps}
    views = [np.asarray, np.asfortranarray, lambda x: np.repeat(x[..., ::-1], 2, -1)[..., ::-2]]
    for view_a in views:
        for view_b in views:
            got = fulmen.matmul(view_a(a), view_b(b))
            assert got.dtype == want.dtype
            np.testing.assert_allclose(got, want, **close)
        old = normal(rng, want.shape, want.dtype)
        out = view_a(old.copy()) if want.ndim else np.array(old)
        fulmen.matmul(a, b, out, alpha=0.5, beta=-2, bias=bias, guard="fast")
        np.testing.assert_allclose(out, 0.5 * want - 2 * old + bias, **close)


def test_the_guard_finds_a_complex_nan(fulmen, rng):
    for name, index in (("a", (3, 5)), ("b", (5, 6))):
        operands = {"a": normal(rng, (8, 9), "D"), "b": normal(rng, (9, 7), "D")}
        operands[name][index] = complex(1, np.nan)
        with pytest.raises(fulmen.GuardError) as caught:
            fulmen.matmul(*operands.values(), guard="fast")
        assert (caught.value.fault, caught.value.input_index) == (f"in_{name}", index)


@pytest.mark.parametrize("dtype", "efd")
@pytest.mark.parametrize("guard", ["off", "fast"])
def test_alpha_and_beta(fulmen, rng, dtype, guard):
    a, b = (rng.integers(-4, 5, (3, 6, 6)).astype(dtype) for _ in range(2))
    assert np.array_equal(fulmen.matmul(a, b, alpha=-2, guard=guard), -2 * (a @ b))
    want = 0.5 * (a @ b) + 3 * a
    assert np.array_equal(fulmen.matmul(a, b, a.copy(), alpha=0.5, beta=3, guard=guard), want)
    assert np.array_equal(fulmen.matmul(a, b, a, alpha=0.5, beta=3, guard=guard), want)


def test_the_guard_names_out_and_the_scalars(fulmen):
    a, out = np.ones((3, 3)), np.ones((3, 3))
    with pytest.raises(fulmen.GuardError) as caught:
        fulmen.matmul(a, a, alpha=np.inf, guard="fast")
    assert caught.value.fault == "in_scalar"
    out[2, 1] = np.nan
    with pytest.raises(fulmen.GuardError) as caught:
        fulmen.matmul(a, a, out, beta=1, guard="fast")
    assert (caught.value.fault, caught.value.input_index) == ("in_out", (2, 1))


def test_a_bias_may_be_one_row(fulmen, rng):
    a, b, bias = (normal(rng, shape, "f") for shape in [(2, 5, 3), (3, 4), (4,)])
    want = fulmen.matmul(a, b, bias=bias)
    for row in (bias[None], bias[None, None]):
        assert np.array_equal(fulmen.matmul(a, b, bias=row), want)
    with pytest.raises(ValueError, match=r"bias has shape \(4, 1\)"):
        fulmen.matmul(a, b, bias=bias[:, None])


@pytest.mark.parametrize("dtype", "efdb")
@pytest.mark.parametrize("shape", [(0, 3), (1, 1), (67, 131)])
def test_packed_is_pickled_as_its_plain_matrix(fulmen, rng, dtype, shape):
    b = (30 * rng.standard_normal(shape)).astype(dtype)
    packed = fulmen.pack(b)
    make, (plain,) = packed.__reduce__()
    assert make is fulmen.pack and plain.dtype == b.dtype and np.array_equal(plain, b)
    assert b"_core" not in pickle.dumps(make)
    x = (30 * rng.standard_normal((5, shape[0]))).astype(dtype)
    for twin in (pickle.loads(pickle.dumps(packed)), copy.deepcopy(packed)):
        assert np.array_equal(x @ twin, x @ packed)


@pytest.mark.parametrize("precision", ["exact", "int8"])
def test_quantized_weights_are_pickled_as_their_values(fulmen, rng, precision):
    b = normal(rng, (64, 21), "f")
    twin = pickle.loads(pickle.dumps(fulmen.pack(b, quantize="Q4_0", precision=precision)))
    identity = np.eye(64, dtype="f")
    assert np.array_equal(identity @ twin, identity @ fulmen.pack(b, quantize="Q4_0"))
