"""bench/blas.py, with stand-ins for the rivals. No figure is judged."""

import re
import sys

import pytest
from blas_calls import PATTERNS
from commands import BUILD, ROOT, run
from compare import RIVALS


@pytest.fixture
def rival(tmp_path):
    path = tmp_path / RIVALS["blis"][1]
    path.parent.mkdir(parents=True)
    return path


def race(rivals, only, status=0):
    words = ["--build", BUILD, "--rivals", rivals, "--only", only, "--rounds", 1, "--turn", 1]
    return run(sys.executable, ROOT / "bench/blas.py", *words, "--threads", 1, status=status)


def test_each_routine_is_checked_and_gets_a_ratio(rival, tmp_path):
    rival.symlink_to(BUILD / "libfulmen_blas.so")
    small = r" (100|16x16|50|50x50|60x60|8x8x8|24x24|100x100|12|12x12)$|zhemm LL"
    printed = race(tmp_path, small)
    assert "skipping MKL" in printed and "| Call | Fulmen | BLIS | Ratio |" in printed
    raced = re.findall(r"(?m)^\| `[sdcz](\w+) [\w ]+`(?: \| [\d.]+){3} \|$", printed)
    assert set(raced) == set(PATTERNS)


def test_a_wrong_or_missing_routine_ends_the_race(rival, tmp_path):
    (tmp_path / "idle.c").write_text("void sgemv_(void) {}\n")
    run("cc", "-shared", "-fPIC", tmp_path / "idle.c", "-o", rival)
    assert "BLIS disagree on sgemv N 16x16" in race(tmp_path, "sgemv N 16x16", status=1)
    assert "no rival has dgemv" in race(tmp_path, "dgemv N 16x16", status=1)
