"""bench/report.py, on a page that names stand-ins for the benchmarks."""

import sys

import pytest
from commands import BUILD, ROOT, run

ON_BUILD = {"FULMEN_TEST_BUILD": BUILD}
END = "<!-- bench:end -->"
PAGE = (
    f"Before × \\1.\n<!-- bench: say.py 'a \\1' -->\nstale\n{END}\n"
    f"Between.\n<!-- bench: say.py b -->{END}\nAfter.\n"
)
SAY = """import pathlib, sys
pathlib.Path("chart.svg").write_text(sys.argv[1])
print(sys.argv[1])
sys.exit(3 * (sys.argv[1] == "fail"))
"""


@pytest.fixture
def report(tmp_path):
    """Returns the messages, and the files that the docs then have."""
    (tmp_path / "say.py").write_text(SAY)
    (tmp_path / "docs").mkdir()

    def rewrite(text, status=0):
        page = tmp_path / "docs/page.md"
        page.write_bytes(text.encode())
        words = [ROOT / "bench/report.py", "--page", page, "--scripts", tmp_path]
        messages = run(sys.executable, *words, status=status)
        return messages, {x.name: x.read_bytes().decode() for x in page.parent.iterdir()}

    return rewrite


@pytest.mark.parametrize("saved", [PAGE, "\ufeff" + PAGE.replace("\n", "\r\n")])
def test_only_the_marked_parts_change(report, saved):
    expected = PAGE.replace("\nstale\n", "\n\na \\1\n\n").replace(f"-->{END}", f"-->\n\nb\n\n{END}")
    assert report(saved)[1] == {"page.md": expected, "chart.svg": "b"}
    assert report(expected)[1]["page.md"] == expected


def test_a_failed_command_changes_nothing(report):
    page = PAGE.replace("say.py b", "say.py fail")
    messages, files = report(page, status=1)
    assert "status 3" in messages
    assert files == {"page.md": page}


@pytest.mark.parametrize("page", ["", END, PAGE.replace(END, "", 1), PAGE + END])
def test_bad_marks_are_refused_before_any_command(report, page):
    messages, files = report(page, status=1)
    assert END in messages
    assert "==" not in messages
    assert files == {"page.md": page}


def test_the_error_of_strassen_grows_with_the_spread_of_scales():
    lines = run(
        sys.executable, ROOT / "bench/strassen_error.py", "--sides", 2400, env=ON_BUILD
    ).splitlines()
    assert len(lines) == 4
    for line in lines[2:]:
        errors = [float(cell.replace(",", "")) for cell in line.split("|")[2:-1]]
        assert errors == sorted(errors)
        assert errors[1] < 30
        assert errors[-1] > 10000


def test_a_variant_is_held_against_the_plain_call():
    script = [sys.executable, ROOT / "bench/variants.py", "--rounds", 1]
    assert "| `8x8x8 --profiled` | " in run(*script, "8x8x8 --profiled", env=ON_BUILD)
    assert "is the plain call" in run(*script, "8x8x8", env=ON_BUILD, status=1)
