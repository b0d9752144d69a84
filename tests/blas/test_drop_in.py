"""libfulmen_blas ahead of Netlib's BLAS, whose own handlers would end the program."""

import re
import sys
from pathlib import Path

import pytest
from commands import BUILD, run

HERE = Path(__file__).parent

OUR_REPORTS = """\
fulmen: cblas_dgemv: parameter 3 is invalid: m is -1; it must be at least 0
fulmen: DSYRK: parameter 1 is invalid: uplo must be U or L
fulmen: DLAPACK: parameter 2 is invalid
"""
OWN_REPORTS = "own [cblas_dgemv] 3\nown [DSYRK ] 1\nown [DLAPACK] 2\n"


@pytest.fixture(params=["preloaded", "linked"])
def client(request, fulmen_blas, system_file, tmp_path):
    """Builds client.c with more files or libraries, and returns a function that runs it."""
    netlib = system_file("blas/libblas.so")
    env = {"LD_LIBRARY_PATH": f"{BUILD}:{netlib.parent}:{tmp_path}"}
    ahead = [fulmen_blas] if request.param == "linked" else []
    if not ahead:
        env["LD_PRELOAD"] = fulmen_blas

    def build(*more):
        words = [HERE / "client.c", "-Wl,--no-as-needed", *ahead, *more, netlib]
        run("cc", *words, "-o", tmp_path / "client")
        return lambda *words, **variables: run(tmp_path / "client", *words, env=env | variables)

    return build


@pytest.fixture
def handlers(tmp_path):
    library = tmp_path / "libhandlers.so"
    run("cc", "-shared", "-fPIC", HERE / "handlers.c", "-o", library)
    return library


def test_our_handlers_name_the_cause_and_return(client):
    assert client()() == f"dot 32\n{OUR_REPORTS}gemv 28\n"


def test_the_programs_handlers_win(client, handlers):
    for home in (HERE / "handlers.c", handlers):
        assert client(home)() == f"dot 32\n{OWN_REPORTS}gemv 28\n"


def test_the_handler_of_a_module_wins(fulmen_blas, handlers):
    script = (
        "import ctypes, sys; ctypes.CDLL(sys.argv[1], ctypes.RTLD_LOCAL);"
        "ctypes.CDLL(None).cblas_ssyrk(101, 0)"
    )
    printed = run(sys.executable, "-c", script, handlers, env={"LD_PRELOAD": fulmen_blas})
    assert printed == "own [cblas_ssyrk] 2\n"


@pytest.mark.parametrize("route", ["program", "module"])
def test_a_caller_of_mkl_keeps_its_complex_dots(fulmen_blas, tmp_path, route):
    (tmp_path / "mkl.c").write_text(
        "void MKL_Get_Version_String(void) {}"
        "void zdotc_(double *dot, int *n, void *x, int *incx, void *y, int *incy) {"
        "    dot[0] = *n + *incy; }"
    )
    (tmp_path / "caller.c").write_text(
        "void zdotc_(double *, int *, void *, int *, void *, int *);"
        "int main(void) { double z[2] = {0}; int one = 1, six = 6;"
        "    zdotc_(z, &one, z, &one, z, &six); return z[0]; }"
    )
    run("cc", "-shared", "-fPIC", "mkl.c", "-o", "libmkl.so", cwd=tmp_path)
    kind = ["-shared", "-fPIC"] if route == "module" else []
    run("cc", *kind, "caller.c", tmp_path / "libmkl.so", "-o", "caller", cwd=tmp_path)
    load = "import ctypes, sys; sys.exit(ctypes.CDLL('./caller').main())"
    words = [sys.executable, "-c", load] if kind else ["./caller"]
    run(*words, status=7, env={"LD_PRELOAD": fulmen_blas}, cwd=tmp_path)


def test_the_summary_tells_whether_we_were_called(client):
    program = client()
    assert re.search(
        r"1 call took.*\n.*\n.* 1x1x3:\w+ f64 gemv\n", program(FULMEN_VERBOSE="summary")
    )
    assert program("only the dot") == "dot 32\n"
    assert re.fullmatch(
        r"dot 32\nfulmen: 0 calls: .*\n", program("only the dot", FULMEN_VERBOSE="summary")
    )


def exports(library):
    return set(re.findall(r" [BTVW] (\w+)", run("nm", "-D", "--defined-only", library)))


def test_it_exports_all_of_netlib_and_the_documented_extras(fulmen_blas, system_file):
    # The names that end in sub_ are the private helpers of Netlib's CBLAS.
    netlib = {name for name in exports(system_file("blas/libblas.so")) if not name.endswith("sub_")}
    typed = ["cblas_?gemmt", "cblas_?gemm_batch", "cblas_?gemm_batch_strided", "?gemmt_"]
    typed += ["?getrf_", "?getrs_", "?gesv_", "?potrf_", "?potrs_", "?posv_"]
    extras = {name.replace("?", letter) for name in typed for letter in "sdcz"}
    extras |= {"cblas_gemm_bf16bf16f32", "cblas_gemm_f16f16f32"}
    assert exports(fulmen_blas) == exports(BUILD / "fulmen-blas/libblas.so.3") == netlib | extras


def test_the_header_declares_each_export_as_netlib_does(fulmen_blas, system_file, tmp_path):
    system_file("blas/libblas.so")
    header = HERE.parent.parent / "include/fulmen/cblas.h"
    declarations = re.findall(r"(?m)^\w+ (cblas_\w+)(\([^;]*\));", header.read_text())
    assert {name for name, _ in declarations} == {
        name for name in exports(fulmen_blas) if name.startswith("cblas_")
    }
    # C allows a second declaration only if it has the same type.
    ours = re.findall(r"(?m)^\w+ cblas_[^;]*;", header.read_text())
    (tmp_path / "both.c").write_text("\n".join(["#include <cblas-netlib.h>", *ours]))
    run("cc", "-fsyntax-only", tmp_path / "both.c")
