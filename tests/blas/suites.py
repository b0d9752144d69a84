"""Others' long suites on Fulmen's BLAS. `make test-blas` runs them, and CI does not."""

import os
import re
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from commands import BUILD, ROOT, python_package, run
from mpi import mpirun

ALONE = BUILD / "fulmen-blas"
SUMMARY = {"FULMEN_VERBOSE": "summary"}
WAS_CALLED = r"fulmen: [1-9]\d* calls? took"


def lapack_runs(folder):
    """Each tester with each of its inputs."""
    for letter in "sdcz":
        yield f"xlintst{letter}", f"{letter}test.in"
        yield f"xlintstrf{letter}", f"{letter}test_rfp.in"
        shared = ["nep", "sep", "se2", "svd", "glm", "gqr", "gsv", "csd", "lse"]
        own = ["ec", "ed", "gg", "gd", "sb", "sg", "bal", "bak", "gbal", "gbak", "bb"]
        for name in [*shared, *(letter + name for name in own)]:
            if (folder / f"{name}.in").exists():
                yield f"xeigtst{letter}", f"{name}.in"
    yield from [("xlintstds", "dstest.in"), ("xlintstzc", "zctest.in")]


def test_lapack_misses_no_more_than_on_openblas(system_file):
    netlib = system_file("lapack/liblapack.so.3").parent
    (clients,) = (ROOT / ".tools/blas-clients/usr/lib").glob("*-linux-gnu")
    one_thread = {"OMP_NUM_THREADS": 1}

    def misses(blas, **variables):
        def run_tester(words):
            program, script = (clients / "lapack" / word for word in words)
            env = {"LD_LIBRARY_PATH": f"{netlib}:{blas}:{clients}"} | one_thread | variables
            return run("sh", "-c", 'ulimit -s unlimited; "$0" <"$1"', program, script, env=env)

        runs = list(lapack_runs(clients / "lapack"))
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            reports = list(pool.map(run_tester, runs))
        assert sum(map(int, re.findall(r"\( *(\d+) tests run\)", "".join(reports)))) > 4_000_000
        missed = Counter()
        for (program, script), report in zip(runs, reports, strict=True):
            failed = re.findall(r"(\d+) out of +\d+ tests failed", report)
            missed[f"{program} < {script}"] = sum(map(int, failed)) + len(
                re.findall(r"failed the tests of the error exits|error messages recorded", report)
            )
        return +missed

    # Preloaded, Fulmen's LU and Cholesky come before Netlib's, and are tested too.
    ours = misses(ALONE, LD_PRELOAD=ALONE / "libblas.so.3")
    theirs = misses(clients / "openblas-pthread")
    print(f"Fulmen misses {dict(ours)}\nOpenBLAS misses {dict(theirs)}")
    assert ours.total() <= theirs.total()


def test_eigen_links_and_solves(fulmen_blas, tmp_path):
    source, program = Path(__file__).with_name("eigen.cpp"), tmp_path / "eigen"
    run("g++", "-I/usr/include/eigen3", source, fulmen_blas, f"-Wl,-rpath,{BUILD}", "-o", program)
    printed = run(program, env=SUMMARY)
    assert "solved" in printed and re.search(WAS_CALLED, printed)


def test_hpl_passes_its_residual_checks(tmp_path):
    settings = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text()
    (tmp_path / "hpccinf.txt").write_text(re.sub(r"(?m)^2(?= +Ps)", "1", settings))
    printed = mpirun(2, "hpcc", cwd=tmp_path, LD_LIBRARY_PATH=ALONE, **SUMMARY)
    assert len(re.findall(WAS_CALLED, printed)) == 2
    report = (tmp_path / "hpccoutf.txt").read_text()
    assert "1 tests completed and passed residual checks" in report and "Success=1" in report


@pytest.mark.parametrize("letter", "sdcz")
@pytest.mark.parametrize("name", ["lu", "llt", "qr"])
def test_scalapack_passes_its_residual_checks(system_file, tmp_path, letter, name):
    if (letter, name) == ("s", "llt"):
        pytest.skip("Debian's xsllt hangs on two ranks, with Netlib's BLAS too")
    program = system_file(f"scalapack/openmpi-tests/x{letter}{name}")
    script = Path(shutil.copy(program.with_name(f"{name.upper()}.dat"), tmp_path))
    grids = r"(?im)^\d+\s+number of process grids.*\n.*\n.*\n"
    text, count = re.subn(grids, "2\n1 2\n2 1\n", script.read_text())
    assert count == 1
    script.write_text(text)
    printed = mpirun(2, program, cwd=tmp_path, LD_LIBRARY_PATH=ALONE, **SUMMARY)
    assert re.search(r"[1-9]\d* tests completed and passed residual checks", printed), printed
    assert " 0 tests completed and failed" in printed and re.search(WAS_CALLED, printed)


def with_the_wheels(*words, cwd):
    env = {"PYTHONPATH": python_package()} | SUMMARY
    printed = run(ROOT / ".tools/programs/bin/python", "-m", "fulmen", *words, env=env, cwd=cwd)
    assert re.search(WAS_CALLED, printed)
    return printed


@pytest.mark.parametrize(
    "words",
    [
        ["numpy.linalg"],
        ["numpy._core.tests.test_multiarray", "-k", "dot or matmul or inner"],
        ["scipy.linalg"],
    ],
    ids=lambda words: words[0],
)
def test_their_own_tests_pass(tmp_path, words):
    printed = with_the_wheels(
        "-m", "pytest", "-q", "-m", "not slow", "--pyargs", *words, cwd=tmp_path
    )
    print(re.search(r"\d+ passed.*", printed)[0])


def test_pytorch_agrees_with_einsum_and_sets_our_threads(tmp_path):
    code = """
import numpy as np, threadpoolctl, torch
for dtype in (torch.float32, torch.float64, torch.complex64, torch.bfloat16, torch.float16):
    a, b = torch.randn(2, 20, 70, 70, dtype=dtype)
    wide = [x.to(torch.complex128).numpy() for x in (a, b)]
    close = {"atol": 100 * torch.finfo(dtype).eps}
    want = np.einsum("bik,bkj->bij", *wide)
    assert np.allclose((a @ b).to(torch.complex128), want, **close), dtype
    assert np.allclose((a[0] @ b[0]).to(torch.complex128), want[0], **close), dtype
    dot = sum(wide[0][0, 0].conj() * wide[1][0, 0])
    assert np.isclose(complex(a[0, 0].vdot(b[0, 0])), dot, **close)
    if dtype.itemsize > 2:
        s = a @ a.mH + 70 * torch.eye(70)
        assert torch.allclose(s @ torch.linalg.solve(s, b), b, **close)
        assert torch.allclose(s @ torch.cholesky_solve(b, torch.linalg.cholesky(s)), b, **close)
torch.set_num_threads(5)
print([i["num_threads"] for i in threadpoolctl.threadpool_info() if i["internal_api"] == "fulmen"])
"""
    assert "[5]" in with_the_wheels("-c", code, cwd=tmp_path)
