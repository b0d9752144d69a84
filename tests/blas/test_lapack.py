"""LU and Cholesky against those of SciPy's own LAPACK."""

import ctypes

import numpy as np
import pytest
from scipy.linalg import lapack

TYPES = {"s": "f", "d": "d", "c": "F", "z": "D"}


@pytest.fixture
def call(fulmen_blas):
    library = ctypes.CDLL(fulmen_blas)

    def run(name, *arguments):
        """Returns `info`."""
        arrays = [np.array(x, "i") if isinstance(x, int) else x for x in (*arguments, 99)]
        words = [x if isinstance(x, bytes) else ctypes.c_void_p(x.ctypes.data) for x in arrays]
        getattr(library, f"{name}_")(*words)
        return int(arrays[-1])

    return run


def normal(letter, *shape):
    re, im = np.random.default_rng(0).standard_normal((2, *shape))
    return np.asfortranarray(re + 1j * im if letter in "cz" else re, TYPES[letter])


@pytest.mark.parametrize("letter", TYPES)
@pytest.mark.parametrize("shape", [(1, 9), (9, 1), (13, 70), (70, 13), (60, 60), (500, 40)])
def test_lu_has_the_same_pivots_and_factors(call, letter, shape):
    a = normal(letter, *shape)
    want, want_pivots, _ = getattr(lapack, f"{letter}getrf")(a)
    pivots = np.zeros(min(shape), "i")
    assert call(f"{letter}getrf", *shape, a, shape[0], pivots) == 0
    assert np.array_equal(pivots - 1, want_pivots)
    np.testing.assert_allclose(a, want, rtol=0, atol=3000 * np.finfo(a.dtype).eps)


@pytest.mark.parametrize("letter", TYPES)
@pytest.mark.parametrize("uplo", [b"L", b"u"])
def test_cholesky_has_the_same_factor(call, letter, uplo):
    x = normal(letter, 90, 200)
    a = np.asfortranarray(x @ x.conj().T)
    want, _ = getattr(lapack, f"{letter}potrf")(a, lower=uplo == b"L", clean=False)
    assert call(f"{letter}potrf", uplo, 90, a, 90) == 0
    np.testing.assert_allclose(a, want, rtol=0, atol=300 * np.finfo(a.dtype).eps)


def test_a_bad_argument_gives_its_position(call, capfd):
    a, pivots = normal("d", 3, 3), np.zeros(3, "i")
    assert call("dgetrf", 3, 3, a, 2, pivots) == -4
    assert call("dgetrs", b"X", 3, 1, a, 3, pivots, a, 3) == -1
    assert call("dgesv", 3, -1, a, 3, pivots, a, 3) == -2
    assert call("dposv", b"U", 3, 1, a, 3, a, 2) == -7
    assert "DGETRF: parameter 4 is invalid: lda is 2" in capfd.readouterr().err
    assert np.array_equal(a, normal("d", 3, 3))
