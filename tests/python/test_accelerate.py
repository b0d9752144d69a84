"""`python -m fulmen` and fulmen.accelerate(), under PyPI's NumPy, SciPy and scikit-learn."""

import re
import sys

import pytest
from commands import python_package, run


@pytest.fixture
def python(tmp_path):
    path = {"PYTHONPATH": python_package()}
    return lambda *words, status=0, **variables: run(
        sys.executable, *words, status=status, env=path | variables, cwd=tmp_path
    )


SETUP = "import numpy as np; a = np.random.default_rng(0).normal(size=(300, 300)); s = a @ a.T\n"


@pytest.mark.parametrize(
    "code",
    [
        "assert np.allclose(a @ s, np.einsum('ik,kj', a, s))",
        "z = a + 1j * s; assert np.allclose(z @ a.astype('D'), np.einsum('ik,kj', z, a))",
        "assert np.allclose(np.einsum('ik,kj', a, np.linalg.solve(a, s)), s)",
        "assert np.array_equal(np.linalg.inv(a[::-1, ::-1]), np.linalg.inv(np.flip(a).copy()))",
        "l = np.linalg.cholesky(s); assert np.allclose(np.einsum('ik,jk', l, l), s)",
        "from scipy.linalg import lu; assert np.allclose(np.einsum('ik,kj', *lu(a, True)), a)",
        "from sklearn.cluster import KMeans; assert len(set(KMeans(5).fit_predict(a))) == 5",
    ],
    ids=["matmul", "complex", "solve", "reversed", "cholesky", "scipy", "scikit-learn"],
)
def test_the_wheels_reach_fulmen(python, code):
    def calls(program):
        printed = python("-m", "fulmen", "-c", program, FULMEN_VERBOSE="summary")
        return int(re.search(r"(\d+) calls? took", printed)[1])

    assert calls(SETUP + code) > calls(SETUP) == 1


def test_on_macos_it_refuses_rather_than_do_nothing(python):
    code = "import runpy, sys, fulmen; sys.platform = 'darwin'; sys.argv[1:] = ['-c', 'pass']\n"
    code += "runpy.run_module('fulmen', run_name='__main__')"
    assert "on macOS a module's BLAS cannot be replaced" in python("-c", code, status=2)


def test_sizes_have_all_64_bits(python):
    code = """
import ctypes as c
x, y = c.c_double(3), c.c_double(0)
blas = c.CDLL(None)
blas.scipy_cblas_dasum64_.restype = c.c_double
print(blas.scipy_cblas_dasum64_(c.c_int64(1), c.byref(x), c.c_int64(1 << 32)))
one = [c.c_int64(1), c.c_int64(1), c.c_int64(1 - (1 << 32)), c.c_double(1)]
matrix = lambda z: [c.byref(z), c.c_int64(1)]
blas.scipy_cblas_dgemm64_(101, 111, 111, *one, *matrix(x), *matrix(x), c.c_double(0), *matrix(y))
"""
    assert python("-u", "-m", "fulmen", "-c", code) == (
        "3.0\nfulmen: cblas_dgemm64_: parameter 6 is invalid: "
        "k is -4294967295; it must be at least 0\n"
    )


def test_a_program_starts_as_python_would_start_it(python, tmp_path):
    folder = tmp_path / "a folder"
    folder.mkdir()
    program = "\ufeffimport sys\r\nprint(__name__, sys.argv[1:], sys.path[0])\r\nsys.exit(3)\r\n"
    (folder / "script.py").write_bytes(program.encode())
    for start in ([folder / "script.py"], ["-m", "a folder.script"]):
        words = [*start, "-m", "--help"]
        assert python("-m", "fulmen", *words, status=3) == python(*words, status=3)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "name a script"),
        (["-m"], "-m needs a value"),
        (["-u", "x.py"], "unknown option '-u'"),
        (["absent.py"], "there is no file 'absent.py'"),
        (["-m", "absent"], "there is no module 'absent'"),
    ],
)
def test_the_launcher_refuses(python, words, message):
    assert python("-m", "fulmen", *words, status=2).startswith(f"fulmen: {message}")


def test_accelerate_comes_before_numpy(python):
    use = "import numpy as np; np.ones((40, 50)) @ np.ones((50, 60)); fulmen.accelerate()"
    early = python("-c", f"import fulmen; fulmen.accelerate(); {use}", FULMEN_VERBOSE="summary")
    assert "1 call took" in early
    late = python("-c", f"import fulmen; {use}", status=1, FULMEN_VERBOSE="summary")
    assert "RuntimeError: numpy is imported already" in late and "python -m fulmen" in late
    assert "call took" not in late


def test_the_other_blas_is_told_not_to_spin(python):
    show = ["-m", "fulmen", "-c", "import os; print(os.environ['OPENBLAS_THREAD_TIMEOUT'])"]
    assert python(*show, OPENBLAS_THREAD_TIMEOUT=9) == "9\n"
    assert python(*show) == "21\n"


def test_openmp_spins_briefly_unless_the_user_has_chosen(python):
    show = ["-m", "fulmen", "-c", "import os; print(os.environ.get('GOMP_SPINCOUNT'))"]
    assert python(*show) == "1000\n"
    assert python(*show, GOMP_SPINCOUNT=5) == "5\n"
    assert python(*show, OMP_WAIT_POLICY="active") == "None\n"


def test_threadpoolctl_lists_and_limits_it(python):
    code = """
import numpy as np, scipy.optimize, threadpoolctl
def show():
    pools = threadpoolctl.threadpool_info()
    print([pool["num_threads"] for pool in pools if pool["internal_api"] == "fulmen"])
show()
with threadpoolctl.threadpool_limits(1, "blas"):
    show()
show()
"""
    assert python("-m", "fulmen", "-c", code, FULMEN_NUM_THREADS=3) == "[3]\n[1]\n[3]\n"


def test_it_follows_torch_set_num_threads(python, tmp_path):
    """On a stand-in for PyTorch; `make test-blas` tries the real one."""
    (tmp_path / "torch.py").write_text("set_num_threads = print\n")
    code = "import torch, threadpoolctl as t; torch.set_num_threads(5); print(t.threadpool_info())"
    assert re.match(r"5\n.*'fulmen', 'num_threads': 5", python("-m", "fulmen", "-c", code))
