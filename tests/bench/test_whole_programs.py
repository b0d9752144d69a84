"""bench/programs.py, on one of its programs. No figure is judged."""

import re
import sys

from commands import ROOT, python_package, run


def race(package, status=0):
    words = ["--python", sys.executable, "--package", package, "--rounds", 1]
    return run(
        sys.executable, ROOT / "bench/programs.py", *words, "--programs", "QR", status=status
    )


def test_a_program_gets_two_ratios():
    assert re.search(r"(?m)^\| QR( \| [\d.]+){3} \|\n\| Geometric mean", race(python_package()))


def test_a_failed_program_ends_the_race(tmp_path):
    assert "the program 'QR' failed" in race(tmp_path, status=1)
