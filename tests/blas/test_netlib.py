"""Netlib's testers of all levels and types, with Fulmen as the only BLAS."""

import re
from collections import Counter

import pytest
from commands import BUILD, run

SIZES = "0 1 2 7 17 33"  # Debian's stop at 9, which is hardly more than one vector
ALONE = {"LD_LIBRARY_PATH": BUILD / "fulmen-blas"}


@pytest.fixture(params="sdcz")
def precision(request):
    return request.param


@pytest.fixture(params=["", "cblas_"], ids=["fortran", "cblas"])
def prefix(request):
    return request.param


@pytest.fixture
def program(fulmen_blas, system_file, precision, prefix):
    p = precision
    return lambda level: system_file(
        f"blas/x{p}cblat{level}" if prefix else f"blas/xblat{level}{p}"
    )


@pytest.fixture
def tester(program, tmp_path, precision, prefix):
    """Runs a tester of level 2 or 3, checks its report, and returns all that it printed."""

    def run_tester(level, sizes=None, **variables):
        name = f"{precision}in{level}" if prefix else f"{precision}blat{level}.in"
        script = program(level).with_name(name).read_text()
        if sizes:
            script, count = re.subn(r"(?m)^[\d ]+(?=VALUES OF N$)", f"{sizes} ", script)
            assert count == 1
        (tmp_path / "input").write_text(script)
        env = ALONE | variables
        printed = run("sh", "-c", 'exec "$0" <input', program(level), env=env, cwd=tmp_path)
        report = printed if prefix else (tmp_path / f"{precision}blat{level}.out").read_text()
        assert "END OF TESTS" in report
        assert not re.search(r"FAIL|SUSPECT|\*\*\*", report), report
        routines = re.findall(r"(?m)^(\w+) +T PUT", script)
        assert len(routines) >= 6
        assert report.count("PASSED THE TESTS OF ERROR-EXITS") == len(routines), report
        for routine in routines:
            layouts = re.findall(rf"{routine} *PASSED THE .*COMPUTATIONAL TESTS", report)
            assert len(layouts) == (2 if prefix else 1), (routine, report)
        return printed

    return run_tester


def test_no_other_blas_is_loaded(program):
    libraries = run("ldd", program(3), env=ALONE)
    assert re.findall(r"lib\w*blas\S* => (\S+)", libraries) == [
        str(BUILD / "fulmen-blas/libblas.so.3")
    ]


def test_level_1(program):
    report = run(program(1), env=ALONE)
    assert report.count("PASS") == report.count("Test of subprogram") >= 10, report


@pytest.mark.parametrize("level", [2, 3])
def test_levels_2_and_3(tester, level):
    assert "fulmen" not in tester(level, SIZES)  # the tester's handlers got the errors


def test_level_3_guarded_and_traced(tester):
    printed = tester(3, FULMEN_VERBOSE="1", FULMEN_GUARD="fast")
    calls = Counter()
    for line in printed.splitlines():
        if "fulmen: " in line:
            match = re.search(r"fulmen: \S+ c?f(32|64) ?(\w*): .* GFLOP/s; .*, fast guard$", line)
            assert match, line
            calls[match[2]] += 1
    assert len(calls) >= 2 and min(calls.values()) > 500, calls
