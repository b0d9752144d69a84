"""bench/compare.py, against a stand-in for the command that prints known figures."""

import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

SCRIPT = Path(__file__).resolve().parents[2] / "bench/compare.py"
SVG = "{http://www.w3.org/2000/svg}"
CPU = "<b>Chip</b> & | \x1b"

STAND_IN = f"""#!{sys.executable}
import json, os, pathlib, sys
here = pathlib.Path(__file__).parent
threads = sys.argv[sys.argv.index("--threads") + 1]
(here / f"seen{{threads}}").write_text(json.dumps([sys.argv[1:], list(os.environ)]))
print((here / f"run{{threads}}").read_text())
"""


def figures(threads, win, loss):
    calls = [
        {"class": "tiny", "shape": "4x4x4:NN", "best_ratio": win, "best": "blis"},
        {"class": "large", "shape": "512x512x512:NT", "best_ratio": loss, "best": "openblas"},
    ]
    return {
        "version": "1.2.3",
        "cpu": CPU,
        "type": "f32",
        "threads": threads,
        "rivals": {"openblas": "", "blis": ""},
        "calls": [call | {"gflops": 50.0 * threads, "peak_share": 0.5, "vs": {}} for call in calls],
        "classes": {"tiny": {"best_ratio": win}, "large": {"best_ratio": loss}},
    }


@pytest.fixture
def compare(tmp_path):
    for folder in ("build", "rivals/blas/lib"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "rivals/blas/lib/libopenblas.so.0").touch()
    (tmp_path / "rivals/blas/lib/libblis.so").touch()
    (tmp_path / "build/run1").write_text(json.dumps(figures(1, 4.0, 0.5)))
    (tmp_path / "build/run2").write_text(json.dumps(figures(2, 2.0, 0.25)))
    (tmp_path / "build/fulmen").write_text(STAND_IN)
    (tmp_path / "build/fulmen").chmod(0o755)

    def run(*words, status=0, rivals="rivals"):
        result = subprocess.run(
            [sys.executable, SCRIPT, "--rivals", rivals, "--chart", "chart.svg", *words],
            cwd=tmp_path,
            env=os.environ
            | {"FULMEN_TEST_BUILD": str(tmp_path / "build")}
            | {"OPENBLAS_CORETYPE": "Prescott", "OPENBLAS_L2_SIZE": "1"},
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run


def test_the_tables_have_the_means_the_losses_and_each_call(compare):
    text = compare().stdout
    assert "| 1 | 4.00 | 0.50 | 1 | 1 | 0.50, `512x512x512:NT` |" in text
    assert "`512x512x512:NT` | 50.0 | 50% | 0.50 | OpenBLAS | 100.0 | 50% | 0.25 | OpenBLAS" in text
    assert compare("--only", "classes").stdout == text.split("\n\n")[0] + "\n"


def test_bars_show_wins_and_losses_to_scale(compare, tmp_path):
    compare()
    chart = ElementTree.parse(tmp_path / "chart.svg")
    bars = [bar for bar in chart.iter(f"{SVG}rect") if bar.get("class") in ("win", "loss")]
    assert [bar.get("class") for bar in bars] == ["win", "loss", "win", "loss"]
    widths = [float(bar.get("width")) for bar in bars]
    assert [width / widths[1] for width in widths] == pytest.approx([2, 1, 1, 2], abs=0.01)
    assert float(bars[1].get("x")) + widths[1] == pytest.approx(float(bars[0].get("x")), abs=0.2)
    assert any("<b>Chip</b> &" in text.text for text in chart.iter(f"{SVG}text"))


def test_races_the_rivals_present_without_handicaps(compare, tmp_path):
    messages = compare("--random", "7").stderr
    assert "skipping MKL" in messages
    assert "skipping oneDNN" in messages
    for threads in (1, 2):
        words, variables = json.loads((tmp_path / f"build/seen{threads}").read_text())
        assert words[2:4] == ["--random", "7"]
        assert words.count("--vs") == 2
        assert "rivals/blas/lib/libblis.so" in words
        assert not {"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"} & set(variables)


def test_no_rivals_is_an_error(compare):
    assert "no rival is under 'nowhere'" in compare(status=1, rivals="nowhere").stderr


def test_a_failed_race_draws_nothing(compare, tmp_path):
    (tmp_path / "build/fulmen").write_text("#!/bin/sh\nexit 3\n")
    assert "status 3" in compare(status=1).stderr
    assert not (tmp_path / "chart.svg").exists()
